"""What the cells of a table of votes mean: yes and no, or classes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rvkit.data.votes import ABSENT
from rvkit.files.votes.classes import Classes
from rvkit.files.votes.labels import Labels
from rvkit.files.votes.spellings import Spellings


@dataclass(frozen=True)
class Vocabulary:
    """For one file."""

    labels: Labels
    classes: Classes

    @cached_property
    def spellings(self) -> Spellings:
        """Those met so far."""
        return Spellings([*self.labels.texts, *self.classes.texts])

    def settle(
        self, name: str, predictors: Sequence[str], count: Callable[[], np.ndarray], is_crowd: bool
    ) -> tuple[np.ndarray, tuple[str, ...]]:
        """Predictors x spellings of classes or ABSENT, with one row if all read alike; and the classes, if not two.

        `count` gives predictors x spellings, which plain yes and no can do without.
        """
        spellings = self.spellings
        if self.labels.texts:
            return self.labels.by_predictor(name, spellings, predictors, count() > 0, is_crowd), ()
        if self.classes.are_meant(spellings):
            classes, meanings = self.classes.number(name, spellings)
            given = count()[:, meanings != ABSENT] @ np.eye(len(classes))[meanings[meanings != ABSENT]]
            if not self.classes.are_strays(classes, given):
                self.classes.require_common_spelling(name, predictors, classes, given > 0)
                return meanings[None], classes
        return self.labels.meanings(name, spellings)[None], ()
