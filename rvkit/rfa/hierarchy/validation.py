"""Cross-validation under the hierarchical penalty. Each split learns its own variances, so there is no grid."""

from dataclasses import dataclass, replace

import numpy as np

from rvkit.rfa.coding.cells import CellCoding
from rvkit.rfa.coding.wild_type import WildTypeCoding
from rvkit.rfa.design.latent import LatentDesign
from rvkit.rfa.hierarchy.evidence import Learnt, Plan, learn
from rvkit.rfa.hierarchy.parts import Parts
from rvkit.rfa.hierarchy.posterior import LAMBDA
from rvkit.rfa.hierarchy.prior import Prior
from rvkit.rfa.selection.candidate import Candidate
from rvkit.rfa.selection.validation import ALL_ROWS, Stage, Study
from rvkit.rfa.solver.gauss_newton import solve
from rvkit.rfa.solver.problem import CLOSE, Fit, Problem
from rvkit.rfa.solver.route import starting_bounds
from rvkit.runtime.parallel import Map, Progress

FIRST_NOISE, FIRST_SCORE_NOISE = 0.3, 0.07  # of the phenotype's variance
# Error in the score counts only as far as the link is straight over it. With interactions, less is left for it.
MOST_SCORE_NOISE, MOST_SCORE_NOISE_BESIDE_PAIRS = 1.0, 0.1
FOLD_SLACK = 5.0  # a fold's variances need only be good enough to predict with


@dataclass(frozen=True)
class _Shared:
    study: Study
    parts: Parts
    plan: Plan
    sigma_squared: np.ndarray | None


def validate(
    study: Study,
    coding: CellCoding | WildTypeCoding,
    sigma_squared: np.ndarray | None,
    seed: int,
    run: Map,
    progress: Progress,
) -> Candidate:
    """Fit all rows, and each split. Each starts from no effects: a lower order's fit may sit in a poor optimum."""
    parts = Parts.of(coding)
    design = LatentDesign(coding.design, parts.loadings)
    study = replace(study, design=design, allowed=np.ones(len(parts.block_of), bool))
    most_score_noise = MOST_SCORE_NOISE if coding.order == 1 else MOST_SCORE_NOISE_BESIDE_PAIRS
    shared = _Shared(study, parts, Plan(study.workflow.finds_link, most_score_noise, seed), sigma_squared)
    splits, stage_name = (ALL_ROWS, *study.splits), f"Fitting order {coding.order}"  # the longest first
    progress(stage_name, 0, len(splits))
    results = run(_learn_split, shared, splits)
    learnt, fits = next(results), {}
    for split, result in zip(study.splits, results):
        fits[split] = result.fit
        progress(stage_name, 1 + len(fits), len(splits))
    return Candidate(coding, study, Stage.of(study, np.nan, [*fits.values(), learnt.fit]), learnt=learnt)


def _learn_split(shared: _Shared, split: int) -> Learnt:
    problem = shared.study.problem(split)
    prior, fit = _first(shared, problem)
    if split != ALL_ROWS:
        return learn(problem, prior, fit, replace(shared.plan, slack=FOLD_SLACK))
    prior, problem, fit = learn(problem, prior, fit, shared.plan)
    return Learnt(prior, problem, solve(problem, fit, LAMBDA, CLOSE, free_link=False))


def _first(shared: _Shared, problem: Problem) -> tuple[Prior, Fit]:
    """No effects; and variances that would give the phenotype its spread where the link is steepest."""
    parts, no_shape = shared.parts, np.zeros(problem.link.n_shape)
    starts = starting_bounds(shared.study.workflow, problem)
    lower, height = starts[1] if starts[1:] else starts[0]  # inside the extremes, if there is a choice
    variance = problem.y[problem.weights > 0].var()
    of_score = variance / (height * problem.link.curve(np.zeros(1), no_shape)[1][0]) ** 2
    noise = [FIRST_NOISE * variance, FIRST_SCORE_NOISE * of_score]
    if shared.sigma_squared is not None:
        noise.append(FIRST_NOISE * variance / shared.sigma_squared.mean())
    size = len(parts.block_of)
    prior = Prior(parts, of_score, of_score * parts.hints, np.ones(size), np.array(noise), shared.sigma_squared)
    return prior, Fit(np.zeros(size), 0, lower, height, no_shape)
