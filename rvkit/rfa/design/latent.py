"""A design whose effects are sums of shared parts, and its ridge regression by conjugate gradients."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array, eye_array

from rvkit.rfa.design.sparse import SparseDesign
from rvkit.rfa.solver.lasso import Step
from rvkit.runtime.jit import helper, kernel

MOST_ITERATIONS = 300
MEMORY = 4  # iterations whose gains are judged together, since single ones rise and fall


@dataclass(frozen=True, eq=False)
class LatentDesign:
    """X = base x loadings. The solver's effects are the parts, and `loadings` adds them up to the base's effects."""

    base: SparseDesign
    loadings: csc_array  # the base's columns x parts

    @classmethod
    def without_sharing(cls, base: SparseDesign) -> "LatentDesign":
        """Each effect is its own only part."""
        return cls(base, eye_array(len(base.scale), format="csc"))

    @cached_property
    def offset(self) -> np.ndarray:
        """The constant that each column lacks."""
        return self.base.offset @ self.loadings

    def scores(self, effects: np.ndarray) -> np.ndarray:
        """X effects."""
        return self.base.scores(self.loadings @ effects)

    def totals(self, values: np.ndarray) -> np.ndarray:
        """X' values."""
        return self._transposed @ self.base.totals(values)

    def squares(self, weights: np.ndarray) -> np.ndarray:
        """The diagonal of X' diag(weights) X, if no row carried two columns that share a part."""
        return self._squared @ self.base.squares(weights)

    def curvature(self, weights: np.ndarray, others: np.ndarray, columns: np.ndarray, most_gram: int) -> "Conjugate":
        """For a penalty without absolute values."""
        return Conjugate(self, weights, columns, np.array([self.totals(other)[columns] for other in others]))

    def subset(self, columns: np.ndarray) -> "LatentDesign":
        """Only these parts."""
        return replace(self, loadings=self.loadings[:, columns])

    @cached_property
    def _transposed(self) -> csc_array:
        return self.loadings.T

    @cached_property
    def _squared(self) -> csc_array:
        return self.loadings.power(2).T

    @cached_property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Both factors for the kernel, without the columns that no row carries, and with the scale in the loadings."""
        carried = np.flatnonzero(np.diff(self.base.indptr))
        loadings = self.loadings.tocsr()[carried].tocoo()
        columns = np.repeat(np.arange(len(carried), dtype=np.uint32), np.diff(self.base.indptr)[carried])
        by_row = np.argsort(self.base.rows, kind="stable")
        values = loadings.data * self.base.scale[carried][loadings.row]
        loaded, parts = loadings.row.astype(np.uint32), loadings.col.astype(np.uint32)
        return self.base.rows[by_row], columns[by_row], loaded, parts, values


@dataclass(frozen=True)
class Conjugate:
    """The curvature X' diag(weights) X in some columns, applied through the rows and never formed."""

    design: LatentDesign
    weights: np.ndarray
    columns: np.ndarray
    cross: np.ndarray

    @cached_property
    def _diagonal(self) -> np.ndarray:
        return self.design.squares(self.weights)[self.columns]

    def minimise(self, step: Step) -> np.ndarray:
        """start + d."""
        return step.start + self.solve(step, -step.gradient, np.zeros(len(step.start)))

    def solve(self, step: Step, target: np.ndarray, guess: np.ndarray) -> np.ndarray:
        """(H - absorbed' absorbed + diag(ridge))^-1 target, with the diagonal as preconditioner."""
        size = self.design.loadings.shape[1]
        full = np.zeros((4 + len(step.absorbed), size))
        full[:, self.columns] = guess, target, step.ridge, 1 / (self._diagonal + step.ridge), *step.absorbed
        x, residual, ridge, preconditioner = full[:4]
        _conjugate_gradients(
            *self.design.arrays,
            self.weights,
            full[4:],
            x,
            residual,
            ridge,
            preconditioner,
            step.accuracy,
            step.negligible,
        )
        return x[self.columns]


@helper
def _sparse_product(to: np.ndarray, source: np.ndarray, vector: np.ndarray, out: np.ndarray) -> None:
    out[:] = 0
    for k in range(len(to)):
        out[to[k]] += vector[source[k]]


@helper
def _weighted_product(
    to: np.ndarray, source: np.ndarray, values: np.ndarray, vector: np.ndarray, out: np.ndarray
) -> None:
    for k in range(len(to)):
        out[to[k]] += values[k] * vector[source[k]]


@helper
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for j in range(len(first)):
        total += first[j] * second[j]
    return total


@kernel(f"void({'u4[::1], ' * 4}f8[::1], f8[::1], f8[:, ::1], {'f8[::1], ' * 4}f8, f8)")
def _conjugate_gradients(
    rows: np.ndarray,
    columns: np.ndarray,
    loaded: np.ndarray,
    parts: np.ndarray,
    loadings: np.ndarray,
    weights: np.ndarray,
    absorbed: np.ndarray,
    x: np.ndarray,
    residual: np.ndarray,
    ridge: np.ndarray,
    preconditioner: np.ndarray,
    accuracy: float,
    gain: float,
) -> None:
    """Improve x in place until the last iterations gain less than `accuracy` of the whole gain.

    The method is that of Hestenes and Stiefel 1952. Both sparse factors are lists of their entries.
    `residual` starts as the target. The first pass only takes the guess's product off it.
    """
    effects, scores = np.empty(columns.max() + 1), np.empty(len(weights))
    direction, product, gains = x.copy(), np.empty(len(x)), np.full(MEMORY, np.inf)
    norm = np.inf
    for iteration in range(MOST_ITERATIONS):
        effects[:] = 0
        _weighted_product(loaded, parts, loadings, direction, effects)
        _sparse_product(rows, columns, effects, scores)
        for i in range(len(scores)):
            scores[i] *= weights[i]
        _sparse_product(columns, rows, scores, effects)
        for j in range(len(x)):
            product[j] = ridge[j] * direction[j]
        _weighted_product(parts, loaded, loadings, effects, product)
        for c in range(len(absorbed)):
            line = absorbed[c]
            share = _dot(line, direction)
            for j in range(len(x)):
                product[j] -= share * line[j]

        curvature, length = _dot(direction, product), 1.0
        if iteration == 0:
            gain += max(_dot(x, residual) - curvature / 2, 0)
        elif curvature > 0:
            length = norm / curvature
            gains[iteration % MEMORY] = length * norm / 2
            gain += length * norm / 2
            for j in range(len(x)):
                x[j] += length * direction[j]
        else:
            break
        if gains.sum() <= accuracy * gain:
            break
        earlier, norm = norm, 0.0
        for j in range(len(x)):
            residual[j] -= length * product[j]
            norm += preconditioner[j] * residual[j] ** 2
        for j in range(len(x)):
            direction[j] = preconditioner[j] * residual[j] + norm / earlier * direction[j]
