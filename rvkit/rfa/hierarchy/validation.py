"""Cross-validation under the hierarchical penalty. Each split learns its own variances, so there is no grid."""

import itertools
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
STARTING_QUANTILE = 1  # of `starting_bounds`
# Error in the score counts only as far as the link is straight over it. With interactions, less is left for it.
MOST_SCORE_NOISE, MOST_SCORE_NOISE_BESIDE_PAIRS = 1.0, 0.2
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
    simpler: Candidate | None,
    seed: int,
    run: Map,
    progress: Progress,
) -> Candidate:
    """Fit each split, and all rows. Each starts from its own fit of the `simpler` model, if there is one."""
    parts = Parts.of(coding)
    study = replace(
        study, design=LatentDesign(coding.design, parts.loadings), allowed=np.ones(len(parts.block_of), bool)
    )
    most_score_noise = MOST_SCORE_NOISE if coding.order == 1 else MOST_SCORE_NOISE_BESIDE_PAIRS
    shared = _Shared(study, parts, Plan(study.workflow.finds_link, most_score_noise, seed), sigma_squared)
    splits = (*study.splits, ALL_ROWS)
    learnt: list[Learnt] = []
    tasks = list(zip(splits, simpler.learnt if simpler else itertools.repeat(None)))
    progress(f"Fitting order {coding.order}", 0, len(splits))
    for result in run(_learn_split, shared, tasks[::-1]):  # the longest first
        learnt.insert(0, result)
        progress(f"Fitting order {coding.order}", len(learnt), len(splits))
    if sigma_squared is not None and simpler is None:  # else the few most exact rows would decide between the models
        weights = 1 / learnt[-1].prior.assay_variances()
        study = replace(study, weights=weights / weights.mean())
    results = [study.scored(split, study.problem(split), each.fit) for split, each in zip(splits, learnt)]
    return Candidate(coding, study, Stage(np.nan, results), learnt=learnt)


def _learn_split(shared: _Shared, task: tuple[int, Learnt | None]) -> Learnt:
    split, simpler = task
    problem = shared.study.problem(split)
    prior, fit = _extended(shared.parts, simpler) if simpler else _first(shared, problem)
    if split != ALL_ROWS:
        return learn(problem, prior, fit, replace(shared.plan, slack=FOLD_SLACK))
    prior, problem, fit = learn(problem, prior, fit, shared.plan)
    return Learnt(prior, problem, solve(problem, fit, LAMBDA, CLOSE, free_link=False))


def _first(shared: _Shared, problem: Problem) -> tuple[Prior, Fit]:
    """No effects; and variances that would give the phenotype its spread where the link is steepest."""
    parts, no_shape = shared.parts, np.zeros(problem.link.n_shape)
    lower, height = starting_bounds(shared.study.workflow, problem)[: STARTING_QUANTILE + 1][-1]
    variance = problem.y[problem.weights > 0].var()
    of_score = variance / (height * problem.link.curve(np.zeros(1), no_shape)[1][0]) ** 2
    noise = [FIRST_NOISE * variance, FIRST_SCORE_NOISE * of_score]
    if shared.sigma_squared is not None:
        noise.append(FIRST_NOISE * variance / shared.sigma_squared.mean())
    size = len(parts.block_of)
    prior = Prior(parts, of_score, of_score * parts.hints, np.ones(size), np.array(noise), shared.sigma_squared)
    return prior, Fit(np.zeros(size), 0, lower, height, no_shape)


def _extended(parts: Parts, simpler: Learnt) -> tuple[Prior, Fit]:
    """With the further parts at 0."""
    prior, _, fit = simpler
    variances = np.concatenate([prior.variances, prior.unit * parts.hints[len(prior.variances) :]])
    effects = np.pad(fit.effects, (0, len(parts.block_of) - len(fit.effects)))
    return replace(prior, parts=parts, variances=variances, local=np.ones(len(effects))), replace(fit, effects=effects)
