"""A table of allele counts, a sample on each row: RARE's own format, and PLINK's .raw."""

import itertools

import numpy as np
from scipy import sparse

from rvkit.errors import DataError, listing
from rvkit.files import arrow, spelling, writer
from rvkit.files.cohort.phenotypes import DEFAULT_LABEL, Flags
from rvkit.files.cohort.samples import FAMILY, ID_NAMES, require_distinct
from rvkit.files.cohort.source import Source, in_memory
from rvkit.files.cohort.variants import Variants
from rvkit.files.reader import concatenate, parse_blocks, scan_with_header
from rvkit.files.table import Table
from rvkit.files.text import read_blocks
from rvkit.rare.calls import Calls

RAW_COLUMNS = ("FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE")
COUNTS = {"0": 0, "1": 1, "2": 2, "-1": -1, "-9": -1}
INVALID = -2


def open_counts(path: str, name: str, separator: str | None, flags: Flags) -> Source:
    blocks = scan_with_header(parse_blocks(read_blocks(path, name), name, separator))
    first = next(blocks)
    if all(_count(cell) != INVALID for cell in first.header[1:]) and first.width > 3:
        raise DataError(f"{name} has no header; add a row that names the features and the label.")
    label = None if flags.phenotypes or first.find("PHENOTYPE") is not None else flags.label or DEFAULT_LABEL
    raw = tuple(cell.upper().lstrip("#") for cell in first.header[:6]) == RAW_COLUMNS
    others = set(range(6)) if raw else _identifier_columns(first)
    others |= {column for wanted in flags.columns if (column := first.find(wanted)) is not None}
    features = [c for c in range(first.width) if c not in others and not (raw and first.header[c].endswith("_HET"))]
    if label and first.find(label) is None:
        last = listing(first.header[-3:])
        raise DataError(f"{name} has no column '{label}' (its last are {last}); give --label, or --phenotypes.")
    if not features:
        raise DataError(f"{name} has no genotype columns; check its separator.")
    first.require_distinct_names(features)

    parts, samples, flipped = [], [], None
    for block in itertools.chain([first], blocks):
        calls = Calls.from_dense(_counts(block, features), flipped)
        parts.append(calls.matrix)
        flipped = calls.flipped
        samples.append(block.select(columns=sorted(others)))
    calls, described = Calls(sparse.vstack(parts, "csc"), calls.flipped), concatenate(samples)
    if (column := described.find(*ID_NAMES)) is not None:
        both = [other for other in (described.find(FAMILY), column) if other is not None]
        require_distinct(described, writer.join_cells([described.column(other) for other in both], " "))
    ids, alleles = [first.header[column] for column in features], [""] * len(features)
    if raw:  # rs1_A counts A; plink2 may add the other allele, as in rs1_A(/G)
        ids, _, alleles = map(list, zip(*(name.partition("(/")[0].rpartition("_") for name in ids)))
    variants = Variants(ids, [""] * len(ids), alleles)
    return Source(name, described, lambda rows, _: in_memory(variants, calls.samples(rows)), raw, (path,))


def _count(text: str) -> int:
    return -1 if spelling.is_missing(text) else COUNTS.get(spelling.canonical(text), INVALID)


def _identifier_columns(table: Table) -> set[int]:
    """Those named so; and leading ones whose values all differ and are not all genotypes."""
    columns = {column for name in (FAMILY, *ID_NAMES) if (column := table.find(name)) is not None}
    for column in range(min(table.width, 1 + table.has_row_names)):
        values = table.codes(column)[1]
        if (column == 0 and table.has_row_names) or (len(values) == len(table) and INVALID in map(_count, values)):
            columns.add(column)
    return columns


def _counts(table: Table, features: list[int]) -> np.ndarray:
    """Features x samples."""
    encoded = table.cells.dictionary_encode()
    codes = arrow.to_numpy(encoded.indices).reshape(len(table), -1).take(features, axis=1)
    used = np.zeros(len(encoded.dictionary), bool)
    used[codes] = True
    meaning = np.zeros(len(used), np.int8)
    meaning[used] = [_count(text) for text in arrow.take(encoded.dictionary, np.flatnonzero(used)).to_pylist()]
    counts = meaning[codes]
    if meaning.min() == INVALID:
        row, column = np.argwhere(counts == INVALID)[0]
        problem = "is not a genotype (0, 1, 2 or NA); correct it, or name the column with --label, --id or --covariates"
        raise table.error(row, features[column], problem)
    return np.ascontiguousarray(counts.T)
