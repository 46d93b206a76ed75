"""The penalty for sparse libraries. `rvkit.rfa.hierarchy` estimates its factors."""

import numpy as np

from rvkit.rfa.penalties.lasso import Lasso


class Hierarchical(Lasso):
    """sum e_j^2 / variance_j. With lambda the variance of the noise, it is a normal prior on each effect."""

    def coefficients(self) -> tuple[np.ndarray, np.ndarray]:
        """No absolute part."""
        return np.zeros(len(self.factors)), np.where(self.allowed, self.factors, 0)
