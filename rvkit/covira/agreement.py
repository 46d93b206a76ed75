"""The published weights (Kremer et al., CoVIRA)."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rvkit.covira.calls import TIE, significant
from rvkit.data.votes import Matrix, Votes
from rvkit.errors import DataError

TOTAL_DECIMALS = 10  # to which the sum of stored weights is exact


@dataclass(frozen=True)
class Agreement:
    """Each predictor's mean agreement with the others, scaled to sum to 1."""

    name: ClassVar[str] = "agreement"
    weight: np.ndarray

    @classmethod
    def fit(cls, votes: Votes) -> "Agreement":
        """weight_j is proportional to (others' votes that agree with one of j's) / (others' votes on j's items).

        The published iteration reaches this fixed point in its first step.
        """
        if votes.n_predictors < 2:
            raise DataError("one predictor has nobody to agree with; give at least two.")

        def with_others(own: Matrix, tally: np.ndarray) -> np.ndarray:
            """A predictor's further votes on an item are not others'. A table has no such."""
            return (votes.counts * tally) @ own - votes.counts @ (own * own if votes.codes is None else own)

        agreeing = sum(map(with_others, votes.of_class, votes.tally.T))
        rate = agreeing / np.maximum(with_others(votes.of_any_class, votes.tally.sum(axis=1)), 1)
        if not rate.any():
            raise DataError("no two predictors ever agree on an item, so no weights exist; add a predictor.")
        return cls(significant(rate / math.fsum(rate)))

    def scores(self, votes: Votes) -> np.ndarray:
        """Patterns x classes: (the weight of the class's votes) / (the weight of all votes).

        Where all have voted there is no division, so that the original's scores keep their last digit.
        """
        weighed, total = votes.weighed(self.weight), round(math.fsum(self.weight), TOTAL_DECIMALS)
        voted = weighed.sum(axis=1, keepdims=True)
        return weighed * np.where(abs(voted - total) <= TIE, 1, total / np.where(voted > 0, voted, np.nan))
