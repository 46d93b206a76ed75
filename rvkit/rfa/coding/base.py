"""What a coding must provide."""

from typing import NamedTuple, Protocol

import numpy as np

from rvkit.rfa.design.space import Space
from rvkit.rfa.design.sparse import SparseDesign
from rvkit.rfa.library import Library
from rvkit.rfa.mutants import MutationPairs


class Terms(NamedTuple):
    """Effects as a model holds them."""

    space: Space
    shift: float  # what the intercept gains
    effects: np.ndarray  # with a mean of 0 over each site
    pairs: MutationPairs | None = None


class Coding(Protocol):
    """Columns for the genotypes of a library."""

    @property
    def library(self) -> Library:
        """The rows."""

    @property
    def order(self) -> int:
        """The most sites of any column."""

    @property
    def design(self) -> SparseDesign:
        """The rows of each column."""

    def terms(self, effects: np.ndarray) -> Terms:
        """From an effect for each column."""

    def mutation_effects(self, effects: np.ndarray) -> np.ndarray:
        """Sites x alphabet: what each state alone adds to the reference's score. NaN if there is no column for it."""
