"""Columns as TSV or CSV bytes."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rvkit.data import arrow
from rvkit.files import spelling

Columns = Mapping[str, Any]  # each a NumPy array, Arrow strings or integers, or a list of Python values
BLOCK_CELLS = 4_000_000


def rounded(values: Iterable[float], digits: int = 6) -> list[str]:
    """Numbers to this many significant digits, with `NA` for NaN."""
    return ["NA" if value != value else f"{value + 0.0:.{digits}g}" for value in values]


def encode_table(columns: Columns, separator: str, header: bool = True) -> Iterator[memoryview]:
    """The table's bytes, a block of rows at a time."""
    if header:
        yield encode_header(list(columns), separator)
    length = len(next(iter(columns.values())))
    step = max(1, BLOCK_CELLS // len(columns))
    for start in range(0, length, step):
        yield _encode_rows([column[start : start + step] for column in columns.values()], separator)


def encode_header(names: list[str], separator: str) -> memoryview:
    """The line of column names."""
    return memoryview((separator.join(cells(names, separator).to_pylist()) + "\n").encode())


def _encode_rows(columns: list[Any], separator: str) -> memoryview:
    """Neighbouring columns of single digits, such as thousands of genotypes, are spelt all at once."""
    parts = []
    for small, group in itertools.groupby(columns, lambda column: getattr(column, "itemsize", 0) == 1):
        neighbours = list(group)
        digits = np.array(neighbours).astype(np.uint8) if small else None
        if digits is None or digits.max() > 9:
            parts += [cells(column, separator) for column in neighbours]
        else:
            letters = np.full((digits.shape[1], 2 * len(digits) - 1), ord(separator), np.uint8)
            letters[:, ::2] = digits.T + ord("0")
            parts.append(arrow.from_letters(letters))
    return end_lines(arrow.join(parts, separator))


def end_lines(lines: arrow.Texts) -> memoryview:
    """The lines end to end, each with its line end."""
    return arrow.joined_bytes(pc.binary_join_element_wise(lines, arrow.scalar(""), arrow.scalar("\n")))


def cells(column: Any, separator: str) -> arrow.Texts:
    """A column as finished cells. Floats keep every digit, and NaN and None become `NA`."""
    if isinstance(column, np.ndarray):
        numbers = arrow.from_numpy(column.view(np.uint8) if column.dtype == bool else column + 0)
        text = numbers.cast(pa.large_string())
        return pc.replace_substring(text, "nan", "NA") if np.isnan(column).any() else text
    if not isinstance(column, pa.Array):
        column = arrow.texts(["NA" if value is None else str(value) for value in column])
    elif column.type != pa.large_string():  # whole numbers with gaps
        distinct = column.dictionary_encode(null_encoding="encode")
        return cells(distinct.dictionary.to_pylist(), separator).take(distinct.indices)
    if separator == ",":  # spreadsheets open CSV, and would run such a cell as a formula
        formula = pc.and_not(
            pc.match_substring_regex(column, f"^{spelling.FORMULA_START}"),
            pc.match_substring_regex(column, f"^{spelling.NUMBER}$"),
        )
        column = pc.if_else(formula, pc.binary_replace_slice(column, 0, 0, "'"), column)
    text = bytes(arrow.joined_bytes(column))
    if b'"' in text or separator.encode() in text:
        quoted = pc.replace_substring_regex(pc.replace_substring(column, '"', '""'), "^(.*)$", r'"\1"')
        column = pc.if_else(pc.match_substring_regex(column, f'^"|{separator}'), quoted, column)
    return column
