"""Cross-validated refits of parts of a model: ablation, selection and minimal models."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from rvkit.parallel import Map, Progress
from rvkit.rfa.design import Design, make_design
from rvkit.rfa.model import term_shares, variance_shares, zero_mean
from rvkit.rfa.route import Route
from rvkit.rfa.solver import ROUGH, USUAL, Fit
from rvkit.rfa.space import Space, Term, of_terms
from rvkit.rfa.validation import ALL_ROWS, NEGLIGIBLE, Scored, Stage, Study

CANDIDATES_PER_EFFECT = 20  # of a minimal model; most are needed only where many effects are collinear


@dataclass(frozen=True)
class Ablation:
    order: int
    term: Term  # empty where the whole order is left out
    r2_in: float
    r2_out: float


def ablate(study: Study, space: Space, stage: Stage, run: Map, progress: Progress) -> list[Ablation]:
    """Without each order and each term. What contains them goes too, or it would stand in for them."""
    fitted = np.unique(space.term_of[study.allowed])
    cases: list[tuple[int, Term, np.ndarray]]
    cases = [(int(order), (), space.orders >= order) for order in np.unique(space.orders[fitted])]
    cases += [(len(space.terms[t]), space.terms[t], space.containing(space.terms[t])) for t in fitted]
    tasks = (
        (split, result.fit, stage.lam, ~dropped[space.term_of])
        for *_, dropped in cases
        for split, result in zip(study.splits, stage.results)
    )
    results, found = run(_r2_without, study, tasks), []
    for done, (order, term, _) in enumerate(cases):
        progress("Ablating", done, len(cases))
        found.append(Ablation(order, term, *np.mean(list(itertools.islice(results, len(study.splits))), axis=0)))
    return found


def _r2_without(study: Study, task: tuple[int, Fit, float, np.ndarray]) -> tuple[float, float]:
    scored = _refit(study, task)
    return scored.r2_in, scored.r2_out


def _refit(study: Study, task: tuple[int, Fit, float, np.ndarray]) -> Scored:
    """From the larger model's fit; and from no effects too, where that start has landed on a plateau."""
    split, fit, lam, allowed = task
    problem, workflow = study.problem(split, allowed), study.workflow
    kept = workflow.held(problem, fit, lam, ROUGH)
    if kept.sse > 1.5 * fit.sse:
        cold = workflow.held(problem, replace(fit, effects=0 * fit.effects, intercept=0), lam, USUAL)
        kept = min(kept, cold, key=lambda start: start.objective)
    return study.scored(split, problem, workflow.fit(problem, kept, lam, USUAL))


def select(
    study: Study, space: Space, stage: Stage, run: Map, progress: Progress
) -> tuple[Stage, np.ndarray, list[tuple[int, float]]]:
    """The stage and the effects of the fewest interactions that predict as well as any number does.

    Each fold ranks the interactions from its own fit, so that no held-out row has a say in its model.
    "As well" is within one standard error of the paired differences. Also returns (number, R2 out).
    """
    rankings = [_ranked_interactions(space, result.fit) for result in stage.results]
    most = len(rankings[0])
    counts = sorted({0, most, *np.geomspace(1, max(most, 1), 16).round().astype(int).clip(max=most).tolist()})
    counts = counts[most == len(space.terms) :]  # without single sites, some interaction must stay
    stages = []
    for done, count in enumerate(counts):
        progress("Selecting", done, len(counts))
        tasks = [
            (split, result.fit, stage.lam, _with_interactions(space, ranking[:count]))
            for split, result, ranking in zip((*study.splits, ALL_ROWS), stage.results, rankings)
        ]
        stages.append(Stage(stage.lam, list(run(_refit, study, tasks))))
    r2 = np.array([[result.r2_out for result in stage.results[:-1]] for stage in stages])
    shortfall = r2[r2.mean(axis=1).argmax()] - r2
    error = shortfall.std(axis=1) / np.sqrt(max(r2.shape[1] - 1, 1))
    chosen = int((shortfall.mean(axis=1) <= error + 1e-5).argmax())
    allowed = _with_interactions(space, rankings[-1][: counts[chosen]])
    return stages[chosen], allowed, list(zip(counts, r2.mean(axis=1)))


def _ranked_interactions(space: Space, fit: Fit) -> list[Term]:
    whole, _, effects = zero_mean(space, fit.effects)
    share = dict(zip(whole.terms, term_shares(whole, effects)))
    return sorted((term for term in space.terms if len(term) > 1), key=lambda term: -share[term])


def _with_interactions(space: Space, interactions: list[Term]) -> np.ndarray:
    """The single sites, these terms and, under the full encoding, the terms that they span anyway."""
    terms = set(interactions)
    for term in [] if space.binary else interactions:
        terms.update(lower for size in range(2, len(term)) for lower in itertools.combinations(term, size))
    return np.array([len(term) == 1 or term in terms for term in space.terms])[space.term_of]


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
    """The first columns that each raise the rank of the intercept and those before."""
    size = len(design.offset)
    chosen: list[int] = []
    basis = np.zeros((min(most, size), size))  # orthonormal vectors' products with the columns
    for column in range(size):
        values = design.scores(np.eye(1, size, column)[0])
        products = design.totals(values - values.mean())
        rest = products - basis[:, column] @ basis
        if rest[column] > 1e-8 * max(products[column], 1):
            basis[len(chosen)] = rest / np.sqrt(rest[column])
            chosen.append(column)
            if len(chosen) == most:
                break
    return np.array(chosen, np.int64)


def _grow(study: Study, task: tuple[int, Fit, float]) -> list[float]:
    split, pilot, lam = task
    size, r2 = len(study.allowed), []
    held = Fit(np.zeros(size), 0, pilot.lower, pilot.range, pilot.shape)
    for count in range(1, size + 1):
        problem = study.problem(split, np.arange(size) < count)
        held = study.workflow.held(problem, held, lam, USUAL)
        r2.append(study.scored(split, problem, study.workflow.fit(problem, held, lam, USUAL)).r2_out)
    return r2
