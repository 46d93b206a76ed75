"""What the hierarchical penalty assumes: a normal prior for each part, and normal noise for each row.

A row's variance is a + b slope^2 + c sigma^2, where the slope is the link's at the row's score. The second term
is error in the score, such as epistasis that the model lacks, which shows only between the bounds. Without it,
the many quiet rows at a floor would make the few active ones seem exact. The third is the user's standard error.
"""

from dataclasses import dataclass, replace

import numpy as np

from rvkit.rfa.hierarchy.parts import Parts
from rvkit.rfa.penalties.hierarchical import Hierarchical
from rvkit.rfa.solver.problem import Fit, Problem

CONSTANT, OF_SCORE, MEASURED = range(3)  # a, b and c


def noise_sources(problem: Problem, fit: Fit) -> np.ndarray:
    """1 and slope^2, for each row."""
    slope = fit.range * problem.link.curve(fit.intercept + problem.design.scores(fit.effects), fit.shape)[1]
    return np.array([np.ones(len(slope)), slope**2])


@dataclass(frozen=True)
class Prior:
    """Its variances."""

    parts: Parts
    unit: float  # of the parts' hints
    variances: np.ndarray  # of each block
    local: np.ndarray  # of each part, as a multiple of its block's
    noise: np.ndarray  # a, b and, with standard errors, c
    sigma_squared: np.ndarray | None  # of each row, up to a factor

    def noise_sources(self, problem: Problem, fit: Fit) -> np.ndarray:
        """Terms x rows: what `noise` multiplies."""
        measured = [] if self.sigma_squared is None else [self.sigma_squared]
        return np.array([*noise_sources(problem, fit), *measured])

    def on(self, problem: Problem, sources: np.ndarray) -> Problem:
        """The problem with inverse variances as its weights and penalty factors."""
        penalty = Hierarchical(1 / (self.variances[self.parts.block_of] * self.local))
        return replace(problem, weights=(problem.weights > 0) / (self.noise @ sources), penalty=penalty)

    def assay_variances(self) -> np.ndarray:
        """Of each row, without the error in its score."""
        measured = np.zeros(1) if self.sigma_squared is None else self.noise[MEASURED] * self.sigma_squared
        return self.noise[CONSTANT] + measured
