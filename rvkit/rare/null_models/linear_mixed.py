"""A measurement in relatives."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rvkit.rare.null_models._mixed import Mixed
from rvkit.rare.null_models.base import Measured, NullModel, Observations, SetScores, orthonormalised
from rvkit.rare.null_models.linear import Linear
from rvkit.rare.relatives.prediction import Predictor, Surprises

SCORES, MEASURED, BASIS = 0, 1, slice(2, None)  # the columns of `weighted`
VARIANCE_PER_KURTOSIS = 1 / 3


@dataclass(frozen=True)
class LinearMixed(Mixed, Linear):
    """The normal scores of `Linear` have the correlations I + h^2 relatedness, with h^2 by maximum likelihood."""

    predictor: Predictor
    weighted: np.ndarray
    measured: Measured

    @classmethod
    def suits(cls, observations: Observations) -> bool:
        """Any measurement with a kinship."""
        return observations.quantitative and observations.families is not None

    @classmethod
    def fit(cls, observations: Observations) -> NullModel:
        """The covariates are then fitted again, by generalised least squares."""
        families, plain = observations.families, Linear.fit(replace(observations, families=None)).set_scores
        assert families is not None and plain.measured is not None

        def log_likelihood(heritability: float) -> float:
            predictor = Predictor.of(families, families.correlations(heritability))
            surprises = predictor.surprises(predictor.weighted(plain.residuals))
            return (
                -(np.log(surprises.variances).sum() + len(families) * math.log(np.mean(_standard(surprises) ** 2))) / 2
            )

        heritability = families.best_heritability(log_likelihood)
        predictor = Predictor.of(families, families.correlations(heritability))
        basis = orthonormalised(plain.basis, plain.basis.T @ predictor.weighted(plain.basis))
        values = np.column_stack([plain.residuals, plain.measured.residuals])
        values -= basis @ (basis.T @ predictor.weighted(values))
        values[:, SCORES] /= np.sqrt(np.mean(values[:, SCORES] * (predictor.precision @ values[:, SCORES])))

        weighted = predictor.weighted(values, basis)
        whole = _standard(predictor.surprises(weighted))
        return cls.beside(
            Linear.fit(Observations(whole[:, SCORES], True, whole[:, BASIS])),
            observations=observations,
            heritability=heritability,
            predictor=predictor,
            weighted=weighted,
            measured=Measured.of(whole[:, MEASURED], plain.measured.variances, whole[:, BASIS]),
        )

    def carrier_scores(self, rows: np.ndarray) -> tuple[SetScores, np.ndarray]:
        """Narrowed by `_widening`, for a test that adds up squares."""
        scores, places = super().carrier_scores(rows)
        return scores._replace(residuals=scores.residuals / self._widening), places

    @cached_property
    def _widening(self) -> float:
        """The root of 1 + k / 3, where k is the surprises' excess kurtosis less its standard error.

        Normal scores are normal one by one. Those of relatives need not be so together, as where noise is skewed
        and what they share is not. The factor of a third keeps the tail of simulated sibships right.
        """
        surprises = self.weighted[:, SCORES] / np.sqrt(self.predictor.precision.diagonal())
        excess = np.mean(surprises**4) / np.mean(surprises**2) ** 2 - 3 - math.sqrt(24 / len(surprises))
        return math.sqrt(1 + max(excess, 0) * VARIANCE_PER_KURTOSIS)

    def given_relatives(self, rows: np.ndarray) -> tuple[SetScores, Surprises, np.ndarray, np.ndarray]:
        """The surprises over their standard deviations."""
        surprises, ones = self.predictor.surprises(self.weighted, rows), np.ones(len(rows))
        values = _standard(surprises)
        measured = self.measured._replace(residuals=values[:, MEASURED].copy(), variances=self.measured.variances[rows])
        scores = SetScores(values[:, SCORES].copy(), ones, values[:, BASIS].copy(), None, measured)
        return scores, surprises, ones, 1 / np.sqrt(surprises.variances)


def _standard(surprises: Surprises) -> np.ndarray:
    return surprises.values / np.sqrt(surprises.variances)[:, None]
