"""A link of free monotone shape."""

import numpy as np

from rvkit.rfa.links.base import Link, logistic


class Spline(Link):
    """A monotone quadratic spline from [0, 1] onto itself, applied to the sigmoid.

    Its slope runs straight between even knots, where it is proportional to exp(shape).
    """

    levels_off = (True, True)
    n_shape = 9

    def curve(self, score: np.ndarray, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The area under that slope up to the sigmoid's value, and its derivative by the chain rule."""
        inner = logistic(score)
        position = inner * (self.n_shape - 1)
        left = np.minimum(position.astype(np.intp), self.n_shape - 2)
        along = position - left
        heights = self._heights(shape)
        before = np.concatenate([[0], np.cumsum(heights[1:] + heights[:-1]) / 2])
        height = heights[left] + np.diff(heights)[left] * along
        value = before[left] + (heights[left] + height) / 2 * along
        return value, height * (self.n_shape - 1) * inner * (1 - inner)

    def shape_slopes(self, score: np.ndarray, shape: np.ndarray) -> np.ndarray:
        """Each knot's height adds a triangle of area, less what the scaling to a total of 1 takes back."""

        def hat_area(position: np.ndarray | float) -> np.ndarray:
            offset = np.clip(position - np.arange(self.n_shape)[:, None], -1, 1)
            return offset - offset * np.abs(offset) / 2

        heights, knots = self._heights(shape), self.n_shape - 1
        areas = hat_area(logistic(score) * knots) - hat_area(0)
        return heights[:, None] * (areas - (hat_area(knots) - hat_area(0)) * (heights @ areas))

    def _heights(self, shape: np.ndarray) -> np.ndarray:
        heights = np.exp(shape - shape.max())
        return heights / np.trapezoid(heights)
