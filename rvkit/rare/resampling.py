"""The best chi-square of all bins, in draws of the trait under the null.

Only carriers are drawn one by one. The covariates are then projected out of each draw, as a refit would:
U* = G'(y* - mean) - G' response X'(y* - mean). What the non-carriers add to X'y* is a sum of many terms,
and is drawn as a normal.
"""

import numpy as np

from rvkit.rare.chisquare import ChiSquare
from rvkit.rare.cohort import SPARSE_ARRAYS, Cohort
from rvkit.rare.missing import among_called
from rvkit.rare.null_models.base import BERNOULLI, PERMUTE, NullModel
from rvkit.runtime.jit import helper, kernel
from rvkit.runtime.uniforms import fill_uniforms, random_key

LANES = 128  # resamples drawn side by side
WORK_PER_CALL = 2e9  # keeps each call short enough for Ctrl-C
WORK_PER_SORTED_FEATURE = 50
LARGEST_BATCH = 100_000


class Resampler:
    """For one cohort and one trait."""

    def __init__(self, cohort: Cohort, null: NullModel, statistic: ChiSquare, rng: np.random.Generator) -> None:
        null = among_called(null, cohort)
        indptr, features, counts = cohort.by_sample
        carriers, draws = np.flatnonzero(np.diff(indptr)), null.draws()
        basis = null.basis[carriers]
        imputed = statistic.u - cohort.rare.T @ null.residuals  # what missing calls add to U, in every draw alike
        expected = np.concatenate([cohort.rare.T @ draws.mean - imputed, draws.mean[carriers] @ basis])
        values, vectors = np.linalg.eigh(null.covariance - (basis.T * null.variance[carriers]) @ basis)
        self._non_carriers = vectors * np.sqrt(np.maximum(values, 0))  # a root of the covariance of their X'y*
        self._rng = rng
        self._arguments = (
            *(np.append(indptr[carriers], indptr[-1]), features, counts),
            *(draws.kind, draws.scale[carriers].astype(np.float32), draws.pool, float(null.y.sum())),
            *(basis.astype(np.float32), expected, np.ascontiguousarray(cohort.rare.T @ null.response), statistic.w),
        )
        self._work = len(features) + len(carriers) * (1 + basis.shape[1]) + WORK_PER_SORTED_FEATURE * cohort.n_features

    def batch_size(self, drawn: int, most: int) -> int:
        """Half as many as so far, so that a test that is decided early wastes little."""
        lanes = min(max(drawn // 2, 1), WORK_PER_CALL / self._work, LARGEST_BATCH) // LANES
        return int(min(max(lanes, 1) * LANES, most - drawn))

    def draw(self, count: int, floor: float) -> np.ndarray:
        """The best bin's chi-square in each draw. One below `floor` may read 0."""
        padded = -(-count // LANES) * LANES
        rest = self._rng.standard_normal((padded, len(self._non_carriers))) @ self._non_carriers.T
        return _draw(*self._arguments, rest, floor, int(self._rng.integers(2**32)))[:count]


@helper
def _best_prefix(u: np.ndarray, w: np.ndarray, order: np.ndarray, sign: int) -> float:
    """The largest (sum U)^2 / sum W, from the harmful (+1) or the protective (-1) end of the sorted features."""
    best, sum_u, sum_w = 0.0, 0.0, 0.0
    for k in range(len(order)):
        f = order[k if sign > 0 else len(order) - 1 - k]
        if u[f] * sign <= 0:
            break
        sum_u, sum_w = sum_u + u[f], sum_w + w[f]
        if sum_u * sum_u > best * sum_w:
            best = sum_u * sum_u / sum_w
    return best


@helper
def _sort(keys: np.ndarray, order: np.ndarray) -> None:
    """Shell's sort of `order` by falling key: no allocation, and quick to compile."""
    gap = 1
    while gap * 5 < len(order):
        gap = gap * 9 // 4 + 2
    while gap > 0:
        for i in range(gap, len(order)):
            item, j = order[i], i
            while j >= gap and keys[order[j - gap]] < keys[item]:
                order[j] = order[j - gap]
                j -= gap
            order[j] = item
        gap = 0 if gap == 1 else max(gap * 4 // 9, 1)


@kernel(
    f"f8[::1]({SPARSE_ARRAYS}, i8, f4[::1], f4[::1], f8, f4[:, ::1], f8[::1], f8[:, ::1], f8[::1], f8[:, ::1], f8, i8)"
)
def _draw(
    indptr: np.ndarray,
    features: np.ndarray,
    counts: np.ndarray,
    kind: int,
    scale: np.ndarray,
    pool: np.ndarray,
    n_cases: float,
    basis: np.ndarray,
    expected: np.ndarray,
    response: np.ndarray,
    w: np.ndarray,
    rest: np.ndarray,
    floor: float,
    seed: int,
) -> np.ndarray:
    """`sums` has G'y* and then the carriers' X'y*, for each lane. A permutation draws without replacement."""
    np.random.seed(seed)
    n_features, n_covariates = response.shape
    out, sums = np.zeros(len(rest)), np.empty((n_features + n_covariates, LANES), np.float32)
    lanes, y, cases_left = (np.empty(LANES, np.uint32), np.empty(LANES, np.float32), np.empty(LANES, np.float32))
    u, keys, order, shift = (
        np.empty(n_features),
        np.empty(n_features),
        np.empty(n_features, np.int64),
        np.empty(n_covariates),
    )
    for first in range(0, len(rest), LANES):
        for b in range(LANES):
            lanes[b], cases_left[b] = random_key(), n_cases
        for f in range(len(sums)):
            for b in range(LANES):
                sums[f, b] = 0
        for i in range(len(scale)):
            fill_uniforms(random_key(), lanes, y)
            own, samples_left, n = scale[i], np.float32(len(pool) - i), np.float32(len(pool))
            if kind == PERMUTE:
                for b in range(LANES):
                    y[b] = y[b] * samples_left < cases_left[b]
                    cases_left[b] -= y[b]
            elif kind == BERNOULLI:
                for b in range(LANES):
                    y[b] = y[b] < own
            else:
                for b in range(LANES):
                    y[b] = own * pool[np.uint32(min(np.int32(y[b] * n), np.int32(len(pool) - 1)))]
            for k in range(indptr[i], indptr[i + 1] + n_covariates):
                c = k - indptr[i + 1]
                row = np.uint64(features[k]) if c < 0 else np.uint64(n_features + c)
                factor = np.float32(counts[k]) if c < 0 else basis[i, c]
                for b in range(LANES):
                    sums[row, b] += factor * y[b]

        for b in range(LANES):
            for c in range(n_covariates):
                shift[c] = sums[n_features + c, b] - expected[n_features + c] + rest[first + b, c]
            harmful_bound = both_bounds = 0.0
            for f in range(n_features):
                value = sums[f, b] - expected[f]
                for c in range(n_covariates):
                    value -= response[f, c] * shift[c]
                u[f], keys[f], order[f] = value, value / w[f], f
                harmful_bound, both_bounds = harmful_bound + max(value, 0.0) * keys[f], both_bounds + value * keys[f]
            # By Cauchy-Schwarz no bin scores more than the sum of its U^2 / W, so most draws need no sort.
            if max(harmful_bound, both_bounds - harmful_bound) >= floor:
                _sort(keys, order)
                out[first + b] = max(_best_prefix(u, w, order, 1), _best_prefix(u, w, order, -1))
    return out
