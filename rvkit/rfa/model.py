"""A fitted model, which predicts phenotypes; and its effects as zero-mean shares of the variance."""

from dataclasses import dataclass, field

import numpy as np

from rvkit.data.landscape import Site
from rvkit.rfa.design.space import Space, Term, with_lower_terms
from rvkit.rfa.links.base import Link
from rvkit.rfa.mutants import MutationPairs


@dataclass(frozen=True)
class Uncertainty:
    """How far a new measurement may lie from its prediction, and what to expect of states that were never measured.

    The two tables have a column for each state of the alphabet, and a row for each site that varies. Then follows
    a row for each state, which stands for any site that had that state only.
    """

    alphabet: tuple[str, ...]
    guesses: np.ndarray  # first-order effects, for the states that were not measured; NaN where nothing is known
    variances: np.ndarray  # what each state adds to the variance of the score
    assay: float  # the variance of a measurement
    of_score: float  # the variance of any genotype's score
    of_pair: float  # what each pair of mutations adds to that


@dataclass(frozen=True)
class Model:
    """phenotype = lower + range x link(intercept + the effects of a genotype's states)."""

    states: dict[Site, tuple[str, ...]]  # every known site
    sites: tuple[Site, ...]  # those that `space` indexes
    space: Space
    intercept: float
    effects: np.ndarray
    link: Link
    lower: float = 0.0
    range: float = 1.0
    shape: np.ndarray = field(default_factory=lambda: np.zeros(0))
    wild_type: dict[Site, str] = field(default_factory=dict)
    complete: bool = True
    columns: tuple[str, ...] = ()
    first_position: int | None = None
    offset: int = 0  # these five are as in the `Genotypes` that it was fitted to
    pairs: MutationPairs | None = None  # of a scan, in place of second-order terms
    uncertainty: Uncertainty | None = None
    measured: np.ndarray | None = None  # the fingerprints of the genotypes that have a phenotype
    beyond_doubles: "Model | None" = None  # of order 1, for higher mutants, where doubles were the highest measured

    @property
    def order(self) -> int:
        """The most sites of any effect."""
        return 2 if self.pairs else int(self.space.orders.max())

    @property
    def all_effects(self) -> np.ndarray:
        """Those of `space`, and then those of `pairs`."""
        return np.concatenate([self.effects, self.pairs.effects]) if self.pairs else self.effects

    def phenotypes(self, scores: np.ndarray) -> np.ndarray:
        """From genetic scores."""
        return self.lower + self.range * self.link.curve(scores, self.shape)[0]

    def predicted(self, scores: np.ndarray) -> np.ndarray:
        """`phenotypes` of the scores that `score` gives: NaN stays NaN, and the link never sees it."""
        return np.where(np.isnan(scores), np.nan, self.phenotypes(np.nan_to_num(scores)))

    def site_numbers(self, term: Term) -> str:
        """Such as `3,7`."""
        return ",".join(str(self.sites[site]) for site in term)

    def term_states(self, term: Term) -> list[tuple[str, ...]]:
        """For each of the term's sites, the states that have effects."""
        first = 1 if self.space.binary else 0
        return [self.states[self.sites[site]][first:] for site in term]

    def effect_name(self, column: int) -> str:
        """Such as `3A:7G`, or `3=2:7=1` where states are numbers."""
        index = self.space.term_of[column]
        term = self.space.terms[index]
        cell = np.unravel_index(column - self.space.starts[index], self.space.shape(term))
        pairs = [(self.sites[site], states[i]) for site, states, i in zip(term, self.term_states(term), cell)]
        return ":".join(f"{site}{'' if state[0].isalpha() else '='}{state}" for site, state in pairs)


def zero_mean(space: Space, effects: np.ndarray) -> tuple[Space, float, np.ndarray]:
    """The same scores from effects that average 0 over each site, and what the intercept gains.

    From the highest order down, each marginal mean moves into the lower term, which is added if need be.
    """
    if space.binary:
        return space, 0.0, effects
    whole = with_lower_terms(space)
    centred = np.zeros(whole.size)
    blocks = {(): np.zeros(()), **dict(whole.blocks(centred))}
    for term, block in space.blocks(effects):
        blocks[term] += block
    for term in sorted(whole.terms, key=len, reverse=True):
        for axis in range(len(term)):
            mean = blocks[term].mean(axis=axis, keepdims=True)
            blocks[term] -= mean
            blocks[term[:axis] + term[axis + 1 :]] += mean.squeeze(axis)
    return whole, float(blocks[()]), centred


def term_shares(space: Space, effects: np.ndarray) -> np.ndarray:
    """Each site-combination's share of the variance of the score over the whole space."""
    return np.bincount(space.term_of, variance_shares(space, effects))


def variance_shares(space: Space, effects: np.ndarray) -> np.ndarray:
    """Each zero-mean effect's share of the variance of the score over the whole space.

    It is proportional to effect^2 / (the number of effects in its site-combination).
    """
    variances = effects**2 / np.diff(space.starts)[space.term_of]
    return variances / (variances.sum() or 1)
