"""How to reach a fit at a small lambda without getting stuck.

Freeing the bounds at a large lambda stretches the sigmoid, and warm starts never leave that basin.
So a small pilot model finds the link first, from several cold starts at a small lambda, and the link
is held until lambda has come down to the level of the noise.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from rvkit.rfa.solver.gauss_newton import solve
from rvkit.rfa.solver.problem import CLOSE, EXACT, ROUGH, USUAL, Effort, Fit, Problem, predictions
from rvkit.rfa.solver.workflow import Workflow
from rvkit.runtime.parallel import Map

PILOT_EFFECTS = 300  # the pilot has as many whole orders as fit in this, and at least one
PILOT_LAMBDA = 1e-4  # of the lambda that leaves no effect
LINK_LAMBDA = 0.01  # of the grid's start
PILOT_QUANTILES = (0, 0.02, 0.2)
NOISE_SDS = 0.7  # the grid starts where the lasso's threshold is this many standard errors
GRID_RATIO = 10 ** (1 / 3)
WELL_MEASURED = 0.9  # the quantile of the effects whose noise sets the start
LOWEST_START = 1e-9  # of the lambda that leaves no effect, for data without noise
LEAST_STARTING_RANGE = 0.01
APPROACH_RATIO = 5.0  # between warm starts
APPROACH_SLACK = 0.2  # of such a step, which is not worth one more
STRETCHED = 1.5  # times the pilot's range


@dataclass(frozen=True)
class Route:
    """How any subset of the rows gets from no effects to the first lambda of the grid."""

    pilot: Fit  # of all rows: folds take its link, never its effects
    columns: np.ndarray  # of the pilot model
    pilot_lambda: float
    entry: float  # where effects outside the pilot begin to enter
    start: float  # of the grid


def plan_route(workflow: Workflow, problem: Problem, orders: np.ndarray, run: Map) -> Route:
    """Fit the pilot, and place the grid. `orders` has each effect's order."""
    sizes = np.cumsum(np.bincount(orders))
    columns = np.flatnonzero(orders <= max(orders.min(), np.flatnonzero(sizes <= PILOT_EFFECTS).max()))
    small = _pilot_problem(problem, columns)
    mean = np.average(problem.y, weights=problem.weights)
    no_effects, no_shape = np.zeros(len(columns)), np.zeros(problem.link.n_shape)
    starts = [Fit(no_effects, 0, lower, height, no_shape) for lower, height in starting_bounds(workflow, problem)]
    steepness = starts[0].range * problem.link.curve(np.zeros(1), no_shape)[1][0]
    top = _entry(problem, (problem.y - mean) * steepness) or 1.0
    lam = PILOT_LAMBDA * top
    pilot = min(run(_cold_start, (small, lam, workflow.finds_link), starts), key=lambda fit: fit.objective)
    if workflow.finds_link and not workflow.joint:
        pilot = solve(_with_range_penalty(small), pilot, lam, final_effort(pilot), free_link=True)

    score = pilot.intercept + small.design.scores(pilot.effects)
    slope = pilot.range * problem.link.curve(score, pilot.shape)[1]
    start = _grid_start(problem, pilot, slope, top)
    route = Route(pilot, columns, lam, _entry(problem, (problem.y - predictions(small, pilot)) * slope), start)
    if workflow.finds_link and not workflow.joint and small is not problem:
        # Refining moves the bounds only slowly, so it starts from those of the whole model.
        whole = first_fit(replace(workflow, glmnet=False), problem, route, start * LINK_LAMBDA, all_rows=True)
        whole = solve(_with_range_penalty(problem), whole, start * LINK_LAMBDA, final_effort(whole), free_link=True)
        route = replace(route, pilot=_cold_start((small, lam, False), _blank(pilot).with_link_of(whole)))
    return route


def first_fit(workflow: Workflow, problem: Problem, route: Route, lam: float, all_rows: bool) -> Fit:
    """From the pilot down to `lam` with the link held."""
    fit = route.pilot
    if not all_rows:
        fit = _cold_start((_pilot_problem(problem, route.columns), route.pilot_lambda, False), _blank(fit))
    effects = np.zeros(len(problem.penalty.factors))
    effects[route.columns] = fit.effects
    fit = replace(fit, effects=effects)
    for step in steps_between(route.entry, lam):
        fit = workflow.held(problem, fit, step, ROUGH)
    return workflow.held(problem, fit, lam, ROUGH)


def next_fit(workflow: Workflow, problem: Problem, route: Route, fit: Fit, lam: float, all_rows: bool) -> Fit:
    """At a smaller lambda than `fit` had. A link that has stretched must win against a fresh start."""
    fits = [fit]
    if workflow.joint and fit.range > STRETCHED * route.pilot.range:
        fits.append(first_fit(workflow, problem, route, lam, all_rows))
    return min((workflow.fit(problem, fit, lam, USUAL) for fit in fits), key=lambda fit: fit.objective)


def steps_between(high: float, low: float) -> list[float]:
    """Lambdas strictly between the two, close enough for warm starts."""
    count = math.ceil(math.log(high / low, APPROACH_RATIO) - APPROACH_SLACK) if high > low else 0
    return [high * (low / high) ** (k / count) for k in range(1, count)]


def starting_bounds(workflow: Workflow, problem: Problem) -> list[tuple[float, float]]:
    """(lower, range) for each cold start: the user's, else the phenotype's extremes and inner quantiles."""
    if not workflow.link.is_scaled:
        return [(0.0, 1.0)]
    y = problem.y[problem.weights > 0]
    found: list[tuple[float, float]] = []
    for share in PILOT_QUANTILES if workflow.finds_link else (0,):
        low, high = np.quantile(y, [share, 1 - share])
        lower = low if workflow.lower is None else workflow.lower
        height = workflow.range or (high - lower) / workflow.link.usual_rise
        if (height > LEAST_STARTING_RANGE or not found) and (lower, height) not in found:
            found.append((lower, height if height > 0 else 1.0))
    return found


def _cold_start(task: tuple[Problem, float, bool], fit: Fit) -> Fit:
    problem, lam, free_link = task
    fit = solve(problem, fit, lam, ROUGH, free_link=False)
    return solve(_with_range_penalty(problem), fit, lam, USUAL, free_link=True) if free_link else fit


def final_effort(fit: Fit) -> Effort:
    """Exact where that is cheap."""
    return EXACT if np.count_nonzero(fit.effects) <= USUAL.most_gram else CLOSE


def _blank(fit: Fit) -> Fit:
    return Fit(np.zeros(len(fit.effects))).with_link_of(fit)


def _with_range_penalty(problem: Problem) -> Problem:
    """While the link is sought, the range costs as much as an effect; else it would grow without end."""
    penalty = problem.penalty
    return replace(
        problem, penalty=replace(penalty, range_factor=float(penalty.factors[penalty.allowed].max(initial=0)))
    )


def _pilot_problem(problem: Problem, columns: np.ndarray) -> Problem:
    if len(columns) == len(problem.penalty.factors):
        return problem
    return replace(problem, design=problem.design.subset(columns), penalty=problem.penalty.subset(columns))


def _entry(problem: Problem, row_gradients: np.ndarray) -> float:
    """The lambda at which the first effect enters: the largest 2 |x_j' W g| / factor_j, g = residual x slope."""
    return float(np.max(2 * np.abs(problem.design.totals(problem.weights * row_gradients)) / problem.penalty.factors))


def _grid_start(problem: Problem, pilot: Fit, slope: np.ndarray, top: float) -> float:
    """The grid point at which the threshold is about the noise in a well-measured effect's gradient.

    That noise is sigma sqrt(sum w (slope x_j)^2), with sigma from the pilot's residuals.
    """
    errors = np.sqrt(problem.design.squares(problem.weights * slope**2) * pilot.sse / problem.weights.sum())
    errors = errors / problem.penalty.factors
    errors = errors[errors > 0]
    noise = 2 * NOISE_SDS * np.quantile(errors, WELL_MEASURED) if len(errors) else top
    return GRID_RATIO ** round(math.log(max(noise, LOWEST_START * top), GRID_RATIO))
