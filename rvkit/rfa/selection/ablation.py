"""What each order and each site-combination adds to the prediction."""

import itertools
from dataclasses import dataclass

import numpy as np

from rvkit.rfa.design.space import Space, Term
from rvkit.rfa.selection.validation import Stage, Study, refit
from rvkit.rfa.solver.problem import Fit
from rvkit.runtime.parallel import Map, Progress


@dataclass(frozen=True)
class Ablation:
    """The R2 of the model without one order or term."""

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
    scored = refit(study, task)
    return scored.r2_in, scored.r2_out
