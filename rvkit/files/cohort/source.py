"""What every kind of genotype file gives: samples first, and then the calls of those that are analysed."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rvkit.files.cohort.variants import Variants, Wanted
from rvkit.files.table import Table
from rvkit.rare.calls import Calls

BLOCK_CALLS = 16_000_000  # genotypes that are dense at any one time
Loader = Callable[[np.ndarray], Calls]  # of the analysed rows; small, and can be sent to a worker


@dataclass(frozen=True)
class Genotypes:
    variants: Variants
    loader: Callable[[np.ndarray], Loader]  # of some columns


@dataclass(frozen=True)
class Source:
    name: str
    samples: Table  # the file's identifiers and other columns that are not genotypes
    read: Callable[[np.ndarray, Wanted | None], Genotypes]  # of the analysed rows
    plink: bool = False  # whether its PHENOTYPE column follows PLINK's coding
    files: tuple[str, ...] = ()  # that hold the genotypes


def in_memory(variants: Variants, calls: Calls, stored: np.ndarray | None = None) -> Genotypes:
    """`stored` has the variants, rising, whose calls were kept."""

    def loader(columns: np.ndarray) -> Loader:
        columns = columns if stored is None else np.searchsorted(stored, columns)
        whole = np.array_equal(columns, np.arange(calls.matrix.shape[1]))
        return functools.partial(_loaded, calls if whole else calls.variants(columns))

    return Genotypes(variants, loader)


def _loaded(calls: Calls, _: np.ndarray) -> Calls:
    return calls
