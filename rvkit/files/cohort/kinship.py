"""Who is related to whom: KING's and plink2's tables of pairs, and the sparse GRMs of GCTA and SAIGE."""

import os
import re
from dataclasses import replace

import numpy as np
from scipy import sparse

from rvkit.data import arrow
from rvkit.errors import DataError
from rvkit.files.cohort.samples import locate
from rvkit.files.columns import Role, candidates, find_column, say_used, the_only
from rvkit.files.frames import Input, as_path, input_name
from rvkit.files.header import find_header, named
from rvkit.files.reader import parse_table, read_table
from rvkit.files.table import Table
from rvkit.files.text import read_text
from rvkit.notes import note
from rvkit.wording import listing

LEAST_RELATEDNESS = 2**-3.5  # KING's limit for the third degree; lower estimates are mostly noise
MOST_RELATEDNESS = 2.0
PEOPLE = [Role(f"the {word} samples", (f"IID{n}", f"ID{n}", f"sample{n}")) for n, word in ((1, "first"), (2, "second"))]
KINSHIP = Role("the kinship", ("kinship", "kin", "phi"), ("PI_HAT", "PropIBD", "relatedness", "GRM", "value"))
MATRIX_MARKET = "%%MatrixMarket"
Pairs = tuple[np.ndarray, np.ndarray, np.ndarray]  # two rows among the genotyped samples, or -1, and their relatedness


def read_kinship(source: Input, samples: Table, id_name: str | None) -> sparse.csr_array:
    """Genotyped samples x themselves: twice the kinship of each pair of relatives, with an empty diagonal."""
    name, n = input_name(source, "the kinship"), len(samples)
    first, second, values = _pairs(source, name, samples, id_name)
    if len(values) and np.isnan(values).all():
        raise DataError(f"{name} has no value for any pair; check its columns.")
    if np.nanmax(values, initial=0) > MOST_RELATEDNESS:
        raise DataError(f"{name} has values up to {np.nanmax(values):g}, which are not kinships; check its columns.")
    kept = (first >= 0) & (second >= 0) & (first != second) & (values >= LEAST_RELATEDNESS)
    lower, upper = np.minimum(first, second)[kept].astype(np.int64), np.maximum(first, second)[kept]
    once = np.unique(lower * n + upper, return_index=True)[1]
    half = sparse.csr_array((values[kept][once], (lower[once], upper[once])), (n, n))
    return half + half.T


def _pairs(source: Input, name: str, samples: Table, id_name: str | None) -> Pairs:
    if (path := as_path(source)) is None:
        if getattr(source, "shape", None) == (len(samples),) * 2:
            matrix = sparse.coo_array(_in_samples_order(source, samples, id_name))
            return matrix.row, matrix.col, _as_relatedness(matrix.row, matrix.col, matrix.data)
        return _from_table(read_table(source, name=name), samples, id_name)
    text = read_text(path)
    if text.startswith(MATRIX_MARKET):
        entries = parse_table(re.sub(r"\A(%.*\n)+.*", "", text), name)
        return _from_numbered(entries, 1, path + ".sampleIDs.txt", samples, id_name)
    if path.endswith(".grm.sp"):
        return _from_numbered(parse_table(text, name), 0, path.removesuffix(".sp") + ".id", samples, id_name)
    parts = [_from_table(parse_table(text, name), samples, id_name)]
    if path.endswith(".kin0") and os.path.isfile(within := path.removesuffix("0")):
        note(f"Read {within} too, where KING writes the pairs within a family.")
        parts.append(_from_table(read_table(within), samples, id_name))
    first, second, values = map(np.concatenate, zip(*parts))
    return first, second, values


def _in_samples_order(matrix: Input, samples: Table, id_name: str | None) -> Input:
    """A DataFrame whose index names the samples goes by name."""
    if not hasattr(matrix, "iloc"):
        return matrix
    if not samples.width or matrix.index.equals(type(matrix)(index=range(len(matrix))).index):
        return matrix.to_numpy(float)
    rows = locate(samples, id_name, arrow.texts(list(map(str, matrix.index))), None, "the kinship")
    if (rows < 0).any():
        raise DataError("the kinship's index names other samples than the genotypes; give it the same.")
    return matrix.to_numpy(float)[np.ix_(np.argsort(rows), np.argsort(rows))]


def _from_table(table: Table, samples: Table, id_name: str | None) -> Pairs:
    """Under a header; or two samples and their value, with or without each one's family before it."""
    is_name = named([*PEOPLE[0].all_names, *KINSHIP.all_names])
    if len(table) == 1 and not table.header and any(map(is_name, table.row(0))):
        return np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0)
    table = find_header(table, is_name).without_row_names()
    if not all(candidates(table, role) for role in PEOPLE):
        if table.width not in (3, 5):
            raise DataError(
                f"{table.name} has neither the columns ID1, ID2 and Kinship, nor just two samples and a value."
            )
        last = table.header[-1] if table.header and is_name(table.header[-1]) else "value"
        table = replace(
            table, header=("ID1", "ID2", last) if table.width == 3 else ("FID1", "ID1", "FID2", "ID2", last)
        )
    people, value = [find_column(table, role) or 0 for role in PEOPLE], _value_column(table)
    say_used(table, [("the pairs", people), (KINSHIP.noun, [value])])

    families = [table.find(f"FID{n}") if table.find("FID") is None else table.find("FID") for n in (1, 2)]
    first, second = (
        locate(samples, id_name, table.column(own), None if family is None else table.column(family), table.name)
        for own, family in zip(people, families)
    )
    _require_a_sample(np.maximum(first, second), table, people[0], samples)
    values = table.numbers(value)
    is_kinship = named(KINSHIP.names)(table.header[value])
    return first, second, 2 * values if is_kinship else _as_relatedness(first, second, values)


def _value_column(table: Table) -> int:
    """KING's .kin has the pedigree's Phi beside the estimated Kinship."""
    column = table.find("kinship")
    return the_only(table, KINSHIP, candidates(table, KINSHIP)[:1]) if column is None else column


def _from_numbered(entries: Table, start: int, names_path: str, samples: Table, id_name: str | None) -> Pairs:
    """Rows of two samples' numbers and their value. The samples are listed in a file of their own."""
    if not os.path.isfile(names_path):
        raise DataError(
            f"{entries.name} numbers its samples, but their list is not beside it; copy it to {names_path}."
        )
    names = read_table(names_path)
    families = names.column(0) if names.width > 1 else None
    rows = locate(samples, id_name, names.column(names.width - 1), families, names_path)
    _require_a_sample(rows, names, names.width - 1, samples)
    numbers = np.array([entries.numbers(column) - start for column in range(min(entries.width, 2))])
    if entries.width != 3 or not np.isin(numbers, np.arange(len(rows))).all():
        raise DataError(f"{entries.name} must have a value and two of the {len(rows):,} samples' numbers on each line.")
    first, second = numbers.astype(np.int64)
    return rows[first], rows[second], _as_relatedness(first, second, entries.numbers(2))


def _as_relatedness(first: np.ndarray, second: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Scaled so that a sample has 1 with itself, where the diagonal is given."""
    diagonal = values[(first == second) & (first >= 0)]
    return values / np.median(diagonal) if len(diagonal) and np.median(diagonal) > 0 else values


def _require_a_sample(rows: np.ndarray, table: Table, column: int, samples: Table) -> None:
    if (rows < 0).all():
        listed = listing(table.column(column)[:2].to_pylist())
        raise DataError(f"no sample of {table.name} ({listed}, ...) is in {samples.name}; check the identifiers.")
