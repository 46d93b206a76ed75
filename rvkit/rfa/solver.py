"""The one solver: proximal Gauss-Newton with Levenberg damping and a working set.

It minimises  sum w (y - lower - range curve(s))^2 + lambda (sum unit |e| + charge range),
s = intercept + X e, for a phenotype that has been scaled to run from 0 to 1.
"""

from collections import deque
from dataclasses import dataclass, field, replace

import numpy as np

from rvkit.rfa.design import Design
from rvkit.rfa.lasso import Step, anderson_mix
from rvkit.rfa.links import Link

LEAST_RANGE = 1e-6
SHAPE_STIFFNESS = 1e-5  # of the total sum of squares, for each squared step between shape parameters
FIRST_DAMPING, LEAST_DAMPING = 1e-3, 1e-13
CRAWL = 2e-6  # steps that gain less than this share, and do not shrink, follow a flat valley
FEWEST_NEWCOMERS = 300
MEMORY = 5  # steps behind each extrapolation


@dataclass(frozen=True)
class Problem:
    design: Design
    link: Link
    y: np.ndarray
    weights: np.ndarray  # 0 for rows that are held out
    unit: np.ndarray  # each effect's penalty at lambda 1; infinite keeps it out of the model
    charge: float  # the range's penalty at lambda 1


@dataclass(frozen=True)
class Fit:
    effects: np.ndarray
    intercept: float = 0.0
    lower: float = 0.0
    range: float = 1.0
    shape: np.ndarray = field(default_factory=lambda: np.zeros(0))
    objective: float = np.inf
    sse: float = np.inf
    converged: bool = False
    damping: float = FIRST_DAMPING


@dataclass(frozen=True)
class Effort:
    tolerance: float  # stop once a step gains less than this share of the objective
    steps: int
    accuracy: float  # of each inner lasso
    most_gram: int  # effects for which a Gram matrix is worth its cost


ROUGH = Effort(3e-3, 15, 1e-2, 900)
USUAL = Effort(2e-4, 60, 3e-3, 900)
CLOSE = Effort(1e-5, 100, 1e-3, 900)
EXACT = Effort(1e-11, 300, 1e-4, 1600)


@dataclass(frozen=True)
class _Point:
    fit: Fit
    score: np.ndarray
    value: np.ndarray
    slope: np.ndarray
    residual: np.ndarray

    @property
    def position(self) -> np.ndarray:
        return np.concatenate([self.fit.effects, [self.fit.intercept], self.fit.shape])


def predictions(problem: Problem, fit: Fit) -> np.ndarray:
    score = fit.intercept + problem.design.scores(fit.effects)
    return fit.lower + fit.range * problem.link.curve(score, fit.shape)[0]


def solve(problem: Problem, fit: Fit, lam: float, effort: Effort, free_link: bool, free_effects: bool = True) -> Fit:
    """Descend from `fit`. Without `free_link`, lower, range and shape keep their values."""
    search = _Search(problem, lam, free_link, free_effects)
    point = search.evaluate(replace(fit, effects=np.where(search.allowed, fit.effects, 0)))
    damping, converged = min(fit.damping, FIRST_DAMPING), False
    recent: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=MEMORY)
    gains: list[float] = []
    for _ in range(effort.steps):
        here, before = point.position, point.fit.objective
        move, promised = search.direction(point, damping, effort)
        recent.append((here, move))
        enough = effort.tolerance * before + 1e-18 * search.total
        length, trial = 1.0, search.at(point.fit, here + move)
        ratio = (before - trial.fit.objective) / max(promised, 1e-300)  # a half, were the model exact
        if promised > 2 * enough and len(recent) > 1 and abs(ratio - 0.5) > 0.1:
            trial = min(trial, search.at(point.fit, _extrapolated(recent)), key=lambda p: p.fit.objective)
        while trial.fit.objective > before - 0.01 * length * promised and length * promised > enough and length > 1e-4:
            length /= 3
            trial = search.at(point.fit, here + length * move)
        if trial.fit.objective < before:
            point = trial
        gain = before - point.fit.objective
        gains.append(gain)
        crawling = max(gains[-10:]) < CRAWL * before and sum(gains[-5:]) > sum(gains[-10:-5]) / 2 > 0
        if (promised <= 2 * enough and gain <= enough) or crawling:
            converged = True
            break
        if ratio < 0:  # at least the curvature that the model lacked
            damping = max(3 * damping, min(promised / (move @ move) / search.ridge_unit / 2, FIRST_DAMPING))
            if length < 1:
                damping /= length
                recent.clear()
        elif ratio > 0.3:
            damping = max(damping / 5, LEAST_DAMPING)
    return replace(point.fit, converged=converged, damping=damping)


def _extrapolated(recent: deque[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """Anderson's guess at where the steps are heading; no parameter changes sign for it."""
    positions, moves = map(np.array, zip(*recent))
    guess, plain = anderson_mix(moves @ moves.T) @ (positions + moves), positions[-1] + moves[-1]
    return np.where(guess * plain > 0, guess, 0)


class _Search:
    def __init__(self, problem: Problem, lam: float, free_link: bool, free_effects: bool) -> None:
        self.problem, self.free_link, self.free_effects = problem, free_link, free_effects
        self.allowed = np.isfinite(problem.unit)
        self.penalty = lam * np.where(self.allowed, problem.unit, 0)
        self.charge = lam * problem.charge
        self.weight = problem.weights.sum()
        self.mean = problem.weights @ problem.y / self.weight
        self.centred = problem.y - self.mean
        self.total = problem.weights @ self.centred**2
        self.ridge_unit = max(self.total, 1e-12) / 100
        steps = np.diff(np.eye(problem.link.n_shape), axis=0)
        self.stiffness = SHAPE_STIFFNESS * self.total * steps.T @ steps

    def evaluate(self, fit: Fit) -> _Point:
        """A free lower bound and range are set to their best values, which straightens the valley."""
        weights, score = self.problem.weights, fit.intercept + self.problem.design.scores(fit.effects)
        value, slope = self.problem.link.curve(score, fit.shape)
        lower, height = fit.lower, fit.range
        if self.free_link:
            mean = weights @ value / self.weight
            deviation = value - mean
            weighted = weights * deviation
            spread = weighted @ deviation
            if spread > 1e-14 * self.weight:
                height = max((weighted @ self.centred - self.charge / 2) / spread, LEAST_RANGE)
            lower = self.mean - height * mean
        residual = self.problem.y - lower
        residual -= height * value
        sse = (weights * residual) @ residual
        objective = sse + self.penalty @ np.abs(fit.effects) + self.charge * height
        objective += fit.shape @ self.stiffness @ fit.shape
        fit = replace(fit, lower=lower, range=height, sse=sse, objective=objective)
        return _Point(fit, score, value, slope, residual)

    def at(self, fit: Fit, position: np.ndarray) -> _Point:
        n = len(fit.effects)
        return self.evaluate(replace(fit, effects=position[:n], intercept=position[n], shape=position[n + 1 :]))

    def direction(self, point: _Point, damping: float, effort: Effort) -> tuple[np.ndarray, float]:
        """The Gauss-Newton move of `point.position`, and its first-order gain.

        The intercept and the link's parameters are eliminated exactly, so that the inner lasso has only effects.
        """
        problem, fit = self.problem, point.fit
        slope = fit.range * point.slope
        jacobian = slope[None]
        if self.free_link:
            shape_slopes = fit.range * problem.link.shape_slopes(point.score, fit.shape)
            jacobian = np.vstack([slope, np.ones_like(slope), point.value, shape_slopes])
        weighted = jacobian * problem.weights
        hessian = np.array([weighted @ row for row in jacobian])
        gradient = -(weighted @ point.residual)  # all derivatives are of half the objective
        if self.free_link:
            gradient[2] += self.charge / 2 * (fit.range > LEAST_RANGE)
            gradient[3:] += self.stiffness @ fit.shape
            hessian[3:, 3:] += self.stiffness
        ridge = damping * self.ridge_unit
        hessian += np.diag(ridge + 1e-11 * hessian.diagonal())
        whiten = np.linalg.inv(np.linalg.cholesky(hessian))
        pull = whiten @ gradient

        effects, gain = fit.effects.copy(), 0.0
        if self.free_effects:
            slopes = -problem.design.totals(weighted[0] * point.residual)
            columns = self._working_set(fit.effects, slopes)
            if len(columns):
                cross = weighted * slope
                curvature = problem.design.curvature(cross[0], cross, columns, effort.most_gram)
                shared, start, threshold = (whiten @ curvature.cross, effects[columns], self.penalty[columns] / 2)
                negligible = 5 * effort.tolerance * fit.objective
                downhill = slopes[columns] - pull @ shared
                step = Step(start, downhill, threshold, shared, ridge, effort.accuracy, negligible)
                effects[columns] = new = curvature.minimise(step)
                pull = pull + shared @ (new - start)
                gain = threshold @ (np.abs(start) - np.abs(new)) - slopes[columns] @ (new - start)
        others = -whiten.T @ pull
        move = np.concatenate([effects - fit.effects, others[:1], others[3:] if self.free_link else 0 * fit.shape])
        return move, 2 * (gain - gradient @ others)

    def _working_set(self, effects: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """The effects in the model, and those that most want to enter."""
        chosen = effects != 0
        excess = np.abs(slopes) - self.penalty / 2
        newcomers = np.flatnonzero((excess > 0) & self.allowed & ~chosen)
        most = max(FEWEST_NEWCOMERS, 2 * int(chosen.sum()))
        if len(newcomers) > most and self.penalty.any():
            newcomers = newcomers[np.argpartition(-excess[newcomers], most)[:most]]
        chosen[newcomers] = True
        return np.flatnonzero(chosen)
