"""Any design, as the list of rows in each column; and its lasso, without a Gram matrix."""

from dataclasses import dataclass

import numpy as np

from rvkit.rfa.solver.lasso import Curvature, Gram, Step, anderson_mix
from rvkit.runtime.jit import kernel

FLAT = 1e-3  # rows with less than this share of the typical curvature enter only the diagonal
MOST_GRAM_ROW, MOST_GRAM_WORK = 60, 3e7  # entries in a row, and products in all, past which sweeps are cheaper
MOST_SWEEPS = 60
MEMORY = 5  # sweeps between extrapolations
_COLUMNS = "i8[::1], u4[::1], f8[::1]"


@dataclass(frozen=True, eq=False)
class SparseDesign:
    """Column j is scale[j] in rows[indptr[j]:indptr[j + 1]].

    A column that most rows carry, such as the wild-type state's, lists the rows that do not.
    """

    n_rows: int
    indptr: np.ndarray
    rows: np.ndarray
    scale: np.ndarray
    offset: np.ndarray

    @classmethod
    def empty(cls, n_rows: int) -> "SparseDesign":
        """Without a column."""
        return cls(n_rows, np.zeros(1, np.int64), np.zeros(0, np.uint32), np.zeros(0), np.zeros(0))

    def scores(self, effects: np.ndarray) -> np.ndarray:
        """X effects."""
        scores = np.zeros(self.n_rows)
        _scatter(self.indptr, self.rows, effects * self.scale, scores)
        return scores

    def totals(self, values: np.ndarray) -> np.ndarray:
        """X' values."""
        totals = np.empty(len(self.scale))
        _gather(self.indptr, self.rows, values, totals)
        return totals * self.scale

    def squares(self, weights: np.ndarray) -> np.ndarray:
        """The diagonal of X' diag(weights) X."""
        return self.totals(weights) * self.scale

    def subset(self, columns: np.ndarray) -> "SparseDesign":
        """Only these columns."""
        return self._restricted(columns, np.ones(self.n_rows, bool), np.zeros(self.n_rows))[0]

    def curvature(self, weights: np.ndarray, others: np.ndarray, columns: np.ndarray, most_gram: int) -> Curvature:
        """Rows at a bound of the link, often most of them, have next to none and are left out."""
        live = weights > FLAT * (weights @ weights) / max(weights.sum(), 1e-300)
        part, left_out = self._restricted(columns, live, np.where(live, 0, weights))
        kept = np.flatnonzero(live)
        weights, cross = weights.take(kept), np.array([part.totals(other.take(kept)) for other in others])
        per_row = len(part.rows) / max(len(kept), 1)
        if len(columns) > most_gram or (per_row > MOST_GRAM_ROW and per_row * len(part.rows) > MOST_GRAM_WORK):
            return Sweeps(part, weights, left_out, cross)
        gram = np.zeros((len(columns), len(columns)))
        _accumulate_gram(part.indptr, part.rows, weights, gram)
        gram *= part.scale
        gram *= part.scale[:, None]
        gram.ravel()[:: len(gram) + 1] += left_out
        return Gram(gram, cross)

    def _restricted(
        self, columns: np.ndarray, live: np.ndarray, weights: np.ndarray
    ) -> tuple["SparseDesign", np.ndarray]:
        """These columns in the live rows, and their weighted squares."""
        indptr, totals, scale = (np.zeros(len(columns) + 1, np.int64), np.empty(len(columns)), self.scale[columns])
        rows = np.empty((self.indptr[columns + 1] - self.indptr[columns]).sum() + 1, np.uint32)
        n_live = _restrict(self.indptr, self.rows, weights, columns, live, indptr, rows, totals)
        return SparseDesign(n_live, indptr, rows[: indptr[-1]], scale, self.offset[columns]), totals * scale**2


@dataclass(frozen=True)
class Sweeps:
    """The curvature X' diag(weights) X + diag(diagonal_only), applied through the rows and never formed."""

    design: SparseDesign
    weights: np.ndarray
    diagonal_only: np.ndarray
    cross: np.ndarray

    def minimise(self, step: Step) -> np.ndarray:
        """Coordinate descent, with Anderson extrapolation from the last few sweeps (Bertrand and Massias 2021)."""
        design, n = self.design, len(step.start)
        ridge = self.diagonal_only + step.ridge
        diagonal = np.maximum(design.squares(self.weights) - (step.absorbed**2).sum(axis=0), 0) + ridge
        absorbed = np.ascontiguousarray(step.absorbed.T)
        cuts = [n, n + len(step.absorbed)]
        states = np.zeros((MEMORY + 1, cuts[1] + design.n_rows))  # each: d, absorbed d, weights * (X d)

        def objective(state: np.ndarray) -> float:
            d, absorbed_move, weighted_scores = np.split(state, cuts)
            curvature = (
                (weighted_scores / self.weights) @ weighted_scores - absorbed_move @ absorbed_move + (ridge * d) @ d
            )
            return step.gradient @ d + curvature / 2 + step.threshold @ np.abs(step.start + d)

        gain = step.negligible
        for sweep in range(MOST_SWEEPS):
            state = states[sweep % MEMORY + 1]
            state[:] = states[sweep % MEMORY]
            progress = _sweep(
                *(design.indptr, design.rows, design.scale, self.weights, absorbed, diagonal, ridge),
                *(step.start, step.gradient, step.threshold, state[:n], state[n : cuts[1]], state[cuts[1] :]),
            )
            gain += progress
            if progress <= step.accuracy * gain:
                break
            if sweep % MEMORY == MEMORY - 1:
                moves = np.diff(states[:, :n], axis=0)
                guess = anderson_mix((moves * diagonal) @ moves.T) @ states[1:]
                better = objective(state) - objective(guess)
                states[0] = guess if better > 0 else state
                gain += max(better, 0)
        return step.start + state[:n]


@kernel(f"void({_COLUMNS}, f8[::1])")
def _scatter(indptr: np.ndarray, rows: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    for j in range(len(values)):
        value = values[j]
        if value != 0:
            for k in range(np.uint64(indptr[j]), np.uint64(indptr[j + 1])):
                out[rows[k]] += value


@kernel(f"void({_COLUMNS}, f8[::1])")
def _gather(indptr: np.ndarray, rows: np.ndarray, values: np.ndarray, out: np.ndarray) -> None:
    for j in range(len(out)):
        total = 0.0
        for k in range(np.uint64(indptr[j]), np.uint64(indptr[j + 1])):
            total += values[rows[k]]
        out[j] = total


@kernel(f"i8({_COLUMNS}, i8[::1], b1[::1], i8[::1], u4[::1], f8[::1])")
def _restrict(
    indptr: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    columns: np.ndarray,
    live: np.ndarray,
    new_indptr: np.ndarray,
    new_rows: np.ndarray,
    totals: np.ndarray,
) -> int:
    """Copy the columns with only their live rows, renumbered, and total the weights of all their rows."""
    place, n_live = np.empty(len(live), np.int32), 0
    for i in range(len(live)):
        place[i] = n_live if live[i] else -1
        n_live += live[i]
    filled = np.uint64(0)
    for j in range(len(columns)):
        total = 0.0
        for k in range(np.uint64(indptr[columns[j]]), np.uint64(indptr[columns[j] + 1])):
            total += weights[rows[k]]
            new_rows[filled] = place[rows[k]]
            filled += np.uint64(place[rows[k]] >= 0)
        new_indptr[j + 1], totals[j] = filled, total
    return n_live


@kernel(f"void({_COLUMNS}, f8[:, ::1])")
def _accumulate_gram(indptr: np.ndarray, rows: np.ndarray, weights: np.ndarray, gram: np.ndarray) -> None:
    """One column at a time, against the columns so far of each of its rows."""
    first = np.zeros(len(weights) + 1, np.uint64)
    for k in range(len(rows)):
        first[rows[k] + 1] += 1
    last = np.empty(len(weights), np.uint64)
    for i in range(len(weights)):
        first[i + 1] += first[i]
        last[i] = first[i]
    columns = np.empty(len(rows), np.uint16)
    for j in range(len(gram)):
        line = gram[j]
        for k in range(np.uint64(indptr[j]), np.uint64(indptr[j + 1])):
            i = rows[k]
            columns[last[i]] = j
            last[i] += 1
            weight = weights[i]
            for other in range(first[i], last[i]):
                line[columns[other]] += weight
        for other in range(j):
            gram[other, j] = line[other]


@kernel(f"f8({_COLUMNS}, f8[::1], f8[:, ::1], {', '.join(['f8[::1]'] * 8)})")
def _sweep(
    indptr: np.ndarray,
    rows: np.ndarray,
    scale: np.ndarray,
    weights: np.ndarray,
    absorbed: np.ndarray,
    diagonal: np.ndarray,
    ridge: np.ndarray,
    start: np.ndarray,
    gradient: np.ndarray,
    threshold: np.ndarray,
    d: np.ndarray,
    absorbed_move: np.ndarray,
    weighted_scores: np.ndarray,
) -> float:
    """Soft-threshold each effect in turn, keeping `absorbed` d and weights x (X d) up to date. Returns the gain."""
    progress = 0.0
    for j in range(len(d)):
        first, last = np.uint64(indptr[j]), np.uint64(indptr[j + 1])
        slope = 0.0
        for k in range(first, last):
            slope += weighted_scores[rows[k]]
        slope = slope * scale[j] + gradient[j] + ridge[j] * d[j]
        for c in range(len(absorbed_move)):
            slope -= absorbed[j, c] * absorbed_move[c]
        target = (start[j] + d[j]) * diagonal[j] - slope
        new = np.copysign(max(abs(target) - threshold[j], 0.0), target) / diagonal[j]
        change = (new - start[j]) - d[j]
        if change != 0:
            d[j] = new - start[j]
            progress += diagonal[j] * change * change / 2
            for c in range(len(absorbed_move)):
                absorbed_move[c] += absorbed[j, c] * change
            change *= scale[j]
            for k in range(first, last):
                weighted_scores[rows[k]] += change * weights[rows[k]]
    return progress
