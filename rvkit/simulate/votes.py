"""Predictors that err independently, each with its own sensitivity and specificity."""

from dataclasses import dataclass

import numpy as np

from rvkit.data.votes import ABSENT

SKILL = (0.6, 0.95)


@dataclass(frozen=True)
class Simulated:
    """Votes, and the classes and error rates behind them."""

    votes: np.ndarray  # predictors x items: 0, 1, or ABSENT
    truth: np.ndarray
    sensitivity: np.ndarray
    specificity: np.ndarray


def votes(rng: np.random.Generator, instances: int, predictors: int, prevalence: float, missing: float) -> Simulated:
    """Each vote is right with its predictor's sensitivity or specificity, and is then left out by chance."""
    sensitivity, specificity = rng.uniform(*SKILL, (2, predictors))
    truth = rng.random(instances) < prevalence
    table = np.empty((predictors, instances), np.uint8)
    for row, hit, rejection in zip(table, sensitivity, specificity):
        row[:] = rng.random(instances) < np.where(truth, hit, 1 - rejection)
        row[rng.random(instances) < missing] = ABSENT
    return Simulated(table, truth, sensitivity, specificity)
