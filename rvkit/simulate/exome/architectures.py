"""Which of a causal gene's variants act, and how strongly."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rvkit.simulate.exome.genes import DAMAGING, LOF, MISSENSE, SYNONYMOUS, Gene

EFFECT_SCATTER = 0.35  # the SD of the logarithm of a variant's effect
STEEP_POWER = -0.35
FEW_PER_CLASS = 3
RAREST_COUNT = 3
SCALE_RANGE, HALVINGS = (1e-4, 1e3), 30
LARGEST_SDS, LARGEST_LOG_ODDS = 3.0, 5.0  # of one allele's effect

Pattern = Callable[[np.random.Generator, np.ndarray, np.ndarray], np.ndarray]  # from annotations and allele counts


class Architecture(NamedTuple):
    """A pattern of relative effects, and the signal at which a test can just find it."""

    pattern: Pattern
    noncentrality: float  # the chi-square that someone who knew every effect would expect


def _by_class(chances: dict[int, float], effects: dict[int, float] | None = None) -> Pattern:
    """A variant of these classes acts with this chance, and with this relative effect."""

    def pattern(rng: np.random.Generator, annotations: np.ndarray, _: np.ndarray) -> np.ndarray:
        acts = rng.random(len(annotations)) < [chances.get(kind, 0) for kind in annotations]
        return acts * np.array([(effects or {}).get(kind, 1) for kind in annotations])

    return pattern


def _few_per_class(rng: np.random.Generator, annotations: np.ndarray, _: np.ndarray) -> np.ndarray:
    effects = np.zeros(len(annotations))
    for kind in (LOF, DAMAGING, MISSENSE):
        effects[rng.permutation(np.flatnonzero(annotations == kind))[:FEW_PER_CLASS]] = 1
    return effects


def _fifth(rng: np.random.Generator, _: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return 1.0 * (rng.random(len(counts)) < 1 / 5)


def _fifth_both_ways(rng: np.random.Generator, annotations: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return _fifth(rng, annotations, counts) * rng.choice([-1, 1], len(counts))


def _one_variant(rng: np.random.Generator, _: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """One of the commonest tenth, since a singleton could not be found."""
    commonest = np.argsort(-counts, kind="stable")[: 1 + len(counts) // 10]
    return 1.0 * (np.arange(len(counts)) == rng.choice(commonest))


ARCHITECTURES = {
    "lof": Architecture(_by_class({LOF: 1}), 36),
    "graded": Architecture(_by_class({LOF: 0.9, DAMAGING: 0.5, MISSENSE: 0.1}, {DAMAGING: 0.7, MISSENSE: 0.4}), 55),
    "few": Architecture(_few_per_class, 60),
    "fifth": Architecture(_fifth, 70),
    "both-ways": Architecture(_fifth_both_ways, 85),
    "one": Architecture(_one_variant, 38),
    "loss-gain": Architecture(_by_class({LOF: 0.9, DAMAGING: 0.3}, {DAMAGING: -1}), 60),
    "all": Architecture(lambda _, __, counts: np.ones(len(counts)), 45),
    "rarest": Architecture(lambda _, __, counts: 1.0 * (counts <= RAREST_COUNT), 45),
    # In these two the annotations mislead.
    "mild": Architecture(_by_class({MISSENSE: 0.5}), 65),
    "synonymous": Architecture(_by_class({SYNONYMOUS: 0.5}), 65),
}


def draw_effects(
    rng: np.random.Generator, gene: Gene, name: str, n_samples: int, sign: int, prevalence: float | None
) -> np.ndarray:
    """Each variant's effect: in log-odds for a disease of this prevalence, and in SDs where that is None.

    Effects are equal, or grow with -log10 MAF, or with count^-0.35. They are scaled to the architecture's
    noncentrality, as far as the largest effect allows.
    """
    architecture, counts = ARCHITECTURES[name], gene.allele_counts[: gene.n_rare]
    pattern = architecture.pattern(rng, gene.annotations[: gene.n_rare], counts) * (counts > 0)
    if not pattern.any():  # a short gene may lack the class
        pattern = _one_variant(rng, gene.annotations, counts)
    copies = np.maximum(counts, 1.0)
    by_frequency = (1, -np.log10(copies / (2 * n_samples + 1)), copies**STEEP_POWER)[rng.integers(3)]
    relative = sign * pattern * by_frequency * rng.lognormal(0, EFFECT_SCATTER, len(counts))

    largest = LARGEST_SDS if prevalence is None else LARGEST_LOG_ODDS
    low, high = SCALE_RANGE
    for _ in range(HALVINGS):
        scale = np.sqrt(low * high)
        effects = np.clip(scale * relative, -largest, largest)
        is_weak = counts @ _chi_square_per_carrier(effects, prevalence) < architecture.noncentrality
        low, high = (scale, high) if is_weak else (low, scale)
    return np.append(effects, np.zeros(len(gene.annotations) - gene.n_rare))


def _chi_square_per_carrier(effects: np.ndarray, prevalence: float | None) -> np.ndarray:
    """Twice the Kullback-Leibler divergence of a carrier's trait from the null: b^2, or 2 (b p' - K(b))."""
    if prevalence is None:
        return effects**2
    normaliser = 1 + prevalence * np.expm1(effects)
    return 2 * (effects * prevalence * np.exp(effects) / normaliser - np.log(normaliser))
