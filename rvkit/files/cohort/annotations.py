"""regenie's annotation file: a variant, its set, perhaps a domain, the annotation, and perhaps weights."""

import itertools
from collections.abc import Sequence

import numpy as np

from rvkit.data import arrow
from rvkit.data.annotations import UNKNOWN, severity
from rvkit.data.sets import VariantSets
from rvkit.errors import DataError
from rvkit.files.cohort.consequences import read_consequences
from rvkit.files.cohort.set_columns import ANNOTATION, SET, VARIANT, is_column_name, require_filled
from rvkit.files.cohort.vcf import site_lines
from rvkit.files.columns import assign_columns, candidates, say_used
from rvkit.files.frames import Input, as_path, input_name
from rvkit.files.header import find_named_header
from rvkit.files.reader import concatenate, parse_blocks, read_table
from rvkit.files.table import Table
from rvkit.files.text import lines_of, read_blocks
from rvkit.notes import note
from rvkit.wording import plural

ROLES = (VARIANT, SET, ANNOTATION)
THIRD, FOURTH = 2, 3
VEP_TABLE = ("## ENSEMBL VARIANT EFFECT PREDICTOR", "#Uploaded_variation\tLocation")


def read_annotations(source: Input, asked: Sequence[str]) -> VariantSets:
    """As the sets that it defines. It may also be an annotated VCF, of which `read_consequences` keeps the asked."""
    name = input_name(source, "the annotations")
    if (path := as_path(source)) is None:
        return _from_table(read_table(source, name=name))
    if path.endswith(".bcf"):
        return read_consequences([(name, site_lines(path, name))], asked)
    blocks = read_blocks(path)
    first = next(blocks, "")
    if first.startswith(VEP_TABLE):
        raise DataError(f"{name} is VEP's table; run VEP with --vcf, or keep only the variant, gene and consequence.")
    if first.startswith(("##fileformat=VCF", "##INFO=", "##FILTER=", "##contig=")):
        return read_consequences([(name, lines_of(itertools.chain([first], blocks)))], asked)
    return _from_table(concatenate(parse_blocks(itertools.chain([first], blocks), name)))


def _from_table(table: Table) -> VariantSets:
    table = find_named_header(table, is_column_name)
    if not len(table):
        raise DataError(f"{table.name} has no annotations; give one or more.")
    if table.width < len(ROLES):
        raise DataError(
            f"{table.name} has {plural(table.width, 'column')}; give a variant, its set and its annotation."
        )
    if any(candidates(table, role) for role in ROLES) or table.has_row_names:
        columns = assign_columns(table, ROLES)
    else:
        columns = [0, 1, _annotation_column(table)]
        say_used(table, [(role.noun, [column]) for role, column in zip(ROLES, columns)])
    require_filled(table, columns[:2])
    variants, sets, labels = map(table.column, columns)
    return VariantSets.of(sets, variants, labels)


def annotate(sets: VariantSets, annotated: VariantSets, sets_name: str, name: str) -> VariantSets:
    """The sets with these annotations in place of their own. A member that has none is kept."""
    severest_first = np.argsort(annotated.severities, kind="stable")
    places = arrow.positions(_entry_keys(sets), arrow.take(_entry_keys(annotated), severest_first))
    if not (places >= 0).any():
        example = f"{annotated.members(0)[0]} of {annotated.names[0]}"
        raise DataError(
            f"no line of {name} (such as {example}) is in {sets_name}; name sets and variants alike in both."
        )
    if without := int((places < 0).sum()):
        note(f"{name} does not annotate {plural(without, 'listed variant')}, which were tested without an annotation.")
    codes = np.where(places < 0, len(annotated.labels), annotated.annotations[severest_first[places]])
    return VariantSets(sets.names, sets.indptr, sets.variants, codes, [*annotated.labels, ""])


def _annotation_column(table: Table) -> int:
    """Weights are numbers, so a fourth column of words follows a domain, unless the third has more known labels."""
    if table.width <= FOURTH or table.is_numeric(FOURTH):
        return THIRD

    def known_share(column: int) -> float:
        codes, labels = table.codes(column)
        return float(np.array([severity(label) != UNKNOWN for label in labels])[codes].mean())

    return max(FOURTH, THIRD, key=known_share)


def _entry_keys(sets: VariantSets) -> arrow.Texts:
    owners = np.repeat(np.arange(len(sets.names)), np.diff(sets.indptr))
    return arrow.join([arrow.take(arrow.texts(sets.names), owners), sets.variants], "\t")
