"""Masks: the variants of a set that have certain annotations, up to a frequency."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rvkit.data.annotations import DAMAGING, LOF, MISSENSE, SYNONYMOUS, severity

SINGLETON = "singleton"  # in place of a frequency: one copy of the allele
EVERYTHING = "all"
USUAL_MASKS = {
    "lof": {LOF},
    "lof_damaging": {LOF, DAMAGING},
    "lof_missense": {LOF, DAMAGING, MISSENSE},
    "synonymous": {SYNONYMOUS},
}


@dataclass(frozen=True)
class Masks:
    """Each mask is taken at each frequency bin."""

    labels: dict[str, list[str]]  # the annotations in each mask, by its name
    frequencies: tuple[float, ...]  # falling from the cutoff; singletons come after them

    @classmethod
    def usual(cls, labels: Sequence[str], frequencies: tuple[float, ...]) -> "Masks":
        """By severity, where these annotations have any variant of the kind that a mask adds; and all variants."""
        present = set(map(severity, labels))
        kept = {name: kinds for name, kinds in USUAL_MASKS.items() if max(kinds) in present}
        masks = {name: [label for label in labels if severity(label) in kinds] for name, kinds in kept.items()}
        return cls(masks | {EVERYTHING: list(labels)}, frequencies)

    @cached_property
    def names(self) -> list[tuple[str, str]]:
        """The mask and the frequency bin of each row of `members`."""
        bins = [*(f"{frequency:g}" for frequency in self.frequencies), SINGLETON]
        return [(name, own) for name in self.labels for own in bins]

    def members(self, annotations: Sequence[str], frequencies: np.ndarray, allele_counts: np.ndarray) -> np.ndarray:
        """`names` x these rare variants. As in regenie, a bin includes its upper limit."""
        numbers, masks_of_label = self._lookup
        by_label = masks_of_label[[numbers.get(label, -1) for label in annotations]].T
        by_frequency = np.vstack([frequencies <= np.array(self.frequencies)[:, None], allele_counts == 1])
        return (by_label[:, None] & by_frequency).reshape(len(self.names), len(frequencies))

    @cached_property
    def _lookup(self) -> tuple[dict[str, int], np.ndarray]:
        """Each label's number, and labels x masks, with a last row for any other label."""
        numbers = {label: number for number, label in enumerate(set().union(*self.labels.values()))}
        masks_of_label = np.zeros((len(numbers) + 1, len(self.labels)), bool)
        for index, labels in enumerate(self.labels.values()):
            masks_of_label[[numbers[label] for label in labels], index] = True
        return numbers, masks_of_label
