"""Gene sets: a table of sets and variants, regenie's set list, or SAIGE's group file."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from rvkit.data import arrow
from rvkit.data.annotations import UNKNOWN, severity
from rvkit.data.sets import VariantSets
from rvkit.errors import DataError
from rvkit.files.cohort.annotations import annotate, read_annotations
from rvkit.files.cohort.set_columns import ANNOTATION, SET, VARIANT, is_column_name, require_filled
from rvkit.files.columns import assign_columns, candidates
from rvkit.files.frames import Input, as_path, input_name
from rvkit.files.header import find_named_header
from rvkit.files.reader import parse_table, read_table
from rvkit.files.table import Table
from rvkit.files.text import content_lines, read_text, words
from rvkit.notes import note
from rvkit.parameters import as_names
from rvkit.wording import listing

SAIGE_LINE = re.compile(r'\s*"?[^\s",;]+"?\s*([\s,;])\s*"?(var|anno|weight)"?\s*[\s,;]\s*[^\s,;]', re.IGNORECASE)
CHROMOSOME = re.compile(r"(chr)?(\d+[a-z]{0,2}|[xyzw]{1,2}|mt?|par\d|[ivx]+|[a-z]+_?\d[\w.]*)", re.IGNORECASE)
GLANCE_CHARACTERS, GLANCE_LINES = 2_000_000, 200
Lines = list[tuple[int, str]]


def read_sets(source: Input, annotation_file: Input = None, annotations: Sequence[str] = ()) -> VariantSets:
    """The sets in their order, with only the variants that have one of these annotations, if any are given.

    An annotation file annotates the sets, or without them, defines them.
    """
    name = input_name(source, "the sets")
    sets = None if source is None else _read(source, name, bool(annotations))
    if sets is not None and not sets.names:
        raise DataError(f"{name} has no sets; give one or more.")
    if sets is None or annotation_file is not None:
        sets_name, name = name, input_name(annotation_file, "the annotations")
        annotated = read_annotations(annotation_file)
        sets = annotated if sets is None else annotate(sets, annotated, sets_name, name)
    return with_annotations(sets, annotations, name)


def _read(source: Input, name: str, annotated: bool) -> VariantSets:
    if isinstance(source, Mapping):
        return _from_lists({str(key): [(member, "") for member in as_names(value)] for key, value in source.items()})
    if (path := as_path(source)) is None:
        return _from_table(read_table(source, name=name), annotated)
    return _from_text(read_text(path), name, annotated)


def with_annotations(sets: VariantSets, annotations: Sequence[str], name: str) -> VariantSets:
    """A label such as `missense;splice` counts as itself and as each of its parts."""
    if not annotations:
        return sets
    wanted = {annotation.casefold() for annotation in annotations}
    meanings = [{label.casefold(), *re.split(r"[;&,|]", label.casefold())} - {""} for label in sets.labels]
    present = set().union(*meanings)
    if wanted - present:
        has = (
            f"it has {listing(sorted(present), 12)}"
            if present
            else "give `annotation_file`, SAIGE's group file, or a third column"
        )
        raise DataError(f"{name} has no annotation {listing(sorted(wanted - present))}; {has}.")
    return sets.with_labels(np.array([bool(wanted & meaning) for meaning in meanings]))


def _from_text(text: str, name: str, annotated: bool) -> VariantSets:
    glance = [line for _, line in content_lines(text[:GLANCE_CHARACTERS], name)[:GLANCE_LINES]]
    if 2 * sum(bool(SAIGE_LINE.match(line)) for line in glance) > len(glance):
        note(f"Read {name} as SAIGE's group file.")
        return _from_lists(_saige(name, content_lines(text, name)))
    names_more_columns = len(words(glance[0])) > 4 and sum(map(is_column_name, words(glance[0]))) > 1
    if 2 * sum(map(_is_regenie, glance)) >= len(glance) and not names_more_columns:
        note(f"Read {name} as regenie's set list.")
        return _from_lists(_regenie(name, content_lines(text, name)))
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
