"""What every kind of genotype file gives: samples first, and then the calls of those that are analysed."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rvkit.data.calls import Calls
from rvkit.data.variants import Variants
from rvkit.data.wanted import Wanted
from rvkit.errors import DataError
from rvkit.files.table import Table

DENSE_CALLS = 4_000_000  # at any one time
Loader = Callable[[np.ndarray], Calls]  # of the analysed rows; small, and can be sent to a worker


@dataclass(frozen=True)
class Genotypes:
    """A file's variants, and a way to load the calls of some of them."""

    variants: Variants
    plain_loader: Callable[[np.ndarray], Loader]  # of rising columns

    def loader(self, columns: np.ndarray) -> Loader:
        """Of these rising columns. The other ALTs of their sites are read too, to tell which calls are REF."""
        sites = self.variants.sites
        if sites is None:
            return self.plain_loader(columns)
        own = np.unique(sites[columns])
        first, last = np.searchsorted(sites, own), np.searchsorted(sites, own, "right")
        if (last - first == 1).all():
            return self.plain_loader(columns)
        whole = np.repeat(last - np.cumsum(last - first), last - first) + np.arange((last - first).sum())
        return functools.partial(_load_sites, self.plain_loader(whole), sites[whole], np.searchsorted(whole, columns))


@dataclass(frozen=True)
class Source:
    """An opened genotype file."""

    name: str
    samples: Table  # the file's identifiers and other columns that are not genotypes
    read: Callable[[np.ndarray, Callable[[], Wanted] | None], Genotypes]  # of the analysed rows
    plink: bool = False  # whether its PHENOTYPE column follows PLINK's coding
    files: tuple[str, ...] = ()  # that hold the genotypes; none for data in memory
    variant_lists: tuple[tuple[str, str], ...] = ()  # the name and path of each file that may have an INFO column
    n_parts: int = 1  # how many inputs it joins


def in_memory(variants: Variants, calls: Calls, stored: np.ndarray | None = None) -> Genotypes:
    """`stored` has the variants, rising, whose calls were kept."""

    def loader(columns: np.ndarray) -> Loader:
        if stored is not None:
            places = np.searchsorted(stored, columns)
            if (lost := stored.take(places, mode="clip") != columns if len(stored) else columns >= 0).any():
                raise DataError(f"the calls of {variants.names_of(columns[lost])[0]} were not read; list it by its ID.")
            columns = places
        return functools.partial(_loaded, calls.variants(columns))

    return Genotypes(variants, loader)


def _loaded(calls: Calls, _: np.ndarray) -> Calls:
    return calls


def _load_sites(load: Loader, sites: np.ndarray, wanted: np.ndarray, rows: np.ndarray) -> Calls:
    return load(rows).with_true_reference(sites).variants(wanted)
