"""The reference-free coding: a column for each cell of each site-combination, or for each product of signs."""

import functools
from dataclasses import dataclass

import numpy as np

from rvkit.rfa.coding.base import Terms
from rvkit.rfa.design import cells
from rvkit.rfa.design.space import Space
from rvkit.rfa.design.sparse import SparseDesign
from rvkit.rfa.library import Library
from rvkit.rfa.model import zero_mean

SIGNS = np.array([-1.0, 1.0])


@dataclass(frozen=True, eq=False)
class CellCoding:
    """It treats all states alike."""

    library: Library
    space: Space

    @property
    def order(self) -> int:
        """The most sites of any term."""
        return int(self.space.orders.max())

    @functools.cached_property
    def design(self) -> SparseDesign:
        """The rows of each column."""
        return SparseDesign(len(self.library.rows), *cells.sparse_columns(self.space, self.library.codes))

    def terms(self, effects: np.ndarray) -> Terms:
        """With each marginal mean moved into the lower term."""
        return Terms(*zero_mean(self.space, effects))

    def mutation_effects(self, effects: np.ndarray) -> np.ndarray:
        """Each term adds its line of effects through the reference's cell."""
        library, reference = self.library, self.library.reference.tolist()
        lines = [np.zeros(count) for count in library.n_states]
        for term, block in self.space.blocks(effects):
            for axis, site in enumerate(term):
                others = [reference[other] for other in term if other != site]
                if self.space.binary:
                    lines[site] += block.item() * SIGNS[others].prod() * SIGNS
                else:
                    lines[site] += block[(*others[:axis], slice(None), *others[axis:])]
        table = np.full((len(lines), len(library.alphabet)), np.nan)
        for site in {site for term in self.space.terms for site in term}:
            table[site, library.letters[site]] = lines[site] - lines[site][reference[site]]
        return table
