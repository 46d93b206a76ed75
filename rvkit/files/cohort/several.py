"""Several genotype files of the same samples, such as one for each chromosome, as one."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from rvkit.data.calls import Calls
from rvkit.data.variants import Variants
from rvkit.data.wanted import Wanted
from rvkit.errors import DataError
from rvkit.files.cohort.samples import identifiers, locate
from rvkit.files.cohort.source import Genotypes, Loader, Source
from rvkit.wording import plural


def as_one(sources: Sequence[Source]) -> Source:
    """The samples, and their order, are the first file's."""
    first, orders = sources[0], [_order(sources[0], source) for source in sources]

    def read(rows: np.ndarray, wanted: Callable[[], Wanted] | None) -> Genotypes:
        wanted = wanted and functools.cache(wanted)
        parts = [s.read(rows if order is None else np.sort(order[rows]), wanted) for s, order in zip(sources, orders)]
        starts = np.array([0, *itertools.accumulate(len(part.variants) for part in parts)])

        def loader(columns: np.ndarray) -> Loader:
            owners = np.searchsorted(starts, columns, "right") - 1
            needed = np.unique(owners).tolist() or [0]
            loaders = [(parts[i].loader(columns[owners == i] - starts[i]), orders[i]) for i in needed]
            return functools.partial(_load, loaders)

        return Genotypes(Variants.concatenate([part.variants for part in parts]), loader)

    return replace(
        first,
        name=f"{first.name} and {plural(len(sources) - 1, 'more file')}",
        read=read,
        files=sum((source.files for source in sources), ()),
        variant_lists=sum((source.variant_lists for source in sources), ()),
        n_parts=len(sources),
    )


def _order(first: Source, other: Source) -> np.ndarray | None:
    """Each of the first file's samples' row in the other; None if that is its own."""
    if other is first:
        return None
    order = locate(other.samples, None, *identifiers(first.samples, None, other.name), first.name)
    if len(other.samples) != len(order) or len(np.unique(order[order >= 0])) < len(order):
        raise DataError(
            f"{first.name} and {other.name} have {len(order):,} and {len(other.samples):,} samples, of which they "
            f"share {np.count_nonzero(order >= 0):,}; give files of the same samples, or run them separately."
        )
    return None if (np.diff(order) == 1).all() else order


def _load(loaders: list[tuple[Loader, np.ndarray | None]], rows: np.ndarray) -> Calls:
    parts = []
    for load, order in loaders:
        if order is None:
            parts.append(load(rows))
        else:
            parts.append(load(np.sort(order[rows])).reordered(np.argsort(np.argsort(order[rows]))))
    return Calls.side_by_side(parts)
