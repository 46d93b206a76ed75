"""The genetic algorithm. A population is bins x features, 1 where the feature is in the bin."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rvkit.jit import helper, kernel

Scorer = Callable[[np.ndarray], np.ndarray]
TOURNAMENT_SHARE = 0.05
ATTEMPTS = 10  # at a bin that is not yet in the population; few features may allow no other


@dataclass(frozen=True)
class Evolution:
    iterations: int = 3000
    patience: int = 0
    population: int = 50
    crossover: float = 0.8
    mutation: float = 0.1
    elitism: float = 0.4
    min_size: int = 1
    max_size: int | None = None
    max_bins_per_feature: int = 25

    def limits(self, n_features: int) -> tuple[int, int]:
        return self.min_size, min(self.max_size or n_features, n_features)


def first_population(
    plan: Evolution, n_features: int, given: Sequence[np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    """The given bins, filled up with random ones of their mean size; or else dealt from a pool."""
    bins = np.zeros((max(plan.population, len(given)), n_features), np.uint8)
    least, most = plan.limits(n_features)
    for row, members in zip(bins, given):
        row[members] = 1
    if not given:
        copies = rng.integers(1, min(plan.max_bins_per_feature, 10 * len(bins)) + 1, n_features)
        pool = rng.permutation(np.repeat(np.arange(n_features), copies))
        dealt = min(least * len(bins), len(pool))
        bins[np.arange(dealt) % len(bins), pool[:dealt]] = 1
        if least < most:
            bins[rng.integers(len(bins), size=len(pool) - dealt), pool[dealt:]] = 1
    return _next_generation(bins, len(bins), 0.0, 0.0, least, most, int(rng.integers(2**32)))


def evolve(
    plan: Evolution,
    bins: np.ndarray,
    score: Scorer,
    rng: np.random.Generator,
    rescore: bool,
    progress: Callable[[int], None] = lambda _: None,
) -> tuple[np.ndarray, list[tuple[float, float]]]:
    """The last population, and each generation's best and mean score.

    With `rescore` the survivors are scored again, as a score from a fresh sample requires.
    """
    survivors, limits = round(plan.elitism * len(bins)), plan.limits(bins.shape[1])
    scores = score(bins)
    history, record, idle = [(scores.max(), scores.mean())], scores.max(), 0
    for generation in range(plan.iterations):
        if idle >= plan.patience > 0:
            break
        progress(generation)
        order = np.argsort(-scores, kind="stable")
        bins = _next_generation(
            bins[order], survivors, plan.crossover, plan.mutation, *limits, int(rng.integers(2**32))
        )
        scores = score(bins) if rescore else np.concatenate([scores[order[:survivors]], score(bins[survivors:])])
        history.append((best := scores.max(), scores.sum() / len(scores)))
        idle, record = (0, best) if best > record + 1e-9 else (idle + 1, record)
    return bins, history


@helper
def _pick(n: int) -> int:
    return int(np.random.random() * n)


@helper
def _add_outsiders(row: np.ndarray, size: int, count: int) -> int:
    for _ in range(min(count, len(row) - size)):
        feature = _pick(len(row))
        while row[feature]:
            feature = _pick(len(row))
        row[feature] = 1
        size += 1
    return size


@helper
def _shuffled_members(row: np.ndarray, out: np.ndarray) -> int:
    size = 0
    for feature in range(len(row)):
        if row[feature]:
            place = _pick(size + 1)
            out[size] = out[place]
            out[place] = feature
            size += 1
    return size


@helper
def _successes(trials: int, chance: float) -> int:
    """A binomial draw, by leaping over the failures."""
    count, used = 0, 0.0
    while 0 < chance < 1:
        used += 1 + np.floor(np.log(1 - np.random.random()) / np.log(1 - chance))
        if used > trials:
            return count
        count += 1
    return trials if chance >= 1 else 0


@helper
def _cross(
    first: np.ndarray, second: np.ndarray, crossover: float, constant: bool, children: np.ndarray
) -> tuple[int, int]:
    """Fill the two rows of `children` with members, some twice, and return how many each has."""
    a, b = children[0], children[1]
    n_a, n_b = _shuffled_members(first, a), _shuffled_members(second, b)
    from_a = _successes(n_a, crossover)
    from_b = from_a if constant else _successes(n_b, crossover)
    for i in range(min(from_a, from_b)):
        a[i], b[i] = b[i], a[i]
    surplus = from_a - from_b
    while surplus != 0 or abs(n_a - n_b) > 1:  # the rest of the movers; then even out the sizes
        if surplus > 0 or (surplus == 0 and n_a > n_b):
            i = n_a - 1 if surplus else _pick(n_a)
            b[n_b], a[i] = a[i], a[n_a - 1]
            n_a, n_b = n_a - 1, n_b + 1
        else:
            i = n_b - 1 if surplus else _pick(n_b)
            a[n_a], b[i] = b[i], b[n_b - 1]
            n_a, n_b = n_a + 1, n_b - 1
        surplus -= (surplus > 0) - (surplus < 0)
    return n_a, n_b


@helper
def _mutate(members: np.ndarray, row: np.ndarray, mutation: float, constant: bool) -> None:
    size = 0
    for feature in members:
        size += row[feature] == 0
        row[feature] = 1
    leavers, twice = 0, len(members) - size
    for i in range(len(members)):
        if np.random.random() < mutation:
            if row[members[i]] == 1:
                row[members[i]] = 2  # still no outsider
                leavers += 1
            elif twice:
                twice -= not constant
    outsiders = len(row) - size
    joiners = leavers if constant else _successes(outsiders, mutation * len(members) / max(outsiders, 1))
    _add_outsiders(row, size, joiners + twice)
    for feature in members:
        row[feature] &= 1


@helper
def _size_and_key(row: np.ndarray) -> tuple[int, np.uint64]:
    size, key = 0, np.uint64(0)
    for feature in range(len(row)):
        mixed = np.uint64(feature + 1) * np.uint64(0x9E3779B97F4A7C15)
        size, key = size + row[feature], key + (mixed ^ (mixed >> np.uint64(29))) * mixed * row[feature]
    return size, key


@helper
def _repair(bins: np.ndarray, first: int, least: int, most: int, members: np.ndarray) -> None:
    """From `first` on, bring bins within the size limits; empty and repeated ones become random, of the mean size."""
    sizes, keys, total, filled = np.zeros(len(bins), np.int64), np.zeros(len(bins), np.uint64), 0, 0
    for b in range(len(bins)):
        sizes[b], keys[b] = _size_and_key(bins[b])
        total, filled = total + sizes[b], filled + (sizes[b] > 0)
    mean_size = min(max(int(total / max(filled, 1) + 0.5), least), most)
    for b in range(first, len(bins)):
        size = sizes[b]
        for attempt in range(ATTEMPTS):
            if not least <= size <= most:
                for i in range(most, _shuffled_members(bins[b], members)):
                    bins[b, members[i]] = 0
                _add_outsiders(bins[b], size, least - size if size else mean_size)
                keys[b] = _size_and_key(bins[b])[1]
            repeated = False
            for other in range(b):
                repeated |= keys[other] == keys[b]
            if not repeated or attempt == ATTEMPTS - 1:
                break
            size = 0
            for feature in range(bins.shape[1]):
                bins[b, feature] = 0


@kernel("u1[:, ::1](u1[:, ::1], i8, f8, f8, i8, i8, i8)")
def _next_generation(
    ranked: np.ndarray, survivors: int, crossover: float, mutation: float, least: int, most: int, seed: int
) -> np.ndarray:
    """From a population sorted best first. Every bin ends up within the size limits."""
    np.random.seed(seed)
    n_bins, n_features = ranked.shape
    bins, children = np.zeros((n_bins, n_features), np.uint8), np.zeros((2, 2 * n_features + 1), np.int64)
    for b in range(survivors):
        for feature in range(n_features):
            bins[b, feature] = ranked[b, feature]
    entrants = int(TOURNAMENT_SHARE * n_bins)
    entrants = entrants if entrants >= 2 else max(n_bins // 2, 2)
    for b in range(survivors, n_bins, 2):
        best, second, wanted = (-1, -1, entrants)  # the first two of a draw without replacement, taken in rank order
        for rank in range(n_bins):
            if second < 0 and _pick(n_bins - rank) < wanted:
                best, second, wanted = (rank, -1, wanted - 1) if best < 0 else (best, rank, 0)
        sizes = _cross(ranked[best], ranked[second], crossover, least == most, children)
        for child in range(min(2, n_bins - b)):
            _mutate(children[child, : sizes[child]], bins[b + child], mutation, least == most)

    _repair(bins, survivors if survivors < n_bins else 0, least, most, children[0])
    return bins
