"""Cases and controls with nothing to adjust for, which allows exact tests and permutation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rvkit.rare.null_models.base import (
    PERMUTE,
    CarrierTest,
    CellLikelihood,
    Draws,
    NullModel,
    Observations,
    SetScores,
    Tail,
)
from rvkit.rare.null_models.logistic import Logistic
from rvkit.rare.tails import log_fisher_p


@dataclass(frozen=True)
class Exchangeable(Logistic):
    """Every sample has the same chance of being a case. Its basis has no columns, as a permutation refits nothing."""

    @classmethod
    def suits(cls, observations: Observations) -> bool:
        """Two classes alone."""
        return not observations.quantitative and observations.families is None and not Logistic.suits(observations)

    @classmethod
    def fit(cls, observations: Observations) -> NullModel:
        """The share of cases."""
        y, n = observations.y.astype(float), len(observations.y)
        return cls(observations, y, np.full(n, y.mean()), np.full(n, y.var()), np.empty((n, 0)))

    @property
    def set_scores(self) -> SetScores:
        """With the intercept for a basis."""
        return self._with_intercept.set_scores

    def shifted(self, shifts: np.ndarray) -> NullModel:
        """Samples with unequal chances are no longer exchangeable."""
        return self._with_intercept.shifted(shifts)

    def carrier_test(self, within: np.ndarray | None = None) -> CarrierTest:
        """Fisher's exact test."""
        rows = slice(None) if within is None else within
        n, all_cases = len(self.y[rows]), int(self.y[rows].sum())

        def test(carriers: np.ndarray) -> Tail:
            carriers = carriers if within is None else carriers[within[carriers]]
            cases = int(self.y[carriers].sum())
            sign = 1 if cases * n > all_cases * len(carriers) else -1
            if len(carriers) in (0, n) or all_cases in (0, n):
                return Tail(0.0, sign)
            return Tail(log_fisher_p(self._counts.log_gammas[1], n, all_cases, len(carriers), cases), sign)

        return test

    def cell_likelihood(self, groups: np.ndarray | None = None) -> CellLikelihood:
        """Each cell has a case rate of its own, so groups need no further effect."""
        return self._counts

    def draws(self) -> Draws:
        """Permutations."""
        return super().draws()._replace(kind=PERMUTE)

    def allele_weights(self, counts: np.ndarray) -> np.ndarray:
        """The alleles rather than their squares, as in scikit-learn's `chi2`, the published score."""
        return counts

    @cached_property
    def _with_intercept(self) -> NullModel:
        return Logistic.fit(self.observations)

    @cached_property
    def _counts(self) -> CellLikelihood:
        """With log(Gamma(k + 1/2) / Gamma(1/2)) and log(k!) for every count k."""
        steps = np.log(np.arange(len(self.y)) + np.array([[0.5], [1.0]]))
        log_gammas = np.hstack([np.zeros((2, 1)), steps.cumsum(axis=1)])
        return CellLikelihood(np.column_stack([self.y, 1 - self.y]), log_gammas, counts_cases=True)
