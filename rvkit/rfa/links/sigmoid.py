"""The published link, for an assay with a floor and a ceiling."""

import numpy as np

from rvkit.rfa.links.base import Link, logistic


class Sigmoid(Link):
    """Nonspecific epistasis as in Park, Metzger and Thornton 2024."""

    levels_off = (True, True)

    def curve(self, score: np.ndarray, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """p = 1 / (1 + exp(-s)), and p (1 - p)."""
        value = logistic(score)
        return value, value * (1 - value)
