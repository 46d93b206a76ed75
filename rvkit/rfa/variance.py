"""How the variance of the score divides between orders, site-combinations and effects.

Over all possible genotypes, zero-mean effects are orthogonal, and each has its own share. A scan or a small
library says little about most of those genotypes, so its shares are over the measured ones. An order's share
is then the variance that it explains beyond all lower orders, and its effects divide that share in proportion
to their own variances over the measured genotypes.
"""

import math
from dataclasses import dataclass

import numpy as np

from rvkit.rfa.coding.cells import CellCoding
from rvkit.rfa.design.latent import LatentDesign
from rvkit.rfa.design.space import Term, of_terms
from rvkit.rfa.library import Library
from rvkit.rfa.links.none import Identity
from rvkit.rfa.model import Model, variance_shares
from rvkit.rfa.penalties.hierarchical import Hierarchical
from rvkit.rfa.solver.gauss_newton import solve
from rvkit.rfa.solver.problem import CLOSE, Fit, Problem

COVERED = 0.5  # of all possible genotypes, from which a library determines its shares whatever its size
SLIGHT_RIDGE = 1e-6  # of one genotype's weight


@dataclass(frozen=True)
class Shares:
    """They sum to 1, unless there is no effect."""

    over_measured: bool
    of_effects: np.ndarray  # as `Model.all_effects`
    terms: list[Term]
    term_of: np.ndarray  # each effect's

    @classmethod
    def of(cls, model: Model, library: Library, scores: np.ndarray, carriers: np.ndarray) -> "Shares":
        """`scores` are in the library's order, and `carriers` in that of `of_effects`."""
        terms, term_of = list(model.space.terms), model.space.term_of
        if model.pairs:
            term_of = np.concatenate([term_of, len(terms) + model.pairs.site_pair_of])
            terms += map(tuple, model.pairs.sites[: len(model.pairs.site_keys)].tolist())
        is_small = library.n_genotypes < min(model.space.size, COVERED * min(math.prod(library.n_states), 2**62))
        if library.is_scan or is_small:
            orders = np.array(list(map(len, terms)))[term_of]
            own = _own_variances(model, carriers / len(scores))
            by_order = _order_shares(model, library, scores)
            totals = np.bincount(orders, own)
            shares = own * (by_order / np.where(totals > 0, totals, np.inf))[orders]
        else:
            shares = variance_shares(model.space, model.effects)
        return cls(library.is_scan or is_small, shares, terms, term_of)

    @property
    def of_terms(self) -> np.ndarray:
        """The sums of their effects' shares."""
        return np.bincount(self.term_of, self.of_effects)

    @property
    def orders(self) -> np.ndarray:
        """Of the terms."""
        return np.array(list(map(len, self.terms)))

    @property
    def by_order(self) -> dict[int, float]:
        """For each order that the model has."""
        return {int(order): float(self.of_terms[self.orders == order].sum()) for order in np.unique(self.orders)}


def _own_variances(model: Model, frequencies: np.ndarray) -> np.ndarray:
    """frequency x (effect - the mean of its term over the rows)^2; for a binary effect, effect^2."""
    space, of_space = model.space, frequencies[: model.space.size]
    own = model.effects**2
    if not space.binary:
        own = of_space * (model.effects - np.bincount(space.term_of, of_space * model.effects)[space.term_of]) ** 2
    else:
        own = own * np.where(space.orders == 1, 4 * of_space * (1 - of_space), 1)
    return np.concatenate([own, frequencies[space.size :] * model.pairs.effects**2]) if model.pairs else own


def _order_shares(model: Model, library: Library, scores: np.ndarray) -> np.ndarray:
    """By order, from 0: the fall in the residual variance when the scores are regressed on one more order."""
    weights, space = 1 / np.bincount(library.genotype)[library.genotype], model.space
    left = [weights @ (scores - np.average(scores, weights=weights)) ** 2]
    for order in range(1, model.order):
        terms = [term for term in space.terms if len(term) <= order]
        if terms:
            design = LatentDesign.without_sharing(
                CellCoding(library, of_terms(space.n_states, terms, space.binary)).design
            )
            problem = Problem(design, Identity(), scores, weights, Hierarchical(np.ones(len(design.offset))))
            left.append(solve(problem, Fit(np.zeros(len(design.offset))), SLIGHT_RIDGE, CLOSE, free_link=False).sse)
        else:
            left.append(left[-1])
    return np.concatenate([[0], -np.diff(np.minimum.accumulate([*left, 0]))]) / (left[0] or 1)
