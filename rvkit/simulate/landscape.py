"""A genotype-phenotype map with planted zero-mean effects."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from rvkit.errors import UsageError

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
SCORE_SD = 2.0  # puts some genotypes on each bound of the sigmoid, and most between
MOST_EFFECTS = 1_000_000


@dataclass(frozen=True)
class Simulated:
    """A landscape, and the effects of each planted site-combination."""

    alphabet: str
    genotypes: np.ndarray  # sites x genotypes, as indices into the alphabet
    effects: dict[tuple[int, ...], np.ndarray]
    phenotypes: np.ndarray


def landscape(
    rng: np.random.Generator,
    instances: int,
    sites: int,
    states: int,
    order: int,
    density: float,
    link: str,
    noise: float,
) -> Simulated:
    """Every site has an effect, as has a share `density` of the larger site-combinations."""
    orders = range(1, min(order, sites) + 1)
    if sum(math.comb(sites, k) * states**k for k in orders) > MOST_EFFECTS:
        raise UsageError(f"that is more than the limit of {MOST_EFFECTS:,} effects; lower `order` or `sites`.")
    genotypes = _distinct_genotypes(rng, instances, sites, states)
    effects = {}
    for k in orders:
        terms = list(itertools.combinations(range(sites), k))
        planted = len(terms) if k == 1 else math.ceil(density * len(terms))
        for index in np.sort(rng.choice(len(terms), planted, replace=False)):
            effect = rng.normal(size=(states,) * k)
            for axis in range(k):
                effect -= effect.mean(axis=axis, keepdims=True)
            effects[terms[index]] = effect * 0.5 ** (k - 1) / math.sqrt(planted)
    scale = SCORE_SD / math.sqrt(sum(np.mean(effect**2) for effect in effects.values()))
    score = np.zeros(genotypes.shape[1])
    for term, effect in effects.items():
        effect *= scale
        score += effect[tuple(genotypes[site] for site in term)]
    clean = 1 / (1 + np.exp(-score)) if link == "sigmoid" else score
    alphabet = "01" if states == 2 else AMINO_ACIDS[:states]
    return Simulated(alphabet, genotypes, effects, clean + rng.normal(0, noise, len(score)))


def _distinct_genotypes(rng: np.random.Generator, instances: int, sites: int, states: int) -> np.ndarray:
    """The whole space, or a random part of it if it has more than `instances` genotypes."""
    leading = min(sites, int(62 / math.log2(states)))  # as many sites as one integer can number
    space = states**leading
    numbers = np.sort(rng.choice(space, min(instances, space), replace=False))
    genotypes = rng.integers(states, size=(sites, len(numbers)), dtype=np.uint8)
    for site in reversed(range(leading)):
        numbers, genotypes[site] = np.divmod(numbers, states)
    return genotypes
