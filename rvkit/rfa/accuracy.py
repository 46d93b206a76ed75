"""How well a model predicts rows that it was not fitted to."""

import math
from dataclasses import dataclass

import numpy as np

from rvkit.data import arrow
from rvkit.data.landscape import Landscape
from rvkit.rfa.model import Model
from rvkit.rfa.scoring import score
from rvkit.rfa.selection.validation import r_squared


@dataclass(frozen=True)
class HeldOut:
    """The rows that the user marked as test."""

    labels: arrow.Texts
    observed: np.ndarray
    predicted: np.ndarray  # NaN where the model has nothing to go by
    sd: np.ndarray
    usual: float  # the fitted rows' mean, which stands in for those

    @classmethod
    def of(cls, model: Model, test: Landscape, labels: arrow.Texts, usual: float) -> "HeldOut":
        """With the model's predictions."""
        scored = score(model, test.genotypes)
        return cls(labels, test.phenotypes, scored.predicted, scored.sd, usual)

    def accuracy(self) -> tuple[float, float]:
        """R2 and Spearman's correlation, without weights. They are NaN where the phenotypes are all the same."""
        if not np.ptp(self.observed):
            return math.nan, math.nan
        predicted = np.nan_to_num(self.predicted, nan=self.usual)
        return r_squared(self.observed, predicted, np.ones(len(predicted))), spearman(self.observed, predicted)


def spearman(observed: np.ndarray, predicted: np.ndarray) -> float:
    """The correlation of the mid-ranks; 0 if either is constant. SciPy's is in a module that is slow to import."""
    first, second = map(_centred_ranks, (observed, predicted))
    return float(first @ second / (math.sqrt((first @ first) * (second @ second)) or 1))


def _centred_ranks(values: np.ndarray) -> np.ndarray:
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - counts / 2)[which] - len(values) / 2
