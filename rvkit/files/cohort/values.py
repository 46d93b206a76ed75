"""Measured traits and covariates, under PLINK's convention for a missing value."""

import numpy as np

from rvkit.files.measurements import far_rows
from rvkit.files.table import Table
from rvkit.notes import note
from rvkit.wording import listing, plural

PLINK_MISSING = -9


def read_quantities(table: Table, column: int) -> np.ndarray:
    """The column's numbers. -9 is missing, unless other values are nearly as low."""
    values = table.numbers(column)
    coded = values == PLINK_MISSING
    if coded.any() and not (values[~coded] <= PLINK_MISSING + 1).any():
        note(f"In {table.header[column]}, {plural(coded.sum(), 'value')} of -9 were read as missing.")
        values[coded] = np.nan
    if len(far := far_rows(table, column, values)):
        note(f"Warning: {table.header[column]} has extreme values ({listing(values[far], 3)}), which cost power.")
    return values
