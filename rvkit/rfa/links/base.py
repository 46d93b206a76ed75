"""What a link must provide. The phenotype is `lower + range * curve(score)`."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from rvkit.parameters import load_plugin, plugin_name

LARGEST_EXPONENT = 100
SMALL_STEP = 1e-3


class Link(ABC):
    """A rising curve from the genetic score to the phenotype."""

    levels_off: ClassVar[tuple[bool, bool]] = (False, False)  # at 0 for low scores, and at 1 for high ones
    is_scaled: ClassVar[bool] = True  # whether it has a lower bound and a range to fit
    n_shape: ClassVar[int] = 0  # parameters beyond those two; all 0 at the start
    usual_rise: ClassVar[float] = 1.0  # of the curve over a well-scaled landscape, for a first guess of the range

    @property
    def name(self) -> str:
        """As the `link` option and a model file spell it."""
        return plugin_name(type(self))

    @abstractmethod
    def curve(self, score: np.ndarray, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The value and the slope."""

    def bend(self, score: np.ndarray, shape: np.ndarray) -> np.ndarray:
        """The second derivative, by a central difference."""
        return (self.curve(score + SMALL_STEP, shape)[1] - self.curve(score - SMALL_STEP, shape)[1]) / (2 * SMALL_STEP)

    def shape_slopes(self, score: np.ndarray, shape: np.ndarray) -> np.ndarray:
        """Shape parameters x rows: the curve's derivatives."""
        return np.empty((0, len(score)))


def link_named(name: str) -> Link:
    """The link in the module of this name."""
    return load_plugin("rvkit.rfa.links", name, Link)()


def logistic(score: np.ndarray) -> np.ndarray:
    """1 / (1 + exp(-score)). This is the solver's hottest line, and SciPy's `expit` does not vectorise."""
    value = np.negative(score)
    np.exp(np.clip(value, -LARGEST_EXPONENT, LARGEST_EXPONENT, out=value), out=value)
    value += 1
    return np.reciprocal(value, out=value)
