"""Falconer's threshold model: a sample is a case if its normal liability, which relatives share, is above 0.

Expectation propagation (Minka 2001) replaces each sample's class by a normal measurement of its liability,
with noise of its own. Relatives then predict each other as they do for any measurement.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import erfcx, log_ndtr

from rvkit.rare.relatives.families import Families
from rvkit.rare.relatives.prediction import Predictor, Surprises

MOST_ROUNDS = 30
CONVERGED = 0.01  # the last change of any predicted liability, in its SDs
MOST_NOISE = 1e6  # of a sample whose class says next to nothing


@dataclass(frozen=True)
class Liabilities:
    """As the classes measure them. The liabilities have the variance 1."""

    means: np.ndarray  # what the covariates predict: the normal quantile of each sample's chance
    measured: np.ndarray  # less those means
    noise: np.ndarray
    predictor: Predictor

    @classmethod
    def of(cls, families: Families, heritability: float, means: np.ndarray, y: np.ndarray) -> "Liabilities":
        """Each round measures every liability anew, beside what the relatives' last measurements predict of it."""
        correlations, signs = families.correlations(heritability), 2 * y - 1
        predicted, variances = np.zeros(len(y)), np.ones(len(y))
        for _ in range(MOST_ROUNDS):
            measured, noise = _measurements(signs, means, predicted, variances)
            predictor = Predictor.of(families, correlations, noise)
            precisions, before = predictor.precision.diagonal(), predicted
            predicted, variances = measured - predictor.precision @ measured / precisions, 1 / precisions - noise
            if np.abs(predicted - before).max() < CONVERGED:
                break
        return cls(means, measured, noise, predictor)

    def predicted(self, surprises: Surprises, rows: np.ndarray | slice) -> tuple[np.ndarray, np.ndarray]:
        """The normal quantile of these samples' chances given their relatives, and the SD that it was scaled by.

        The surprises' first column is of `measured`.
        """
        deviations = np.sqrt(surprises.variances - self.noise[rows])
        return (self.means[rows] + self.measured[rows] - surprises.values[:, 0]) / deviations, deviations


def log_likelihood(families: Families, heritability: float, means: np.ndarray, y: np.ndarray) -> float:
    """The sum of log P(class | the classes before it in its family), after Mendell and Elston (1974).

    `Liabilities` will not do: a relative's measurement there has seen the sample's own class, which flatters
    a high heritability.
    """
    total = 0.0
    for members, block in zip(families.members, families.correlations(heritability)):
        predicted = np.zeros(members.shape)
        for rows in members.T:
            signs, own, variances = 2 * y[rows] - 1, predicted[:, 0], block[:, 0, 0]
            total += log_ndtr(signs * (means[rows] + own) / np.sqrt(variances)).sum()
            measured, noise = _measurements(signs, means[rows], own, variances)
            gains = block[:, 1:, 0] / (variances + noise)[:, None]
            predicted = predicted[:, 1:] + gains * (measured - own)[:, None]
            block = block[:, 1:, 1:] - gains[..., None] * block[:, :1, 1:]
    return total


def _measurements(
    signs: np.ndarray, means: np.ndarray, predicted: np.ndarray, variances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The measurement, and its noise, that would move a prediction's mean and variance as the class does.

    Truncation at a standardised distance a moves the mean by m = phi(a) / Phi(a) SDs, and takes the share
    m (m + a) of the variance away.
    """
    deviations = np.sqrt(variances)
    distances = signs * (means + predicted) / deviations
    moves = np.sqrt(2 / np.pi) / erfcx(-distances / np.sqrt(2))
    shares = np.maximum(moves * (moves + distances), 1 / MOST_NOISE)
    return predicted + signs * deviations / (moves + distances), variances * (1 / shares - 1)
