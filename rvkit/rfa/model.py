"""A fitted model, which predicts phenotypes; and its effects as zero-mean shares of the variance."""

import math
from dataclasses import dataclass, field

import numpy as np

from rvkit.data.landscape import Genotypes
from rvkit.errors import DataError
from rvkit.rfa.design.space import Space, Term, with_lower_terms
from rvkit.rfa.links.base import Link

STOP_ONLY = ("*",)  # a last site that only ends the sequence may be left out


@dataclass(frozen=True)
class Model:
    """phenotype = lower + range x link(intercept + the effects of a genotype's states)."""

    states: dict[int, tuple[str, ...]]  # every known site
    sites: tuple[int, ...]  # the numbers of those that `space` indexes
    space: Space
    intercept: float
    effects: np.ndarray
    link: Link
    lower: float = 0.0
    range: float = 1.0
    shape: np.ndarray = field(default_factory=lambda: np.zeros(0))
    wild_type: dict[int, str] = field(default_factory=dict)
    complete: bool = True
    columns: tuple[str, ...] = ()
    first_position: int | None = None  # these four are as in the `Genotypes` that it was fitted to

    def phenotypes(self, scores: np.ndarray) -> np.ndarray:
        """From genetic scores."""
        return self.lower + self.range * self.link.curve(scores, self.shape)[0]

    def predicted(self, scores: np.ndarray) -> np.ndarray:
        """`phenotypes` of the scores that `predict` gives: NaN stays NaN, and the link never sees it."""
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

    def predict(self, genotypes: Genotypes) -> tuple[np.ndarray, np.ndarray, list[str]]:
        """Scores, NaN for a state the model never saw; then each row's index into a list of notes."""
        n_rows = genotypes.codes.shape[1]
        self._require_same_sites(genotypes)
        codes, note, notes = {}, np.zeros(n_rows, np.int32), [""]
        for line, (site, names) in zip(genotypes.codes, genotypes.states.items()):
            known = self.states.get(site) or ((genotypes.wild_type[site],) if genotypes.wild_type else names)
            caseless = len({name.upper() for name in known}) == len(known)
            index = {name.upper() if caseless else name: i for i, name in enumerate(known)}
            found = np.array([index.get(name.upper() if caseless else name, -1) for name in names])
            for state in np.flatnonzero(found < 0):
                note[(line == state) & (note == 0)] = len(notes)
                notes.append(f"unseen state {names[state]} at site {site}")
            codes[site] = np.maximum(found, 0).astype(np.uint8)[line]
        for site in set(self.sites) - set(codes):
            seen = self.wild_type[site] in self.states[site]
            codes[site] = np.full(n_rows, self.states[site].index(self.wild_type[site]) if seen else 0, np.uint8)
            if not seen:
                note[note == 0] = len(notes)
                notes.append(f"unseen state {self.wild_type[site]} at site {site}")
        return (np.where(note == 0, self._scores([codes[site] for site in self.sites], n_rows), np.nan), note, notes)

    def _scores(self, codes: list[np.ndarray], n_rows: int) -> np.ndarray:
        scores = np.full(n_rows, self.intercept)
        signs = [2 * line.view(np.int8) - 1 for line in codes] if self.space.binary else []
        for term, block in self.space.blocks(self.effects):
            if self.space.binary:
                scores += block.item() * math.prod(signs[site] for site in term)
            elif block.any():
                scores += block[tuple(codes[site] for site in term)]
        return scores

    def _require_same_sites(self, genotypes: Genotypes) -> None:
        given, known = max(genotypes.states, default=0), max(self.states)
        lengths = {known}
        if self.states[known] == STOP_ONLY:
            lengths.add(known - 1)
        if genotypes.states.get(given) == STOP_ONLY:
            lengths.add(known + 1)
        if genotypes.complete and (given not in lengths if self.complete else given < known):
            raise DataError(f"these genotypes have {given} sites and the model has {known}; use the same sites.")
        if not genotypes.complete and not self.wild_type:
            raise DataError("this model does not know what the mutations change; add `wild_type`.")
        for site, state in genotypes.wild_type.items():
            if self.wild_type.get(site, state) != state:
                raise DataError(
                    f"site {site} is {self.wild_type[site]} in the model's wild type but {state} here; "
                    "check `first_position`."
                )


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
    """Each site-combination's share of the variance of the score."""
    return np.bincount(space.term_of, variance_shares(space, effects))


def variance_shares(space: Space, effects: np.ndarray) -> np.ndarray:
    """Each zero-mean effect's share of the variance of the score over the whole space.

    It is proportional to effect^2 / (the number of effects in its site-combination).
    """
    variances = effects**2 / np.diff(space.starts)[space.term_of]
    return variances / (variances.sum() or 1)
