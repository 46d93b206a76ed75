"""The prior over a set's bins and effects. It decides the test's power, and never its error rate.

A gene has one *profile*, which gives each variant a size of effect, and one *hypothesis*. Under the
hypothesis, each annotation class independently takes an *option*: no effect, or a direction and a chance
that a variant of the class is in the bin. A member's effect scatters by one step around its size.

The weights were tuned for power on `simulate --model exome`, so that no architecture falls behind regenie.
"""

import functools
from dataclasses import dataclass

import numpy as np

from rvkit.data.annotations import DAMAGING, LOF, MISSENSE, SYNONYMOUS, UNKNOWN

# The ladder of effects, in units: 2, 3, 4, 6, 8, 12 ... 256. Each is twice the one two steps below.
N_STEPS = 15
LADDER = np.array([(2, 3)[step % 2] * 2.0 ** (step // 2) for step in range(N_STEPS)])
LOG_ODDS_UNIT, SD_UNIT = 0.025, 0.0125
NO_EFFECT = N_STEPS  # in place of a step
SCATTER = (0.25, 0.5, 0.25)  # to the step below, the same step, and the step above
SCATTERED_STEPS = np.clip(np.arange(N_STEPS)[:, None] + np.array([-1, 0, 1]), 0, N_STEPS - 1)

SINGLETON_STEPS = np.arange(3, N_STEPS, 2)
FALLING_POWER = -0.3  # in the second shape, an effect goes with this power of the variant's carriers
RAREST_CARRIERS = 3  # in the third, only variants with at most so many act

UP, DOWN, BOTH_WAYS = range(3)
N_DIRECTIONS, N_CHANCES = 3, 4
UP_SHARES = np.array([1, 0, 0.5])  # of the members, in each direction
SINGLE_MEMBER, LARGEST_SINGLE_CHANCE = 1.0, 0.03  # the least chance expects this many members in the whole set
OTHER_CHANCES = (0.15, 0.45, 0.97)
# How likely a class is to have no effect, and each of the chances.
LEANINGS = {
    LOF: (0.08, 0.02, 0.1, 0.1, 0.7),
    DAMAGING: (0.4, 0.12, 0.18, 0.25, 0.05),
    MISSENSE: (0.65, 0.15, 0.13, 0.06, 0.01),
    UNKNOWN: (0.3, 0.1, 0.3, 0.15, 0.15),
    SYNONYMOUS: (0.97, 0.02, 0.005, 0.004, 0.001),
}
FLAT = (0.6, 0.0, 0.1, 0.2, 0.1)
WITH_THE_GENE = (0.85, 0.1, 0.05)  # a class goes the gene's way, the other way, or both ways
LEANING_WEIGHT, FLAT_WEIGHT = 0.24, 0.035
# That every class has the same chance, for each of them. The least chance needs much weight, since it mostly
# picks variants too rare to be found.
ALIKE_WEIGHTS = (0.6, 0.045, 0.02, 0.06)
DIRECTION_WEIGHTS = (0.42, 0.42, 0.16)


@dataclass(frozen=True)
class Prior:
    """For variants that are sorted by class."""

    class_starts: np.ndarray  # and the number of variants
    steps: np.ndarray  # profiles x variants; the profiles are equally likely
    chances: np.ndarray
    hypotheses: np.ndarray  # their weights
    options: np.ndarray  # hypotheses x classes x options: no effect, and then each direction's chances

    @classmethod
    def of(cls, classes: np.ndarray, severities: tuple[int, ...], carriers: np.ndarray) -> "Prior":
        """From each variant's class and number of carriers, and each class's severity."""
        least = min(SINGLE_MEMBER / len(classes), LARGEST_SINGLE_CHANCE)
        class_starts = np.searchsorted(classes, np.arange(len(severities) + 1))
        return cls(class_starts, _profiles(carriers), np.array([least, *OTHER_CHANCES]), *_hypotheses(severities))

    @functools.cached_property
    def classes(self) -> np.ndarray:
        """Of each variant."""
        return np.repeat(np.arange(len(self.class_starts) - 1), np.diff(self.class_starts))

    @functools.cached_property
    def option_chances(self) -> np.ndarray:
        """Options x 2: that a variant raises the trait, and that it lowers it."""
        shares = np.column_stack([UP_SHARES, 1 - UP_SHARES])
        return np.vstack([[0, 0], (shares[:, None] * self.chances[:, None]).reshape(-1, 2)])


def _profiles(carriers: np.ndarray) -> np.ndarray:
    """Each shape at each size: equal effects, falling ones, and the rarest alone. Two steps are a factor of two."""
    equal = np.repeat(SINGLETON_STEPS[:, None], len(carriers), axis=1)
    falling = np.maximum(equal + np.rint(2 * FALLING_POWER * np.log2(carriers)), 0)
    return np.vstack([equal, falling, np.where(carriers <= RAREST_CARRIERS, equal, NO_EFFECT)]).astype(np.uint8)


@functools.lru_cache(maxsize=256)
def _hypotheses(severities: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Classes lean as their severities do, or are independent without leaning, or are all alike."""
    same, other, both = WITH_THE_GENE
    weights, options = [], []
    for direction, class_directions in ((UP, (same, other, both)), (DOWN, (other, same, both)), (BOTH_WAYS, (0, 0, 1))):
        only = np.eye(N_DIRECTIONS)[direction]
        own = [
            (LEANING_WEIGHT, [_options(LEANINGS[kind], class_directions) for kind in severities]),
            (FLAT_WEIGHT, [_options(FLAT, only)] * len(severities)),
        ]
        for weight, chances in zip(ALIKE_WEIGHTS, np.eye(1 + N_CHANCES)[1:]):
            own.append((weight, [_options(chances, only)] * len(severities)))
        weights += [weight * DIRECTION_WEIGHTS[direction] for weight, _ in own]
        options += [classes for _, classes in own]
    return np.array(weights) / sum(weights), np.array(options)


def _options(chances: tuple[float, ...] | np.ndarray, directions: tuple[float, ...] | np.ndarray) -> np.ndarray:
    return np.append(chances[0], np.outer(directions, chances[1:]))
