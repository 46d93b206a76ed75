"""The sums over a few samples that a score test needs."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rvkit.rare.null_models.base import NullModel, SetScores
from rvkit.runtime.jit import kernel

CONSTANT = 1e-9  # the share of a burden's variance that the covariates must leave
CARRIED = 0.2  # a smaller count was imputed, or comes from a relative
COLUMN_ARRAYS = "i8[::1], i8[::1], f8[::1]"  # indptr, rows and counts


class Exact(NamedTuple):
    """Each burden's carriers, whose classes count exactly; the sum over the other samples is taken as normal."""

    starts: np.ndarray
    rows: np.ndarray
    counts: np.ndarray
    weights: np.ndarray  # the counts less what the covariates predict of them
    other_variances: np.ndarray  # of each burden


@dataclass(frozen=True)
class BurdenSums:
    """For counts g, residuals r with the variances W, and a basis with X'WX = I. Each has an entry for each burden."""

    scores: SetScores
    columns: tuple[np.ndarray, np.ndarray, np.ndarray]  # the counts, as `COLUMN_ARRAYS`
    excess: np.ndarray  # U = g'r
    squares: np.ndarray  # g'Wg
    explained: np.ndarray  # X'Wg

    @classmethod
    def of(cls, null: NullModel, counts: sparse.csc_array) -> "BurdenSums":
        """From samples x burdens."""
        scores, counts = null.burden_scores(counts)
        columns = counts.indptr.astype(np.int64), counts.indices.astype(np.int64, copy=False), counts.data
        return cls(scores, columns, *score_sums(*columns, scores.residuals, scores.variances, scores.basis))

    @cached_property
    def variances(self) -> np.ndarray:
        """Of U: g'Wg - |X'Wg|^2. It is NaN where the covariates leave nothing of the burden."""
        left = self.squares - (self.explained**2).sum(axis=1)
        return np.where(left > CONSTANT * self.squares, left, np.nan)

    @cached_property
    def z(self) -> np.ndarray:
        """U over its standard deviation."""
        return self.excess / np.sqrt(self.variances)

    @cached_property
    def exact(self) -> Exact:
        """As in Dey et al. 2017, doi:10.1016/j.ajhg.2017.05.014."""
        *carriers, own_variances = _carriers(*self.columns, self.scores.variances, self.scores.basis, self.explained)
        return Exact._make([*carriers, np.fmax(self.variances - own_variances, 0)])


@kernel(f"Tuple((f8[::1], f8[::1], f8[:, ::1]))({COLUMN_ARRAYS}, f8[::1], f8[::1], f8[:, ::1])")
def score_sums(
    indptr: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
    residuals: np.ndarray,
    variances: np.ndarray,
    basis: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """g'r, g'Wg and X'Wg for each sparse column g."""
    n = len(indptr) - 1
    excess, squares, explained = np.zeros(n), np.zeros(n), np.zeros((n, basis.shape[1]))
    for index in range(n):
        for k in range(indptr[index], indptr[index + 1]):
            row = rows[k]
            weighted = counts[k] * variances[row]
            excess[index] += counts[k] * residuals[row]
            squares[index] += counts[k] * weighted
            for column in range(basis.shape[1]):
                explained[index, column] += weighted * basis[row, column]
    return excess, squares, explained


@kernel(f"Tuple(({COLUMN_ARRAYS}, f8[::1], f8[::1]))({COLUMN_ARRAYS}, f8[::1], f8[:, ::1], f8[:, ::1])")
def _carriers(
    indptr: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
    variances: np.ndarray,
    basis: np.ndarray,
    explained: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The fields of `Exact`, but with the carriers' own part of each variance."""
    starts, own_variances, filled = np.zeros(len(indptr), np.int64), np.zeros(len(indptr) - 1), 0
    own_rows, own_counts, weights = np.empty(len(rows), np.int64), np.empty(len(rows)), np.empty(len(rows))
    for index in range(len(indptr) - 1):
        for k in range(indptr[index], indptr[index + 1]):
            if abs(counts[k]) >= CARRIED:
                row, weight = rows[k], counts[k]
                for column in range(basis.shape[1]):
                    weight -= basis[row, column] * explained[index, column]
                own_rows[filled], own_counts[filled], weights[filled] = row, counts[k], weight
                own_variances[index] += weight * weight * variances[row]
                filled += 1
        starts[index + 1] = filled
    return starts, own_rows[:filled], own_counts[:filled], weights[:filled], own_variances
