"""Variants' names, and finding a variant by ID or by position and alleles."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rvkit.errors import plural
from rvkit.files.spelling import folded
from rvkit.rare.analysis import MINOR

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
        names, seen = list(self.ids), Counter(self.ids[i] for i in self.distinct.tolist())
        for i, name in enumerate(self.ids):
            if self.chromosomes and (seen[name] > 1 or name == "."):
                names[i] = self.coordinates(i)
        return names

    @cached_property
    def distinct(self) -> np.ndarray:
        """The columns without those that repeat an earlier one's ID, position and alleles."""
        fields = [field for field in (self.ids, self.refs, self.alts, self.chromosomes, self.positions) if field]
        first: dict[tuple, int] = {}
        for column, record in enumerate(zip(*fields)):
            first.setdefault(record, column)
        if repeats := len(self.ids) - len(first):
            logging.getLogger(__name__).info(f"Left out {plural(repeats, 'repeat')} of an earlier variant.")
        return np.array(list(first.values()), np.int64)

    def coordinates(self, column: int) -> str:
        return ":".join(field[column] for field in (self.chromosomes, self.positions, self.refs, self.alts))

    def allele(self, column: int, flipped: bool) -> str:
        return (self.refs if flipped else self.alts)[column] or TABLE_ALLELES[not flipped]

    def flips(self, column: int, allele: str) -> int | None:
        """Whether this allele flips the variant; MINOR where the files cannot be compared; None for a clash."""
        ref, alt = self.refs[column].upper(), self.alts[column].upper()
        if (allele in TABLE_ALLELES) != (not alt):
            return MINOR
        if allele.upper() == (alt or "ALT"):
            return 0
        return 1 if allele.upper() == ref or not ref else None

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
        return self._index(lambda i: {self.names[i], self.ids[i], *self.ids[i].split(";")} - {"."})

    @cached_property
    def _by_folded_name(self) -> dict:
        return self._index(lambda i: [folded(self.names[i])])

    @cached_property
    def _by_key(self) -> dict:
        if not self.chromosomes:
            return self._index(lambda i: [parse_key(self.ids[i])])
        return self._index(lambda i: [make_key(self.chromosomes[i], self.positions[i], self.refs[i], self.alts[i])])

    def _index(self, keys: Callable[[int], Iterable[object]]) -> dict:
        index = defaultdict(list)
        for column in self.distinct.tolist():
            for key in keys(column):
                index[key].append(column)
        return dict(index)


class Wanted:
    """Tells a streaming reader which records some names may refer to."""

    def __init__(self, names: Iterable[str]) -> None:
        self._ids = {folded(name) for name in names}
        self._places = {key[:2] for name in self._ids if (key := parse_key(name))}

    def __call__(self, identifier: str, chromosome: str, position: str) -> bool:
        ids = [folded(name) for name in (identifier, *identifier.split(";"))]
        return not self._ids.isdisjoint(ids) or make_key(chromosome, position, "", "")[:2] in self._places


def make_key(chromosome: str, position: str, ref: str, alt: str) -> Key:
    chromosome = chromosome.upper().removeprefix("CHR")
    return SAME_CHROMOSOME.get(chromosome, chromosome), position, ref.upper(), alt.upper()


def parse_key(name: str) -> Key | None:
    match = _COORDINATES.fullmatch(name)
    return make_key(*match.groups()) if match else None
