"""Model files: our model.json, and the R scripts' text format."""

import base64
import json
from dataclasses import fields, replace
from typing import Any

import numpy as np

from rvkit.data.landscape import Genotypes, Site, site_named
from rvkit.errors import DataError
from rvkit.files.text import display_name, read_text, words
from rvkit.rfa.design.space import Space
from rvkit.rfa.links.base import link_named
from rvkit.rfa.model import Model, Uncertainty
from rvkit.rfa.mutants import MutationPairs

FORMAT, FORMAT_VERSION = "rvkit-rfa-model", 2
R_HEADINGS = ("n", "q_list", "site_combn", "nonspec_type", "nonspec_param", "e")
R_LINKS = ("none", "sigmoid")


def to_json(model: Model) -> str:
    """The text of model.json, with a line for each key."""
    return "{\n" + ",\n".join(f' "{key}": {json.dumps(value)}' for key, value in _content(model).items()) + "\n}\n"


def _content(model: Model) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "encoding": "binary" if model.space.binary else "full",
        "link": model.link.name,
        "lower": model.lower,
        "range": model.range,
        "shape": model.shape.tolist(),
        "states": model.states,
        "all_sites_known": model.complete,
        "wild_type": model.wild_type,
        "columns": model.columns,
        "first_position": model.first_position,
        "offset": model.offset,
        "intercept": model.intercept,
        "terms": [
            {"sites": [model.sites[site] for site in term], "effects": block.ravel().tolist()}
            for term, block in model.space.blocks(model.effects)
        ],
        "mutation_pairs": model.pairs and _pairs_as_json(model.pairs),
        "uncertainty": model.uncertainty and _uncertainty_as_json(model.uncertainty),
        "measured": None if model.measured is None else base64.b64encode(model.measured.astype("<u8").data).decode(),
        "beyond_doubles": model.beyond_doubles and _content(model.beyond_doubles),
    }


def _pairs_as_json(pairs: MutationPairs) -> dict[str, Any]:
    return {entry.name: np.asarray(getattr(pairs, entry.name)).tolist() for entry in fields(pairs)}


def _uncertainty_as_json(known: Uncertainty) -> dict[str, Any]:
    """JSON has no NaN."""
    guesses = np.where(np.isnan(known.guesses), np.array(None), known.guesses)
    return vars(known) | {"guesses": guesses.tolist(), "variances": known.variances.tolist()}


def to_r(model: Model) -> str:
    """Only the sites that vary, numbered from 1, with states known by rank."""
    sections: tuple[list[Any], ...] = (
        [len(model.sites)],
        [" ".join(map(str, model.space.n_states))],
        [" ".join(str(site + 1) for site in term) for term in model.space.terms],
        [model.link.name],
        [f"{float(model.lower)!r} {float(model.range)!r}" if model.link.is_scaled else "NA"],
        [model.intercept, *(model.effects * _r_signs(model.space)).tolist()],
    )
    return "".join(f"{line}\n" for heading, lines in zip(R_HEADINGS, sections) for line in (heading, *lines))


def read_model(path: str) -> tuple[Model, bool]:
    """The model, and whether it knows its states only by rank."""
    text, name = read_text(path), display_name(path)
    ranked = not text.lstrip().startswith("{")
    try:
        model = _from_r(text) if ranked else _from_json(json.loads(text), name)
        if _is_whole(model):
            return model, ranked
    except DataError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        pass
    raise DataError(f"{name} is not a whole model; give the model.json that rfa -d wrote, or an R model file.")


def _is_whole(model: Model) -> bool:
    sizes = [(len(model.shape), model.link.n_shape), (len(model.effects), model.space.size)]
    numbers: list[Any] = [[model.intercept, model.lower, model.range], model.shape, model.all_effects]
    if known := model.uncertainty:
        shape = len(model.sites) + len(known.alphabet), len(known.alphabet)
        sizes += [*zip(known.guesses.shape, shape, strict=True), *zip(known.variances.shape, shape, strict=True)]
        numbers += [known.variances.ravel(), [known.assay, known.of_score, known.of_pair]]
    if pairs := model.pairs:
        sizes += [
            (len(pairs.effects), len(pairs.site_keys) + len(pairs.keys)),
            (len(pairs.wild_letters), len(model.sites)),
        ]
        sizes.append((pairs.n_letters, len(known.alphabet) if known else 0))
    if model.beyond_doubles and not _is_whole(model.beyond_doubles):
        return False
    return all(found == wanted for found, wanted in sizes) and bool(np.isfinite(np.concatenate(numbers)).all())


def with_states_from(model: Model, training: Genotypes, name: str) -> Model:
    """An R model with the training genotypes' state codes in place of ranks."""
    for sites in (training.states, training.varying):
        if tuple(map(len, sites.values())) == model.space.n_states:
            return replace(
                model,
                states=training.states,
                sites=tuple(sites),
                wild_type=training.wild_type,
                complete=training.complete,
                first_position=training.first_position,
            )
    raise DataError(f"{name} does not have the model's numbers of states; give the genotypes it was fitted to.")


def _from_json(content: dict[str, Any], name: str) -> Model:
    if content["format"] != FORMAT or content["format_version"] > FORMAT_VERSION:
        raise DataError(f"{name} is in a newer format than this rvkit reads; upgrade rvkit.")
    states = {site_named(site): tuple(map(str, names)) for site, names in content["states"].items()}
    index = {site: i for i, site in enumerate(site for site in states if len(states[site]) > 1)}
    terms = tuple(tuple(index[site] for site in term["sites"]) for term in content["terms"])
    model = Model(
        states,
        tuple(index),
        Space(tuple(len(states[site]) for site in index), terms, content["encoding"] == "binary"),
        float(content["intercept"]),
        np.concatenate([term["effects"] for term in content["terms"]], dtype=float),
        link_named(content["link"]),
        float(content["lower"]),
        float(content["range"]),
        np.array(content["shape"], float),
        {site_named(site): state for site, state in content["wild_type"].items()},
        content["all_sites_known"],
        tuple(map(str, content["columns"])),
        None if content.get("first_position") is None else int(content["first_position"]),
    )
    if content["format_version"] == 1:  # it predicts no unmeasured state, and no `sd`
        return model
    return replace(
        model,
        offset=int(content["offset"]),
        pairs=content["mutation_pairs"] and _pairs_from_json(**content["mutation_pairs"]),
        uncertainty=content["uncertainty"] and _uncertainty_from_json(content["uncertainty"]),
        measured=content["measured"] and np.frombuffer(base64.b64decode(content["measured"]), "<u8"),
        beyond_doubles=content["beyond_doubles"] and _from_json(content["beyond_doubles"], name),
    )


def _pairs_from_json(wild_letters: list, n_letters: int, site_keys: list, keys: list, effects: list) -> MutationPairs:
    wild, of_sites, own = (np.array(numbers, np.int64) for numbers in (wild_letters, site_keys, keys))
    return MutationPairs(wild, int(n_letters), of_sites, own, np.array(effects, float))


def _uncertainty_from_json(content: dict[str, Any]) -> Uncertainty:
    guesses, variances = (np.array(content[name], float) for name in ("guesses", "variances"))
    assay, of_score, of_pair = (float(content[name]) for name in ("assay", "of_score", "of_pair"))
    return Uncertainty(tuple(map(str, content["alphabet"])), guesses, variances, assay, of_score, of_pair)


def _from_r(text: str) -> Model:
    lines = [line for line in map(words, text.split("\n")) if line]
    starts = [lines.index([heading]) for heading in R_HEADINGS]
    _, counts, combinations, link, bounds, values = (lines[a + 1 : b] for a, b in zip(starts, [*starts[1:], None]))
    n_states = tuple(map(int, counts[0]))
    sites = tuple(range(1, len(n_states) + 1))
    terms = tuple(tuple(sites.index(int(site)) for site in line) for line in combinations)
    intercept, *effects = (float(value) for line in values for value in line)
    space = Space(n_states, terms, set(n_states) == {2} and len(effects) == len(terms))
    states: dict[Site, tuple[str, ...]] = {
        site: tuple(map(str, range(1, count + 1))) for site, count in zip(sites, n_states)
    }
    model = Model(states, sites, space, intercept, np.array(effects) * _r_signs(space), link_named(link[0][0]))
    if not model.link.is_scaled:
        return model
    return replace(model, lower=float(bounds[0][0]), range=float(bounds[0][1]))


def _r_signs(space: Space) -> np.ndarray | int:
    """The R scripts' binary models have the opposite sign at odd orders from 3 up."""
    return np.where((space.orders >= 3) & (space.orders % 2 == 1), -1, 1) if space.binary else 1
