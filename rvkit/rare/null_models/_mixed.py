"""What the two mixed models share."""

from abc import abstractmethod
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy import sparse

from rvkit.rare.null_models.base import NullModel, SetScores
from rvkit.rare.relatives.prediction import Surprises


@dataclass(frozen=True)
class Mixed(NullModel):
    """Each sample is compared with what its relatives predict, which makes the samples independent.

    A set's carriers are predicted from all who carry nothing, which has the most power. A search cannot
    know its carriers beforehand, so it sees `independent`: each sample given the relatives that follow it.
    """

    independent: NullModel
    heritability: float

    @classmethod
    def beside(cls, independent: NullModel, **own: Any) -> NullModel:
        """With that model's means and variances, and these fields."""
        shared = {entry.name: getattr(independent, entry.name) for entry in fields(NullModel)}
        return cls(**shared | own, independent=independent)

    def with_covariates(self, columns: np.ndarray) -> NullModel:
        """The relatives' predictions stay as they are."""
        return self.independent.with_covariates(columns)

    def carrier_scores(self, rows: np.ndarray) -> tuple[SetScores, np.ndarray]:
        """The first samples are predicted from the most relatives."""
        return self.given_relatives(rows)[0], np.arange(len(rows))

    def burden_scores(self, counts: sparse.csc_array) -> tuple[SetScores, sparse.csc_array]:
        """A sample's count becomes its own less what its relatives' counts add to its prediction."""
        is_counted = np.bincount(counts.indices, minlength=counts.shape[0]) > 0
        rows, new_rows = np.flatnonzero(is_counted), np.cumsum(is_counted) - 1
        scores, surprises, before, after = self.given_relatives(rows)
        own = counts.data * before[new_rows[counts.indices]], new_rows[counts.indices], counts.indptr
        return scores, surprises.transform(after) @ sparse.csc_array(own, (len(rows), counts.shape[1]))

    @abstractmethod
    def given_relatives(self, rows: np.ndarray) -> tuple[SetScores, Surprises, np.ndarray, np.ndarray]:
        """These samples' scores and surprises; and the factors from an effect to a value, and from it to a score's."""
