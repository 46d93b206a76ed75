"""The `evidence` score's inner loops, and its local search.

A table has a cell for each (partner's genotype, bin value up to CAP), which holds the sum of its samples'
terms. When a feature joins or leaves, only its carriers change cells.
"""

import math

import numpy as np

from rvkit.rare.cohort import SPARSE_ARRAYS
from rvkit.runtime.jit import helper, kernel

CAP = 3
OUT_OF_LIMITS = 1e7  # the penalty for each feature too many or too few, which steers a search back
SWAP_CANDIDATES = 40
GAIN = 1e-7
_MODEL = f"{SPARSE_ARRAYS}, f8[:, ::1], f8[:, ::1], b1, u1[::1], f8[:, ::1], f8[::1]"


@helper
def _likelihood(cells: np.ndarray, likelihood: tuple) -> float:
    """The sum over cells of log B(cases + 1/2, controls + 1/2) / B(1/2, 1/2), or of log mean exp(log ratio)."""
    log_gammas, counts_cases = likelihood
    total = 0.0
    for c in range(len(cells)):
        if counts_cases:
            cases, controls = int(cells[c, 0]), int(cells[c, 1])
            total += log_gammas[0, cases] + log_gammas[0, controls] - log_gammas[1, cases + controls]
        elif cells[c, 0] != 0:
            top = 0.0  # the log ratio of no shift
            for k in range(cells.shape[1]):
                top = max(top, cells[c, k])
            mixture = math.exp(-top)
            for k in range(cells.shape[1]):
                mixture += math.exp(cells[c, k] - top)
            total += top + math.log(mixture / (cells.shape[1] + 1))
    return total


@helper
def _move(data: tuple, f: int, sign: int, value: np.ndarray, cells: np.ndarray, commit: bool) -> None:
    """Move the carriers of a feature that joins (+1) or leaves (-1) to their new cells."""
    indptr, samples, counts, terms, strata = data
    for k in range(np.uint64(indptr[f]), np.uint64(indptr[f + 1])):
        i = samples[k]
        new, stratum = value[i] + sign * counts[k], strata[i] * (CAP + 1)
        source, target = np.uint64(stratum + min(value[i], CAP)), np.uint64(stratum + min(new, CAP))
        if source != target:
            for t in range(terms.shape[1]):
                cells[source, t] -= terms[i, t]
                cells[target, t] += terms[i, t]
        if commit:
            value[i] = new


@helper
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for c in range(len(source)):
        for t in range(source.shape[1]):
            target[c, t] = source[c, t]


@helper
def _trial(
    data: tuple, f: int, sign: int, value: np.ndarray, cells: np.ndarray, spare: np.ndarray, likelihood: tuple
) -> float:
    """The likelihood if this feature joined or left."""
    _copy(cells, spare)
    _move(data, f, sign, value, spare, False)
    return _likelihood(spare, likelihood)


@helper
def _toggle(data: tuple, f: int, row: np.ndarray, value: np.ndarray, cells: np.ndarray) -> int:
    """Add or drop a feature, and return the change in size."""
    sign = -1 if row[f] else 1
    _move(data, f, sign, value, cells, True)
    row[f] ^= 1
    return sign


@kernel(f"f8[::1](u1[:, ::1], {_MODEL})")
def table_scores(
    bins: np.ndarray,
    indptr: np.ndarray,
    samples: np.ndarray,
    counts: np.ndarray,
    terms: np.ndarray,
    log_gammas: np.ndarray,
    counts_cases: bool,
    strata: np.ndarray,
    empty: np.ndarray,
    log_prior: np.ndarray,
) -> np.ndarray:
    """The score of each row of bins x features. `empty` is the table without a bin, and `log_prior` goes by size."""
    likelihood = log_gammas, counts_cases
    data, scores = (indptr, samples, counts, terms, strata), np.empty(len(bins))
    value, cells, row = np.zeros(len(strata), np.int32), empty.copy(), np.zeros(bins.shape[1], np.uint8)
    size, baseline = 0, _likelihood(empty, likelihood)
    for b in range(len(bins)):  # bins of one population are alike, so only their differences are moved
        for f in range(len(row)):
            if row[f] != bins[b, f]:
                size += _toggle(data, f, row, value, cells)
        scores[b] = _likelihood(cells, likelihood) - baseline + log_prior[size]
    return scores


@kernel(f"f8(u1[::1], i8, {_MODEL})")
def climb(
    row: np.ndarray,
    most_passes: int,
    indptr: np.ndarray,
    samples: np.ndarray,
    counts: np.ndarray,
    terms: np.ndarray,
    log_gammas: np.ndarray,
    counts_cases: bool,
    strata: np.ndarray,
    empty: np.ndarray,
    log_prior: np.ndarray,
) -> float:
    """Change `row` by add, drop and swap steps until none helps, and return its score."""
    likelihood = log_gammas, counts_cases
    data, n = (indptr, samples, counts, terms, strata), len(row)
    value, cells, spare = np.zeros(len(strata), np.int32), empty.copy(), empty.copy()
    size, gains, candidates = 0, np.empty(n), np.empty(min(n, SWAP_CANDIDATES), np.int64)
    for f in range(n):
        if row[f]:
            row[f] = 0
            size += _toggle(data, f, row, value, cells)
    score = _likelihood(cells, likelihood) + log_prior[size]
    for _ in range(most_passes):
        before, best = score, 0
        for f in range(n):
            sign = -1 if row[f] else 1
            gains[f] = _trial(data, f, sign, value, cells, spare, likelihood) + log_prior[size + sign] - score
            best = f if gains[f] > gains[best] else best
        # The best step, and then those nearly as good: a large bin would otherwise need a pass for each.
        least_gain = max(gains[best] / 2, GAIN)
        for step in range(n + 1 if gains[best] < OUT_OF_LIMITS / 2 else 1):
            f = best if step == 0 else step - 1
            if gains[f] >= least_gain:
                sign = -1 if row[f] else 1
                new = _trial(data, f, sign, value, cells, spare, likelihood) + log_prior[size + sign]
                if new - score >= least_gain:
                    size, score = size + _toggle(data, f, row, value, cells), new
        if score > before:
            continue

        # No single step helps: try swapping each member for one of the outsiders that came closest.
        for c in range(len(candidates)):
            best = -1
            for f in range(n):
                if not row[f] and gains[f] > -np.inf and (best < 0 or gains[f] > gains[best]):
                    best = f
            candidates[c] = best
            if best >= 0:
                gains[best] = -np.inf
        for leaver in range(n):
            if row[leaver]:
                _toggle(data, leaver, row, value, cells)
                joiner = leaver
                for c in range(len(candidates)):
                    f = int(candidates[c])
                    if f >= 0 and not row[f]:
                        new = _trial(data, f, 1, value, cells, spare, likelihood) + log_prior[size]
                        if new > score + GAIN:
                            joiner, score = f, new
                _toggle(data, joiner, row, value, cells)
        if score == before:
            break
    return score - _likelihood(empty, likelihood)
