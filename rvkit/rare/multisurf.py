"""MultiSURF, as scikit-rebate 0.8 computes it for two classes (Urbanowicz et al. 2018, J Biomed Inform 85, 168-188).

A sample's neighbours are those nearer than its mean distance less half the distances' standard deviation.
A feature's score is the mean over samples of (its mean difference to neighbours of the other class) less
(that to neighbours of the same class).

Identical samples are merged, no distance matrix is stored, and the inner loops run over bytes.
"""

import numpy as np

from rvkit.runtime.jit import helper, kernel

MOST_CATEGORIES = 10  # a feature with more distinct values counts as continuous
MOST_WEIGHT = 255
GOLDEN_RATIO_64 = 0x9E3779B97F4A7C15
ROWS_PER_SUM = 256  # so many weights cannot overflow 16 bits
FEATURES_PER_SUM = 252  # so many mismatches cannot overflow 8 bits
LANES = 32  # each class's rows are padded to a multiple, so that no loop has a slow tail


@helper
def _merge(values: np.ndarray, cases: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Distinct samples, controls first; their weights; and where the cases start."""
    n_features, n = values.shape
    keys = np.zeros(n, np.uint64)
    for f in range(n_features):
        for i in range(n):
            keys[i] = (keys[i] ^ (keys[i] >> np.uint64(31)) ^ np.uint64(values[f, i])) * np.uint64(GOLDEN_RATIO_64)
    bits = 6
    while 1 << bits < 2 * n:
        bits += 1
    slots = np.zeros(1 << bits, np.int32)  # 1 + a row
    sample, weight = np.zeros(n + 2 * LANES, np.uint32), np.zeros(n + 2 * LANES, np.uint8)
    rows, cases_start = 0, 0
    for label in range(2):
        rows = cases_start = (rows + LANES - 1) // LANES * LANES
        for i in range(n):
            if cases[i] == label:
                slot = np.int64(keys[i] >> np.uint64(64 - bits))
                while slots[slot] > cases_start and keys[sample[slots[slot] - 1]] != keys[i]:
                    slot = (slot + 1) & (len(slots) - 1)
                if slots[slot] <= cases_start or weight[slots[slot] - 1] == MOST_WEIGHT:
                    sample[rows] = i
                    rows += 1
                    slots[slot] = rows
                weight[slots[slot] - 1] += 1
    padded = (rows + LANES - 1) // LANES * LANES
    return sample[:padded], weight[:padded], cases_start


@helper
def _encode(values: np.ndarray, sample: np.ndarray, weight: np.ndarray, codes: np.ndarray) -> tuple[float, float]:
    """Number a feature's values. Returns (0, 0); or, if it is continuous, its range and deviation."""
    low, high = values[0], values[0]
    for r in range(len(sample)):
        low, high = min(low, values[sample[r]]), max(high, values[sample[r]])
        codes[r] = values[sample[r]]
    if high - low < MOST_CATEGORIES:
        return 0.0, 0.0
    number, distinct, total, squares = np.zeros(high - low + 1, np.int64), 0, 0.0, 0.0
    for r in range(len(sample)):
        value = values[sample[r]] - low
        if number[value] == 0:
            distinct += 1
            number[value] = distinct
        codes[r] = number[value]
        total, squares = total + weight[r] * value, squares + weight[r] * value * value
    if distinct <= MOST_CATEGORIES:
        return 0.0, 0.0
    for r in range(len(sample)):
        codes[r] = 0
    return float(high - low), np.sqrt(squares * len(values) - total * total) / len(values)


@helper
def _add_mismatches(codes: np.ndarray, first: int, last: int, i: int, counts: np.ndarray) -> None:
    """Add to each row's count the features in which it differs from row i, four at a time."""
    for f in range(first, last, 4):
        a, b, c, d = codes[f, i], codes[f + 1, i], codes[f + 2, i], codes[f + 3, i]
        for r in range(len(counts)):
            counts[r] += (codes[f, r] != a) + (codes[f + 1, r] != b) + (codes[f + 2, r] != c) + (codes[f + 3, r] != d)


@helper
def _add_differences(
    codes: np.ndarray, i: int, near: np.ndarray, start: int, stop: int, share: float, scores: np.ndarray
) -> None:
    """Add `share` for each neighbour that differs from row i, four features at a time."""
    for first in range(start, stop, ROWS_PER_SUM):
        rows = range(np.uint64(first), np.uint64(min(first + ROWS_PER_SUM, stop)))
        for f in range(0, len(scores), 4):
            a, b, c, d = codes[f, i], codes[f + 1, i], codes[f + 2, i], codes[f + 3, i]
            n_a = n_b = n_c = n_d = np.uint16(0)
            for r in rows:
                n_a = np.uint16(n_a + np.uint8(near[r] * (codes[f, r] != a)))
                n_b = np.uint16(n_b + np.uint8(near[r] * (codes[f + 1, r] != b)))
                n_c = np.uint16(n_c + np.uint8(near[r] * (codes[f + 2, r] != c)))
                n_d = np.uint16(n_d + np.uint8(near[r] * (codes[f + 3, r] != d)))
            scores[f] += share * n_a
            scores[f + 1] += share * n_b
            scores[f + 2] += share * n_c
            scores[f + 3] += share * n_d


@helper
def _scores(values: np.ndarray, cases: np.ndarray, wanted: int) -> np.ndarray:
    """The scores of the first `wanted` features, padded to a multiple of four."""
    n_features, n = values.shape
    sample, weight, split = _merge(values, cases)
    size = len(sample)
    codes, spans, deviations = (np.zeros((n_features + 3, size), np.uint8), np.empty(n_features), np.empty(n_features))
    n_continuous = 0
    for f in range(n_features):
        spans[f], deviations[f] = _encode(values[f], sample, weight, codes[f])
        if spans[f] > 0:
            n_continuous += 1
    mixed = 0 < n_continuous < n_features
    mismatch = n_features / max(n_features - n_continuous, 1)  # scikit-rebate's weighting of mixed data
    levels, row_of = np.empty((n_continuous, size), np.int32), np.zeros(n_features, np.int64)
    for f in range(n_features):
        if spans[f] > 0:
            n_continuous -= 1
            row_of[f] = n_continuous
            for r in range(size):
                levels[n_continuous, r] = values[f, sample[r]]

    scores = np.zeros((wanted + 3) // 4 * 4)
    counts, near, distance = np.empty(size, np.uint8), np.empty(size, np.uint8), np.empty(size)
    for i in range(size):
        if weight[i] == 0:
            continue
        for r in range(size):
            distance[r] = 0
        for first in range(0, n_features, FEATURES_PER_SUM):
            for r in range(size):
                counts[r] = 0
            _add_mismatches(codes, first, min(first + FEATURES_PER_SUM, n_features), i, counts)
            for r in range(size):
                distance[r] += mismatch * counts[r]
        for f in range(n_features if len(levels) else 0):
            if spans[f] > 0:
                level, own, unit = levels[row_of[f]], levels[row_of[f], i], 1 / spans[f]
                for r in range(size):
                    distance[r] += np.int32(abs(np.int32(level[r] - own))) * unit
        total, squares = 0.0, 0.0
        for r in range(size):
            total, squares = total + weight[r] * distance[r], squares + weight[r] * distance[r] * distance[r]
        radius = (total - np.sqrt(max(squares * (n - 1) - total * total, 0.0)) / 2) / (n - 1)
        for r in range(size):
            near[r] = weight[r] * (distance[r] < radius)
        if near[i] > 0:  # a sample is not its own neighbour, but its copies are
            near[i] -= 1

        for start, stop in ((0, split), (split, size)):
            neighbours = 0
            for r in range(np.uint64(start), np.uint64(stop)):
                neighbours += near[r]
            if neighbours == 0:
                continue
            share = weight[i] / neighbours / n * (-1 if start <= i < stop else 1)
            _add_differences(codes, i, near, start, stop, share, scores)
            for f in range(wanted if len(levels) else 0):
                if spans[f] == 0:
                    continue
                level, own, span = levels[row_of[f]], levels[row_of[f], i], np.int32(spans[f])
                cap, ramp = np.int32(deviations[f] if mixed else spans[f]), 0
                for r in range(np.uint64(start), np.uint64(stop)):
                    gap = np.int32(abs(np.int32(level[r] - own)))
                    ramp += int(np.int32(near[r] * (span if gap > cap else gap)))
                scores[f] += share * ramp / spans[f]
    return scores


@kernel("f8[::1](i4[:, ::1], b1[::1], i8, b1)")
def multisurf(values: np.ndarray, cases: np.ndarray, n_bins: int, alone: bool) -> np.ndarray:
    """Scores of the first `n_bins` rows of features x samples; the other rows only count in the distances.

    With `alone`, each is scored with those rows only, and not with the other bins.
    """
    scores = np.zeros(n_bins)
    rows = values[n_bins - 1 :].copy() if alone else values
    for b in range(n_bins if alone else 1):
        for i in range(values.shape[1] if alone else 0):
            rows[0, i] = values[b, i]
        found = _scores(rows, cases, 1 if alone else n_bins)
        for f in range(1 if alone else n_bins):
            scores[b + f] = found[f]
    return scores
