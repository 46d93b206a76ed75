"""A table of allele counts, a sample on each row: RARE's own format, PLINK's .raw, and data in memory."""

import re
from dataclasses import replace

import numpy as np
from scipy import sparse

from rvkit.data import arrow
from rvkit.data.calls import Calls
from rvkit.data.loci import SPELLING
from rvkit.data.variants import Variants
from rvkit.errors import DataError
from rvkit.files import spelling
from rvkit.files.cohort.samples import FAMILY, IDENTIFIER_NAMES, require_distinct_samples
from rvkit.files.cohort.source import DENSE_CALLS, Source, in_memory
from rvkit.files.frames import Input, as_frame, has_labelled_rows, table_from_frame
from rvkit.files.header import named
from rvkit.files.reader import concatenate, parse_blocks, with_found_header
from rvkit.files.table import Table
from rvkit.files.text import read_blocks
from rvkit.wording import listing

RAW_COLUMNS = (FAMILY, "IID", "PAT", "MAT", "SEX", "PHENOTYPE")
RAW_NAME = re.compile(r"(.*)_([^_]*?)(?:\(/(.*)\))?")  # rs1_A counts A; plink2 may add the other, as in rs1_A(/G)
COUNTS = {"0": 0, "1": 1, "2": 2, "-1": -1, "-9": -1}
INVALID = -2
NO_GENOTYPE = "is not a genotype (0, 1, 2 or NA); correct it, or name the column with `label`, `id` or `covariates`"


def open_counts(path: str, name: str, separator: str | None, other_columns: list[str], label: str | None) -> Source:
    """The whole table is read at once, a block of rows at a time."""
    is_name = named([*other_columns, *IDENTIFIER_NAMES])
    blocks = parse_blocks(read_blocks(path, name), name, separator)
    first, blocks = with_found_header(blocks, is_name, lambda _: lambda cell: _count(cell) != INVALID)
    if not first.header and any(_count(cell) == INVALID for cell in first.row(0)[1:]):
        first, blocks = with_found_header(blocks, lambda _: True, lambda _: lambda _: False)  # numbered features
    if not first.header:
        raise DataError(f"{name} has no header; add a row that names the features and the label.")
    if label and first.find(label) is None and first.find("PHENOTYPE") is None:
        last = listing(first.header[-3:])
        raise DataError(f"{name} has no column '{label}' (its last are {last}); give `label`, or `phenotypes`.")
    is_raw = tuple(cell.upper().lstrip("#") for cell in first.header[: len(RAW_COLUMNS)]) == RAW_COLUMNS
    others = set(range(len(RAW_COLUMNS))) if is_raw else _identifier_columns(first)
    others |= {column for wanted in other_columns if (column := first.find(wanted)) is not None}
    features = [c for c in range(first.width) if c not in others and not (is_raw and first.header[c].endswith("_HET"))]
    if not features:
        raise DataError(f"{name} has no genotype columns; check its separator.")
    if not is_raw:
        first.require_distinct_names(features)

    parts, samples, flipped = [], [], None
    for block in blocks:
        calls = Calls.from_dense(_counts(block, features), flipped)
        parts.append(calls.matrix)
        flipped = calls.flipped
        samples.append(block.select(columns=sorted(others)))
    names = [first.header[column] for column in features]
    variants = _raw_variants(names) if is_raw else _table_variants(names)
    source = _source(concatenate(samples), variants, Calls(sparse.vstack(parts, "csc"), calls.flipped))
    return replace(source, plink=is_raw, files=(path,))


def open_frame(genotypes: Input, other_columns: list[str]) -> Source:
    """A DataFrame or an array. An array's features are named by their column numbers, from 0."""
    name = "the genotypes"
    frame = as_frame(genotypes, name)
    is_other = named([*other_columns, *IDENTIFIER_NAMES])
    others = np.array([is_other(str(column)) for column in frame.columns])
    others[0] |= frame.dtypes.iloc[0].kind not in "biuf" and frame.iloc[:, 0].is_unique
    features = frame.loc[:, ~others] if others.any() else frame
    names = list(map(str, features.columns))
    if not names or len(set(names)) < len(names):
        raise DataError(f"{name} must have one or more columns of allele counts, with different names.")
    step = max(1, DENSE_CALLS // len(frame))
    parts = [_frame_calls(features.iloc[:, start : start + step]) for start in range(0, len(names), step)]
    if others.any() or has_labelled_rows(frame):
        samples = table_from_frame(frame.loc[:, others], name)
    else:
        samples = Table(name, arrow.texts([]), 0, np.arange(len(frame)) + 1, "\t")
    return _source(samples, _table_variants(names), Calls.side_by_side(parts))


def _source(samples: Table, variants: Variants, calls: Calls) -> Source:
    require_distinct_samples(samples)
    return Source(samples.name, samples, lambda rows, _: in_memory(variants, calls.samples(rows)))


def _table_variants(names: list[str]) -> Variants:
    unknown = arrow.repeated("", len(names))
    return Variants(arrow.texts(names), unknown, unknown)


def _raw_variants(names: list[str]) -> Variants:
    """The allele that is not counted comes from the column's name, or from an ID that spells both."""
    records = []
    for name in names:
        identifier, counted, other = match.groups("") if (match := RAW_NAME.fullmatch(name)) else (name, "", "")
        if not other and (locus := re.match(SPELLING, identifier)):
            other = {locus["ref"]: locus["alt"], locus["alt"]: locus["ref"]}.get(counted, "")
        records.append((identifier, other, counted))
    ids, refs, alts = map(arrow.texts, zip(*records))
    return Variants(ids, refs, alts)


def _count(text: str) -> int:
    return -1 if spelling.is_missing(text) else COUNTS.get(spelling.canonical(text), INVALID)


def _identifier_columns(table: Table) -> set[int]:
    """Those named so; and leading ones whose values all differ and are not all genotypes."""
    columns = {column for name in IDENTIFIER_NAMES if (column := table.find(name)) is not None}
    if table.has_row_names:
        columns.add(0)
    leading = int(table.has_row_names)
    values = table.codes(leading)[1]
    if len(values) == len(table) and INVALID in map(_count, values):
        columns.add(leading)
    return columns


def _counts(table: Table, features: list[int]) -> np.ndarray:
    """Features x samples. Each spelling is looked up once."""
    encoded = table.cells.dictionary_encode()
    codes = arrow.to_numpy(encoded.indices).reshape(len(table), -1).take(features, axis=1)
    used = np.zeros(len(encoded.dictionary), bool)
    used[codes] = True
    meaning = np.zeros(len(used), np.int8)
    meaning[used] = [_count(text) for text in arrow.take(encoded.dictionary, np.flatnonzero(used)).to_pylist()]
    counts = meaning[codes]
    if meaning.min() == INVALID:
        row, column = np.argwhere(counts == INVALID)[0]
        raise table.error(row, features[column], NO_GENOTYPE)
    return np.ascontiguousarray(counts.T)


def _frame_calls(features: Input) -> Calls:
    kinds = {dtype.kind if isinstance(dtype, np.dtype) else "O" for dtype in set(features.dtypes)}
    if kinds <= set("iuf") or kinds == {"b"}:
        values = features.to_numpy().T
        values = np.nan_to_num(values, nan=-1) if values.dtype.kind == "f" else values
        with np.errstate(invalid="ignore"):
            counts = np.ascontiguousarray(values, np.int8)
        if (counts == values).all() and counts.max() <= 2 and np.isin(counts[counts < 0], (-1, -9)).all():
            return Calls.from_dense(counts)
    table = table_from_frame(features.reset_index(drop=True), "the genotypes")  # which also names a bad cell
    return Calls.from_dense(_counts(table, list(range(table.width))))
