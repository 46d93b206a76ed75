"""The `evidence` score, a log Bayes factor that charges for a bin's size, and its local search.

The table is (bin value, capped at 3) x (genotype of one common feature, or none). It is compared
with the same table without the bin.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from rvkit.jit import helper, kernel
from rvkit.rare.cohort import CARRIERS, Cohort
from rvkit.rare.trait import Trait

CAP = 3
NO_CONTEXT = -1
OUT_OF_LIMITS = 1e7  # the charge for each feature too many or too few, which steers a search back
SWAP_CANDIDATES = 40
GAIN = 1e-7
_MODEL = f"{CARRIERS}, f8[:, ::1], f8[:, ::1], u1[::1], f8[:, ::1], f8[::1]"


def log_bins(n_features: int, sizes: np.ndarray | int) -> np.ndarray:
    """The logarithm of the number of bins of each size."""
    factorials = np.concatenate([[0], np.cumsum(np.log(np.arange(1, n_features + 1)))])
    return factorials[-1] - factorials[sizes] - factorials[n_features - sizes]


@dataclass
class Evidence:
    cohort: Cohort
    trait: Trait
    limits: tuple[int, int]
    _models: dict[int, tuple[np.ndarray, ...]] = field(default_factory=dict)

    def scores(self, bins: np.ndarray, context: int) -> np.ndarray:
        return _scores(bins, *self._model(context))

    def climb(self, members: np.ndarray, context: int, most_passes: int) -> tuple[float, np.ndarray]:
        """Add, drop and swap features until none helps."""
        row = np.zeros(self.cohort.n_features, np.uint8)
        row[members[: self.limits[1]]] = 1
        return _climb(row, most_passes, *self._model(context)), row

    def _model(self, context: int) -> tuple[np.ndarray, ...]:
        if context not in self._models:
            terms, gammas = self.trait.likelihood_terms, self.trait.log_gammas
            empty = np.zeros((3 * (CAP + 1), terms.shape[1]))
            if context == NO_CONTEXT:
                strata, charge, empty[0] = np.zeros(len(terms), np.uint8), 0.0, self.trait.likelihood_totals
            else:
                strata, charge = self.cohort.common[context], math.log(2 * len(self.cohort.common))
                empty[:: CAP + 1] = [(strata == genotype) @ terms for genotype in range(3)]
            sizes = np.arange(self.cohort.n_features + 2)
            inside = sizes.clip(*self.limits)
            prior = -log_bins(self.cohort.n_features, inside) - np.log(
                (inside + 1) * (1 if self.trait.plain else inside)
            )
            prior -= charge + OUT_OF_LIMITS * np.abs(sizes - inside)
            model = (*self.cohort.by_feature, terms, gammas, strata, empty, prior)
            if len(self._models) > 100:  # thousands of common features are each tried once
                return model
            self._models[context] = model
        return self._models[context]


@helper
def _likelihood(cells: np.ndarray, gammas: np.ndarray) -> float:
    """A plain trait's cells hold counts, under a Beta(1/2, 1/2) rate; others hold a log ratio per shift."""
    total = 0.0
    for c in range(len(cells)):
        if len(gammas):
            cases, controls = int(cells[c, 0]), int(cells[c, 1])
            total += gammas[0, cases] + gammas[0, controls] - gammas[1, cases + controls]
        elif cells[c, 0] != 0:
            top = 0.0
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
    bounds, samples, counts, terms, strata = data
    for k in range(np.uint64(bounds[f]), np.uint64(bounds[f + 1])):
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
    data: tuple, f: int, sign: int, value: np.ndarray, cells: np.ndarray, spare: np.ndarray, gammas: np.ndarray
) -> float:
    _copy(cells, spare)
    _move(data, f, sign, value, spare, False)
    return _likelihood(spare, gammas)


@helper
def _toggle(data: tuple, f: int, row: np.ndarray, value: np.ndarray, cells: np.ndarray) -> int:
    sign = -1 if row[f] else 1
    _move(data, f, sign, value, cells, True)
    row[f] ^= 1
    return sign


@kernel(f"f8[::1](u1[:, ::1], {_MODEL})")
def _scores(
    bins: np.ndarray,
    bounds: np.ndarray,
    samples: np.ndarray,
    counts: np.ndarray,
    terms: np.ndarray,
    gammas: np.ndarray,
    strata: np.ndarray,
    empty: np.ndarray,
    prior: np.ndarray,
) -> np.ndarray:
    data, scores = (bounds, samples, counts, terms, strata), np.empty(len(bins))
    value, cells, row = np.zeros(len(strata), np.int32), empty.copy(), np.zeros(bins.shape[1], np.uint8)
    size, baseline = 0, _likelihood(empty, gammas)
    for b in range(len(bins)):  # bins of one population are alike, so only their differences are moved
        for f in range(len(row)):
            if row[f] != bins[b, f]:
                size += _toggle(data, f, row, value, cells)
        scores[b] = _likelihood(cells, gammas) - baseline + prior[size]
    return scores


@kernel(f"f8(u1[::1], i8, {_MODEL})")
def _climb(
    row: np.ndarray,
    most_passes: int,
    bounds: np.ndarray,
    samples: np.ndarray,
    counts: np.ndarray,
    terms: np.ndarray,
    gammas: np.ndarray,
    strata: np.ndarray,
    empty: np.ndarray,
    prior: np.ndarray,
) -> float:
    data, n = (bounds, samples, counts, terms, strata), len(row)
    value, cells, spare = np.zeros(len(strata), np.int32), empty.copy(), empty.copy()
    size, gains, candidates = 0, np.empty(n), np.empty(min(n, SWAP_CANDIDATES), np.int64)
    for f in range(n):
        if row[f]:
            row[f] = 0
            size += _toggle(data, f, row, value, cells)
    score = _likelihood(cells, gammas) + prior[size]
    for _ in range(most_passes):
        before, best = score, 0
        for f in range(n):
            sign = -1 if row[f] else 1
            gains[f] = _trial(data, f, sign, value, cells, spare, gammas) + prior[size + sign] - score
            best = f if gains[f] > gains[best] else best
        # The best step, and then those nearly as good: a large bin would otherwise need a pass for each.
        bar = max(gains[best] / 2, GAIN)
        for step in range(n + 1 if gains[best] < OUT_OF_LIMITS / 2 else 1):
            f = best if step == 0 else step - 1
            if gains[f] >= bar:
                sign = -1 if row[f] else 1
                new = _trial(data, f, sign, value, cells, spare, gammas) + prior[size + sign]
                if new - score >= bar:
                    size, score = size + _toggle(data, f, row, value, cells), new
        if score > before:
            continue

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
                        new = _trial(data, f, 1, value, cells, spare, gammas) + prior[size]
                        if new > score + GAIN:
                            joiner, score = f, new
                _toggle(data, joiner, row, value, cells)
        if score == before:
            break
    return score - _likelihood(empty, gammas)
