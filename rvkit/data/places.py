"""Where each of a file's variants lies."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rvkit.data import arrow
from rvkit.data.loci import Loci, usual_chromosome

NOWHERE = -1
POSITION_BITS = 40


@dataclass(frozen=True)
class Places:
    """Chromosomes have their usual names, so that every format of a cohort gives the same."""

    chromosomes: list[str]
    codes: np.ndarray  # each variant's chromosome, or NOWHERE
    positions: np.ndarray

    @classmethod
    def of(cls, n_variants: int, columns: np.ndarray, loci: Loci) -> "Places":
        """From the loci of those columns that have one."""
        own, names = arrow.factorize(loci.chromosomes)
        chromosomes, usual = np.unique(list(map(usual_chromosome, names)), return_inverse=True)
        codes, positions = np.full(n_variants, NOWHERE, np.int64), np.zeros(n_variants, np.int64)
        codes[columns], positions[columns] = usual[own], loci.positions
        return cls(chromosomes.tolist(), codes, positions)

    def start(self, columns: np.ndarray) -> tuple[str | None, int | None]:
        """The chromosome that has most of these variants, and their first position on it."""
        if not len(columns := columns[self.codes[columns] != NOWHERE]):
            return None, None
        code = np.bincount(self.codes[columns]).argmax()
        return self.chromosomes[code], int(self.positions[columns[self.codes[columns] == code]].min())

    def within(self, chromosome: str, first: int, last: int) -> np.ndarray:
        """The variants from the first position to the last."""
        if chromosome not in self.chromosomes:
            return np.zeros(0, np.int64)
        (keys, order), base = self._sorted, self.chromosomes.index(chromosome) << POSITION_BITS
        return order[slice(*np.searchsorted(keys, [base + first, base + min(last + 1, 1 << POSITION_BITS)]))]

    @cached_property
    def _sorted(self) -> tuple[np.ndarray, np.ndarray]:
        keys = (self.codes << POSITION_BITS) + self.positions
        order = np.argsort(keys, kind="stable")
        return keys[order], order
