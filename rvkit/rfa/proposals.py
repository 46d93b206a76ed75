"""The best genotypes that were not measured, by a beam search that adds one mutation at a time.

Each round extends the best genotypes so far by every mutation, shortlists the extensions by the mutation's
effect on the wild type, and scores the shortlist with the whole model. The space itself is never listed.
"""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from rvkit.data import arrow
from rvkit.data.landscape import Genotypes, moved, mutation_name
from rvkit.errors import DataError, UsageError
from rvkit.rfa.fingerprints import state_hashes
from rvkit.rfa.model import Model
from rvkit.rfa.parameters import PredictionParameters
from rvkit.rfa.predictions import Predictions
from rvkit.rfa.scoring import score

USUAL_MUTATIONS = 2  # of a wild type
SHORTLIST_CELLS = 20_000_000  # genotypes x the model's terms, in one round
FEWEST_LISTED, MOST_LISTED, LISTED_PER_PROPOSAL = 10_000, 200_000, 4
MOST_EXTENSIONS = 5_000_000  # in one round
PATIENCE = 2  # rounds in a row that add no proposal


@dataclass(frozen=True)
class _Changes:
    """All that the search may do to its origin. A genotype is a row of indices into these arrays."""

    model: Model
    origin: Genotypes  # of one row, with every state that a site may take
    sites: np.ndarray  # as indices into `origin.states`
    codes: np.ndarray
    hashes: np.ndarray  # what each adds to a fingerprint
    origin_hash: np.ndarray

    @classmethod
    def of(cls, model: Model, origin: Genotypes) -> "_Changes":
        at = origin.codes[:, 0].tolist()
        hashes = [state_hashes(site, states, model.wild_type) for site, states in origin.states.items()]
        modelled = {model.sites[site] for term in model.space.terms for site in term}
        lines = [(site, line) for site, (name, line) in enumerate(zip(origin.states, hashes)) if name in modelled]
        pairs = [(site, code) for site, line in lines for code in range(len(line)) if code != at[site]]
        sites, codes = np.transpose(pairs)
        own = np.array([line[code] for line, code in zip(hashes, at)])
        added = np.array([hashes[site][code] for site, code in pairs]) - own[sites]
        return cls(model, origin, sites, codes, added, own.sum(keepdims=True))

    def genotypes(self, rows: np.ndarray) -> Genotypes:
        """A negative index is no change."""
        codes, (row, _) = np.repeat(self.origin.codes, len(rows), axis=1), np.nonzero(rows >= 0)
        codes[self.sites[rows[rows >= 0]], row] = self.codes[rows[rows >= 0]]
        return replace(self.origin, codes=codes)

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """Scores, and then predicted phenotypes."""
        return np.nan_to_num(score(self.model, self.genotypes(rows))[:2], nan=-np.inf)

    def fingerprints(self, rows: np.ndarray) -> np.ndarray:
        return self.origin_hash + self.hashes[rows].sum(axis=1)


def propose(model: Model, parameters: PredictionParameters) -> Predictions:
    """By falling predicted phenotype."""
    if model.measured is None:
        raise DataError("this model does not say which genotypes were measured; fit it again for `top`.")
    origin = _origin(model, parameters.wild_type)
    if parameters.max_mutations and not origin.wild_type:
        raise UsageError("this model has no wild type to count mutations from; add `wild_type`.")
    most = parameters.max_mutations or (USUAL_MUTATIONS if origin.wild_type else len(model.sites))
    changes = _Changes.of(model, origin)
    best = _search(changes, model.measured, parameters.top or 1, min(most, len(model.sites)))
    genotypes = changes.genotypes(best)
    labels, more = _sequences(model, genotypes), {}
    if model.first_position is not None:
        labels = _mutation_lists(changes, best, model.first_position - 1 - model.offset)
    elif origin.wild_type:
        more["mutations"] = _mutation_lists(changes, best, 0)
    return Predictions.of(arrow.texts(labels), score(model, genotypes), parameters, **more)


def _origin(model: Model, wild_type: str | None) -> Genotypes:
    """The wild type or, without one, each site's best state. A scan's sites may take any state that some site had."""
    is_scan = model.uncertainty is not None and not np.isnan(model.uncertainty.guesses[-1]).all()
    shared = {state for site in model.sites for state in model.states[site]} if is_scan else set()
    states = {
        site: (*names, *sorted(shared - set(names))) if len(names) > 1 else names
        for site, names in model.states.items()
    }
    origin = Genotypes(
        states, np.zeros((len(states), 1), np.uint8), model.wild_type, model.complete, offset=model.offset
    )
    if wild_type and not model.wild_type:
        origin = origin.with_wild_type(wild_type)
    elif wild_type:
        raise UsageError("this model knows its wild type; leave out `wild_type`.")
    best = {
        model.sites[term[0]]: int(block.item() > 0 if model.space.binary else block.argmax())
        for term, block in model.space.blocks(model.effects)
        if len(term) == 1
    }
    wild = origin.wild_type
    codes = [
        names.index(wild[site]) if wild.get(site) in names else best.get(site, 0) for site, names in states.items()
    ]
    return replace(origin, codes=np.array(codes, np.uint8)[:, None])


def _search(changes: _Changes, measured: np.ndarray, count: int, most_mutations: int) -> np.ndarray:
    """Proposals x changes, padded with -1."""
    n_terms = len(changes.model.space.terms) + len(changes.origin.states)
    n_listed = max(int(np.clip(SHORTLIST_CELLS // n_terms, FEWEST_LISTED, MOST_LISTED)), LISTED_PER_PROPOSAL * count)
    rows = np.zeros((1, 0), np.int64)
    scores, predicted = changes.scores(rows)
    gains = changes.scores(np.arange(len(changes.sites))[:, None])[0] - scores
    best, highest, idle = np.zeros((0, most_mutations), np.int64), np.zeros(0), 0
    for depth in range(most_mutations + 1):
        if depth:
            rows = _extended(changes, rows, scores, gains, n_listed)
            scores, predicted = changes.scores(rows)
        is_new = ~np.isin(changes.fingerprints(rows), measured) & np.isfinite(scores)
        padded = np.pad(rows[is_new], ((0, 0), (0, most_mutations - depth)), constant_values=-1)
        pooled = np.concatenate([highest, predicted[is_new]])
        kept = np.argsort(-pooled, kind="stable")[:count]
        idle = idle + 1 if len(best) == count and kept.max() < count else 0
        best, highest = np.concatenate([best, padded])[kept], pooled[kept]
        if idle == PATIENCE or not len(rows):
            break
    return best


def _extended(changes: _Changes, rows: np.ndarray, scores: np.ndarray, gains: np.ndarray, n_listed: int) -> np.ndarray:
    """The most promising distinct genotypes with one more mutation.

    The k-th best row is tried with only the best MOST_EXTENSIONS / (k log) changes: where effects add up, a pair
    of low ranks has too many better ones above it.
    """
    by_score, by_gain = np.argsort(-scores, kind="stable"), np.argsort(-gains, kind="stable")
    budget = MOST_EXTENSIONS / np.log(len(rows) + 2)
    tries = np.minimum(np.ceil(budget / np.arange(1, len(rows) + 1)).astype(np.int64), len(gains))
    parent = np.repeat(by_score, tries)
    change = by_gain[np.arange(len(parent)) - np.repeat(np.cumsum(tries) - tries, tries)]
    promise = scores[parent] + gains[change]
    for column in rows.T:
        promise[changes.sites[column][parent] == changes.sites[change]] = -np.inf
    n_ways = min((rows.shape[1] + 1) * n_listed, len(promise))  # a genotype comes once from each of its parents
    chosen = np.argpartition(-promise, n_ways - 1)[:n_ways]
    chosen = chosen[np.isfinite(promise[chosen])]
    chosen = chosen[np.argsort(-promise[chosen], kind="stable")]
    _, firsts = np.unique(
        changes.fingerprints(rows)[parent[chosen]] + changes.hashes[change[chosen]], return_index=True
    )
    chosen = chosen[np.sort(firsts)[:n_listed]]
    return np.sort(np.column_stack([rows[parent[chosen]], change[chosen]]), axis=1)


def _sequences(model: Model, genotypes: Genotypes) -> list[str]:
    columns = [np.array(names)[line].tolist() for line, names in zip(genotypes.codes, genotypes.states.values())]
    are_letters = not model.columns and max(map(len, itertools.chain(*genotypes.states.values()))) == 1
    return list(map(("" if are_letters else ",").join, zip(*columns)))


def _mutation_lists(changes: _Changes, rows: np.ndarray, shift: int) -> list[str]:
    sites, origin = list(changes.origin.states.items()), changes.origin.codes[:, 0]
    names = [
        mutation_name(sites[site][1][origin[site]], moved(sites[site][0], shift), sites[site][1][code])
        for site, code in zip(changes.sites, changes.codes)
    ]
    return [":".join(names[change] for change in row if change >= 0) or "WT" for row in rows.tolist()]
