"""The solver's objective at one lambda: its value at a point, and the Gauss-Newton direction from there."""

from dataclasses import dataclass, replace

import numpy as np

from rvkit.rfa.solver.bounds import LEAST_RANGE, NONE, Bounds, Regression
from rvkit.rfa.solver.lasso import JITTER, Step
from rvkit.rfa.solver.problem import Effort, Fit, Problem

SHAPE_STIFFNESS = 1e-5  # of the total sum of squares, for each squared step between shape parameters
DAMPING_UNITS = 100  # in the total sum of squares
FEWEST_NEWCOMERS = 300
INNER_SLACK = 5  # tolerances of gain that the inner lasso need not chase


@dataclass(frozen=True)
class Point:
    """A fit, with each row's score and what follows from it."""

    fit: Fit
    score: np.ndarray
    value: np.ndarray  # of the curve
    slope: np.ndarray
    residual: np.ndarray
    directions: np.ndarray  # in which the lower bound and the range may move
    range_ridge: float

    @property
    def position(self) -> np.ndarray:
        """Effects, intercept and shape in one vector. The bounds follow from them."""
        return np.concatenate([self.fit.effects, [self.fit.intercept], self.fit.shape])


class Objective:
    """Squared error, plus the penalty, plus a slight charge for a rough shape.

    Where scores have variances V, the squared error is its expectation, which adds sum w V (range slope)^2.
    """

    def __init__(self, problem: Problem, lam: float, free_link: bool, free_effects: bool) -> None:
        self.problem, self.free_link, self.free_effects = problem, free_link, free_effects
        self.absolute_penalty, self.square_penalty = (lam * part for part in problem.penalty.coefficients())
        self.range_penalty = lam * problem.penalty.range_factor
        self.doubt = None if problem.score_variances is None else problem.weights * problem.score_variances
        self.weight = problem.weights.sum()
        self.mean = problem.weights @ problem.y / self.weight
        self.centred = problem.y - self.mean
        self.total = problem.weights @ self.centred**2
        self.damping_unit = max(self.total, 1e-12) / DAMPING_UNITS
        steps = np.diff(np.eye(problem.link.n_shape), axis=0)
        self.stiffness = SHAPE_STIFFNESS * self.total * steps.T @ steps

    def evaluate(self, fit: Fit) -> Point:
        """A free lower bound and range are set to their best values, which straightens the valley."""
        weights, score = self.problem.weights, fit.intercept + self.problem.design.scores(fit.effects)
        value, slope = self.problem.link.curve(score, fit.shape)
        range_ridge = 0.0 if self.doubt is None else self.doubt @ slope**2
        bounds = Bounds(fit.lower, fit.range, NONE)
        if self.free_link:
            mean = weights @ value / self.weight
            deviation = value - mean
            weighted = weights * deviation
            covariation = weighted @ self.centred - self.range_penalty / 2
            regression = Regression(self.weight, self.mean, mean, weighted @ deviation + range_ridge, covariation)
            bounds = self.problem.limits.best(regression, fit.range)
        lower, height, directions = bounds
        residual = self.problem.y - lower
        residual -= height * value
        sse = (weights * residual) @ residual
        objective = sse + self.absolute_penalty @ np.abs(fit.effects) + self.range_penalty * height
        objective += range_ridge * height**2
        objective += fit.shape @ self.stiffness @ fit.shape + self.square_penalty @ fit.effects**2
        fit = replace(fit, lower=lower, range=height, sse=sse, objective=objective)
        return Point(fit, score, value, slope, residual, directions, range_ridge)

    def at(self, fit: Fit, position: np.ndarray) -> Point:
        """The point with this `Point.position`, and otherwise as `fit`."""
        n = len(fit.effects)
        return self.evaluate(replace(fit, effects=position[:n], intercept=position[n], shape=position[n + 1 :]))

    def direction(self, point: Point, damping: float, effort: Effort) -> tuple[np.ndarray, float]:
        """The Gauss-Newton move of `point.position`, and its first-order gain.

        The intercept and the link's parameters are eliminated exactly, so that the inner lasso has only
        effects. With their Hessian block A = L L' and the cross block B, the effects see the Schur
        complement H - (L^-1 B)' (L^-1 B). All derivatives are of half the objective.
        """
        problem, fit = self.problem, point.fit
        ridge, score_slope = damping * self.damping_unit, fit.range * point.slope
        weighted_jacobian, gradient, hessian = self.link_derivatives(point, score_slope)
        row_gradient = -weighted_jacobian[0] * point.residual
        if self.doubt is not None:
            of_doubt = self.doubt * score_slope * fit.range * problem.link.bend(point.score, fit.shape)
            row_gradient += of_doubt
            gradient[0] += of_doubt.sum()
        hessian += np.diag(ridge + JITTER * hessian.diagonal())
        whiten = np.linalg.inv(np.linalg.cholesky(hessian))
        white_gradient = whiten @ gradient

        effects, gain = fit.effects.copy(), 0.0
        if self.free_effects:
            effect_gradient = self.square_penalty * effects + problem.design.totals(row_gradient)
            columns = self._working_set(effects, effect_gradient)
            if len(columns):
                cross = weighted_jacobian * score_slope
                curvature = problem.design.curvature(cross[0], cross, columns, effort.most_gram)
                white_cross, start = whiten @ curvature.cross, effects[columns]
                step = Step(
                    start=start,
                    gradient=effect_gradient[columns] - white_gradient @ white_cross,
                    threshold=self.absolute_penalty[columns] / 2,
                    absorbed=white_cross,
                    ridge=ridge + self.square_penalty[columns],
                    accuracy=effort.accuracy,
                    negligible=INNER_SLACK * effort.tolerance * fit.objective,
                )
                effects[columns] = new = curvature.minimise(step)
                white_gradient = white_gradient + white_cross @ (new - start)
                gain = step.threshold @ (np.abs(start) - np.abs(new)) - effect_gradient[columns] @ (new - start)
        link_move = -whiten.T @ white_gradient
        shape_move = link_move[1 + len(point.directions) :] if self.free_link else 0 * fit.shape
        return np.concatenate([effects - fit.effects, link_move[:1], shape_move]), 2 * (gain - gradient @ link_move)

    def link_derivatives(self, point: Point, score_slope: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """J W, the gradient and J W J', where J's rows are the intercept and, if free, bounds and shape."""
        fit, jacobian = point.fit, score_slope[None]
        if self.free_link:
            shape_slopes = fit.range * self.problem.link.shape_slopes(point.score, fit.shape)
            bound_slopes = [of_lower + of_range * point.value for of_lower, of_range in point.directions]
            jacobian = np.vstack([score_slope, *bound_slopes, shape_slopes])
        weighted = jacobian * self.problem.weights
        hessian = np.array([weighted @ row for row in jacobian])
        gradient = -(weighted @ point.residual)
        if self.free_link:
            first_shape, of_range = 1 + len(point.directions), point.directions[:, 1]
            hessian[1:first_shape, 1:first_shape] += point.range_ridge * np.outer(of_range, of_range)
            if fit.range > LEAST_RANGE:
                gradient[1:first_shape] += of_range * (self.range_penalty / 2 + point.range_ridge * fit.range)
            gradient[first_shape:] += self.stiffness @ fit.shape
            hessian[first_shape:, first_shape:] += self.stiffness
        return weighted, gradient, hessian

    def _working_set(self, effects: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        """The effects in the model, and those whose gradient most exceeds their penalty."""
        chosen = effects != 0
        excess = np.abs(gradient) - self.absolute_penalty / 2
        newcomers = np.flatnonzero((excess > 0) & self.problem.penalty.allowed & ~chosen)
        most = max(FEWEST_NEWCOMERS, 2 * int(chosen.sum()))
        if len(newcomers) > most and self.absolute_penalty.any():
            newcomers = newcomers[np.argpartition(-excess[newcomers], most)[:most]]
        chosen[newcomers] = True
        return np.flatnonzero(chosen)
