"""The chi-square of a bin, its exact maximum over all bins, and that maximum under resampling.

A bin scores (sum U)^2 / sum W over its features. That is convex in the two sums, so the best of
all bins is a prefix of the features sorted by U / W, from either end.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from rvkit.jit import helper, kernel
from rvkit.rare.cohort import CARRIERS, Cohort
from rvkit.rare.trait import Trait

LANES = 128  # resamples drawn side by side
PERMUTE, BERNOULLI, RESIDUALS = range(3)


@dataclass(frozen=True)
class ChiSquare:
    u: np.ndarray
    w: np.ndarray

    @classmethod
    def of(cls, counts: sparse.csc_array, trait: Trait) -> "ChiSquare":
        """For a plain trait this is scikit-learn's `chi2`, which weighs alleles rather than their squares."""
        spread = counts if trait.plain else counts.power(2)
        return cls(counts.T @ (trait.y - trait.mean), spread.T @ trait.variance)

    def __call__(self, bins: np.ndarray) -> np.ndarray:
        return (bins @ self.u) ** 2 / np.maximum(bins @ self.w, 1e-300)

    def of_bin(self, members: np.ndarray) -> float:
        return float(self(np.isin(np.arange(len(self.u)), members)))

    def best_bins(self) -> list[np.ndarray]:
        """The best harmful and the best protective bin, strongest features first; the better one leads."""
        order, harmful, protective = _best_prefixes(self.u, self.w)
        bins = [order[: int(harmful[1])], order[::-1][: int(protective[1])]]
        return bins if harmful[0] >= protective[0] else bins[::-1]


@helper
def _scan(u: np.ndarray, w: np.ndarray, order: np.ndarray, sign: int) -> tuple[float, int]:
    best, length, sum_u, sum_w = 0.0, 1, 0.0, 0.0
    for k in range(len(order)):
        f = order[k if sign > 0 else len(order) - 1 - k]
        if u[f] * sign <= 0:
            break
        sum_u, sum_w = sum_u + u[f], sum_w + w[f]
        if sum_u * sum_u > best * sum_w:
            best, length = sum_u * sum_u / sum_w, k + 1
    return best, length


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


@kernel("Tuple((i8[::1], Tuple((f8, i8)), Tuple((f8, i8))))(f8[::1], f8[::1])")
def _best_prefixes(u: np.ndarray, w: np.ndarray) -> tuple[np.ndarray, tuple[float, int], tuple[float, int]]:
    order, keys = np.empty(len(u), np.int64), np.empty(len(u))
    for f in range(len(u)):
        order[f], keys[f] = f, u[f] / w[f]
    _sort(keys, order)
    return order, _scan(u, w, order, 1), _scan(u, w, order, -1)


class Resampler:
    """Draws of the trait under the null. Only carriers are drawn one by one.

    Plain traits are permuted. Otherwise a draw comes from the null model and has the covariates projected
    out; what the non-carriers add to that projection is a sum of many terms, and is drawn as a normal.
    """

    def __init__(self, cohort: Cohort, trait: Trait, statistic: ChiSquare, rng: np.random.Generator) -> None:
        bounds, features, counts = cohort.by_sample
        carriers = np.flatnonzero(np.diff(bounds))
        basis, mean, variance = trait.basis[carriers], trait.mean[carriers], trait.variance[carriers]
        pool = np.zeros(len(trait.y), np.float32)
        if trait.quantitative:
            mode, scale, expected = RESIDUALS, np.sqrt(variance), np.zeros(cohort.n_features + basis.shape[1])
            pool[:] = trait.standardised - trait.standardised.mean()
        else:
            mode, scale = PERMUTE if trait.plain else BERNOULLI, mean
            expected = np.concatenate([cohort.rare.T @ trait.mean, mean @ basis])
        rest = trait.covariance - (basis.T * variance) @ basis
        values, vectors = np.linalg.eigh(rest)
        self._rest = vectors * np.sqrt(np.maximum(values, 0))
        self._rng = rng
        self._arguments = (
            *(np.append(bounds[carriers], bounds[-1]), features, counts, mode, scale.astype(np.float32), pool),
            *(float(trait.y.sum()), basis.astype(np.float32), expected),
            *(np.ascontiguousarray(cohort.rare.T @ trait.response), statistic.w),
        )
        self.cost = len(features) + len(carriers) * (1 + basis.shape[1]) + 50 * cohort.n_features

    def draw(self, count: int, floor: float) -> np.ndarray:
        """The best bin's and the all-features bin's chi-square in each draw. A best below `floor` may read 0."""
        padded = -(-count // LANES) * LANES
        rest = self._rng.standard_normal((padded, len(self._rest))) @ self._rest.T
        return _draw(*self._arguments, rest, floor, int(self._rng.integers(2**32)))[:, :count]


@helper
def _uniforms(key: np.uint32, lanes: np.ndarray, out: np.ndarray) -> None:
    """A counter-based generator that vectorises: a 32-bit mixer of the sample's and the lane's random keys."""
    for b in range(LANES):
        x = np.uint32(lanes[b] + key)
        x = np.uint32(np.uint32(x ^ (x >> np.uint32(16))) * np.uint32(0x21F0AAAD))
        x = np.uint32(np.uint32(x ^ (x >> np.uint32(15))) * np.uint32(0x735A2D97))
        out[b] = np.float32(np.int32(np.uint32(x ^ (x >> np.uint32(15))) >> np.uint32(8))) * np.float32(2.0**-24)


@kernel(
    f"f8[:, ::1]({CARRIERS}, i8, f4[::1], f4[::1], f8, f4[:, ::1], f8[::1], f8[:, ::1], f8[::1], f8[:, ::1], f8, i8)"
)
def _draw(
    bounds: np.ndarray,
    features: np.ndarray,
    counts: np.ndarray,
    mode: int,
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
    np.random.seed(seed)
    n_features, n_covariates = response.shape
    out, sums = np.zeros((2, len(rest))), np.empty((n_features + n_covariates, LANES), np.float32)
    lanes, y, cases_left = (np.empty(LANES, np.uint32), np.empty(LANES, np.float32), np.empty(LANES, np.float32))
    u, keys, order, shift = (
        np.empty(n_features),
        np.empty(n_features),
        np.empty(n_features, np.int64),
        np.empty(n_covariates),
    )
    for first in range(0, len(rest), LANES):
        for b in range(LANES):
            lanes[b], cases_left[b] = np.uint32(np.random.random() * 2.0**32), n_cases
        for f in range(len(sums)):
            for b in range(LANES):
                sums[f, b] = 0
        for i in range(len(scale)):
            _uniforms(np.uint32(np.random.random() * 2.0**32), lanes, y)
            own, samples_left, n = scale[i], np.float32(len(pool) - i), np.float32(len(pool))
            if mode == PERMUTE:
                for b in range(LANES):
                    y[b] = y[b] * samples_left < cases_left[b]
                    cases_left[b] -= y[b]
            elif mode == BERNOULLI:
                for b in range(LANES):
                    y[b] = y[b] < own
            else:
                for b in range(LANES):
                    y[b] = own * pool[np.uint32(min(np.int32(y[b] * n), np.int32(len(pool) - 1)))]
            for k in range(bounds[i], bounds[i + 1] + n_covariates):
                c = k - bounds[i + 1]
                row = np.uint64(features[k]) if c < 0 else np.uint64(n_features + c)
                factor = np.float32(counts[k]) if c < 0 else basis[i, c]
                for b in range(LANES):
                    sums[row, b] += factor * y[b]

        for b in range(LANES):
            for c in range(n_covariates):
                shift[c] = sums[n_features + c, b] - expected[n_features + c] + rest[first + b, c]
            sum_u, sum_w, up, both = 0.0, 0.0, 0.0, 0.0
            for f in range(n_features):
                value = sums[f, b] - expected[f]
                for c in range(n_covariates):
                    value -= response[f, c] * shift[c]
                u[f], keys[f], order[f] = value, value / w[f], f
                sum_u, sum_w = sum_u + value, sum_w + w[f]
                up, both = up + max(value, 0.0) * keys[f], both + value * keys[f]
            out[1, first + b] = sum_u * sum_u / sum_w
            if max(up, both - up) >= floor:  # by Cauchy-Schwarz no bin scores more, so most draws need no sort
                _sort(keys, order)
                out[0, first + b] = max(_scan(u, w, order, 1)[0], _scan(u, w, order, -1)[0])
    return out
