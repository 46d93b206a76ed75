"""The `relief` and `relief-bin` scores: MultiSURF on the bins' values in a sample."""

from dataclasses import dataclass

import numpy as np

from rvkit.errors import import_extra
from rvkit.jit import kernel
from rvkit.rare.cohort import CARRIERS, Cohort
from rvkit.rare.multisurf import multisurf

DECIMALS = 12  # so that both engines rank equal scores alike


@dataclass(frozen=True)
class Relief:
    cohort: Cohort
    cases: np.ndarray
    alone: bool
    skrebate: bool
    sample_size: int  # 0 is all
    rng: np.random.Generator

    def __call__(self, bins: np.ndarray) -> np.ndarray:
        n = self.cohort.n_samples
        sample = self.rng.choice(n, self.sample_size, replace=False) if 0 < self.sample_size < n else np.arange(n)
        cases = self.cases[sample]
        if not 0 < np.count_nonzero(cases) < len(cases):
            return np.zeros(len(bins))
        values = _values(*self.cohort.by_sample, bins.T.copy(), self.cohort.common, sample)
        engine = _with_skrebate if self.skrebate else multisurf
        return engine(values, cases, len(bins), self.alone).round(DECIMALS)


@kernel(f"i4[:, ::1]({CARRIERS}, u1[:, ::1], u1[:, ::1], i8[::1])")
def _values(
    bounds: np.ndarray,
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
        for k in range(bounds[sample[i]], bounds[sample[i] + 1]):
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
        estimator = import_extra("skrebate", "reference", "--engine skrebate").MultiSURF()
        return estimator.fit(rows.T.astype(float), cases.astype(int)).feature_importances_

    if alone:
        return np.array([fit(np.vstack([row, values[n_bins:]]))[0] for row in values[:n_bins]])
    return fit(values)[:n_bins]
