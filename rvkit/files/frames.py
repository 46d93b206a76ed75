"""Tables that the caller holds in memory, as the same cells that a file would give."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rvkit.data import arrow
from rvkit.errors import UsageError
from rvkit.files.table import Table
from rvkit.files.text import display_name

Input = Any  # a path, or what pandas makes a DataFrame of


def as_path(source: Input) -> str | None:
    """The path, or None for data in memory."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else None


def as_paths(source: Input) -> list[str]:
    """Of one path or of a list of them; none for data in memory."""
    paths = [as_path(item) for item in (source if isinstance(source, list | tuple) else [source])]
    return [] if None in paths else list(map(str, paths))


def input_name(source: Input, in_memory: str) -> str:
    """What messages call this input."""
    return display_name(next(iter(as_paths(source)), in_memory))


def as_frame(source: Input, name: str) -> Any:
    """A DataFrame with rows and columns."""
    import pandas as pd

    try:
        one_column = isinstance(source, Mapping) and all(map(np.isscalar, source.values()))
        frame = pd.DataFrame(pd.Series(source) if one_column else source)
    except (ValueError, TypeError):
        raise UsageError(f"{name} must be a path, a DataFrame or an array, not {type(source).__name__}.") from None
    if not len(frame) or not (frame.shape[1] or has_labelled_rows(frame)):
        raise UsageError(f"{name} has no values; give a row for each of its entries.")
    return frame


def has_labelled_rows(frame: Any) -> bool:
    """Whether the index names the rows, rather than numbering them."""
    return frame.index.name is not None or frame.index.dtype.kind not in "iu"


def table_from_frame(source: Input, name: str) -> Table:
    """Unnamed columns are numbered from 1, and an index that names the rows is the first column."""
    frame = as_frame(source, name)
    numbered = list(frame.columns) == list(range(frame.shape[1]))
    header = [str(column + 1 if numbered else column) for column in frame.columns]
    columns = [_texts(values) for _, values in frame.items()]
    if has_labelled_rows(frame):
        header.insert(0, str(frame.index.name or ""))
        columns.insert(0, _texts(frame.index.to_series()))
    row_by_row = np.arange(len(columns) * len(frame)).reshape(len(columns), -1).T.ravel()
    cells = arrow.take(pa.concat_arrays(columns), row_by_row)
    return Table(name, cells, len(columns), np.arange(len(frame)) + 1, "\t", tuple(header))


def _texts(values: Any) -> arrow.Texts:
    """Numbers keep every digit, and a missing value is an empty cell."""
    if values.dtype.kind in "biuf":
        column = pa.array(values.to_numpy(), from_pandas=True).cast(pa.large_string())
    else:
        column = pa.array(values.astype("string").to_numpy(object, na_value=None), pa.large_string())
    return pc.coalesce(column, arrow.scalar(""))


def in_order_of(rows: Input, values: Input) -> Input:
    """Values in memory as an array with an entry for each row. If both have an index, it decides."""
    if values is None or as_path(values) is not None:
        return values
    frame = as_frame(values, "the values")
    if hasattr(rows, "iloc") and hasattr(values, "iloc") and not frame.index.equals(rows.index):
        if frame.index.is_unique and rows.index.isin(frame.index).all():
            frame = frame.loc[rows.index]
        elif has_labelled_rows(frame) and has_labelled_rows(rows):
            raise UsageError("the genotypes and their values have different row labels; give both the same index.")
    return frame.reset_index(drop=True)
