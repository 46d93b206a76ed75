"""What the solver is given, and what it gives back."""

from dataclasses import dataclass, field, replace

import numpy as np

from rvkit.rfa.design.base import Design
from rvkit.rfa.links.base import Link
from rvkit.rfa.penalties.base import Penalty
from rvkit.rfa.solver.bounds import NO_LIMITS, Limits

FIRST_DAMPING = 1e-3


@dataclass(frozen=True)
class Problem:
    """A model, and the rows to fit it to."""

    design: Design
    link: Link
    y: np.ndarray
    weights: np.ndarray  # 0 for rows that are held out
    penalty: Penalty
    limits: Limits = NO_LIMITS
    score_variances: np.ndarray | None = None  # with these, the squared error is its expectation over the scores


@dataclass(frozen=True)
class Fit:
    """Values of the parameters, and how the solver fared in reaching them."""

    effects: np.ndarray
    intercept: float = 0.0
    lower: float = 0.0
    range: float = 1.0
    shape: np.ndarray = field(default_factory=lambda: np.zeros(0))
    objective: float = np.inf
    sse: float = np.inf
    converged: bool = False
    damping: float = FIRST_DAMPING

    def with_link_of(self, other: "Fit") -> "Fit":
        """These effects under the other fit's bounds and shape."""
        return replace(self, lower=other.lower, range=other.range, shape=other.shape)


@dataclass(frozen=True)
class Effort:
    """How closely to approach the minimum."""

    tolerance: float  # stop once a step gains less than this share of the objective
    steps: int
    accuracy: float  # of each inner lasso
    most_gram: int  # effects for which a Gram matrix is worth its cost


ROUGH = Effort(tolerance=3e-3, steps=15, accuracy=1e-2, most_gram=900)
USUAL = Effort(tolerance=2e-4, steps=60, accuracy=3e-3, most_gram=900)
CLOSE = Effort(tolerance=1e-5, steps=100, accuracy=1e-3, most_gram=900)
EXACT = Effort(tolerance=1e-11, steps=300, accuracy=1e-4, most_gram=1600)


def predictions(problem: Problem, fit: Fit) -> np.ndarray:
    """lower + range curve(intercept + X e), for all rows."""
    score = fit.intercept + problem.design.scores(fit.effects)
    return fit.lower + fit.range * problem.link.curve(score, fit.shape)[0]
