"""Genotypes as lists of mutations, so that the cost follows the mutations and not the sites."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Mutants:
    """A mutation is the number site x (states in the alphabet) + state."""

    n_rows: int
    rows: np.ndarray  # rising
    mutations: np.ndarray  # rising within a row

    @classmethod
    def of(cls, n_rows: int, n_letters: int, sites: Iterable[tuple[np.ndarray, np.ndarray, int]]) -> "Mutants":
        """From each site's codes, the place in the alphabet of each code, and that of the wild type."""
        rows, mutations = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
        for site, (line, letters, wild) in enumerate(sites):
            wild_code = next(iter(np.flatnonzero(letters == wild).tolist()), -1)
            rows.append(np.flatnonzero(line != wild_code))
            mutations.append(site * n_letters + letters[line[rows[-1]]])
        all_rows = np.concatenate(rows)
        order = np.argsort(all_rows, kind="stable")
        return cls(n_rows, all_rows[order], np.concatenate(mutations)[order])

    @cached_property
    def counts(self) -> np.ndarray:
        """Each row's number of mutations."""
        return np.bincount(self.rows, minlength=self.n_rows)

    @property
    def pair_counts(self) -> np.ndarray:
        """Each row's number of pairs of mutations."""
        return self.counts * (self.counts - 1) // 2

    def pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The row and the two mutations of every pair that a row carries."""
        places = np.arange(len(self.rows))
        later = np.cumsum(self.counts)[self.rows] - 1 - places
        first = np.repeat(places, later)
        second = first + 1 + np.arange(len(first)) - np.repeat(np.cumsum(later) - later, later)
        return self.rows[first], self.mutations[first], self.mutations[second]


@dataclass(frozen=True, eq=False)
class MutationPairs:
    """What two mutations add to their single effects: a part for their two sites, and a part of their own.

    A key is first x (the number of possible ones) + second, and the keys rise.
    """

    wild_letters: np.ndarray  # each site's, as a place in the alphabet
    n_letters: int
    site_keys: np.ndarray
    keys: np.ndarray
    effects: np.ndarray  # for `site_keys`, and then for `keys`

    def entries(self, mutants: Mutants) -> tuple[np.ndarray, np.ndarray]:
        """The row and the place in `effects` of each part that a row carries."""
        rows, site_keys, keys = pair_keys(mutants, len(self.wild_letters), self.n_letters)
        known = np.concatenate([self.site_keys, self._own_start + self.keys])
        wanted = np.concatenate([site_keys, self._own_start + keys])
        places = np.searchsorted(known, wanted).clip(max=len(known) - 1)
        found = known[places] == wanted
        return np.tile(rows, 2)[found], places[found]

    def scores(self, mutants: Mutants) -> np.ndarray:
        """Each row's sum."""
        rows, places = self.entries(mutants)
        return np.bincount(rows, self.effects[places], mutants.n_rows)

    @property
    def sites(self) -> np.ndarray:
        """Effects x their two sites."""
        first, second = np.divmod(self.site_keys, len(self.wild_letters))
        return np.concatenate([np.transpose([first, second]), self.mutations // self.n_letters])

    @property
    def mutations(self) -> np.ndarray:
        """`keys` x their two mutations."""
        return np.transpose(np.divmod(self.keys, len(self.wild_letters) * self.n_letters))

    @cached_property
    def site_pair_of(self) -> np.ndarray:
        """Each effect's place in `site_keys`."""
        return np.searchsorted(self.site_keys, self.sites @ [len(self.wild_letters), 1])

    @property
    def _own_start(self) -> int:
        return len(self.wild_letters) ** 2


def pair_keys(mutants: Mutants, n_sites: int, n_letters: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For every pair that a row carries: the row, the key of the two sites, and that of the two mutations."""
    rows, first, second = mutants.pairs()
    return rows, first // n_letters * n_sites + second // n_letters, first * n_sites * n_letters + second
