"""What `rfa` and `rfa-fast` each mean by a fit at one lambda."""

from dataclasses import dataclass

import numpy as np

from rvkit.rfa.design.base import Design
from rvkit.rfa.links.base import Link
from rvkit.rfa.penalties.base import Penalty
from rvkit.rfa.solver.bounds import NO_LIMITS, Limits
from rvkit.rfa.solver.gauss_newton import solve
from rvkit.rfa.solver.problem import Effort, Fit, Problem

REFINE_GAIN = 1e-3  # in R2, below which refining stops


@dataclass(frozen=True)
class Workflow:
    """The link is fitted together with the effects, in turns with them, or not at all."""

    link: Link
    penalty: type[Penalty]
    joint: bool  # `rfa` rather than `rfa-fast`
    refine: bool = False
    lower: float | None = None
    range: float | None = None
    limits: Limits = NO_LIMITS
    glmnet: bool = False
    anchor: Fit | None = None  # refining starts from this link, so that a fit does not depend on those before

    @property
    def finds_link(self) -> bool:
        """Whether the bounds are estimated."""
        return (self.joint or self.refine) and self.link.is_scaled

    def problem(self, design: Design, y: np.ndarray, weights: np.ndarray, allowed: np.ndarray) -> Problem:
        """Only a joint fit penalises the range, as it does an effect."""
        range_factor = 1.0 if self.joint and self.finds_link else 0.0
        penalty = self.penalty.of(design, weights, allowed, range_factor)
        return Problem(design, self.link, y, weights, penalty, self.limits)

    def held(self, problem: Problem, fit: Fit, lam: float, effort: Effort) -> Fit:
        """Fit the effects, with the link held as it is in `fit`."""
        if self.glmnet:
            from rvkit.rfa.solver.glmnet import solve_with_glmnet

            return solve_with_glmnet(problem, fit, lam)
        return solve(problem, fit, lam, effort, free_link=False)

    def fit(self, problem: Problem, fit: Fit, lam: float, effort: Effort) -> Fit:
        """Fit all that this workflow estimates, starting from `fit`."""
        if self.joint:
            return solve(problem, fit, lam, effort, self.finds_link)
        fit = self.held(problem, fit.with_link_of(self.anchor or fit), lam, effort)
        total = problem.weights @ (problem.y - np.average(problem.y, weights=problem.weights)) ** 2
        while self.finds_link:
            before = fit
            fit = self.held(problem, solve(problem, fit, lam, effort, free_link=True, free_effects=False), lam, effort)
            if before.sse - fit.sse < REFINE_GAIN * total:
                return fit if fit.sse < before.sse else before
        return fit
