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
    encoded = [string.encode() for string in strings]
    offsets = np.zeros(len(encoded) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded)), out=offsets[1:])
    return pa.LargeStringArray.from_buffers(len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def scalar(string: str) -> Any:
    return texts([string])[0]


def from_numpy(values: np.ndarray) -> Any:
    if values.dtype == bool:
        return from_numpy(values.view(np.uint8)).cast(pa.bool_())
    values = np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])


def to_numpy(column: Any) -> np.ndarray:
    """A read-only view of a column that has no nulls."""
    if column.type == pa.bool_():
        return to_numpy(column.cast(pa.uint8())).view(bool)
    return np.from_dlpack(column)


def take(column: Any, rows: np.ndarray) -> Any:
    return column.take(from_numpy(rows))


def joined_bytes(column: Texts) -> memoryview:
    """All the strings, end to end."""
    _, offsets, data = column.buffers()
    bounds = np.frombuffer(offsets, np.int64)
    return memoryview(data or b"")[bounds[column.offset] : bounds[column.offset + len(column)]]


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
