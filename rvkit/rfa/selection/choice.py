"""Choosing the penalty, the order and the limits of the bounds. The simpler model stays unless another clearly wins."""

import math
from dataclasses import dataclass, replace

import numpy as np

from rvkit.rfa.coding.cells import CellCoding
from rvkit.rfa.coding.wild_type import MOST_PAIRS, WildTypeCoding
from rvkit.rfa.design import cells
from rvkit.rfa.design.base import make_design, require_memory
from rvkit.rfa.design.space import MOST_EFFECTS, Space, count_effects, up_to_order
from rvkit.rfa.hierarchy import validation as hierarchy
from rvkit.rfa.library import Library
from rvkit.rfa.parameters import LandscapeParameters
from rvkit.rfa.selection.candidate import Candidate
from rvkit.rfa.selection.validation import ALL_ROWS, Stage, Study, refit, search_lambda
from rvkit.rfa.solver.route import plan_route
from rvkit.runtime import machine
from rvkit.runtime.parallel import Map, Progress

DENSE = 5  # distinct genotypes for each effect up to order 2, from which the lasso serves alone
MOST_ENTRIES = 1_000_000  # of a design on which `auto` tries both penalties
LASSO_MARGIN = 1.0  # standard errors by which it must win
NEAR, FAR = 0.5, 20.0  # how far a bound may lie beyond the phenotypes, in their spans
MOST_MUTATED = 0.1  # the share of the rows on which interactions must also do no harm


@dataclass(frozen=True)
class Choice:
    """The model that won, and what it won against."""

    chosen: Candidate
    by_order: list[Candidate]  # the best of each order that was tried
    rivals: list[Candidate]  # of the chosen order, under each penalty that was tried
    pairs_too_many: bool


@dataclass(frozen=True)
class Contest:
    """All that the candidates have in common."""

    library: Library
    study: Study  # its design stands for that of a candidate
    parameters: LandscapeParameters
    binary: bool
    listed: Space | None  # the user's site-combinations
    lambdas: list[float]  # the user's, in the solver's unit
    run: Map
    progress: Progress

    def choose(self) -> Choice:
        """For each order the better penalty, and wider limits if they help; then the better order."""
        study = self.study if self.lambdas else _within(self.study, NEAR)
        tried: list[list[Candidate]] = []
        by_order = []
        for order in self._orders():
            rivals = {}
            for penalty in self._penalties(order):
                candidate = self._validate(study, order, penalty)
                if not tried and candidate.learnt and self._sigma_squared is not None:
                    candidate = candidate.with_its_own_weights()
                    study = replace(study, weights=candidate.study.weights)
                rivals[penalty] = candidate
            best = _better_penalty(*rivals.values())
            if _is_at_limit(best) and self._may_gain_from_width(best):
                wider = self._validate(_within(study, FAR), order, best.penalty)
                best = rivals[best.penalty] = wider if wider.clearly_beats(best) else best
            tried.append(list(rivals.values()))
            by_order.append(best)
        winner = 1 if len(by_order) > 1 and self._pairs_help(*by_order) else 0
        too_many = self.parameters.chooses_order and not self.listed and self._has_pairs and len(by_order) == 1
        return Choice(by_order[winner], by_order, tried[winner], too_many)

    def _orders(self) -> list[int]:
        if self.listed:
            return [int(self.listed.orders.max())]
        if not self.parameters.chooses_order:
            return [self.parameters.fixed_order]
        return [1, 2] if self._has_pairs and self._can_hold_pairs else [1]

    @property
    def _has_pairs(self) -> bool:
        return bool(self.library.n_mutations.max() > 1)

    @property
    def _can_hold_pairs(self) -> bool:
        """Within the stated limits. Memory has no say, so that the result does not depend on the machine."""
        if self._penalties(2) == ["hierarchical"] and self.library.is_scan:
            return self.library.mutants.pair_counts.sum() <= MOST_PAIRS
        return count_effects(self.library.n_states, 2, self.binary) <= MOST_EFFECTS

    def _penalties(self, order: int) -> list[str]:
        """Those worth trying."""
        parameters, library = self.parameters, self.library
        if parameters.penalty != "auto" or parameters.needs_lasso:
            return ["lasso" if parameters.needs_lasso else parameters.penalty]
        size = self.listed.size if self.listed else count_effects(library.n_states, 2, self.binary)
        if library.n_genotypes >= DENSE * size:
            return ["lasso"]
        if self._is_around_wild_type(order):
            return ["hierarchical"]
        too_large = not self.listed and count_effects(library.n_states, order, self.binary) > MOST_EFFECTS
        if too_large or cells.most_entries(self._space(order), library.codes) > MOST_ENTRIES:
            return ["lasso"]
        return ["hierarchical", "lasso"]

    def _is_around_wild_type(self, order: int) -> bool:
        return self.library.is_scan and order <= 2 and not self.listed

    @property
    def _fits_at_once(self) -> int:
        return min(self.parameters.jobs or machine.default_jobs(), self.parameters.folds + 1)

    def _space(self, order: int) -> Space:
        return self.listed or up_to_order(self.library.n_states, order, self.binary)

    @property
    def _sigma_squared(self) -> np.ndarray | None:
        return 1 / self.study.weights if np.ptp(self.study.weights) else None

    def _validate(self, study: Study, order: int, penalty: str) -> Candidate:
        if penalty == "lasso":
            return self._validate_lasso(study, self._space(order))
        coding: CellCoding | WildTypeCoding
        if self._is_around_wild_type(order):
            coding = WildTypeCoding.of(self.library, order, self.binary)
        else:
            coding = CellCoding(self.library, self._space(order))
            require_memory(coding.space, self.library.codes, self._fits_at_once)
        return hierarchy.validate(study, coding, self._sigma_squared, self.parameters.seed, self.run, self.progress)

    def _validate_lasso(self, study: Study, space: Space) -> Candidate:
        design = make_design(space, self.library.codes, self._fits_at_once)
        study = replace(study, design=design, allowed=np.ones(space.size, bool))
        self.progress("Finding the link", 0, None)
        route = plan_route(study.workflow, study.problem(ALL_ROWS), space.orders[space.term_of], self.run)
        study = replace(study, workflow=replace(study.workflow, anchor=route.pilot))
        stage, curve = search_lambda(study, route, self.lambdas, self.run, self.progress)
        return Candidate(CellCoding(self.library, space), study, stage, curve, route)

    def _may_gain_from_width(self, candidate: Candidate) -> bool:
        """One refit at the lasso's lambda spares a second search along it, where wider bounds only do harm."""
        if not candidate.route:
            return True
        study, stage = _within(candidate.study, FAR), candidate.stage
        tasks = [(split, result.fit, stage.lam, study.allowed) for split, result in zip(study.splits, stage.results)]
        return Stage(stage.lam, [*self.run(refit, study, tasks), stage.results[-1]]).r2_out > stage.r2_out

    def _pairs_help(self, singles: Candidate, pairs: Candidate) -> bool:
        """In a scan their number grows with the square of the mutations, so the most mutated rows show any harm."""
        if not pairs.clearly_beats(singles):
            return False
        counts = self.library.n_mutations
        if not self.library.is_scan or counts.max() <= 2:
            return True
        return pairs.gain_over(singles, counts >= max(np.quantile(counts, 1 - MOST_MUTATED), 3)) > 0


def _better_penalty(first: Candidate, lasso: Candidate | None = None) -> Candidate:
    """The lasso's R2 is the best of a grid, and so flatters it."""
    return lasso if lasso and lasso.gain_over(first) > LASSO_MARGIN else first


def _within(study: Study, margin: float) -> Study:
    """The solver's phenotypes run from 0 to 1. A link that never levels off has no upper bound to limit."""
    workflow = study.workflow
    most_upper = 1 + margin if workflow.link.levels_off[1] else math.inf
    limits = replace(workflow.limits, least_lower=-margin, most_upper=most_upper)
    return replace(study, workflow=replace(workflow, limits=limits))


def _is_at_limit(candidate: Candidate) -> bool:
    workflow = candidate.study.workflow
    return workflow.finds_link and workflow.limits.are_reached(candidate.fit.lower, candidate.fit.range)
