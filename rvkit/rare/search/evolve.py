"""The genetic algorithm of RARE (Dasariraju and Urbanowicz 2021, doi:10.1145/3449726.3463174).

A population is bins x features, with 1 where the feature is in the bin.
"""

from collections.abc import Callable, Sequence

import numpy as np

from rvkit.rare.parameters import RareParameters
from rvkit.rare.search.operators import next_generation
from rvkit.runtime.parallel import Progress, no_progress

Scorer = Callable[[np.ndarray], np.ndarray]
History = list[tuple[float, float]]  # each generation's best and mean score
SEEDS = 2**32
MOST_COPIES_PER_BIN = 10  # a feature with more copies than that in the pool is in every bin anyway
GAIN = 1e-9


def first_population(
    parameters: RareParameters, n_features: int, given: Sequence[np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    """The given bins, filled up with random ones of their mean size; or else dealt from a pool."""
    bins = np.zeros((max(parameters.population, len(given)), n_features), np.uint8)
    fewest, most = parameters.size_limits(n_features)
    for row, members in zip(bins, given):
        row[members] = 1
    if not given:
        copies = rng.integers(1, min(parameters.max_bins_per_feature, MOST_COPIES_PER_BIN * len(bins)) + 1, n_features)
        pool = rng.permutation(np.repeat(np.arange(n_features), copies))
        dealt = min(fewest * len(bins), len(pool))
        bins[np.arange(dealt) % len(bins), pool[:dealt]] = 1
        if fewest < most:
            bins[rng.integers(len(bins), size=len(pool) - dealt), pool[dealt:]] = 1
    return next_generation(bins, len(bins), 0.0, 0.0, fewest, most, int(rng.integers(SEEDS)))  # only repairs


def evolve(
    parameters: RareParameters,
    bins: np.ndarray,
    score: Scorer,
    rng: np.random.Generator,
    rescore: bool,
    progress: Progress = no_progress,
) -> tuple[np.ndarray, History]:
    """The last population. With `rescore` the survivors are scored again, as a score from a fresh sample requires."""
    survivors, limits = round(parameters.elitism * len(bins)), parameters.size_limits(bins.shape[1])
    scores = score(bins)
    history, record, idle = [(scores.max(), scores.mean())], scores.max(), 0
    for generation in range(parameters.iterations):
        if parameters.patience and idle >= parameters.patience:
            break
        progress("Evolving", generation, parameters.iterations)
        order = np.argsort(-scores, kind="stable")
        seed = int(rng.integers(SEEDS))
        bins = next_generation(bins[order], survivors, parameters.crossover, parameters.mutation, *limits, seed)
        scores = score(bins) if rescore else np.concatenate([scores[order[:survivors]], score(bins[survivors:])])
        best = scores.max()
        history.append((best, scores.sum() / len(scores)))
        idle, record = (0, best) if best > record + GAIN else (idle + 1, record)
    return bins, history
