"""A measurement. Its tests use normal scores, so that skew and outliers make no false positives."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy.special import log_ndtr, ndtri

from rvkit.rare.null_models.base import (
    COLLINEAR,
    MOST_STEPS,
    RESIDUALS,
    SHIFTS,
    CarrierTest,
    CellLikelihood,
    Draws,
    NullModel,
    Observations,
    SetScores,
    Tail,
    orthonormal_basis,
)

SD_PER_LOG_ODDS = 0.5  # effects on a measurement are taken as half those on the log-odds
VARIANCE_RATIO = 1e3  # no sample's fitted variance differs more than this from the overall one
CONVERGED = 1e-8  # the last change of a log variance


@dataclass(frozen=True)
class Linear(NullModel):
    """y = offset + X beta + noise, whose log variance is linear in X too. y is scaled to a variance of 1."""

    directions: ClassVar = {1: "higher", -1: "lower"}

    @classmethod
    def suits(cls, observations: Observations) -> bool:
        """Any measurement."""
        return observations.quantitative

    @classmethod
    def fit(cls, observations: Observations) -> NullModel:
        """Least squares for the mean, and then a gamma regression of the squared residuals."""
        y = observations.y.astype(float) - (0 if observations.offset is None else observations.offset)
        y, basis = (y - y.mean()) / y.std(), orthonormal_basis(len(y), observations.covariates)
        mean = basis @ (y @ basis)
        return cls(observations, y, mean, _fit_variance(basis, (y - mean) ** 2), basis)

    @property
    def response(self) -> np.ndarray:
        """X, since X'X is the identity."""
        return self.basis

    @cached_property
    def standardised(self) -> np.ndarray:
        """The residuals over their standard deviations."""
        return self.residuals / np.sqrt(self.variance)

    @cached_property
    def scores(self) -> np.ndarray:
        """The normal scores of the standardised residuals."""
        return normal_scores(self.standardised)

    @cached_property
    def set_scores(self) -> SetScores:
        """Normal scores, whose mean and variance are fitted again, since ranking brings the covariates back.

        The tests add up hundreds of squares, so they would notice a variance of 1.02 in one population.
        Equal values share the mean of their ranks' scores. The variance is then below 1, which is safe.
        """
        n = len(self.y)
        _, which, counts = np.unique(self.standardised, return_inverse=True, return_counts=True)
        scores = (np.add.reduceat(ndtri((np.arange(n) + 0.5) / n), np.cumsum(counts) - counts) / counts)[which]
        centred = self._without_covariates(scores)
        even = centred * np.sqrt(scores.var() / _fit_variance(self.basis, centred**2))
        return SetScores(self._without_covariates(even), np.ones(n), self.basis, None)

    def shifts_between(self, expected: np.ndarray, observed: np.ndarray) -> np.ndarray:
        """The difference."""
        return observed - expected

    def shifted(self, shifts: np.ndarray) -> NullModel:
        """In the scaled measurement."""
        return replace(self, mean=self.mean + shifts)

    def carrier_test(self, within: np.ndarray | None = None) -> CarrierTest:
        """Van der Waerden's test: the sum of k of n normal scores has the variance k (n - k) / (n - 1)."""
        n, scores = len(self.y), self.scores
        if within is not None:
            n, scores = int(np.count_nonzero(within)), np.zeros(len(self.y))
            scores[within] = normal_scores(self.standardised[within]) if n else 0

        def test(carriers: np.ndarray) -> Tail:
            carriers = carriers if within is None else carriers[within[carriers]]
            total, count = scores[carriers].sum(), len(carriers)
            sign = 1 if total > 0 else -1
            if count in (0, n):
                return Tail(0.0, sign)
            return Tail(math.log(2) + log_ndtr(-abs(total) / math.sqrt(count * (n - count) / (n - 1))), sign)

        return test

    def cell_likelihood(self, groups: np.ndarray | None = None) -> CellLikelihood:
        """Under a shift b, a sample with the normal score z has the log ratio z b - b^2 / 2."""
        if groups is None:
            return self._ungrouped_likelihood
        means = np.bincount(groups, self.scores) / np.maximum(np.bincount(groups), 1)
        centred = self.scores - means[groups]
        return _likelihood(centred / (centred.std() or 1))

    def draws(self) -> Draws:
        """Standardised residuals, each scaled to its new sample. Permuting raw ones fails where variances differ."""
        pool = (self.standardised - self.standardised.mean()).astype(np.float32)
        return Draws(RESIDUALS, np.sqrt(self.variance), pool, np.zeros(len(self.y)))

    def statistic_of_adding(self, columns: np.ndarray) -> tuple[float, int]:
        """The score test: the squared length of the normal scores' projection on what is new in the columns."""
        weights = 1 / np.sqrt(self.variance)[:, None]
        known, new = np.linalg.qr(self.basis * weights)[0], columns * weights
        left, sizes, _ = np.linalg.svd(new - known @ (known.T @ new), full_matrices=False)
        projection = self.scores @ left[:, sizes > COLLINEAR * np.linalg.norm(new)]
        return float(projection @ projection), len(projection)

    def _without_covariates(self, values: np.ndarray) -> np.ndarray:
        return values - self.basis @ (values @ self.basis)

    @cached_property
    def _ungrouped_likelihood(self) -> CellLikelihood:
        return _likelihood(self.scores)


def normal_scores(values: np.ndarray) -> np.ndarray:
    """The normal quantiles of the mid-ranks, scaled to mean 0 and variance 1; equal values stay equal."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    scores = ndtri((np.cumsum(counts) - counts / 2) / len(values))[which]
    return (scores - scores.mean()) / (scores.std() or 1)


def _likelihood(scores: np.ndarray) -> CellLikelihood:
    shifts = SD_PER_LOG_ODDS * SHIFTS
    return CellLikelihood(scores[:, None] * shifts - shifts**2 / 2, np.zeros((2, 1)), counts_cases=False)


def _fit_variance(basis: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """Fisher scoring for a gamma regression with a log link, whose step is X X' (squares / fitted - 1)."""
    overall = max(squares.mean(), 1e-300)
    logarithm, limit = np.zeros(len(squares)), np.log(VARIANCE_RATIO)
    for _ in range(MOST_STEPS):
        step = basis @ ((squares / overall * np.exp(-logarithm) - 1) @ basis)
        logarithm = np.clip(logarithm + step / max(1, np.abs(step).max()), -limit, limit)
        if np.abs(step).max() < CONVERGED:
            break
    return overall * np.exp(logarithm)
