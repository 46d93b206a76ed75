"""The published chi-square score."""

from collections.abc import Sequence

import numpy as np

from rvkit.rare.scores.base import Ranking, Score
from rvkit.runtime.parallel import Map, Progress


class Univariate(Score):
    """scikit-learn's `chi2` of a bin's value: (A - pT)^2 / (T p (1 - p)) for A of T alleles in a share p of cases."""

    def __call__(self, bins: np.ndarray) -> np.ndarray:
        """The chi-square."""
        return self.chi_square(bins)

    def search(self, starts: Sequence[np.ndarray], run: Map, progress: Progress) -> Ranking:
        """The exact optimum joins the last population, unless size limits or start bins exclude it."""
        bins, history = self.evolve(starts, self, progress)
        optimum, (fewest, most) = self.chi_square.best_bins()[0], self.size_limits
        if fewest <= len(optimum) <= most and not starts:
            bins = np.vstack([self.cohort.row(optimum), bins])
        return self.ranked(bins, history)
