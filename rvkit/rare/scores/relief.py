"""The published MultiSURF score of a whole population of bins."""

import math
from typing import ClassVar

import numpy as np

from rvkit.errors import import_extra
from rvkit.rare.cohort import NO_PARTNER, SPARSE_ARRAYS
from rvkit.rare.multisurf import multisurf
from rvkit.rare.scores.base import Score, without_each_member
from rvkit.runtime.jit import kernel

DECIMALS = 12  # so that both engines rank equal scores alike
LISTING_SAMPLES = 5000  # the listed scores use all samples up to this many
FULL_COST_MEMBERS = 10  # the losses of a larger bin use fewer samples, since a score costs their square


class Relief(Score):
    """MultiSURF of all the bins' values together with the common features, on a fresh sample each time."""

    own_options = ("max_bins_per_feature", "sample_size", "engine")
    is_random = True
    alone: ClassVar[bool] = False  # whether each bin is scored without the others

    def __call__(self, bins: np.ndarray) -> np.ndarray:
        """On `sample_size` samples."""
        return self._on_sample(bins, self.parameters.sample_size, self.rng)

    def listed(self, bins: np.ndarray, partner: int = NO_PARTNER, samples: int = LISTING_SAMPLES) -> np.ndarray:
        """On more samples, and always the same ones."""
        size = self.parameters.sample_size and max(self.parameters.sample_size, samples)
        return self._on_sample(bins, size, np.random.default_rng(self.parameters.seed))

    def losses(self, bins: np.ndarray, partner: int) -> np.ndarray:
        """Each smaller bin takes the first one's place among the others."""
        smaller = without_each_member(bins[0])
        samples = int(LISTING_SAMPLES * math.sqrt(min(1, FULL_COST_MEMBERS / (len(smaller) - 1))))
        if self.alone:
            scores = self.listed(smaller, partner, samples)
        else:
            scores = np.array([self.listed(np.vstack([row, bins[1:]]), partner, samples)[0] for row in smaller])
        return scores[-1] - scores[:-1]

    def _on_sample(self, bins: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
        """A size of 0 is all samples."""
        n = self.cohort.n_samples
        sample = rng.choice(n, size, replace=False) if 0 < size < n else np.arange(n)
        cases = self.null.y[sample] == 1
        if not 0 < np.count_nonzero(cases) < len(cases):
            return np.zeros(len(bins))
        values = _values(*self.cohort.by_sample, bins.T.copy(), self.cohort.common, sample)
        engine = _with_skrebate if self.parameters.engine == "skrebate" else multisurf
        return engine(values, cases, len(bins), self.alone).round(DECIMALS)


@kernel(f"i4[:, ::1]({SPARSE_ARRAYS}, u1[:, ::1], u1[:, ::1], i8[::1])")
def _values(
    indptr: np.ndarray,
    features: np.ndarray,
    counts: np.ndarray,
    membership: np.ndarray,
    common: np.ndarray,
    sample: np.ndarray,
) -> np.ndarray:
    """(bins, then common features) x samples, from `membership` as features x bins."""
    n_bins = membership.shape[1]
    values, sums = np.empty((n_bins + len(common), len(sample)), np.int32), np.zeros(n_bins, np.int32)
    for i in range(len(sample)):
        for k in range(indptr[sample[i]], indptr[sample[i] + 1]):
            feature, count = features[k], counts[k]
            for b in range(n_bins):
                sums[b] += count * membership[feature, b]
        for b in range(n_bins):
            values[b, i], sums[b] = sums[b], 0
        for c in range(len(common)):
            values[n_bins + c, i] = common[c, sample[i]]
    return values


def _with_skrebate(values: np.ndarray, cases: np.ndarray, n_bins: int, alone: bool) -> np.ndarray:
    def fit(rows: np.ndarray) -> np.ndarray:
        estimator = import_extra("skrebate", "reference", "`engine='skrebate'`").MultiSURF()
        return estimator.fit(rows.T.astype(float), cases.astype(int)).feature_importances_

    if alone:
        return np.array([fit(np.vstack([row, values[n_bins:]]))[0] for row in values[:n_bins]])
    return fit(values)[:n_bins]
