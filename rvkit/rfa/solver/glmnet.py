"""The glmnet engine: the same fit at a held link, by glmnet."""

import warnings
import weakref
from dataclasses import replace
from typing import Any

import numpy as np

from rvkit.rfa.design.base import Design
from rvkit.rfa.design.sparse import SparseDesign
from rvkit.rfa.solver.gauss_newton import solve
from rvkit.rfa.solver.problem import Effort, Fit, Problem

_matrices: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()  # by design, for as long as it lives


def solve_with_glmnet(problem: Problem, fit: Fit, lam: float) -> Fit:
    """A Gaussian family with a logit link, on the phenotype rescaled to the bounds, warm-started from `fit`."""
    from glmnet.glm import GLMFamilySpec, GLMState
    from glmnet.regularized_glm import RegGLM, RegGLMControl
    from statsmodels.genmod import families

    rows, columns = np.flatnonzero(problem.weights), np.flatnonzero(problem.penalty.allowed)
    link = families.links.Logit() if problem.link.is_scaled else families.links.Identity()
    factors = problem.penalty.factors[columns]
    estimator = RegGLM(
        lambda_val=lam * factors.mean() / (2 * problem.weights.sum() * fit.range**2),
        family=GLMFamilySpec(families.Gaussian(link, check_link=False)),
        penalty_factor=factors / factors.mean(),
        standardize=False,
        weight_id=1,
        response_id=0,
        control=RegGLMControl(thresh=1e-7),
    )
    response = np.column_stack([(problem.y - fit.lower) / fit.range, problem.weights])[rows]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        start = GLMState(fit.effects[columns], fit.intercept)
        estimator.fit(_matrix(problem.design)[rows][:, columns], response, warm_state=start)
    effects = np.zeros(len(fit.effects))
    effects[columns] = estimator.coef_
    fit = replace(fit, effects=effects, intercept=float(estimator.intercept_))
    scored = solve(problem, fit, lam, Effort(0, 0, 0, 0), free_link=False)  # no steps: only the objective
    return replace(scored, converged=estimator.n_iter_ < estimator.control.mxitnr)


def _matrix(design: Design) -> Any:
    """X itself, which only glmnet needs."""
    if design in _matrices:
        return _matrices[design]
    if isinstance(design, SparseDesign):
        from scipy.sparse import csc_array

        values = np.repeat(design.scale, np.diff(design.indptr))
        _matrices[design] = csc_array((values, design.rows, design.indptr), (design.n_rows, len(design.scale)))
    else:
        _matrices[design] = np.column_stack([design.scores(effect) for effect in np.eye(len(design.offset))])
    return _matrices[design]
