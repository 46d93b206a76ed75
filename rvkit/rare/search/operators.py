"""One generation of the genetic algorithm: tournaments, crossover, mutation, and the repair of sizes and repeats."""

import numpy as np

from rvkit.runtime.jit import helper, kernel

TOURNAMENT_SHARE = 0.05
ATTEMPTS = 10  # at a bin that is not yet in the population; few features may allow no other
MEMBER, LEAVER = 1, 2  # while a bin mutates; a leaver is not yet an outsider, and so cannot rejoin
GOLDEN_RATIO_64 = 0x9E3779B97F4A7C15


@helper
def _pick(n: int) -> int:
    return int(np.random.random() * n)


@helper
def _add_outsiders(row: np.ndarray, size: int, count: int) -> int:
    """Add so many random features that are not in the row, and return its new size."""
    for _ in range(min(count, len(row) - size)):
        feature = _pick(len(row))
        while row[feature]:
            feature = _pick(len(row))
        row[feature] = 1
        size += 1
    return size


@helper
def _shuffled_members(row: np.ndarray, out: np.ndarray) -> int:
    """List the row's members in random order (Fisher and Yates), and return their number."""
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
        surplus -= np.sign(surplus)
    return n_a, n_b


@helper
def _mutate(members: np.ndarray, row: np.ndarray, mutation: float, constant: bool) -> None:
    """Fill `row`. Each member leaves with chance m, and each outsider joins with m x size / outsiders.

    With constant size, one joins for each leaver. A feature that is listed twice is replaced by an outsider.
    """
    size = 0
    for feature in members:
        if row[feature] == 0:
            size += 1
        row[feature] = MEMBER
    leavers, duplicates = 0, len(members) - size
    for feature in members:
        if np.random.random() < mutation:
            if row[feature] == MEMBER:
                row[feature] = LEAVER
                leavers += 1
            elif duplicates > 0 and not constant:  # the second copy leaves too, and needs no replacement
                duplicates -= 1
    outsiders = len(row) - size
    joiners = leavers if constant else _successes(outsiders, mutation * len(members) / max(outsiders, 1))
    _add_outsiders(row, size, joiners + duplicates)
    for feature in members:
        if row[feature] == LEAVER:
            row[feature] = 0


@helper
def _size_and_key(row: np.ndarray) -> tuple[int, np.uint64]:
    """The key is a hash of the members, by which repeated bins are found."""
    size, key = 0, np.uint64(0)
    for feature in range(len(row)):
        mixed = np.uint64(feature + 1) * np.uint64(GOLDEN_RATIO_64)
        size, key = size + row[feature], key + (mixed ^ (mixed >> np.uint64(29))) * mixed * row[feature]
    return size, key


@helper
def _repair(bins: np.ndarray, first: int, fewest: int, most: int, members: np.ndarray) -> None:
    """From `first` on, bring bins within the size limits; empty and repeated ones become random, of the mean size."""
    sizes, keys, total, filled = np.zeros(len(bins), np.int64), np.zeros(len(bins), np.uint64), 0, 0
    for b in range(len(bins)):
        sizes[b], keys[b] = _size_and_key(bins[b])
        total, filled = total + sizes[b], filled + (sizes[b] > 0)
    mean_size = min(max(int(total / max(filled, 1) + 0.5), fewest), most)
    for b in range(first, len(bins)):
        size = sizes[b]
        for attempt in range(ATTEMPTS):
            if not fewest <= size <= most:
                for i in range(most, _shuffled_members(bins[b], members)):
                    bins[b, members[i]] = 0
                _add_outsiders(bins[b], size, fewest - size if size else mean_size)
                keys[b] = _size_and_key(bins[b])[1]
            repeated = False
            for other in range(b):
                repeated |= keys[other] == keys[b]
            if not repeated or attempt == ATTEMPTS - 1:
                break
            size = 0
            for feature in range(bins.shape[1]):
                bins[b, feature] = 0


@helper
def _tournament(n_bins: int, entrants: int) -> tuple[int, int]:
    """The two best of so many ranks drawn without replacement: the first two that selection sampling takes."""
    best, wanted = -1, entrants
    for rank in range(n_bins):
        if _pick(n_bins - rank) < wanted:
            if best >= 0:
                return best, rank
            best, wanted = rank, wanted - 1
    return best, n_bins - 1


@kernel("u1[:, ::1](u1[:, ::1], i8, f8, f8, i8, i8, i8)")
def next_generation(
    ranked: np.ndarray, survivors: int, crossover: float, mutation: float, fewest: int, most: int, seed: int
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
        best, second = _tournament(n_bins, entrants)
        sizes = _cross(ranked[best], ranked[second], crossover, fewest == most, children)
        for child in range(min(2, n_bins - b)):
            _mutate(children[child, : sizes[child]], bins[b + child], mutation, fewest == most)

    _repair(bins, survivors if survivors < n_bins else 0, fewest, most, children[0])
    return bins
