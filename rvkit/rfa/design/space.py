"""Which effects a model has, and where each stands in the vector of effects."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rvkit.errors import DataError

Term = tuple[int, ...]  # a site-combination, as rising indices into the sites that vary
MOST_EFFECTS = 1_000_000
MOST_ORDER = 20
SMALLER = "lower `order`, or list fewer `site_combinations`"


@dataclass(frozen=True)
class Space:
    """Under the full encoding a term has an effect for each cell, the last site moving fastest.

    Under the binary encoding it has one, on the product of -1 (first state) and +1 (second).
    """

    n_states: tuple[int, ...]
    terms: tuple[Term, ...]
    binary: bool

    def shape(self, term: Term) -> tuple[int, ...]:
        """Of a term's block of effects."""
        return (1,) * len(term) if self.binary else tuple(self.n_states[site] for site in term)

    @cached_property
    def starts(self) -> np.ndarray:
        """Where each term's effects start, and last where they all end."""
        return np.cumsum([0, *(math.prod(self.shape(term)) for term in self.terms)])

    @property
    def size(self) -> int:
        """The number of effects."""
        return int(self.starts[-1])

    @cached_property
    def orders(self) -> np.ndarray:
        """Of each term."""
        return np.array([len(term) for term in self.terms], np.int64)

    @cached_property
    def term_of(self) -> np.ndarray:
        """Each effect's term, as an index."""
        return np.repeat(np.arange(len(self.terms)), np.diff(self.starts))

    @cached_property
    def site_matrix(self) -> np.ndarray:
        """Terms x sites, padded with -1."""
        sites = np.full((len(self.terms), self.orders.max(initial=1)), -1, np.int64)
        for row, term in zip(sites, self.terms):
            row[: len(term)] = term
        return sites

    def blocks(self, effects: np.ndarray) -> Iterator[tuple[Term, np.ndarray]]:
        """Each term's effects, as a view with an axis for each site."""
        for term, start, stop in zip(self.terms, self.starts.tolist(), self.starts[1:].tolist()):
            yield term, effects[start:stop].reshape(self.shape(term))

    def containing(self, term: Term) -> np.ndarray:
        """Which terms include all of these sites."""
        return np.isin(self.site_matrix, term).sum(axis=1) == len(term)


def count_effects(n_states: Sequence[int], order: int, binary: bool) -> int:
    """The size of `up_to_order`, without listing its terms."""
    counts = [1] + [0] * min(order, len(n_states))  # of each order
    for states in n_states:
        for k in range(min(len(counts) - 1, MOST_ORDER + 1), 0, -1):
            counts[k] += counts[k - 1] * (1 if binary else states)
    return sum(counts) - 1


def up_to_order(n_states: Sequence[int], order: int, binary: bool) -> Space:
    """All combinations of at most this many sites."""
    _refuse_above_limit(count_effects(n_states, order, binary))
    sites = range(len(n_states))
    terms = (term for k in range(1, min(order, len(sites)) + 1) for term in itertools.combinations(sites, k))
    return Space(tuple(n_states), tuple(terms), binary)


def of_terms(n_states: Sequence[int], terms: Iterable[Term], binary: bool) -> Space:
    """These terms, by rising order."""
    space = Space(tuple(n_states), tuple(sorted(set(terms), key=lambda term: (len(term), term))), binary)
    if space.orders.max(initial=0) > MOST_ORDER:
        raise DataError(f"a site-combination has more than the limit of {MOST_ORDER} sites; shorten it.")
    _refuse_above_limit(sum(math.prod(space.shape(term)) for term in space.terms))
    return space


def with_lower_terms(space: Space) -> Space:
    """Adds the terms into which marginal means move. Products of signs have none."""
    if space.binary:
        return space
    terms = set(space.terms)
    for order in range(space.orders.max(initial=0), 1, -1):
        higher = [term for term in terms if len(term) == order]
        terms.update(lower for term in higher for lower in itertools.combinations(term, order - 1))
    return space if len(terms) == len(space.terms) else of_terms(space.n_states, terms, False)


def _refuse_above_limit(effects: int) -> None:
    if effects > MOST_EFFECTS:
        size = f"{effects:,}" if effects < 10**15 else f"over {10**15:,}"
        raise DataError(f"this model has {size} effects, and the limit is {MOST_EFFECTS:,}; {SMALLER}.")
