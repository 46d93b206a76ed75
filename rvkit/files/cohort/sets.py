"""Gene sets: a table of sets and variants, regenie's set list, SAIGE's group files, or regions."""

import os
import re
from collections.abc import Mapping, Sequence

import numpy as np

from rvkit.data import arrow
from rvkit.data.annotated import AnnotatedSets, Consequences, Sets
from rvkit.data.annotations import UNKNOWN, labels_named, severity
from rvkit.data.regions import RegionSets
from rvkit.data.sets import VariantSets
from rvkit.errors import DataError
from rvkit.files.cohort.annotations import annotate
from rvkit.files.cohort.companions import beside
from rvkit.files.cohort.regions import are_regions, read_regions
from rvkit.files.cohort.set_columns import ANNOTATION, SET, VARIANT, is_column_name, require_filled
from rvkit.files.columns import assign_columns, candidates
from rvkit.files.frames import Input, as_path, input_name
from rvkit.files.header import find_named_header
from rvkit.files.reader import parse_table, read_table
from rvkit.files.spelling import is_number
from rvkit.files.table import Table
from rvkit.files.text import content_lines, read_text, words
from rvkit.notes import note
from rvkit.parameters import as_names
from rvkit.wording import listing

SAIGE_LINE = re.compile(r'\s*"?[^\s",;]+"?\s*([\s,;])\s*"?(var|anno|weight)"?\s*[\s,;]\s*[^\s,;]', re.IGNORECASE)
CHROMOSOME = re.compile(r"(chr)?(\d+[a-z]{0,2}|[xyzw]{1,2}|mt?|par\d|[ivx]+|[a-z]+_?\d[\w.]*)", re.IGNORECASE)
GLANCE_CHARACTERS, GLANCE_LINES = 2_000_000, 200
Lines = list[tuple[int, str]]


def read_sets(source: Input, annotated: VariantSets | None, annotated_name: str, annotations: Sequence[str]) -> Sets:
    """The sets in their order, with only the variants that have one of these annotations, if any are given.

    `annotated` annotates the sets, or without them, defines them.
    """
    if source is None:
        assert annotated is not None
        return with_annotations(annotated, annotations, annotated_name)
    name = input_name(source, "the sets")
    sets = _read(source, name, bool(annotations))
    if not sets.names:
        raise DataError(f"{name} has no sets; give one or more.")
    if annotated is None:
        return with_annotations(sets, annotations, name)
    if isinstance(sets, RegionSets) or isinstance(annotated, Consequences):
        return with_annotations(AnnotatedSets(sets, annotated), annotations, annotated_name)
    return with_annotations(annotate(sets, annotated, name, annotated_name), annotations, annotated_name)


def _read(source: Input, name: str, annotated: bool) -> VariantSets | RegionSets:
    if isinstance(source, Mapping):
        return _from_lists({str(key): [(member, "") for member in as_names(value)] for key, value in source.items()})
    if (path := as_path(source)) is not None:
        if path.endswith(".bed") and os.path.isfile(beside(path, ".bim")) and os.path.isfile(beside(path, ".fam")):
            raise DataError(f"{name} has PLINK's genotypes; `sets` takes the other kind of BED file, of regions.")
        return _from_text(read_text(path), name, annotated)
    table = read_table(source, name=name)
    lines = ["\t".join(table.row(row)) for row in range(min(len(table), GLANCE_LINES))]
    if are_regions(lines, name):
        return read_regions(name, [(row + 1, "\t".join(table.row(row))) for row in range(len(table))])
    return _from_table(table, annotated)


def with_annotations(sets: Sets, annotations: Sequence[str], name: str) -> Sets:
    """See `labels_named` for what an annotation names."""
    if not annotations:
        return sets
    found = {annotation: labels_named(annotation, sets.labels) for annotation in annotations}
    if absent := [annotation for annotation, labels in found.items() if not labels]:
        present = sorted(set(sets.labels) - {""})
        has = (
            f"it has {listing(present, 12)}"
            if present
            else "give `annotation_file`, SAIGE's group file, or a third column"
        )
        raise DataError(f"{name} has no annotation {listing(absent)}; {has}.")
    assert not isinstance(sets, RegionSets)  # they have no annotation
    kept = set().union(*found.values())
    return sets.with_labels(np.array([label in kept for label in sets.labels]))


def _from_text(text: str, name: str, annotated: bool) -> VariantSets | RegionSets:
    glance = [line for _, line in content_lines(text[:GLANCE_CHARACTERS], name)[:GLANCE_LINES]]
    if 2 * sum(bool(SAIGE_LINE.match(line)) for line in glance) > len(glance):
        note(f"Read {name} as SAIGE's group file.")
        return _from_lists(_saige(name, content_lines(text, name)))
    if are_regions(glance, name):
        note(f"Read {name} as a BED file of regions, whose starts count from 0.")
        return read_regions(name, content_lines(text, name))
    names_more_columns = len(words(glance[0])) > 4 and sum(map(is_column_name, words(glance[0]))) > 1
    if 2 * sum(map(_is_regenie, glance)) >= len(glance) and not names_more_columns:
        note(f"Read {name} as regenie's set list.")
        return _from_lists(_regenie(name, content_lines(text, name)))
    if _is_old_saige(glance):
        note(f"Read {name} as SAIGE's old group file.")
        return _from_lists(_old_saige(content_lines(text, name)))
    return _from_table(parse_table(text, name), annotated)


def _from_lists(sets: dict[str, list[tuple[str, str]]]) -> VariantSets:
    entries = [(name, variant, label) for name, members in sets.items() for variant, label in members]
    owners, variants, labels = (arrow.texts([entry[field] for entry in entries]) for field in range(3))
    return VariantSets.of(owners, variants, labels, list(sets))


def _saige(name: str, lines: Lines) -> dict[str, list[tuple[str, str]]]:
    """Cells are parted by whatever follows the set's name, since an annotation may hold a semicolon."""
    sets: dict[str, list[tuple[str, str]]] = {}
    for number, line in lines:
        if match := SAIGE_LINE.match(line):
            cells = (cell.strip('" ') for cell in line.split(match[1].strip() or None))
            set_name, _, *values = filter(None, cells)
            kind, members = match[2].lower(), sets.get(set_name)
            if kind == "var" and members is None:
                sets[set_name] = [(variant, "") for variant in values]
                continue
            if kind != "var" and members is not None and len(values) == len(members):
                if kind == "anno":
                    sets[set_name] = [(variant, value) for (variant, _), value in zip(members, values)]
                continue
        if sets or match:
            raise DataError(f"{name}, line {number} does not fit: a set has one 'var' line, then one 'anno' as long.")
    return sets


def _is_old_saige(lines: list[str]) -> bool:
    """Each set has one line, of its name and its variants. Those have a digit, and unlike annotations, few repeat."""
    rows = [own for own in map(words, lines) if _lists_variants(own)]
    variants = [variant for row in rows for variant in row[1:]]
    return (
        2 * len(rows) > len(lines)
        and len(variants) > len(rows) == len({row[0] for row in rows})
        and 2 * len(set(variants)) > len(variants)
        and all(severity(row[-1]) == UNKNOWN for row in rows)
    )


def _lists_variants(items: list[str]) -> bool:
    return len(items) > 1 and all(re.search(r"\d", item) and not is_number(item) for item in items[1:])


def _old_saige(lines: Lines) -> dict[str, list[tuple[str, str]]]:
    sets: dict[str, list[tuple[str, str]]] = {}
    for _, line in lines:
        items = words(line)
        if sets or _lists_variants(items):
            sets.setdefault(items[0], []).extend((variant, "") for variant in items[1:])
    return sets


def _is_regenie(line: str) -> bool:
    """A set, a chromosome, a position and variants."""
    items = words(line[:1000])
    return (
        len(items) > 3
        and items[2].isdigit()
        and bool(CHROMOSOME.fullmatch(items[1]))
        and not 0 < line.strip().count("\t") < 3
    )


def _regenie(name: str, lines: Lines) -> dict[str, list[tuple[str, str]]]:
    sets: dict[str, list[tuple[str, str]]] = {}
    for number, line in lines:
        items = words(line)
        if len(items) > 3 and items[2].isdigit():
            sets.setdefault(items[0], []).extend((variant, "") for variant in items[3:])
        elif sets:
            raise DataError(f"{name}, line {number} is not a set, a chromosome, a position and variants; correct it.")
    return sets


def _ends_in_annotations(table: Table) -> bool:
    """Rather than in a second variant on each line: its words are known, or they repeat."""
    labels = table.codes(table.width - 1)[1]
    return 2 * len(labels) <= len(table) or any(severity(label) != UNKNOWN for label in labels)


def _from_table(table: Table, annotated: bool) -> VariantSets:
    table = find_named_header(table, is_column_name)
    width = table.width - table.has_row_names
    if not table.header and width != 2 and not (width == 3 and (annotated or _ends_in_annotations(table))):
        raise DataError(
            f"{table.name} is neither regenie's nor SAIGE's format; give one set and one variant on each line."
        )
    has_annotation = width == 3 or (width > 3 and candidates(table, ANNOTATION))
    columns = assign_columns(table, [SET, VARIANT, ANNOTATION] if has_annotation else [SET, VARIANT])
    require_filled(table, columns[:2])
    return VariantSets.of(*map(table.column, columns))
