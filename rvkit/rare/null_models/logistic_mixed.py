"""Cases and controls among relatives."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

from rvkit.rare.null_models._mixed import Mixed
from rvkit.rare.null_models.base import NullModel, Observations, SetScores, orthonormalised
from rvkit.rare.null_models.logistic import Logistic
from rvkit.rare.relatives.liability import Liabilities, log_likelihood
from rvkit.rare.relatives.prediction import Surprises

LARGEST_QUANTILE = 5.5  # of a chance given the relatives, as far out as `Logistic` lets a chance go


@dataclass(frozen=True)
class LogisticMixed(Mixed, Logistic):
    """Each sample's chance is logistic in the covariates, and liabilities have the correlations I + h^2 relatedness.

    So an effect is a log odds ratio in the population, and a sample without relatives is as in `Logistic`.
    """

    liabilities: Liabilities
    weighted: np.ndarray  # of the measured liabilities, and then of the basis

    @classmethod
    def suits(cls, observations: Observations) -> bool:
        """Two classes with a kinship."""
        return not observations.quantitative and observations.families is not None

    @classmethod
    def fit(cls, observations: Observations) -> NullModel:
        """h^2 by maximum likelihood, and then a Newton step for the covariates."""
        unrelated = replace(observations, families=None)
        families, plain = observations.families, Logistic.fit(unrelated)
        assert families is not None
        y, means, everyone = plain.y, ndtri(plain.mean), np.arange(len(families))

        def fitted(chances: np.ndarray, basis: np.ndarray) -> tuple[Liabilities, np.ndarray, SetScores]:
            own = Liabilities.of(families, heritability, ndtri(chances), y)
            weighted = own.predictor.weighted(own.measured, basis * _slopes(own.means)[:, None])
            return own, weighted, _given_relatives(own, weighted, y, everyone)[0]

        heritability = families.best_heritability(lambda tried: log_likelihood(families, tried, means, y))
        first = fitted(plain.mean, plain.basis)[2]
        information = (first.basis.T * first.variances) @ first.basis
        step = plain.basis @ np.linalg.solve(information, first.residuals @ first.basis)
        chances = expit(logit(plain.mean) + np.clip(step, -1, 1))  # a level with one class would run on
        liabilities, weighted, whole = fitted(chances, plain.basis)
        weighted[:, 1:] = orthonormalised(weighted[:, 1:], (whole.basis.T * whole.variances) @ whole.basis)
        return cls.beside(
            Logistic.fit(replace(unrelated, offset=logit(whole.chances))),
            observations=observations,
            heritability=heritability,
            liabilities=liabilities,
            weighted=weighted,
        )

    def given_relatives(self, rows: np.ndarray) -> tuple[SetScores, Surprises, np.ndarray, np.ndarray]:
        """Each sample's class less its chance given its relatives."""
        return _given_relatives(self.liabilities, self.weighted, self.y, rows)


def _given_relatives(
    liabilities: Liabilities, weighted: np.ndarray, y: np.ndarray, rows: np.ndarray
) -> tuple[SetScores, Surprises, np.ndarray, np.ndarray]:
    surprises = liabilities.predictor.surprises(weighted, rows)
    quantiles, deviations = liabilities.predicted(surprises, rows)
    quantiles = np.clip(quantiles, -LARGEST_QUANTILE, LARGEST_QUANTILE)
    chances, to_log_odds = ndtr(quantiles), 1 / (deviations * _slopes(quantiles))
    basis = surprises.values[:, 1:] * to_log_odds[:, None]
    scores = SetScores(y[rows] - chances, chances * (1 - chances), basis, chances)
    return scores, surprises, _slopes(liabilities.means[rows]), to_log_odds


def _slopes(quantiles: np.ndarray) -> np.ndarray:
    """Of the normal quantile of a chance p against its log-odds: p (1 - p) / phi."""
    tails = ndtr(-np.abs(quantiles))
    return tails * (1 - tails) * np.sqrt(2 * np.pi) * np.exp(quantiles**2 / 2)
