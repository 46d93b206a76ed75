"""The solver's inner problem, a lasso, solved from its Gram matrix."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from rvkit.runtime.jit import helper, kernel

SWEEPS_PER_ROUND = 12
MOST_ROUNDS = 6
MOST_PINNED = 200  # effects that one Newton step may bring to 0
JITTER = 1e-11  # of the diagonal, so that collinear columns still have a Cholesky factor
ANDERSON_RIDGE = 1e-10


@dataclass(frozen=True)
class Step:
    """Minimise gradient.d + d'(H - absorbed' absorbed + diag(ridge))d / 2 + threshold.|start + d| over d."""

    start: np.ndarray
    gradient: np.ndarray
    threshold: np.ndarray
    absorbed: np.ndarray  # the part of H that the intercept and the link's parameters can take over
    ridge: np.ndarray
    accuracy: float  # stop once a sweep gains less than this share of the gain so far
    negligible: float  # a gain that counts as made from the start, so that no sweeps go to less


class Curvature(Protocol):
    """H, in some columns."""

    @property
    def cross(self) -> np.ndarray:
        """Unpenalised parameters x columns: their second derivatives with the effects."""

    def minimise(self, step: Step) -> np.ndarray:
        """start + d."""


def anderson_mix(products: np.ndarray) -> np.ndarray:
    """The mix of some moves, given their inner products, that comes closest to standing still (Anderson 1965).

    It minimises |sum c_k move_k| with sum c_k = 1, so c is proportional to products^-1 1.
    """
    mix = np.linalg.solve(
        products / (products.trace() or 1) + ANDERSON_RIDGE * np.eye(len(products)), np.ones(len(products))
    )
    return mix / mix.sum()


@dataclass(frozen=True)
class Gram:
    """H as a matrix."""

    matrix: np.ndarray
    cross: np.ndarray

    def minimise(self, step: Step) -> np.ndarray:
        """Coordinate descent finds the signs; a Cholesky factor then goes where descent would crawl."""
        floor = step.ridge + JITTER * self.matrix.diagonal().max(initial=0)
        hessian = self.matrix - step.absorbed.T @ step.absorbed
        hessian.ravel()[:: len(hessian) + 1] += floor
        x, gradient = step.start.copy(), step.gradient.copy()
        gain = 0.0
        for _ in range(MOST_ROUNDS):
            gain, settled = _descend(hessian, x, gradient, step.threshold, gain, step.accuracy)
            if settled or not x.any():
                break
            active = np.flatnonzero(x)
            factor = np.linalg.cholesky(hessian.take(active, 0).take(active, 1))
            moved, penalty_gradient = x[active], step.threshold[active] * np.sign(x[active])
            _newton_within_signs(factor, moved, gradient[active] + penalty_gradient, step.threshold[active] > 0)
            change = np.zeros(len(x))
            change[active] = moved - x[active]
            hessian_product = hessian @ change
            loss = change @ (gradient + hessian_product / 2) + step.threshold @ (np.abs(x + change) - np.abs(x))
            if loss < 0:
                x[active], gradient, gain = moved, gradient + hessian_product, gain - loss
        return x


@kernel("Tuple((f8, b1))(f8[:, ::1], f8[::1], f8[::1], f8[::1], f8, f8)")
def _descend(
    hessian: np.ndarray, x: np.ndarray, gradient: np.ndarray, threshold: np.ndarray, gain: float, accuracy: float
) -> tuple[float, bool]:
    """Sweeps of x_j = soft(H_jj x_j - gradient_j, threshold_j) / H_jj. Returns the gain, and whether it settled."""
    for _ in range(SWEEPS_PER_ROUND):
        progress = 0.0
        for j in range(len(x)):
            row = hessian[j]
            target = x[j] * row[j] - gradient[j]
            new = np.copysign(max(abs(target) - threshold[j], 0.0), target) / row[j]
            change = new - x[j]
            if change != 0:
                x[j] = new
                progress += row[j] * change * change / 2
                for k in range(len(x)):
                    gradient[k] += change * row[k]
        gain += progress
        if progress <= accuracy * gain:
            return gain, True
    return gain, False


@helper
def _solve(factor: np.ndarray, x: np.ndarray, first: int) -> None:
    """Multiply x, which is 0 before `first`, by the inverse of factor factor'."""
    for j in range(first, len(x)):
        row, known, total = factor[j, first:j], x[first:j], 0.0
        for k in range(len(row)):
            total += row[k] * known[k]
        x[j] = (x[j] - total) / factor[j, j]
    for j in range(len(x) - 1, -1, -1):
        row, value = factor[j], x[j] / factor[j, j]
        x[j] = value
        for k in range(j):
            x[k] -= value * row[k]


@kernel("void(f8[:, ::1], f8[::1], f8[::1], b1[::1])")
def _newton_within_signs(factor: np.ndarray, x: np.ndarray, newton_step: np.ndarray, signed: np.ndarray) -> None:
    """Move x along the Newton step. An effect that reaches 0 stays there, and the rest go on without it."""
    n = len(x)
    _solve(factor, newton_step, 0)
    pinned = np.zeros((min(n, MOST_PINNED), n))
    for count in range(len(pinned)):
        length, first = 1.0, -1
        for j in range(n):
            if signed[j] and x[j] * newton_step[j] > 0 and x[j] / newton_step[j] < length:
                length, first = x[j] / newton_step[j], j
        for j in range(n):
            if x[j] != 0:
                x[j] -= length * newton_step[j]
            newton_step[j] *= 1 - length
        if first < 0:
            return
        x[first] = 0
        response = pinned[count]  # of the free effects, to a push on this one
        response[first] = 1
        _solve(factor, response, first)
        for c in range(count):
            earlier, overlap = pinned[c], pinned[c, first]
            for j in range(n):
                response[j] -= overlap * earlier[j]
        if not response[first] > 0:
            return
        push, norm = newton_step[first] / response[first], np.sqrt(response[first])
        for j in range(n):
            newton_step[j] -= push * response[j]
            response[j] /= norm
