"""Each of some samples' values, less what its relatives predict.

For normal values z with the precision P, and samples A in any order, let P_AA = L D L'. Then the
*surprises* D^-1 L^-1 (Pz)_A are independent, with the variances 1 / D. The first is that sample's value
less its expectation given all the others. Each later one is predicted without those that came before it.

So the tests for unrelated samples apply to the surprises, and they lose nothing: a shift of z by g, which is 0
outside A, shifts the surprises by L'g, and they hold all that z says of it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rvkit.rare.relatives.families import Families
from rvkit.runtime.jit import helper, kernel


class Surprises(NamedTuple):
    """Of some samples, in their order."""

    values: np.ndarray  # samples x columns
    variances: np.ndarray
    entries: tuple[np.ndarray, np.ndarray, np.ndarray]  # of L': values, rows and columns

    def transform(self, scales: np.ndarray) -> sparse.csc_array:
        """L', with each row multiplied by its scale."""
        values, rows, columns = self.entries
        return sparse.csc_array((values * scales[rows], (rows, columns)), (len(scales), len(scales)))


@dataclass(frozen=True)
class Predictor:
    """For values with a covariance that is a block for each family."""

    families: Families
    precision: sparse.csr_array

    @classmethod
    def of(cls, families: Families, correlations: list[np.ndarray], noise: np.ndarray | None = None) -> "Predictor":
        """Each value may have been observed with noise of its own variance."""
        inverses = []
        for members, block in zip(families.members, correlations):
            size = members.shape[1]
            covariance = block if noise is None else block + noise[members][:, None] * np.eye(size)
            inverses.append(1 / covariance if size == 1 else np.linalg.inv(covariance))
        return cls(families, families.matrix(inverses))

    def weighted(self, *columns: np.ndarray) -> np.ndarray:
        """Pz, for these columns of all samples side by side."""
        return self.precision @ np.column_stack(columns)

    def surprises(self, weighted: np.ndarray, rows: np.ndarray | None = None) -> Surprises:
        """From Pz, for these samples; by default for all, in their own order."""
        rows = np.arange(len(self.families)) if rows is None else rows
        numbers = self.families.numbers[rows].astype(np.int64)
        row_starts = self.precision.indptr[rows].astype(np.int64)
        values = weighted[rows]
        variances, *entries = _factor_families(
            np.argsort(numbers, kind="stable"),
            numbers,
            row_starts,
            self.families.places[rows],
            self.precision.data,
            values,
        )
        return Surprises(values, variances, (entries[0], entries[1], entries[2]))


@helper
def _factor(block: np.ndarray, size: int) -> None:
    """In place of the block's lower triangle: L below the diagonal, and D on it."""
    for i in range(size):
        for j in range(i + 1):
            left = block[i, j]
            for k in range(j):
                left -= block[i, k] * block[j, k] * block[k, k]
            block[i, j] = left if j == i else left / block[j, j]


@kernel("Tuple((f8[::1], f8[::1], i8[::1], i8[::1]))(i8[::1], i8[::1], i8[::1], i8[::1], f8[::1], f8[:, ::1])")
def _factor_families(
    order: np.ndarray,
    numbers: np.ndarray,
    row_starts: np.ndarray,
    places: np.ndarray,
    precision: np.ndarray,
    values: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The variances and the entries of L'. `values` turn from Pz into the surprises. `order` sorts by family."""
    sizes, n_families, n_entries, largest = np.zeros(len(order), np.int64), 0, 0, 0
    for k in range(len(order)):
        n_families += k == 0 or numbers[order[k]] != numbers[order[k - 1]]
        sizes[n_families - 1] += 1
        n_entries, largest = n_entries + sizes[n_families - 1], max(largest, sizes[n_families - 1])
    variances, block = np.empty(len(order)), np.empty((largest, largest))
    entries, entry_rows, entry_columns = (
        np.empty(n_entries),
        np.empty(n_entries, np.int64),
        np.empty(n_entries, np.int64),
    )
    first = filled = 0
    for size in sizes[:n_families]:
        own, first = order[first : first + size], first + size
        for i in range(size):
            for j in range(i + 1):
                block[i, j] = precision[row_starts[own[i]] + places[own[j]]]
        _factor(block, size)
        for i in range(size):
            variances[own[i]] = 1 / block[i, i]
            for column in range(values.shape[1]):
                left = values[own[i], column]
                for j in range(i):
                    left -= block[i, j] * block[j, j] * values[own[j], column]
                values[own[i], column] = left * variances[own[i]]
            for j in range(i + 1):
                entries[filled], entry_rows[filled], entry_columns[filled] = (
                    1 if j == i else block[i, j],
                    own[j],
                    own[i],
                )
                filled += 1
    return variances, entries, entry_rows, entry_columns
