"""The coding of a mutational scan: columns for mutations and for measured pairs of them, and none for the wild type.

With a column for every cell, the pair (mutant here, wild type there) would all but repeat the mutant's own
column, and a penalty would spread first-order effects over the pairs.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rvkit.errors import DataError
from rvkit.rfa.coding.base import Terms
from rvkit.rfa.design.space import up_to_order
from rvkit.rfa.design.sparse import SparseDesign
from rvkit.rfa.library import Library
from rvkit.rfa.mutants import MutationPairs, pair_keys

MOST_PAIRS = 10_000_000  # summed over the rows
MOST_LONE_PAIRS = 100_000  # in larger libraries, a pair of mutations that one row carries has only its sites' part


@dataclass(frozen=True, eq=False)
class WildTypeCoding:
    """The first columns are a grid of sites x alphabet, measured or not; those of `pairs` follow.

    After the sites that vary, the grid has a row for each letter. It stands for any site with that wild type
    at which no mutation was measured.
    """

    library: Library
    binary: bool
    pairs: MutationPairs | None = None  # without effects

    @classmethod
    def of(cls, library: Library, order: int, binary: bool) -> "WildTypeCoding":
        """Of order 1 or 2."""
        mutants, n_letters = library.mutants, len(library.alphabet)
        count = mutants.pair_counts.sum()
        if order == 1 or not count:
            return cls(library, binary)
        if count > MOST_PAIRS:
            raise DataError(
                f"the rows carry {count:,} pairs of mutations, and the limit is {MOST_PAIRS:,}; use `order=1`."
            )
        _, site_keys, keys = pair_keys(mutants, len(library.states), n_letters)
        keys, carriers = np.unique(keys, return_counts=True)
        if np.count_nonzero(carriers == 1) > MOST_LONE_PAIRS:
            keys = keys[carriers > 1]
        pairs = MutationPairs(library.wild_letters, n_letters, np.unique(site_keys), keys, np.zeros(0))
        return cls(library, binary, pairs)

    @property
    def order(self) -> int:
        """1 or 2."""
        return 2 if self.pairs else 1

    @cached_property
    def wild_letters(self) -> np.ndarray:
        """Of each row of the grid."""
        return np.concatenate([self.library.wild_letters, np.arange(len(self.library.alphabet))])

    @property
    def grid_size(self) -> int:
        """The number of first-order columns."""
        return len(self.wild_letters) * len(self.library.alphabet)

    @cached_property
    def design(self) -> SparseDesign:
        """The rows of each column."""
        mutants, size = self.library.mutants, self.grid_size
        rows, columns = mutants.rows, mutants.mutations
        if self.pairs:
            pair_rows, places = self.pairs.entries(mutants)
            rows, columns = np.concatenate([rows, pair_rows]), np.concatenate([columns, size + places])
            size += len(self.pairs.site_pair_of)
        indptr = np.concatenate([[0], np.cumsum(np.bincount(columns, minlength=size))])
        by_column = rows[np.argsort(columns, kind="stable")].astype(np.uint32)
        return SparseDesign(mutants.n_rows, indptr, by_column, np.ones(size), np.zeros(size))

    def terms(self, effects: np.ndarray) -> Terms:
        """The measured states' effects less their site's mean. Pairs stay as they are, against the wild type."""
        lines = [row[letters] for row, letters in zip(self.mutation_effects(effects), self.library.letters)]
        centred = [(line - line.mean())[1 if self.binary else 0 :] for line in lines]
        pairs = self.pairs and replace(self.pairs, effects=effects[self.grid_size :])
        space = up_to_order(self.library.n_states, 1, self.binary)
        return Terms(space, float(sum(line.mean() for line in lines)), np.concatenate(centred), pairs)

    def mutation_effects(self, effects: np.ndarray) -> np.ndarray:
        """The grid itself, with its further rows."""
        return effects[: self.grid_size].reshape(len(self.wild_letters), -1)
