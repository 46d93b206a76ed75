"""Minimal models: how few effects predict nearly as well as all."""

from dataclasses import replace

import numpy as np

from rvkit.rfa.design.base import Design, make_design
from rvkit.rfa.design.space import Space, of_terms
from rvkit.rfa.model import variance_shares
from rvkit.rfa.selection.validation import NEGLIGIBLE, Study
from rvkit.rfa.solver.problem import USUAL, Fit
from rvkit.rfa.solver.route import Route
from rvkit.runtime.parallel import Map

CANDIDATES_PER_EFFECT = 20  # of a minimal model; most are needed only where many effects are collinear
COLLINEAR = 1e-8  # a column that keeps less of its squared length than this adds no rank


def minimal_models(
    study: Study,
    genotypes: np.ndarray,
    space: Space,
    effects: np.ndarray,
    most: int,
    route: Route,
    lam: float,
    run: Map,
) -> list[tuple[int, float]]:
    """(the effect added, R2 out) for nested models of the zero-mean effects with the largest shares.

    Each size gets the better of the chosen lambda and a negligible one.
    """
    ranked = np.argsort(-variance_shares(space, effects), kind="stable")[: CANDIDATES_PER_EFFECT * most]
    terms = np.unique(space.term_of[ranked])
    candidates = of_terms(space.n_states, [space.terms[term] for term in terms], space.binary)
    columns = np.searchsorted(np.flatnonzero(np.isin(space.term_of, terms)), ranked)
    design = make_design(candidates, genotypes).subset(columns)
    chosen = _independent_columns(design, most)
    nested = replace(study, design=design.subset(chosen), allowed=np.ones(len(chosen), bool))
    lambdas = {max(lam, NEGLIGIBLE * route.start), NEGLIGIBLE * route.start}
    tasks = [(split, route.pilot, penalty) for penalty in sorted(lambdas) for split in study.splits]
    r2 = np.array(list(run(_grow, nested, tasks))).reshape(len(lambdas), len(study.splits), -1)
    return list(zip(ranked[chosen].tolist(), r2.mean(axis=1).max(axis=0)))


def _independent_columns(design: Design, most: int) -> np.ndarray:
    """The first columns that each raise the rank of the intercept and those before, by Gram-Schmidt."""
    size = len(design.offset)
    chosen: list[int] = []
    basis = np.zeros((min(most, size), size))  # orthonormal vectors' products with the columns
    for column in range(size):
        values = design.scores(np.eye(1, size, column)[0])
        products = design.totals(values - values.mean())
        rest = products - basis[:, column] @ basis
        if rest[column] > COLLINEAR * max(products[column], 1):
            basis[len(chosen)] = rest / np.sqrt(rest[column])
            chosen.append(column)
            if len(chosen) == most:
                break
    return np.array(chosen, np.int64)


def _grow(study: Study, task: tuple[int, Fit, float]) -> list[float]:
    """One split's R2 out of sample, as the effects are added one by one."""
    split, pilot, lam = task
    size, r2 = len(study.allowed), []
    held = Fit(np.zeros(size), 0, pilot.lower, pilot.range, pilot.shape)
    for count in range(1, size + 1):
        problem = study.problem(split, np.arange(size) < count)
        held = study.workflow.held(problem, held, lam, USUAL)
        r2.append(study.scored(split, problem, study.workflow.fit(problem, held, lam, USUAL)).r2_out)
    return r2
