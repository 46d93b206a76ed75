"""The link's lower bound and range that fit best, within limits.

For curve values c, the squared error plus the range's penalty is, but for a constant,

    weight (lower + range mean(c) - mean(y))^2 + spread range^2 - 2 covariation range,

where spread = sum w (c - mean(c))^2 + q and covariation = sum w (c - mean(c)) y - a / 2,
for a penalty a range + q range^2.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

LEAST_RANGE = 1e-6
LEAST_VARIANCE = 1e-14  # of the curve's values; below it, they do not determine the range
TOUCHING = 1e-9

# The directions in which (lower, range) may move.
ANY, NONE = np.eye(2), np.empty((0, 2))
LOWER_ONLY, RANGE_ONLY, BELOW_A_FIXED_TOP = np.array([[1.0, 0.0]]), np.array([[0.0, 1.0]]), np.array([[-1.0, 1.0]])


class Bounds(NamedTuple):
    """Values of the two parameters, and the directions that no limit blocks."""

    lower: float
    range: float
    directions: np.ndarray


class Regression(NamedTuple):
    """Of the phenotype on the curve's values."""

    weight: float
    phenotype_mean: float
    curve_mean: float
    spread: float
    covariation: float

    def loss(self, bounds: Bounds) -> float:
        """The formula above."""
        bias = bounds.lower + bounds.range * self.curve_mean - self.phenotype_mean
        return self.weight * bias**2 + self.spread * bounds.range**2 - 2 * self.covariation * bounds.range

    def range_through(self, curve: float, phenotype: float) -> float:
        """The best slope of a line through this point."""
        run, rise = self.curve_mean - curve, self.phenotype_mean - phenotype
        squares = max(self.spread + self.weight * run**2, LEAST_VARIANCE * self.weight)
        return max((self.covariation + self.weight * run * rise) / squares, LEAST_RANGE)


@dataclass(frozen=True)
class Limits:
    """What is asked of the bounds. By default, nothing."""

    lower: float | None = None
    range: float | None = None  # these two are held
    least_lower: float = -math.inf
    most_upper: float = math.inf

    def best(self, regression: Regression, present_range: float) -> Bounds:
        """The free optimum if it is within the limits, or else the best on their edges."""
        if self.lower is not None and self.range is not None:
            return Bounds(self.lower, self.range, NONE)
        if self.range is not None:
            return Bounds(regression.phenotype_mean - self.range * regression.curve_mean, self.range, LOWER_ONLY)
        if self.lower is not None:
            return self._above(self.lower, regression)
        height = present_range
        if regression.spread > LEAST_VARIANCE * regression.weight:
            height = max(regression.covariation / regression.spread, LEAST_RANGE)
        lower = regression.phenotype_mean - height * regression.curve_mean
        edges = []
        if lower < self.least_lower:
            edges.append(self._above(self.least_lower, regression))
        if lower + height > self.most_upper:
            edges.append(self._below(self.most_upper, regression))
        return min(edges, key=regression.loss, default=Bounds(lower, height, ANY))

    def are_reached(self, lower: float, height: float) -> bool:
        """Whether a bound that was estimated stands at its limit."""
        if self.range is not None:
            return False
        at_bottom = self.lower is None and lower < self.least_lower + TOUCHING
        return at_bottom or lower + height > self.most_upper - TOUCHING

    def _above(self, lower: float, regression: Regression) -> Bounds:
        height, most = regression.range_through(0, lower), self.most_upper - lower
        return Bounds(lower, height, RANGE_ONLY) if height < most else Bounds(lower, most, NONE)

    def _below(self, upper: float, regression: Regression) -> Bounds:
        height, most = regression.range_through(1, upper), upper - self.least_lower
        return Bounds(upper - height, height, BELOW_A_FIXED_TOP) if height < most else Bounds(upper - most, most, NONE)


NO_LIMITS = Limits()
