"""What `rfa` and `rfa-fast` each mean by a fit at one lambda."""

from dataclasses import dataclass, replace

import numpy as np

from rvkit.rfa.design import Design, column_variances
from rvkit.rfa.links import Identity, Link
from rvkit.rfa.solver import Effort, Fit, Problem, solve

REFINE_GAIN = 1e-3


@dataclass(frozen=True)
class Workflow:
    link: Link
    joint: bool  # `rfa` rather than `rfa-fast`
    refine: bool = False
    lower: float | None = None
    range: float | None = None
    glmnet: bool = False
    anchor: Fit | None = None  # refining starts from this link, so that a fit does not depend on those before

    @property
    def finds_link(self) -> bool:
        return (self.joint or self.refine) and not isinstance(self.link, Identity)

    def problem(self, design: Design, y: np.ndarray, weights: np.ndarray, allowed: np.ndarray) -> Problem:
        unit = np.ones(len(allowed))
        if not self.joint:
            unit = 2 * weights.sum() * np.sqrt(column_variances(design, weights))
        unit = np.where(allowed & (unit > 0), unit, np.inf)
        return Problem(design, self.link, y, weights, unit, float(self.joint and self.finds_link))

    def held(self, problem: Problem, fit: Fit, lam: float, effort: Effort) -> Fit:
        if self.glmnet:
            from rvkit.rfa.glmnet import solve_with_glmnet

            return solve_with_glmnet(problem, fit, lam)
        return solve(problem, fit, lam, effort, free_link=False)

    def fit(self, problem: Problem, fit: Fit, lam: float, effort: Effort) -> Fit:
        if self.joint:
            return solve(problem, fit, lam, effort, self.finds_link)
        fit = self.held(problem, with_link(fit, self.anchor or fit), lam, effort)
        total = problem.weights @ (problem.y - np.average(problem.y, weights=problem.weights)) ** 2
        while self.finds_link:
            before = fit
            fit = self.held(problem, solve(problem, fit, lam, effort, True, free_effects=False), lam, effort)
            if before.sse - fit.sse < REFINE_GAIN * total:
                return fit if fit.sse < before.sse else before
        return fit


def with_link(fit: Fit, other: Fit) -> Fit:
    return replace(fit, lower=other.lower, range=other.range, shape=other.shape)
