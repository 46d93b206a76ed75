"""Moving columns between Arrow, NumPy and Python.

Arrow's own converters import pandas wherever it is installed, which would add a quarter of a
second to every command. These go through the buffers instead.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Texts = Any  # a pyarrow.LargeStringArray


def texts(strings: Sequence[str]) -> Texts:
    """A column of these strings."""
    encoded = [string.encode() for string in strings]
    offsets = np.zeros(len(encoded) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded)), out=offsets[1:])
    return pa.LargeStringArray.from_buffers(len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def scalar(string: str) -> Any:
    """One string, to combine with columns."""
    return texts([string])[0]


def from_numpy(values: np.ndarray) -> Any:
    """A column of these numbers or truth values."""
    if values.dtype == bool:
        return from_numpy(values.view(np.uint8)).cast(pa.bool_())
    values = np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])


def with_nulls(values: np.ndarray, missing: np.ndarray) -> Any:
    """A column of these numbers, without a value in the marked rows."""
    valid, data = np.packbits(~missing, bitorder="little"), np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(data.dtype), len(data), [pa.py_buffer(valid), pa.py_buffer(data)])


def to_numpy(column: Any) -> np.ndarray:
    """A read-only view of a column that has no nulls."""
    if column.type == pa.bool_():
        return to_numpy(column.cast(pa.uint8())).view(bool)
    return np.from_dlpack(column)


def take(column: Any, rows: np.ndarray) -> Any:
    """These rows of a column."""
    return column.take(from_numpy(rows))


def joined_bytes(column: Texts) -> memoryview:
    """All the strings, end to end."""
    _, offsets, data = column.buffers()
    starts = np.frombuffer(offsets, np.int64)
    return memoryview(data or b"")[starts[column.offset] : starts[column.offset + len(column)]]


def factorize(column: Texts) -> tuple[np.ndarray, list[str]]:
    """Codes, and the distinct strings in order of first appearance."""
    encoded = column.dictionary_encode()
    return to_numpy(encoded.indices), encoded.dictionary.to_pylist()


def from_letters(letters: np.ndarray) -> Texts:
    """One string from each row of a matrix of ASCII codes."""
    offsets = np.arange(len(letters) + 1, dtype=np.int64) * letters.shape[1]
    data = pa.py_buffer(np.ascontiguousarray(letters))
    return pa.LargeStringArray.from_buffers(len(letters), pa.py_buffer(offsets), data)


def positions(column: Texts, among: Texts) -> np.ndarray:
    """Where each string first stands in `among`, or -1."""
    absent = from_numpy(np.array([-1], np.int32))[0]
    return to_numpy(pc.coalesce(pc.index_in(column, among), absent))


def repeated(string: str, count: int) -> Texts:
    """A column that has this string in every row."""
    return take(texts([string]), np.zeros(count, np.int8))


def from_integers(values: np.ndarray) -> Texts:
    """Whole numbers, spelt out."""
    return from_numpy(values).cast(pa.large_string())


def join(columns: Sequence[Any], separator: str) -> Texts:
    """In each row, the columns' strings with the separator between them."""
    return pc.binary_join_element_wise(*columns, scalar(separator))


def where(condition: np.ndarray, then: Any, otherwise: Any) -> Texts:
    """In each row, the string of one column or of the other."""
    return pc.if_else(from_numpy(condition), then, otherwise)


def matches(column: Texts, pattern: str) -> np.ndarray:
    """Which strings contain this regular expression."""
    return to_numpy(pc.match_substring_regex(column, pattern))


def lengths(column: Texts) -> np.ndarray:
    """Each string's length in bytes."""
    return to_numpy(pc.binary_length(column))


def equal_pairs(left: Texts, right: Texts) -> tuple[np.ndarray, np.ndarray]:
    """Every (i, j) for which left[i] equals right[j], by rising i and then j."""
    first = positions(left, left)
    partner = positions(right, left)
    matched = np.flatnonzero(partner >= 0)
    by_partner = matched[np.argsort(partner[matched], kind="stable")]
    counts = np.bincount(partner[matched], minlength=len(left))
    starts, counts = (np.cumsum(counts) - counts)[first], counts[first]
    within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.repeat(np.arange(len(left)), counts), by_partner[np.repeat(starts, counts) + within]


def put(column: Texts, rows: np.ndarray, values: Texts | Sequence[str]) -> Texts:
    """The column with these rows replaced."""
    source = np.arange(len(column))
    source[rows] = len(column) + np.arange(len(rows))
    return take(pa.concat_arrays([column, values if isinstance(values, pa.Array) else texts(values)]), source)
