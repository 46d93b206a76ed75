"""Sets of variants, such as genes, with each member's annotation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from rvkit.data import arrow
from rvkit.data.annotations import severity
from rvkit.data.arrow import Texts
from rvkit.data.variants import Variants
from rvkit.data.wanted import Wanted


class SetMatch(NamedTuple):
    """One set among the variants of a genotype file."""

    columns: np.ndarray  # rising
    labels: list[str]  # each one's annotation
    absent: list[str]  # the names that match nothing


@dataclass(frozen=True)
class VariantSets:
    """The members of set i are entries indptr[i] to indptr[i + 1]."""

    names: list[str]
    indptr: np.ndarray
    variants: Texts
    annotations: np.ndarray  # of each entry, as an index into the labels
    labels: list[str]  # an empty one stands for no annotation

    @classmethod
    def of(
        cls, sets: Texts, variants: Texts, annotations: Texts | None = None, names: Sequence[str] = ()
    ) -> "VariantSets":
        """From a set's name for each entry. Sets keep their order, and `names` may add empty ones."""
        names = list(names) or arrow.factorize(sets)[1]
        owners = arrow.positions(sets, arrow.texts(names))
        order = np.argsort(owners, kind="stable")
        codes, labels = (np.zeros(len(sets), np.int32), [""]) if annotations is None else arrow.factorize(annotations)
        indptr = np.searchsorted(owners[order], np.arange(len(names) + 1))
        return cls(names, indptr, arrow.take(variants, order), codes[order], labels)

    @property
    def severities(self) -> np.ndarray:
        """Of each entry's annotation; the severest is 0."""
        return np.array([severity(label) for label in self.labels], np.int8)[self.annotations]

    @property
    def used_labels(self) -> list[str]:
        """Those that some entry has."""
        return [self.labels[code] for code in np.unique(self.annotations).tolist()]

    @property
    def example(self) -> str:
        """For a message."""
        return "".join(self.variants[:1].to_pylist())

    def wanted(self, indices: Sequence[int], names: Sequence[str]) -> Wanted:
        """The variants of these sets, and these further ones."""
        return Wanted(pa.concat_arrays([arrow.take(self.variants, self.entries(indices)), arrow.texts(names)]))

    def members(self, index: int) -> list[str]:
        """The names that one set lists."""
        return self.variants[self.indptr[index] : self.indptr[index + 1]].to_pylist()

    def entries(self, indices: Iterable[int]) -> np.ndarray:
        """Those of these sets."""
        return np.concatenate([np.arange(*self.indptr[index : index + 2]) for index in indices] or [np.zeros(0, int)])

    def with_labels(self, kept: np.ndarray) -> "VariantSets":
        """Only the entries whose label is marked."""
        entries = np.flatnonzero(kept[self.annotations])
        variants, annotations = arrow.take(self.variants, entries), self.annotations[entries]
        return VariantSets(self.names, np.searchsorted(entries, self.indptr), variants, annotations, self.labels)

    def match(self, indices: Sequence[int], variants: Variants) -> list[SetMatch]:
        """Look up these sets, whose indices rise. A variant that a set lists twice has its severest annotation."""
        entries = self.entries(indices)
        which, columns = variants.match(arrow.take(self.variants, entries))
        found, absent = entries[which], np.delete(entries, which)
        severities, matches = self.severities[found], []
        for index in indices:
            own = slice(*np.searchsorted(found, self.indptr[index : index + 2]))
            order = np.argsort(severities[own], kind="stable")
            distinct, first = np.unique(columns[own][order], return_index=True)
            unmatched = absent[slice(*np.searchsorted(absent, self.indptr[index : index + 2]))]
            names = arrow.take(self.variants, unmatched).to_pylist() if len(unmatched) else []
            labels = [self.labels[code] for code in self.annotations[found[own][order[first]]].tolist()]
            matches.append(SetMatch(distinct, labels, list(dict.fromkeys(names))))
        return matches
