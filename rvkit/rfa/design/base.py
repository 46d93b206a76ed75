"""The design matrix X as the solver sees it: a few products, with X itself never built."""

from typing import Protocol

import numpy as np

from rvkit.errors import DataError
from rvkit.rfa.design import cells
from rvkit.rfa.design.space import SMALLER, Space
from rvkit.rfa.design.sparse import SparseDesign
from rvkit.rfa.design.walsh import WalshDesign
from rvkit.rfa.solver.lasso import Curvature
from rvkit.runtime import machine

MOST_WALSH_SITES = 24
MOST_WALSH_EFFECTS = 6000  # its solver holds their Gram matrix
CHEAP_TRANSFORM = 100_000  # operations that are not worth avoiding
CONSTANT_COLUMN = 1e-12  # a variance below this share of the mean square is rounding
BYTES_PER_ENTRY = 4
BYTES_PER_ROW = 250  # of one fit's working vectors


class Design(Protocol):
    """X less a constant in each column, which the intercept absorbs."""

    @property
    def offset(self) -> np.ndarray:
        """Those constants."""

    def scores(self, effects: np.ndarray) -> np.ndarray:
        """X effects."""

    def totals(self, values: np.ndarray) -> np.ndarray:
        """X' values."""

    def squares(self, weights: np.ndarray) -> np.ndarray:
        """The diagonal of X' diag(weights) X."""

    def curvature(self, weights: np.ndarray, others: np.ndarray, columns: np.ndarray, most_gram: int) -> Curvature:
        """X' diag(weights) X and `others` X, in these columns."""

    def subset(self, columns: np.ndarray) -> "Design":
        """Only these columns."""


def make_design(space: Space, genotypes: np.ndarray, fits_at_once: int = 1) -> Design:
    """The cheaper design for these sites x rows. One that would not fit in memory is refused."""
    if _suits_walsh(space, genotypes):
        return WalshDesign.of(space, genotypes)
    require_memory(space, genotypes, fits_at_once)
    return SparseDesign(genotypes.shape[1], *cells.sparse_columns(space, genotypes))


def _suits_walsh(space: Space, genotypes: np.ndarray) -> bool:
    """Whether a transform of the whole space is cheaper than a pass over the rows."""
    n_sites, n_rows = genotypes.shape
    fits = space.binary and n_sites <= MOST_WALSH_SITES and space.size <= MOST_WALSH_EFFECTS
    return fits and 2**n_sites * n_sites <= max(n_rows * space.size, CHEAP_TRANSFORM)


def require_memory(space: Space, genotypes: np.ndarray, fits_at_once: int) -> None:
    """For a sparse design and its fits."""
    entries, n_rows = cells.most_entries(space, genotypes), genotypes.shape[1]
    needed = (1 + fits_at_once) * entries * BYTES_PER_ENTRY + fits_at_once * n_rows * BYTES_PER_ROW
    if needed > machine.memory():
        raise DataError(
            f"this model ({space.size:,} effects, {n_rows:,} genotypes) needs about {needed / 1e9:,.1f} GB and "
            f"{machine.memory() / 1e9:,.1f} GB are available; use fewer `jobs`, {SMALLER}."
        )


def column_variances(design: Design, weights: np.ndarray) -> np.ndarray:
    """E[x^2] - E[x]^2 of each column, under the rows' weights."""
    share = weights / weights.sum()
    squares = design.squares(share)
    variances = squares - design.totals(share) ** 2
    return np.where(variances > CONSTANT_COLUMN * squares, variances, 0)
