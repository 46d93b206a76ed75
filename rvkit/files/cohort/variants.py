"""Variants' names, and finding a variant by ID or by position and alleles."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rvkit.files.spelling import folded

Key = tuple[str, str, str, str]  # chromosome, position, reference allele, counted allele
SAME_CHROMOSOME = {"23": "X", "24": "Y", "26": "MT", "M": "MT"}
TABLE_ALLELES = ("ref", "alt")  # what a 0 and a 2 are called where a file does not name alleles
_COORDINATES = re.compile(r"([^:]+?)[:_-](\d+)[:_-]([^:_/>-]+|-)[:_/>-]([^:_/]+)")


@dataclass(frozen=True)
class Variants:
    ids: Sequence[str]
    refs: Sequence[str]  # empty where unknown
    alts: Sequence[str]  # the alleles that the file counts
    chromosomes: Sequence[str] = ()
    positions: Sequence[str] = ()

    @cached_property
    def names(self) -> list[str]:
        """The ID where it is unique, else chr:pos:ref:alt."""
        seen, names = Counter(self.ids), list(self.ids)
        for i, name in enumerate(self.ids):
            if self.chromosomes and (seen[name] > 1 or name == "."):
                names[i] = self.coordinates(i)
        seen.clear()
        for i, name in enumerate(names):
            seen[name] += 1
            names[i] += f"#{seen[name]}" * (seen[name] > 1)
        return names

    def coordinates(self, column: int) -> str:
        return ":".join(field[column] for field in (self.chromosomes, self.positions, self.refs, self.alts))

    def allele(self, column: int, flipped: bool) -> str:
        return (self.refs if flipped else self.alts)[column] or TABLE_ALLELES[not flipped]

    def flips(self, column: int, allele: str) -> bool | None:
        """Whether counting this allele flips the variant; None if it has no such allele."""
        for flipped in (False, True):
            if allele.upper() == self.allele(column, flipped).upper() or allele == TABLE_ALLELES[not flipped]:
                return flipped
        return True if self.alts[column] and not self.refs[column] else None

    def find(self, name: str) -> list[int]:
        """By name or ID; else by position and alleles in either order; else by name in any letter case."""
        if found := self._by_name.get(name):
            return found
        if key := parse_key(name):
            return self._by_key.get(key) or self._by_key.get((*key[:2], key[3], key[2]), [])
        return self._by_folded_name.get(folded(name), [])

    def find_all(self, names: Iterable[str]) -> tuple[np.ndarray, list[str]]:
        """The columns, rising; and the names that match nothing."""
        found = {name: self.find(name) for name in names}
        columns = sorted({column for columns in found.values() for column in columns})
        return np.array(columns, np.int64), [name for name, columns in found.items() if not columns]

    @cached_property
    def _by_name(self) -> dict:
        return _index((name, i) for i, pair in enumerate(zip(self.ids, self.names)) for name in set(pair) - {"."})

    @cached_property
    def _by_folded_name(self) -> dict:
        return _index((folded(name), i) for i, name in enumerate(self.names))

    @cached_property
    def _by_key(self) -> dict:
        if not self.chromosomes:
            return _index((parse_key(name), i) for i, name in enumerate(self.ids))
        fields = zip(self.chromosomes, self.positions, self.refs, self.alts)
        return _index((make_key(*field), i) for i, field in enumerate(fields))


class Wanted:
    """Tells a streaming reader which records some names may refer to."""

    def __init__(self, names: Iterable[str]) -> None:
        self._ids = {folded(name) for name in names}
        self._places = {key[:2] for name in self._ids if (key := parse_key(name))}

    def __call__(self, identifier: str, chromosome: str, position: str) -> bool:
        return folded(identifier) in self._ids or make_key(chromosome, position, "", "")[:2] in self._places


def make_key(chromosome: str, position: str, ref: str, alt: str) -> Key:
    chromosome = chromosome.upper().removeprefix("CHR")
    return SAME_CHROMOSOME.get(chromosome, chromosome), position, ref.upper(), alt.upper()


def parse_key(name: str) -> Key | None:
    match = _COORDINATES.fullmatch(name)
    return make_key(*match.groups()) if match else None


def _index(pairs: Iterable[tuple[object, int]]) -> dict:
    index = defaultdict(list)
    for key, column in pairs:
        index[key].append(column)
    return dict(index)
