"""What a scan's checkpoint holds: a fingerprint of the inputs, and rows of either format version."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from rvkit.data.annotated import AnnotatedSets, Sets
from rvkit.data.masks import Masks
from rvkit.data.regions import RegionSets
from rvkit.files.cohort.bins import ListedBin
from rvkit.rare.parameters import RareParameters
from rvkit.rare.rows import DIGITS
from rvkit.rare.study import Study
from rvkit.results import Row
from rvkit.runtime.checkpoint import digest, file_samples

COUNT_COLUMNS = ("rank", "size", "carriers", "case_carriers", "control_carriers", "rare_variants", "matched")
LISTED_FIELDS = ("features", "line", "alleles", "interacts_with", "set")  # of a start bin, that a scan can use


def fingerprint(study: Study, sets: Sets) -> dict[str, Any]:
    """All that can change a row. An entry that version 1 had is computed as it was there."""
    traits, covariates = study.traits, study.traits[0].covariates
    lists = [[_listed_fields(listed) for listed in bins or ()] for bins in (study.features, study.starts)]
    return {
        "the genotypes": digest(_genotype_pieces(study)),
        "the samples or the trait": digest(
            piece for trait in traits for piece in (trait.rows.astype("<i8").tobytes(), trait.y.astype("<f8").tobytes())
        ),
        "the traits' names": [trait.label for trait in traits] if len(traits) > 1 else None,
        "the covariates": covariates and digest(covariates.values[t.rows].astype("<f8").tobytes() for t in traits),
        "--categorical": covariates and np.flatnonzero(covariates.are_groups).tolist(),
        "the sets": digest(_set_pieces(sets)),
        "the annotations": digest(_annotation_pieces(sets)),
        "the search options": study.searches_sets,
        "--features or --start-bins": digest([json.dumps(lists).encode()]),
        **study.parameters.fingerprint(),
    }


def additions(study: Study, masks: Masks) -> dict[str, Any]:
    """The rest of it, which older checkpoints lack. An entry is None where its option is not used."""
    request, parameters = study.request, study.parameters
    families = [own for null in study.nulls if (own := null.observations.families)]
    blocks = [block for own in families for block in (*own.members, *own.relatedness)]
    has_own_masks = request.masks is not None or masks.frequencies[1:] != _usual_bins(parameters.maf_cutoff)
    return {
        "the kinship": digest(block.tobytes() for block in blocks) if blocks else None,
        "the offsets": digest(own.values.tobytes() for own in study.predictions) if study.predictions else None,
        "the masks or their bins": [list(masks.labels.items()), masks.frequencies] if has_own_masks else None,
        "--condition": parameters.condition and sorted(parameters.condition),
    }


def is_earlier(row: Row) -> bool:
    """Whether it was stored in version 1, which had no trait and kept each cell as it was printed."""
    return "trait" not in row


def migrated(row: Row, label: str) -> Row:
    """A row of version 1 as numbers. The columns that it lacks are missing."""

    def value(name: str, text: str) -> Any:
        if name in (*DIGITS, *COUNT_COLUMNS, "direction") and text == "NA":
            return None
        if name in DIGITS:
            return float(text)
        if name in COUNT_COLUMNS:
            return int(text)
        return list(filter(None, text.split(","))) if name == "absent" else text

    return {name: value(name, text) for name, text in row.items()} | {"trait": label, "is_earlier": True}


def _listed_fields(listed: ListedBin) -> dict[str, Any]:
    return {name: getattr(listed, name) for name in LISTED_FIELDS}


def _usual_bins(cutoff: float) -> tuple[float, ...]:
    return RareParameters(maf_cutoff=cutoff).maf_bins


def _annotation_pieces(sets: Sets) -> Iterator[bytes]:
    if isinstance(sets, AnnotatedSets):
        yield from (*_set_pieces(sets.annotated), *_annotation_pieces(sets.annotated), bytes([sets.only_annotated]))
    elif not isinstance(sets, RegionSets):
        yield from (json.dumps(sets.labels).encode(), sets.annotations.astype("<i4").tobytes())


def _set_pieces(sets: Sets) -> Iterator[bytes]:
    """The JSON of a mapping from each set to its variants or regions, without holding it all."""
    own = sets.sets if isinstance(sets, AnnotatedSets) else sets
    yield b"{"
    for index, name in enumerate(sets.names):
        members = own.spans[index] if isinstance(own, RegionSets) else own.members(index)
        yield ((", " if index else "") + json.dumps({name: members})[1:-1]).encode()
    yield b"}"


def _genotype_pieces(study: Study) -> Iterator[bytes]:
    for path in study.source.files:
        yield from file_samples(path, study.source.n_parts)
    if not study.source.files:
        rows = np.arange(len(study.source.samples))
        genotypes = study.source.read(rows, None)
        calls = genotypes.loader(genotypes.variants.distinct)(rows)
        yield json.dumps(genotypes.variants.names.to_pylist()).encode()
        yield from (
            array.tobytes() for array in (calls.matrix.indptr, calls.matrix.indices, calls.matrix.data, calls.flipped)
        )
