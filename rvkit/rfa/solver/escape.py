"""Ways out of a local optimum. A bounded link makes many, the more so the smaller lambda is."""

from dataclasses import replace

import numpy as np

from rvkit.rfa.design.sparse import SparseDesign
from rvkit.rfa.solver.gauss_newton import solve
from rvkit.rfa.solver.problem import EXACT, USUAL, Fit, Problem, predictions

WIDER = 1.5  # times the range, for the restart
LEAPS = (-8.0, -4.0, 4.0, 8.0)  # in the score of one effect's carriers
MOST_LEAPS = 10
CLEARLY = 1 - 1e-6


def best_nearby(problem: Problem, fit: Fit, lam: float) -> Fit:
    """Restart from a wider range; then move single effects far, while that lowers the objective."""
    wider = solve(problem, replace(fit, range=WIDER * fit.range), lam, USUAL, free_link=False)
    wider = solve(problem, wider, lam, USUAL, free_link=True)
    if wider.objective < fit.objective * (1 + USUAL.tolerance):
        wider = solve(problem, wider, lam, EXACT, free_link=True)
        fit = wider if wider.objective < CLEARLY * fit.objective else fit
    for _ in range(MOST_LEAPS):
        if (leapt := _best_leap(problem, fit, lam)) is None:
            break
        fit = solve(problem, leapt, lam, EXACT, free_link=True)
    return fit


def _best_leap(problem: Problem, fit: Fit, lam: float) -> Fit | None:
    """The fit after the one large change of an effect that lowers the objective most, if any does."""
    design = problem.design
    if not isinstance(design, SparseDesign):  # in a whole binary space, each effect moves every genotype
        return None
    allowed, (absolute, square) = problem.penalty.allowed, problem.penalty.coefficients()
    before = (problem.y - predictions(problem, fit)) ** 2
    changes = []
    for leap in LEAPS:
        after = (problem.y - predictions(problem, replace(fit, intercept=fit.intercept + leap))) ** 2
        loss = design.totals(problem.weights * (after - before)) / design.scale
        leapt = fit.effects + leap / design.scale
        loss += lam * square * (leapt**2 - fit.effects**2)
        changes.append(loss + lam * absolute * (np.abs(leapt) - np.abs(fit.effects)))
    which, column = np.unravel_index(np.argmin(np.where(allowed, changes, 0)), (len(LEAPS), len(allowed)))
    if not allowed[column] or changes[which][column] > -USUAL.tolerance * fit.objective:
        return None
    effects = fit.effects.copy()
    effects[column] += LEAPS[which] / design.scale[column]
    return replace(fit, effects=effects)
