"""`--engine glmnet`: the same fit at a held link, by glmnet."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from rvkit.errors import import_extra
from rvkit.rfa.design import Design
from rvkit.rfa.links import Identity
from rvkit.rfa.solver import Effort, Fit, Problem, solve
from rvkit.rfa.sparse import SparseDesign

_last_matrix: list[tuple[Design, Any]] = []


def require_glmnet() -> None:
    import_extra("glmnet", "reference", "--engine glmnet")


def solve_with_glmnet(problem: Problem, fit: Fit, lam: float) -> Fit:
    """A Gaussian family with a logit link, on the phenotype rescaled to the bounds, warm-started from `fit`."""
    from glmnet.glm import GLMFamilySpec, GLMState
    from glmnet.regularized_glm import RegGLM, RegGLMControl
    from statsmodels.genmod import families

    rows, columns = np.flatnonzero(problem.weights), np.flatnonzero(np.isfinite(problem.unit))
    link = families.links.Identity() if isinstance(problem.link, Identity) else families.links.Logit()
    factor = problem.unit[columns] / problem.unit[columns].mean()
    estimator = RegGLM(
        lambda_val=lam * problem.unit[columns].mean() / (2 * problem.weights.sum() * fit.range**2),
        family=GLMFamilySpec(families.Gaussian(link, check_link=False)),
        penalty_factor=factor,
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
    for known, matrix in _last_matrix:
        if known is design:
            return matrix
    if isinstance(design, SparseDesign):
        from scipy.sparse import csc_array

        values = np.repeat(design.scale, np.diff(design.bounds))
        matrix = csc_array((values, design.rows, design.bounds), (design.n_rows, len(design.scale)))
    else:
        matrix = np.column_stack([design.scores(unit) for unit in np.eye(len(design.offset))])
    _last_matrix[:] = [(design, matrix)]
    return matrix
