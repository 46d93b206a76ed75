"""The penalty of `rfa-fast`."""

import numpy as np

from rvkit.rfa.design.base import Design, column_variances
from rvkit.rfa.penalties.lasso import Lasso


class StandardisedLasso(Lasso):
    """glmnet's objective, SSE / 2N + lambda sum sd_j |e_j|, times 2N (Friedman, Hastie and Tibshirani 2010)."""

    @staticmethod
    def penalty_factors(design: Design, weights: np.ndarray) -> np.ndarray:
        """2N times the column's standard deviation."""
        return 2 * weights.sum() * np.sqrt(column_variances(design, weights))
