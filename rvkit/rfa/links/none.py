"""No link: the phenotype is the score itself."""

import numpy as np

from rvkit.rfa.links.base import Link


class Identity(Link):
    """Effects are then in the phenotype's own unit."""

    is_scaled = False

    def curve(self, score: np.ndarray, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """s, and 1."""
        return score, np.ones_like(score)
