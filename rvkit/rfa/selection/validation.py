"""Cross-validation: the splits, and the search along lambda that they steer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rvkit.errors import DataError
from rvkit.rfa.design.base import Design
from rvkit.rfa.solver.problem import ROUGH, USUAL, Fit, Problem, predictions
from rvkit.rfa.solver.route import GRID_RATIO, Route, first_fit, next_fit, steps_between
from rvkit.rfa.solver.workflow import Workflow
from rvkit.runtime.parallel import Map, Progress

MOST_GRID_STEPS = 30  # in each direction
WORTHWHILE = 2e-3  # a step along the grid must explain this share of the variance that is left
CHEAP_EFFECTS = 1000  # smaller models look one step further before they give up
NEGLIGIBLE = 1e-4  # times the route's start: a lambda that only keeps effects from running away
PLATEAU = 1.5  # times the larger model's squared error, from which a refit also tries a cold start
ALL_ROWS = -1


@dataclass(frozen=True)
class Study:
    """A model, its data and their splits: all that a worker needs."""

    workflow: Workflow
    design: Design
    y: np.ndarray
    weights: np.ndarray
    allowed: np.ndarray  # which effects may be fitted
    folds: np.ndarray | None = None  # repeats x rows
    replicates: np.ndarray | None = None  # replicates x rows, NaN where not measured
    splits: tuple[int, ...] = ()  # those that can be fitted and tested

    def sides(self, split: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The phenotypes and weights to fit, and those to test on."""
        if split == ALL_ROWS:
            return self.y, self.weights, self.y, self.weights
        if self.replicates is not None:
            measured, values = ~np.isnan(self.replicates), np.nan_to_num(self.replicates)
            others = measured.sum(axis=0) - measured[split]
            mean = np.delete(values, split, axis=0).sum(axis=0) / np.maximum(others, 1)
            return mean, self.weights * (others > 0), values[split], self.weights * measured[split]
        assert self.folds is not None
        repeat, fold = split % len(self.folds), split // len(self.folds)
        held_out = self.folds[repeat] == fold
        return self.y, self.weights * ~held_out, self.y, self.weights * held_out

    def problem(self, split: int, allowed: np.ndarray | bool = True) -> Problem:
        """What to solve for this split, with only the allowed effects."""
        return self.workflow.problem(self.design, *self.sides(split)[:2], self.allowed & allowed)

    def scored(self, split: int, problem: Problem, fit: Fit) -> "Scored":
        """The fit with its R2 on both sides of the split.

        Out of sample it is 1 - SSE / (the mean over the splits of the test rows' sum of squares), so that its
        mean is the R2 of the pooled predictions. A small fold's own sum of squares is mostly noise.
        """
        predicted, (y, weights, y_test, test_weights) = predictions(problem, fit), self.sides(split)
        r2_out = 1 - test_weights @ (y_test - predicted) ** 2 / self.test_squares
        return Scored(fit, r_squared(y, predicted, weights), float(r2_out))

    @cached_property
    def test_squares(self) -> float:
        """Of a split's test rows, on average, around the mean of all rows."""
        mean = np.average(self.y, weights=self.weights)
        tests = (self.sides(split)[2:] for split in self.splits or (ALL_ROWS,))
        return float(np.mean([weights @ (y - mean) ** 2 for y, weights in tests]))


@dataclass(frozen=True)
class Scored:
    """A split's fit, and its R2 on the fitted and on the held-out rows."""

    fit: Fit
    r2_in: float
    r2_out: float


@dataclass(frozen=True)
class Stage:
    """Every split's fit at one lambda, and last the fit of all rows."""

    lam: float
    results: list[Scored]

    @classmethod
    def of(cls, study: Study, lam: float, fits: Sequence[Fit]) -> "Stage":
        """With each fit scored on its split."""
        splits = (*study.splits, ALL_ROWS)
        return cls(lam, [study.scored(split, study.problem(split), fit) for split, fit in zip(splits, fits)])

    @property
    def r2_in(self) -> float:
        """The mean over the splits."""
        return float(np.mean([result.r2_in for result in self.results[:-1]]))

    @property
    def r2_out(self) -> float:
        """The mean over the splits."""
        return float(np.mean([result.r2_out for result in self.results[:-1]]))


def r_squared(y: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> float:
    """1 - sum w (y - predicted)^2 / sum w (y - mean)^2."""
    return float(1 - weights @ (y - predicted) ** 2 / (weights @ (y - weights @ y / weights.sum()) ** 2))


def deal_folds(genotype: np.ndarray, n_folds: int, repeats: int, seed: int) -> np.ndarray:
    """Repeats x rows. `genotype` numbers the distinct genotypes, whose repeats stay together."""
    rng = np.random.default_rng([seed, 0])
    return np.array([(rng.permutation(genotype.max() + 1) % n_folds)[genotype] for _ in range(repeats)], np.int16)


def usable_splits(study: Study, count: int) -> tuple[int, ...]:
    """Those with rows to test, and a phenotype that varies among the others."""

    def is_usable(y: np.ndarray, weights: np.ndarray, _: np.ndarray, test_weights: np.ndarray) -> bool:
        return bool(test_weights.any() and weights.any() and np.ptp(y[weights > 0]) > 0)

    usable = tuple(split for split in range(count) if is_usable(*study.sides(split)))
    if not usable:
        raise DataError(
            "the phenotype does not vary without any one fold, so nothing can be cross-validated; "
            "use one `lambda_` without further analyses."
        )
    return usable


def search_lambda(
    study: Study, route: Route, lambdas: Sequence[float], run: Map, progress: Progress
) -> tuple[Stage, list[tuple[float, float, float]]]:
    """The best stage, and (lambda, R2 in, R2 out) of all, by falling lambda.

    Lambdas are visited outwards from the route's start. Without a list, the grid grows at an edge that wins.
    """
    splits = (*study.splits, ALL_ROWS)
    curve: list[tuple[float, float, float]] = []
    best: Stage | None = None

    def advance(origin: Stage, lam: float) -> Stage:
        nonlocal best
        progress("Cross-validating", len(curve), len(lambdas) if lambdas else None)
        tasks = [(split, result.fit, origin.lam, lam, route) for split, result in zip(splits, origin.results)]
        stage = Stage(lam, list(run(_advance, study, tasks)))
        if study.splits:
            curve.append((lam, stage.r2_in, stage.r2_out))
        if best is None or stage.r2_out > best.r2_out:
            best = stage
        return stage

    def follow(stage: Stage, grid: Iterable[float], patience: float = np.inf) -> None:
        """Along the grid, until so many steps in a row gain nothing, or no effect is left."""
        idle = 0
        for lam in grid:
            record = best.r2_out if best else -np.inf
            stage = advance(stage, lam)
            gains = not study.splits or stage.r2_out - record > WORTHWHILE * (1 - record)
            worse_than_nothing = lam > route.start and record < 0
            idle = 0 if gains or worse_than_nothing else idle + 1
            exhausted = not lambdas and lam > route.start and not any(r.fit.effects.any() for r in stage.results)
            if idle >= patience or exhausted:
                break

    origin = Stage(route.start, list(run(_begin, study, [(split, route) for split in splits])))
    if lambdas:
        follow(origin, sorted({lam for lam in lambdas if lam <= route.start}, reverse=True))
        follow(origin, sorted({lam for lam in lambdas if lam > route.start}))
    else:
        patience = 2 if len(study.allowed) <= CHEAP_EFFECTS else 1
        origin = advance(origin, route.start)
        follow(origin, route.start / GRID_RATIO ** np.arange(1, MOST_GRID_STEPS), patience)
        if best is origin or patience > 1:
            follow(origin, route.start * GRID_RATIO ** np.arange(1, MOST_GRID_STEPS), 2 if best is origin else 1)
    assert best is not None
    return best, sorted(curve, reverse=True)


def _begin(study: Study, task: tuple[int, Route]) -> Scored:
    split, route = task
    return Scored(
        first_fit(study.workflow, study.problem(split), route, route.start, split == ALL_ROWS), np.nan, np.nan
    )


def _advance(study: Study, task: tuple[int, Fit, float, float, Route]) -> Scored:
    split, fit, origin, lam, route = task
    problem = study.problem(split)
    for step in steps_between(origin, max(lam, NEGLIGIBLE * origin)):
        fit = next_fit(study.workflow, problem, route, fit, step, split == ALL_ROWS)
    if 0 < lam < origin:
        return study.scored(split, problem, next_fit(study.workflow, problem, route, fit, lam, split == ALL_ROWS))
    return study.scored(split, problem, study.workflow.fit(problem, fit, lam, USUAL))


def refit(study: Study, task: tuple[int, Fit, float, np.ndarray]) -> Scored:
    """With fewer effects: from the larger model's fit, and from none too where that lands on a plateau."""
    split, fit, lam, allowed = task
    problem, workflow = study.problem(split, allowed), study.workflow
    kept = workflow.held(problem, fit, lam, ROUGH)
    if kept.sse > PLATEAU * fit.sse:
        cold = workflow.held(problem, replace(fit, effects=0 * fit.effects, intercept=0), lam, USUAL)
        kept = min(kept, cold, key=lambda start: start.objective)
    return study.scored(split, problem, workflow.fit(problem, kept, lam, USUAL))
