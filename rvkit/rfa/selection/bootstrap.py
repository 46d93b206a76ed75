"""Intervals for the zero-mean effects, from refits of resampled rows."""

from dataclasses import replace

import numpy as np

from rvkit.rfa.design.space import Space
from rvkit.rfa.model import zero_mean
from rvkit.rfa.selection.validation import ALL_ROWS, Study
from rvkit.rfa.solver.gauss_newton import solve
from rvkit.rfa.solver.problem import CLOSE, USUAL, Effort, Fit
from rvkit.runtime.parallel import Map, Progress

UPPER_QUANTILE = 0.975


def intervals(
    study: Study, space: Space, fit: Fit, lam: float, count: int, seed: int, run: Map, progress: Progress
) -> np.ndarray:
    """Low and high ends x (intercept, effects), for the allowed terms in `space`.

    An interval is the estimate +- t(count - 1) x the standard deviation of the resamples' estimates.
    `lam` must be negligible: shrunken effects would put the intervals around the wrong values.
    """
    from scipy.special import stdtrit

    fit = _refit(study, fit, lam, CLOSE)
    centre = _coefficients(study, space, fit)
    total, squares = np.zeros((2, len(centre)))
    for done, draw in enumerate(run(_resample, (study, space, fit, lam, seed), range(count))):
        progress("Bootstrapping", done, count)
        total += draw - centre
        squares += (draw - centre) ** 2
    deviation = np.sqrt(np.maximum(squares - total**2 / count, 0) / (count - 1))
    student = stdtrit(count - 1, UPPER_QUANTILE)  # few resamples give a rough deviation
    return np.array([centre - student * deviation, centre + student * deviation])


def _resample(shared: tuple[Study, Space, Fit, float, int], index: int) -> np.ndarray:
    study, space, fit, lam, seed = shared
    n = len(study.y)
    times = np.bincount(np.random.default_rng([seed, 1, index]).integers(n, size=n), minlength=n)
    return _coefficients(study, space, _refit(replace(study, weights=study.weights * times), fit, lam, USUAL))


def _refit(study: Study, fit: Fit, lam: float, effort: Effort) -> Fit:
    """Bounds that were estimated are estimated anew, jointly, so that their error counts."""
    return solve(study.problem(ALL_ROWS), fit, lam, effort, study.workflow.finds_link)


def _coefficients(study: Study, space: Space, fit: Fit) -> np.ndarray:
    _, shift, effects = zero_mean(space, fit.effects[study.allowed])
    return np.concatenate([[fit.intercept - study.design.offset @ fit.effects + shift], effects])
