"""Keeping only the interactions that cross-validation supports."""

import itertools

import numpy as np

from rvkit.rfa.design.space import Space, Term
from rvkit.rfa.model import term_shares, zero_mean
from rvkit.rfa.selection.validation import ALL_ROWS, Stage, Study, refit
from rvkit.rfa.solver.problem import Fit
from rvkit.runtime.parallel import Map, Progress

TRIED_COUNTS = 16  # numbers of interactions, evenly spaced on a log scale
TIE = 1e-5  # in R2


def select(
    study: Study, space: Space, stage: Stage, run: Map, progress: Progress
) -> tuple[Stage, np.ndarray, list[tuple[int, float]]]:
    """The stage and the effects of the fewest interactions that predict as well as any number does.

    Each fold ranks the interactions from its own fit, so that no held-out row has a say in its model.
    "As well" is within one standard error of the paired differences. Also returns (number, R2 out).
    """
    rankings = [_ranked_interactions(space, result.fit) for result in stage.results]
    most = len(rankings[0])
    counts = sorted({0, most, *np.geomspace(1, max(most, 1), TRIED_COUNTS).round().astype(int).clip(max=most).tolist()})
    if most == len(space.terms):  # without single sites, some interaction must stay
        counts.remove(0)
    stages = []
    for done, count in enumerate(counts):
        progress("Selecting", done, len(counts))
        tasks = [
            (split, result.fit, stage.lam, _with_interactions(space, ranking[:count]))
            for split, result, ranking in zip((*study.splits, ALL_ROWS), stage.results, rankings)
        ]
        stages.append(Stage(stage.lam, list(run(refit, study, tasks))))
    r2 = np.array([[result.r2_out for result in stage.results[:-1]] for stage in stages])
    shortfall = r2[r2.mean(axis=1).argmax()] - r2
    error = shortfall.std(axis=1) / np.sqrt(max(r2.shape[1] - 1, 1))
    chosen = int((shortfall.mean(axis=1) <= error + TIE).argmax())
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
