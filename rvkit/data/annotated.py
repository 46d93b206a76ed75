"""Sets whose annotations name the variants in another way, so that the two meet only in a genotype file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rvkit.data.regions import RegionSets
from rvkit.data.sets import SetMatch, VariantSets
from rvkit.data.variants import Variants
from rvkit.data.wanted import Wanted

UNANNOTATED = -1


class Consequences(VariantSets):
    """The genes of an annotated VCF, which names each variant by its locus."""


@dataclass(frozen=True)
class AnnotatedSets:
    """They serve wherever `VariantSets` do."""

    sets: VariantSets | RegionSets
    annotated: VariantSets
    only_annotated: bool = False

    @property
    def names(self) -> list[str]:
        """Of the sets."""
        return self.sets.names

    @property
    def labels(self) -> list[str]:
        """The last, empty one stands for no annotation."""
        return [*self.annotated.labels, ""]

    @property
    def used_labels(self) -> list[str]:
        """Those that a member may have."""
        return [*self.annotated.used_labels, *[""] * (not self.only_annotated)]

    @property
    def example(self) -> str:
        """For a message."""
        return self.sets.example

    def with_labels(self, kept: np.ndarray) -> "AnnotatedSets":
        """Only the variants whose label is marked."""
        return replace(self, annotated=self.annotated.with_labels(kept[:-1]), only_annotated=True)

    def wanted(self, indices: Sequence[int], names: Sequence[str]) -> Wanted:
        """The variants of these sets, and these further ones."""
        return self.sets.wanted(indices, names)

    def match(self, indices: Sequence[int], variants: Variants) -> list[SetMatch]:
        """A variant has the annotation for the gene of its set's name, if there is one, and else its severest."""
        codes, own_labels = self._severest(variants), self._own_labels(indices, variants)
        matches, labels = [], self.labels
        for index, (columns, _, absent) in zip(indices, self.sets.match(indices, variants)):
            if (own := own_labels.get(self.names[index])) is None:
                found = [labels[code] for code in codes[columns].tolist()]
            else:
                found = [own.get(column, "") for column in columns.tolist()]
            kept = [place for place, label in enumerate(found) if label or not self.only_annotated]
            matches.append(SetMatch(columns[kept], [found[place] for place in kept], absent))
        return matches

    def _severest(self, variants: Variants) -> np.ndarray:
        """Each variant's label, by its number."""
        codes = np.full(len(variants), UNANNOTATED)
        entries, columns = variants.match(self.annotated.variants)
        order = np.argsort(self.annotated.severities[entries], kind="stable")
        distinct, first = np.unique(columns[order], return_index=True)
        codes[distinct] = self.annotated.annotations[entries[order[first]]]
        return codes

    def _own_labels(self, indices: Sequence[int], variants: Variants) -> dict[str, dict[int, str]]:
        """For the sets that the annotations name too: each column's label."""
        names = {self.names[index] for index in indices}
        genes = [index for index, name in enumerate(self.annotated.names) if name in names]
        matches = zip(genes, self.annotated.match(genes, variants))
        return {self.annotated.names[gene]: dict(zip(own.columns.tolist(), own.labels)) for gene, own in matches}


Sets = VariantSets | RegionSets | AnnotatedSets
