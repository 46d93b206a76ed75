"""Sets that are regions of the genome, whose members are whichever variants a genotype file has there."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rvkit.data import arrow
from rvkit.data.sets import SetMatch
from rvkit.data.variants import Variants
from rvkit.data.wanted import Span, Wanted


@dataclass(frozen=True)
class RegionSets:
    """They serve wherever `VariantSets` do, and have no annotations."""

    labels: ClassVar = [""]
    used_labels: ClassVar = [""]
    names: list[str]
    spans: list[list[Span]]  # of each set

    @property
    def example(self) -> str:
        """For a message."""
        return "{}:{}-{}".format(*self.spans[0][0])

    def wanted(self, indices: Sequence[int], names: Sequence[str]) -> Wanted:
        """The variants of these sets, and these further ones."""
        return Wanted(arrow.texts(names), (span for index in indices for span in self.spans[index]))

    def match(self, indices: Sequence[int], variants: Variants) -> list[SetMatch]:
        """Look up these sets."""
        found = (np.concatenate([variants.places.within(*span) for span in self.spans[index]]) for index in indices)
        return [SetMatch(columns, [""] * len(columns), []) for columns in map(np.unique, found)]
