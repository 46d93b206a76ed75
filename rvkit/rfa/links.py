"""Links: the phenotype is `lower + range * curve(score)`. A new link is a class and a line in LINKS."""

import numpy as np


class Link:
    name: str
    bounds: tuple[bool, bool] = (False, False)  # whether the curve levels off at 0, and at 1
    n_shape = 0  # parameters beyond lower and range; all 0 at the start
    usual_rise = 1.0  # of the curve over a well-scaled landscape, for a first guess of the range

    def curve(self, score: np.ndarray, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The value and the slope."""
        raise NotImplementedError

    def shape_slopes(self, score: np.ndarray, shape: np.ndarray) -> np.ndarray:
        """Shape parameters x rows: the curve's derivatives."""
        return np.empty((0, len(score)))


class Identity(Link):
    name = "none"

    def curve(self, score: np.ndarray, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return score, np.ones_like(score)


class Sigmoid(Link):
    name = "sigmoid"
    bounds = (True, True)

    def curve(self, score: np.ndarray, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        value = _logistic(score)
        return value, value * (1 - value)


class Softplus(Link):
    name = "softplus"
    bounds = (True, False)
    usual_rise = 5.0

    def curve(self, score: np.ndarray, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.maximum(score, 0) + np.log1p(np.exp(-np.abs(score))), _logistic(score)


class Spline(Link):
    """A monotone quadratic spline from [0, 1] onto itself, applied to the sigmoid.

    Its slope runs straight between even knots, where it is proportional to exp(shape).
    """

    name = "spline"
    bounds = (True, True)
    n_shape = 9

    def curve(self, score: np.ndarray, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inner = _logistic(score)
        position = inner * (self.n_shape - 1)
        left = np.minimum(position.astype(np.intp), self.n_shape - 2)
        along = position - left
        heights = self._heights(shape)
        before = np.concatenate([[0], np.cumsum(heights[1:] + heights[:-1]) / 2])
        height = heights[left] + np.diff(heights)[left] * along
        value = before[left] + (heights[left] + height) / 2 * along
        return value, height * (self.n_shape - 1) * inner * (1 - inner)

    def shape_slopes(self, score: np.ndarray, shape: np.ndarray) -> np.ndarray:
        def hat_area(position: np.ndarray | float) -> np.ndarray:
            offset = np.clip(position - np.arange(self.n_shape)[:, None], -1, 1)
            return offset - offset * np.abs(offset) / 2

        heights, knots = self._heights(shape), self.n_shape - 1
        areas = hat_area(_logistic(score) * knots) - hat_area(0)
        return heights[:, None] * (areas - (hat_area(knots) - hat_area(0)) * (heights @ areas))

    def _heights(self, shape: np.ndarray) -> np.ndarray:
        heights = np.exp(shape - shape.max())
        return heights / np.trapezoid(heights)


def _logistic(score: np.ndarray) -> np.ndarray:
    value = np.negative(score)
    np.exp(np.clip(value, -100, 100, out=value), out=value)
    value += 1
    return np.reciprocal(value, out=value)


LINKS = {link.name: link for link in (Identity(), Sigmoid(), Softplus(), Spline())}
