"""What a penalty must provide. The solver adds to the squared error

    lambda (sum over effects of (a_j |e_j| + q_j e_j^2) + range_factor x range),

and a penalty says what a and q are.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from rvkit.rfa.design.base import Design


@dataclass(frozen=True)
class Penalty(ABC):
    """On the effects of one design, for one set of rows."""

    factors: np.ndarray  # how heavily each effect is penalised; infinite keeps it out of the model
    range_factor: float = 0.0

    @classmethod
    def of(cls, design: Design, weights: np.ndarray, allowed: np.ndarray, range_factor: float) -> Self:
        """Effects that are not allowed, or whose factor is 0, stay out."""
        factors = cls.penalty_factors(design, weights)
        return cls(np.where(allowed & (factors > 0), factors, np.inf), range_factor)

    @staticmethod
    @abstractmethod
    def penalty_factors(design: Design, weights: np.ndarray) -> np.ndarray:
        """A factor for each column, given the weights of the rows that are fitted."""

    @abstractmethod
    def coefficients(self) -> tuple[np.ndarray, np.ndarray]:
        """a and q, with 0 for the effects that stay out."""

    @property
    def allowed(self) -> np.ndarray:
        """Which effects may be fitted."""
        return np.isfinite(self.factors)

    def subset(self, columns: np.ndarray) -> Self:
        """For a model of only these effects."""
        return replace(self, factors=self.factors[columns])
