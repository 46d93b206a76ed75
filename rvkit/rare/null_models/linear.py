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
    Measured,
    NullModel,
    Observations,
    SetScores,
    Tail,
    orthonormal_basis,
)

SD_PER_LOG_ODDS = 0.5  # effects on a measurement are taken as half those on the log-odds
VARIANCE_RATIO = 1e3  # no sample's fitted variance differs more than this from the overall one
HEAVY_TIES = 1e-3
TIE_SEED = 0x71E5  # unlike any that a user would simulate genotypes with
REFITS = 3
CONVERGED = 1e-8  # the last change of a log variance


@dataclass(frozen=True)
class Linear(NullModel):
    """y = offset + X beta + noise, whose log variance is linear in X too. y is scaled to a variance of 1."""

    directions: ClassVar = {1: "higher", -1: "lower"}

    @classmethod
    def suits(cls, observations: Observations) -> bool:
        """Any measurement of unrelated samples."""
        return observations.quantitative and observations.families is None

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
        """The standardised residuals' normal scores, with the mean 0 and the variance 1 whatever the covariates.

        A scan adds up hundreds of squares, so it would notice a variance of 1.02 in one population.
        Ranking brings the covariates back and fitting them spoils the normal shape, so the two take turns.
        Heavy ties are broken first, or the covariates alone would order the tied samples.
        """
        scores = normal_scores(self.y if has_heavy_ties(self.y) else self.standardised)
        for _ in range(REFITS if self.basis.shape[1] > 1 else 0):
            centred = self._without_covariates(scores)
            scores = normal_scores(centred / np.sqrt(_fit_variance(self.basis, centred**2)))
        return self._without_covariates(scores)

    @cached_property
    def set_scores(self) -> SetScores:
        """The normal scores."""
        given = self.observations
        unit = np.std(given.y if given.offset is None else given.y - given.offset)
        measured = Measured.of(unit * self.residuals, self.variance, self.basis)
        return SetScores(self.scores, np.ones(len(self.y)), self.basis, None, measured)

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
            scores[within] = normal_scores(self.scores[within]) if n else 0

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
    """The normal quantiles of the mid-ranks, scaled to mean 0 and variance 1.

    Heavy ties would leave them far from normal, so those are put in an arbitrary but fixed order.
    """
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2)[which]
    if _tie_correction(counts) > HEAVY_TIES and len(counts) > 1:
        lots = np.random.default_rng(TIE_SEED).random(len(values))
        ranks[np.lexsort((lots, which))] = np.arange(len(values)) + 0.5
    scores = ndtri(ranks / len(values))
    return (scores - scores.mean()) / (scores.std() or 1)


def has_heavy_ties(values: np.ndarray) -> bool:
    """As where a tenth of the values are 0."""
    return _tie_correction(np.unique(values, return_counts=True)[1]) > HEAVY_TIES


def _tie_correction(counts: np.ndarray) -> float:
    """sum (t^3 - t) / n^3 over groups of t equal values: the share of the ranks' variance that they take away."""
    sizes = counts.astype(float)
    return float((sizes**3 - sizes).sum() / sizes.sum() ** 3)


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
