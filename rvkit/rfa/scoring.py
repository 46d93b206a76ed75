"""A model's scores for any genotypes, and how sure they are."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rvkit.data.landscape import Genotypes, Site, place_of
from rvkit.errors import DataError
from rvkit.notes import note
from rvkit.rfa.model import Model
from rvkit.rfa.mutants import Mutants

STOP_ONLY = ("*",)  # a last site that only ends the sequence may be left out
UNSEEN = -1
BEYOND_DOUBLES = "without pairs, as only singles and doubles were fitted"
NODES, NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(7)


class Scores(NamedTuple):
    """For each row. The numbers are NaN where the model has nothing to go by."""

    scores: np.ndarray
    predicted: np.ndarray
    sd: np.ndarray  # of a new measurement around the predicted phenotype
    note_of: np.ndarray  # an index into `notes`
    notes: list[str]  # the first is empty


@dataclass(frozen=True)
class _Site:
    """The states that the genotypes have at one site, as the model knows them."""

    line: np.ndarray  # each row's index into the other arrays; of length 1 if all rows have the same
    names: tuple[str, ...]
    codes: np.ndarray  # among the site's measured states, or UNSEEN
    letters: np.ndarray  # in the alphabet, or UNSEEN
    guesses: np.ndarray  # 0 for a measured state
    variances: np.ndarray


def score(model: Model, genotypes: Genotypes) -> Scores:
    """Pairs that were fitted to doubles can add up to nonsense in higher mutants, and no row was there to show it."""
    _require_same_sites(model, genotypes)
    n_rows, sites = genotypes.codes.shape[1], _as_known(model, genotypes)
    scored = _score(model, sites, n_rows)
    if not model.beyond_doubles:
        return scored
    counts = np.zeros(n_rows, np.int32)
    for number, site in sites.items():
        wild = model.wild_type.get(number) or genotypes.wild_type[number]
        counts += (_places(site.names, (wild,)) == UNSEEN)[site.line]
    is_higher = counts > 2
    if not is_higher.any():
        return scored
    additive = score(model.beyond_doubles, genotypes)
    numbers = (np.where(is_higher, theirs, ours) for theirs, ours in zip(additive[:3], scored[:3]))
    note_of = np.where(is_higher & (scored.note_of == 0), len(scored.notes), scored.note_of)
    return Scores(*numbers, note_of, [*scored.notes, BEYOND_DOUBLES])  # type: ignore[call-arg, arg-type]


def _score(model: Model, sites: dict[Site, _Site], n_rows: int) -> Scores:
    """A state that was not measured has no effects of its own, and gets the model's guess and a note."""
    scores = score_codes(model, [sites[site].codes[sites[site].line] for site in model.sites], n_rows)
    variances, note_of, notes = np.zeros(n_rows), np.zeros(n_rows, np.int32), [""]
    for number, site in sites.items():
        if site.variances.any():
            variances += site.variances[site.line]
        if (site.codes == UNSEEN).any():
            rows = np.flatnonzero(np.broadcast_to((site.codes == UNSEEN)[site.line], n_rows))
            states = np.broadcast_to(site.line, n_rows)[rows].astype(np.int32)
            is_news = ~np.isnan(scores[rows]) & ((note_of[rows] == 0) | np.isnan(site.guesses[states]))
            note_of[rows[is_news]] = len(notes) + states[is_news]
            scores[rows] += site.guesses[states]
            kinds = np.where(np.isnan(site.guesses), "unseen", "unmeasured")
            notes += [f"{kind} state {name} at site {number}" for kind, name in zip(kinds, site.names)]
    if model.pairs and model.uncertainty:
        varying = (sites[site] for site in model.sites)
        lines = ((np.broadcast_to(site.line, n_rows), site.letters.clip(min=0)) for site in varying)
        mutants = Mutants.of(
            n_rows, model.pairs.n_letters, ((*line, wild) for line, wild in zip(lines, model.pairs.wild_letters))
        )
        scores += model.pairs.scores(mutants)
        variances += model.uncertainty.of_pair * mutants.pair_counts
    predicted = model.predicted(scores)
    return Scores(scores, predicted, _deviations(model, scores, predicted, variances), note_of, notes)


def score_codes(model: Model, codes: list[np.ndarray], n_rows: int) -> np.ndarray:
    """The intercept and the terms of the model's space. An UNSEEN state gets their mean, which is 0."""
    scores = np.full(n_rows, model.intercept)
    signs = [np.array([-1, 1, 0], np.int8)[line] for line in codes] if model.space.binary else []
    for term, block in model.space.blocks(model.effects):
        if model.space.binary:
            scores += block.item() * math.prod(signs[site] for site in term)
        elif block.any():
            padded = np.zeros(np.add(block.shape, 1))
            padded[(slice(UNSEEN),) * len(term)] = block
            scores += padded[tuple(codes[site] for site in term)]
    return scores


def _as_known(model: Model, genotypes: Genotypes) -> dict[Site, _Site]:
    """Each site of the genotypes or of the model. One that mutation lists leave out has the wild type."""
    lines = dict(zip(genotypes.states, genotypes.codes))
    given = genotypes.states | {site: (model.wild_type[site],) for site in model.sites if site not in lines}
    row_of, uncertainty = {site: row for row, site in enumerate(model.sites)}, model.uncertainty
    first, last = (place_of(list(model.states)[end]) for end in (0, -1))
    sites = {}
    for site, names in given.items():
        if site not in model.states and not genotypes.wild_type:
            _take_as_wild_type(model, site, names)
            continue
        known = model.states.get(site) or (genotypes.wild_type[site],)
        codes, letters = _places(names, known), _places(names, uncertainty.alphabet if uncertainty else ())
        guesses, variances = np.full(len(names), np.nan), np.zeros(len(names))
        if uncertainty and first <= place_of(site) <= last:  # beyond the measured stretch, the numbering may be off
            row = row_of.get(site)
            if row is None and known[0] in uncertainty.alphabet:
                row = len(row_of) + uncertainty.alphabet.index(known[0])
            if row is not None:
                guesses = np.where(letters == UNSEEN, np.nan, uncertainty.guesses[row, letters])
                variances = uncertainty.variances[row, letters]
        line = lines.get(site, np.zeros(1, np.uint8))
        sites[site] = _Site(line, names, codes, letters, np.where(codes == UNSEEN, guesses, 0), variances)
    return sites


def _take_as_wild_type(model: Model, site: Site, names: tuple[str, ...]) -> None:
    """A model of mutation lists cannot see a change at a site that they never named."""
    if len(names) > 1 and model.uncertainty:
        raise DataError(f"these genotypes differ at site {site}, whose wild type the model lacks; add `wild_type`.")
    if names != STOP_ONLY:
        note("Sites that the model does not know were taken as unchanged; `wild_type` would show if they are.")


def _places(names: tuple[str, ...], known: tuple[str, ...]) -> np.ndarray:
    """Letter case counts only where it tells known states apart."""
    spelt = str.upper if len({name.upper() for name in known}) == len(known) else str
    index = {spelt(name): place for place, name in enumerate(known)}
    return np.array([index.get(spelt(name), UNSEEN) for name in names], np.int16)


def _deviations(model: Model, scores: np.ndarray, centre: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """sqrt(assay + the mean of (link(score + error) - link(score))^2), for a normal error, by Gauss-Hermite."""
    if not model.uncertainty:
        return np.full(len(scores), np.nan)
    errors = np.sqrt(variances + model.uncertainty.of_score)
    spread = sum(
        weight * (model.predicted(scores + node * errors) - centre) ** 2 for node, weight in zip(NODES, NODE_WEIGHTS)
    )
    return np.sqrt(model.uncertainty.assay + spread / NODE_WEIGHTS.sum())


def _require_same_sites(model: Model, genotypes: Genotypes) -> None:
    given, known = (place_of(list(each.states)[-1])[0] - each.offset for each in (genotypes, model))
    lengths = {known}
    if list(model.states.values())[-1] == STOP_ONLY:
        lengths.add(known - 1)
    if list(genotypes.states.values())[-1] == STOP_ONLY:
        lengths.add(known + 1)
    if genotypes.complete and (given not in lengths if model.complete else given < known):
        raise DataError(f"these genotypes have {given} sites and the model has {known}; use the same sites.")
    if not model.wild_type and any(site not in genotypes.states for site in model.sites):
        raise DataError("this model does not know what the mutations change; add `wild_type`.")
    for site, state in genotypes.wild_type.items():
        if model.wild_type.get(site, state) != state:
            raise DataError(
                f"site {site} is {model.wild_type[site]} in the model's wild type but {state} here; "
                "check `first_position` and `offset`."
            )
