"""The penalty of `rfa`."""

import numpy as np

from rvkit.rfa.design.base import Design
from rvkit.rfa.penalties.base import Penalty


class Lasso(Penalty):
    """sum |e_j|, as in the R scripts' joint fit."""

    @staticmethod
    def penalty_factors(design: Design, weights: np.ndarray) -> np.ndarray:
        """All effects alike."""
        return np.ones(len(design.offset))

    def coefficients(self) -> tuple[np.ndarray, np.ndarray]:
        """No squared part."""
        return np.where(self.allowed, self.factors, 0), np.zeros(len(self.factors))
