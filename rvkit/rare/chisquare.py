"""The chi-square of a bin, its exact maximum over all bins, and that maximum under resampling.

A bin scores (sum U)^2 / sum W over its features. That is convex in the two sums, so the best of
all bins is a prefix of the features sorted by U / W, from either end.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rvkit.rare.cohort import Cohort
from rvkit.rare.null_models.base import NullModel


@dataclass(frozen=True)
class ChiSquare:
    """Each feature's U = sum g (y - mean) and W = sum g^2 variance, with missing calls imputed by the mean."""

    u: np.ndarray
    w: np.ndarray

    @classmethod
    def of(cls, cohort: Cohort, null: NullModel) -> "ChiSquare":
        """For the cohort's rare features."""
        rare, missing = cohort.rare, cohort.missing
        weights = sparse.csc_array((null.allele_weights(rare.data), rare.indices, rare.indptr), rare.shape)
        u, w = rare.T @ null.residuals, weights.T @ null.variance
        if missing.nnz:
            u += cohort.mean_counts * (missing.T @ null.residuals)
            w += null.allele_weights(cohort.mean_counts) * (missing.T @ null.variance)
        return cls(u, w)

    def __call__(self, bins: np.ndarray) -> np.ndarray:
        """Of each row of bins x features."""
        return (bins @ self.u) ** 2 / np.maximum(bins @ self.w, 1e-300)

    def of_bin(self, members: np.ndarray) -> float:
        """Of one bin."""
        return float(self(np.isin(np.arange(len(self.u)), members)))

    def best_bins(self) -> list[np.ndarray]:
        """The best harmful and the best protective bin, strongest features first; the better one leads."""
        order = np.argsort(-self.u / self.w, kind="stable")
        candidates = []
        for sign, ranked in ((1, order), (-1, order[::-1])):
            prefixes = ranked[: max(1, np.count_nonzero(sign * self.u > 0))]
            scores = np.maximum(sign * np.cumsum(self.u[prefixes]), 0) ** 2 / np.cumsum(self.w[prefixes])
            candidates.append((scores.max(), prefixes[: scores.argmax() + 1]))
        return [members for _, members in sorted(candidates, key=lambda candidate: -candidate[0])]
