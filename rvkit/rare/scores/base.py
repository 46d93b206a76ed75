"""What a score must provide. `__call__` is enough; the rest is the published search, which a score may refine."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from rvkit.parameters import load_plugin
from rvkit.rare.chisquare import ChiSquare
from rvkit.rare.cohort import NO_PARTNER, Cohort
from rvkit.rare.null_models.base import NullModel
from rvkit.rare.parameters import RareParameters
from rvkit.rare.search.evolve import History, Scorer, evolve, first_population
from rvkit.runtime.parallel import Map, Progress

TIE_DECIMALS = 10


@dataclass(frozen=True)
class Ranking:
    """What a search found."""

    bins: np.ndarray  # bins x features, best first and all different
    scores: np.ndarray
    partners: np.ndarray  # the common feature that each was scored with
    history: History
    marginal_bin: np.ndarray  # the members of a good bin that was chosen without regard to any common feature

    @classmethod
    def of(
        cls, bins: np.ndarray, scores: np.ndarray, partners: np.ndarray, history: History, marginal_bin: np.ndarray
    ) -> "Ranking":
        """From bins in any order, with repeats."""
        first: dict[bytes, int] = {}
        for index in np.argsort(-scores.round(TIE_DECIMALS), kind="stable"):
            first.setdefault(bins[index].tobytes(), index)
        order = list(first.values())
        return cls(bins[order], scores[order], partners[order], history, marginal_bin)


@dataclass(frozen=True)
class Score(ABC):
    """Scores the bins of one cohort. Higher is better."""

    adjusts: ClassVar[bool] = False  # whether it can take covariates and measurements
    own_options: ClassVar[tuple[str, ...]] = ("max_bins_per_feature",)  # of those that only some scores use
    supported_above: ClassVar[float] = -np.inf  # bins that score no more are not listed
    is_random: ClassVar[bool] = False  # then the survivors are scored anew in each generation
    patience: ClassVar[int] = 0  # the default, in a search of all variants
    scan_patience: ClassVar[int] = 0

    cohort: Cohort
    null: NullModel
    parameters: RareParameters
    rng: np.random.Generator

    @abstractmethod
    def __call__(self, bins: np.ndarray) -> np.ndarray:
        """The score of each row of bins x features, which has 1 for a member and 0 for the others."""

    def listed(self, bins: np.ndarray, partner: int = NO_PARTNER) -> np.ndarray:
        """The scores to report, whatever the bins' sizes."""
        return self(bins)

    def search(self, starts: Sequence[np.ndarray], run: Map, progress: Progress) -> Ranking:
        """Evolve a population from these bins' members, or from random bins."""
        return self.ranked(*self.evolve(starts, self, progress))

    def losses(self, bins: np.ndarray, partner: int) -> np.ndarray:
        """What the first bin's score loses without each of its features."""
        scores = self.listed(without_each_member(bins[0]), partner)
        return scores[-1] - scores[:-1]

    def evolve(self, starts: Sequence[np.ndarray], scorer: Scorer, progress: Progress) -> tuple[np.ndarray, History]:
        """The genetic algorithm's last population, and its history."""
        bins = first_population(self.parameters, self.cohort.n_features, starts, self.rng)
        return evolve(self.parameters, bins, scorer, self.rng, self.is_random, progress)

    def ranked(self, bins: np.ndarray, history: History) -> Ranking:
        """By their listed scores."""
        no_partners = np.full(len(bins), NO_PARTNER)
        return Ranking.of(bins, self.listed(bins), no_partners, history, self.chi_square.best_bins()[0])

    @cached_property
    def chi_square(self) -> ChiSquare:
        """Which the p-value uses under every score."""
        return ChiSquare.of(self.cohort, self.null)

    @property
    def size_limits(self) -> tuple[int, int]:
        """The fewest and the most features of a bin."""
        return self.parameters.size_limits(self.cohort.n_features)


def score_named(name: str) -> type[Score]:
    """The score in the module of this name."""
    return load_plugin("rvkit.rare.scores", name, Score)


def without_each_member(row: np.ndarray) -> np.ndarray:
    """The bin less each of its features in turn, and last the bin itself."""
    members = np.flatnonzero(row)
    bins = np.repeat(row[None], len(members) + 1, axis=0)
    bins[np.arange(len(members)), members] = 0
    return bins
