"""Cases and controls with covariates or an offset."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy.special import expit, logit

from rvkit.rare.null_models.base import (
    BERNOULLI,
    MOST_STEPS,
    SHIFTS,
    CarrierTest,
    CellLikelihood,
    Draws,
    NullModel,
    Observations,
    SetScores,
    Tail,
    orthonormal_basis,
    orthonormalised,
)
from rvkit.rare.tails import log_poisson_binomial_tail, shift_to_total, tilted

LARGEST_LOG_ODDS = 18  # keeps the fit finite where a covariate's level has one class only
CONVERGED = 1e-12  # the gain that a Newton step promises, in log likelihood
ROUNDING = 1e-9


@dataclass(frozen=True)
class Logistic(NullModel):
    """logit P(case) = offset + X beta."""

    directions: ClassVar = {1: "harmful", -1: "protective"}

    @classmethod
    def suits(cls, observations: Observations) -> bool:
        """Two classes of unrelated samples, and something to adjust for."""
        adjusts = observations.covariates is not None or observations.offset is not None
        return adjusts and not observations.quantitative and observations.families is None

    @classmethod
    def fit(cls, observations: Observations) -> NullModel:
        """By maximum likelihood."""
        y = observations.y.astype(float)
        basis = orthonormal_basis(len(y), observations.covariates)
        mean = fit_logistic(basis, y, 0 if observations.offset is None else observations.offset)
        variance = mean * (1 - mean)
        return Logistic(observations, y, mean, variance, orthonormalised(basis, (basis.T * variance) @ basis))

    @cached_property
    def response(self) -> np.ndarray:
        """V X, since X' V X is the identity."""
        return self.basis * self.variance[:, None]

    @property
    def set_scores(self) -> SetScores:
        """Each sample's class less its chance."""
        return SetScores(self.residuals, self.variance, self.basis, self.mean)

    def shifts_between(self, expected: np.ndarray, observed: np.ndarray) -> np.ndarray:
        """The difference in log-odds, enlarged by p (1 - p) / mean variance, since unequal risks dampen a shift."""
        least, share = 0.5 / len(self.y), self.y.mean()
        observed, expected = np.clip([observed, expected], least, 1 - least)
        return (logit(observed) - logit(expected)) * share * (1 - share) / self.variance.mean()

    def shifted(self, shifts: np.ndarray) -> NullModel:
        """In log-odds."""
        return replace(self, mean=_chances(logit(self.mean) + shifts))

    def carrier_test(self, within: np.ndarray | None = None) -> CarrierTest:
        """Twice the tail of the carriers' number of cases. A genotype's own effect is fitted first.

        That the model was fitted to the same samples is left out, which errs on the safe side.
        """
        rows = slice(None) if within is None else within
        n, all_cases = len(self.y[rows]), int(self.y[rows].sum())
        varies = 0 < all_cases < n
        chances = (
            tilted(self.mean, shift_to_total(self.mean[rows], all_cases))
            if within is not None and varies
            else self.mean
        )

        def test(carriers: np.ndarray) -> Tail:
            carriers = carriers if within is None else carriers[within[carriers]]
            own, cases, sign = chances[carriers], int(self.y[carriers].sum()), 1
            if cases < own.sum():
                own, cases, sign = 1 - own, len(own) - cases, -1
            if len(own) in (0, n) or not varies:
                return Tail(0.0, sign)
            return Tail(min(0.0, math.log(2) + log_poisson_binomial_tail(own, cases)), sign)

        return test

    def cell_likelihood(self, groups: np.ndarray | None = None) -> CellLikelihood:
        """Under a shift b of the log-odds, a sample's log ratio is y b - log(1 + mean (e^b - 1))."""
        if groups is None:
            return self._ungrouped_likelihood
        mean = self.mean.copy()
        for group in range(groups.max() + 1):
            if len(rows := np.flatnonzero(groups == group)):
                cases = np.clip(self.y[rows].sum(), 0.5, len(rows) - 0.5)  # so that the effect is finite
                mean[rows] = tilted(mean[rows], shift_to_total(mean[rows], cases))
        return self._likelihood(mean)

    def draws(self) -> Draws:
        """Each sample is a case with its own chance."""
        return Draws(BERNOULLI, self.mean, np.zeros(len(self.y), np.float32), self.mean)

    def statistic_of_adding(self, columns: np.ndarray) -> tuple[float, int]:
        """The likelihood-ratio test, whose tail holds better than a score test's where cases are few."""
        larger = self.with_covariates(columns)
        return 2 * (_log_likelihood(larger) - _log_likelihood(self)), larger.basis.shape[1] - self.basis.shape[1]

    @cached_property
    def _ungrouped_likelihood(self) -> CellLikelihood:
        return self._likelihood(self.mean)

    def _likelihood(self, mean: np.ndarray) -> CellLikelihood:
        terms = self.y[:, None] * SHIFTS - np.log1p(mean[:, None] * np.expm1(SHIFTS))
        return CellLikelihood(terms, np.zeros((2, 1)), counts_cases=False)


def fit_logistic(basis: np.ndarray, y: np.ndarray, offset: np.ndarray | float) -> np.ndarray:
    """The fitted chances, by Newton's method with step halving."""

    def loss(log_odds: np.ndarray) -> float:
        return float(np.maximum(log_odds, 0).sum() + np.log1p(np.exp(-np.abs(log_odds))).sum() - y @ log_odds)

    log_odds = np.full(len(y), logit(y.mean())) + offset - np.mean(offset)
    current = loss(log_odds)
    for _ in range(MOST_STEPS):
        mean = _chances(log_odds)
        step = basis @ np.linalg.solve((basis.T * (mean * (1 - mean))) @ basis, (y - mean) @ basis)
        if (y - mean) @ step < CONVERGED:
            break
        while (trial := loss(log_odds + step)) > current + ROUNDING:
            step /= 2
        log_odds, current = log_odds + step, trial
    return mean


def _chances(log_odds: np.ndarray) -> np.ndarray:
    return expit(np.clip(log_odds, -LARGEST_LOG_ODDS, LARGEST_LOG_ODDS))


def _log_likelihood(model: NullModel) -> float:
    return float(np.log(np.where(model.y == 1, model.mean, 1 - model.mean)).sum())
