"""The one solver: proximal Gauss-Newton with Levenberg damping and a working set.

For a phenotype that has been scaled to run from 0 to 1, it minimises

    sum w (y - lower - range curve(s))^2 + penalty(e, range),    s = intercept + X e.

Each step replaces the curve by its tangent and solves the penalised least squares that results
(Lee, Sun and Saunders 2014, Proximal Newton-type methods, SIAM Journal on Optimization 24, 1420-1443).
"""

from collections import deque
from dataclasses import replace

import numpy as np

from rvkit.rfa.solver.lasso import anderson_mix
from rvkit.rfa.solver.objective import Objective, Point
from rvkit.rfa.solver.problem import FIRST_DAMPING, Effort, Fit, Problem

LEAST_DAMPING = 1e-13
DAMPING_RISE, DAMPING_FALL = 3, 5
ROUNDING = 1e-18  # of the total sum of squares: a smaller gain is none
MEMORY = 5  # steps behind each extrapolation

# A step's gain over its first-order gain is one half where the quadratic model is exact.
EXACT_RATIO, RATIO_SLACK, GOOD_RATIO = 0.5, 0.1, 0.3

# Armijo's rule: shorten a step until it gains this share of its first-order gain.
SUFFICIENT_GAIN, SHORTENING, SHORTEST_STEP = 0.01, 3, 1e-4

FLAT_GAIN, FLAT_STEPS = 2e-6, 5


def solve(problem: Problem, fit: Fit, lam: float, effort: Effort, free_link: bool, free_effects: bool = True) -> Fit:
    """Descend from `fit`. Without `free_link`, lower, range and shape keep their values."""
    objective = Objective(problem, lam, free_link, free_effects)
    point = objective.evaluate(replace(fit, effects=np.where(problem.penalty.allowed, fit.effects, 0)))
    damping, converged = min(fit.damping, FIRST_DAMPING), False
    recent: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=MEMORY)
    gains: list[float] = []
    for _ in range(effort.steps):
        before = point.fit.objective
        negligible = effort.tolerance * before + ROUNDING * objective.total
        move, promised = objective.direction(point, damping, effort)
        recent.append((point.position, move))

        trial = objective.at(point.fit, point.position + move)
        ratio = (before - trial.fit.objective) / max(promised, 1e-300)
        if promised > 2 * negligible and len(recent) > 1 and abs(ratio - EXACT_RATIO) > RATIO_SLACK:
            extrapolated = objective.at(point.fit, _extrapolated(recent))
            trial = min(trial, extrapolated, key=lambda candidate: candidate.fit.objective)
        trial, length = _backtrack(objective, point, trial, move, promised, negligible)
        if trial.fit.objective < before:
            point = trial

        gains.append(before - point.fit.objective)
        at_minimum = promised <= 2 * negligible and gains[-1] <= negligible
        if at_minimum or _in_flat_valley(gains, before):
            converged = True
            break
        if ratio < 0:
            lacking_curvature = promised / (move @ move) / objective.damping_unit / 2
            damping = max(DAMPING_RISE * damping, min(lacking_curvature, FIRST_DAMPING))
            if length < 1:
                damping /= length
                recent.clear()
        elif ratio > GOOD_RATIO:
            damping = max(damping / DAMPING_FALL, LEAST_DAMPING)
    return replace(point.fit, converged=converged, damping=damping)


def _backtrack(
    objective: Objective, point: Point, trial: Point, move: np.ndarray, promised: float, negligible: float
) -> tuple[Point, float]:
    """The trial if it gains enough, or else a shorter step; and that step's length."""
    length = 1.0
    while trial.fit.objective > point.fit.objective - SUFFICIENT_GAIN * length * promised:
        if length * promised <= negligible or length <= SHORTEST_STEP:
            break
        length /= SHORTENING
        trial = objective.at(point.fit, point.position + length * move)
    return trial, length


def _in_flat_valley(gains: list[float], objective: float) -> bool:
    """Whether the last steps each gained next to nothing, and their gains have not even halved.

    Steps towards a minimum shrink. Along a valley whose floor is all but level they do not, and every
    point of it fits the data equally well, so the fit counts as converged.
    """
    latest, earlier = gains[-FLAT_STEPS:], gains[-2 * FLAT_STEPS : -FLAT_STEPS]
    all_tiny = max(earlier + latest) < FLAT_GAIN * objective
    return all_tiny and sum(latest) > sum(earlier) / 2 > 0


def _extrapolated(recent: deque[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Anderson's guess at where the steps are heading; no parameter changes sign for it."""
    positions, moves = map(np.array, zip(*recent))
    guess = anderson_mix(moves @ moves.T) @ (positions + moves)
    return np.where(guess * (positions[-1] + moves[-1]) > 0, guess, 0)
