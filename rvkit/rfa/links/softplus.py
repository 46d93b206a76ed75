"""A link for an assay with a floor only."""

import numpy as np

from rvkit.rfa.links.base import Link, logistic


class Softplus(Link):
    """Far above the floor it is a straight line, whose slope is the range."""

    levels_off = (True, False)
    usual_rise = 5.0

    def curve(self, score: np.ndarray, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """log(1 + exp(s)), and 1 / (1 + exp(-s))."""
        return np.maximum(score, 0) + np.log1p(np.exp(-np.abs(score))), logistic(score)
