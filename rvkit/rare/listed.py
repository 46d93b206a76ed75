"""Bins that the user lists by name, found among a file's variants."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rvkit.data.loci import SPELLING, trim
from rvkit.data.variants import MINOR, Variants
from rvkit.errors import DataError
from rvkit.files.cohort.bins import ListedBin
from rvkit.notes import note
from rvkit.rare.cohort import NO_PARTNER
from rvkit.wording import listing

ANY_PARTNER = -2  # for a typed bin, which does not say what it interacts with
REF_IF_MINOR = 2  # in place of a flip: an indel's REF, matched by ID, may be the ALT of the opposite indel


@dataclass(frozen=True)
class GivenBin:
    """A listed bin, as columns of a genotype file."""

    listed: ListedBin
    members: np.ndarray  # rising
    flips: np.ndarray  # which allele of each member it counts: 0, 1, MINOR or REF_IF_MINOR
    partner: int
    absent: list[str]  # names that match nothing, or a variant with other alleles

    def within(self, columns: np.ndarray) -> "GivenBin":
        """Only the members that are among these columns."""
        kept = np.isin(self.members, columns)
        return replace(self, members=self.members[kept], flips=self.flips[kept])

    def renumbered(self, columns: np.ndarray) -> np.ndarray:
        """Where the members that are among these rising columns stand in them."""
        return np.flatnonzero(np.isin(columns, self.members))


def resolve_bins(listed: Sequence[ListedBin], variants: Variants, source: str) -> list[GivenBin]:
    """What is absent is noted, and it is an error if everything is."""
    found = variants.find(name for entry in listed for name in entry.names) if listed else {}
    bins = [_resolve(entry, found, variants) for entry in listed]
    absent = absent_names(bins)
    if listed and not any(len(given.members) for given in bins):
        raise DataError(
            f"nothing in {source} ({listing(absent, 2)}) is among the variants "
            f"({listing(variants.names_of(variants.distinct[:2]))}, ...); check their names and alleles."
        )
    if absent:
        note(f"From {source}, absent here or with other alleles: {listing(absent)}.")
    return bins


def absent_names(bins: Sequence[GivenBin]) -> list[str]:
    """Of all these bins, each once."""
    return list(dict.fromkeys(name for given in bins for name in given.absent))


def _resolve(listed: ListedBin, found: dict[str, list[int]], variants: Variants) -> GivenBin:
    names = next((reading for reading in listed.readings if all(found[name] for name in reading)), listed.features)
    flips: dict[int, int] = {}
    absent = []
    for index, name in enumerate(names):
        allele = listed.alleles[index] if listed.alleles else None
        own = {column: MINOR if allele is None else _flip(variants, column, name, allele) for column in found[name]}
        usable = {column: flip for column, flip in own.items() if flip is not None}
        flips |= usable
        if not usable:
            absent.append(name)
    partner = ANY_PARTNER if listed.interacts_with is None else NO_PARTNER
    if listed.interacts_with:
        candidates = found[listed.interacts_with]
        if listed.partner_allele:
            candidates = [c for c in candidates if variants.flip_for(c, listed.partner_allele) is not None]
        if len(candidates) == 1:
            (partner,) = candidates
        else:
            absent.append(listed.interacts_with)
    members = sorted(flips)
    return GivenBin(
        listed, np.array(members, np.int64), np.array([flips[c] for c in members], np.int8), partner, absent
    )


def _flip(variants: Variants, column: int, name: str, allele: str) -> int | None:
    """An allele that the name spells is trimmed as the variant's own were."""
    if locus := re.match(SPELLING, name):
        _, ref, alt = trim(0, locus["ref"], locus["alt"])
        return variants.flip_for(column, {locus["ref"]: ref, locus["alt"]: alt}.get(allele, allele))
    flip = variants.flip_for(column, allele)
    ref, alt = variants.refs[column].as_py(), variants.alts[column].as_py()
    return REF_IF_MINOR if flip == 1 and ref and len(ref) != len(alt) else flip
