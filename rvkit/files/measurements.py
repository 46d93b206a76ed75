"""Columns of measurements, in which a code for missing must not pass for a value."""

import re

import numpy as np

from rvkit.files.table import Table

FAR_SPREADS = 5  # from the middle, in distances between the 5th and 95th percentile
MISSING_CODE = r"-?9{2,}(\.9+)?"


def far_rows(table: Table, column: int, values: np.ndarray) -> np.ndarray:
    """The rows whose values lie far from all others. One such as -99 or 9999 is refused."""
    if not (known := values[~np.isnan(values)]).size:
        return np.zeros(0, np.int64)
    low, high = np.quantile(known, [0.05, 0.95], method="nearest")
    if any(_looks_like_code(end) for end in (low, high)):  # so many are missing that they would hide each other
        rest = known[~np.isin(known, [end for end in (low, high) if _looks_like_code(end)])]
        low, high = np.quantile(rest, [0.05, 0.95], method="nearest") if len(rest) else (low, high)
    far = np.flatnonzero((np.abs(values - (low + high) / 2) > FAR_SPREADS * (high - low)) & (low < high))
    distinct, first = np.unique(values[far], return_index=True)
    for value, row in zip(distinct, far[first]):
        if _looks_like_code(value):
            raise table.error(row, column, "is far from all other values, like a code for missing; write NA")
    return far


def read_measurements(table: Table, column: int) -> np.ndarray:
    """The column's numbers, with NaN where one is missing."""
    values = table.numbers(column)
    far_rows(table, column, values)
    return values


def _looks_like_code(value: float) -> bool:
    return re.fullmatch(MISSING_CODE, f"{value:.15g}") is not None
