"""P-values that allow for the search.

Resampling the best chi-square of all bins has power when many features matter. A union bound over all
bins of a size covers sparse and epistatic signals. A bin's p-value is twice the smaller of the two.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rvkit.rare.cohort import GENOTYPES, NO_PARTNER, Cohort
from rvkit.rare.missing import among_called
from rvkit.rare.null_models.base import NullModel
from rvkit.rare.resampling import Resampler
from rvkit.rare.tails import as_p

ENOUGH_HITS = 50  # resamples that must reach a statistic before its p-value is precise enough
TIE = 1 - 1e-5  # draws are summed in single precision


@dataclass(frozen=True, order=True)
class CarrierResult:
    """The most significant test of a bin's carriers."""

    log_p: float
    partner: int  # the common feature within one of whose genotypes it was, or NO_PARTNER
    sign: int


def carrier_tests(cohort: Cohort, null: NullModel, bins: Sequence[np.ndarray]) -> list[CarrierResult]:
    """For each bin as if it had been fixed beforehand.

    With M common features it is min(2 p(all carriers), 6 M p(carriers within one genotype)): half the
    error rate goes to all carriers, and half is shared among the 3 M genotypes.
    """
    if not bins:
        return []
    null = among_called(null, cohort, np.unique(np.concatenate(bins)))
    carriers, n_common = [np.flatnonzero(cohort.values(members)) for members in bins], len(cohort.common)
    overall = list(map(null.carrier_test(), carriers))
    best = [CarrierResult(log_p + (math.log(2) if n_common else 0), NO_PARTNER, sign) for log_p, sign in overall]
    for partner, genotypes in enumerate(cohort.common):
        for genotype in range(GENOTYPES):
            tails = map(null.carrier_test(genotypes == genotype), carriers)
            within = (CarrierResult(log_p + math.log(2 * GENOTYPES * n_common), partner, sign) for log_p, sign in tails)
            best = list(map(min, best, within))
    return [
        found if found.log_p < 0 else CarrierResult(0.0, NO_PARTNER, tail.sign) for found, tail in zip(best, overall)
    ]


def log_bin_count(n_features: int, sizes: np.ndarray | int) -> np.ndarray:
    """log C(V, k): how many bins there are of each size."""
    log_factorials = np.concatenate([[0], np.cumsum(np.log(np.arange(1, n_features + 1)))])
    return log_factorials[-1] - log_factorials[sizes] - log_factorials[n_features - sizes]


def log_union_cost(n_features: int, sizes: np.ndarray | int) -> np.ndarray:
    """log C(V, k) k (k + 1). The shares 1 / (k (k + 1)) sum to 1 over the sizes, and bins of a size share theirs."""
    return log_bin_count(n_features, sizes) + np.log(sizes * (sizes + 1))


def union_p(n_features: int, size: int, log_p: float) -> float:
    """A bin's own p-value, charged for its choice among all bins."""
    return as_p(log_p + float(log_union_cost(n_features, size)))


def resampling_p_values(resampler: Resampler, chi2: np.ndarray, unions: np.ndarray, most: int) -> np.ndarray:
    """(1 + hits) / (1 + resamples), where a hit is a resample whose best bin reaches this chi-square.

    A bin stops at `ENOUGH_HITS` (Besag and Clifford 1991), or once it can no longer beat its union bound.
    """
    hits, resamples, drawn = np.zeros(len(chi2)), np.zeros(len(chi2)), 0
    while drawn < most:
        may_beat_union = (1 + hits) / (1 + most) < unions
        undecided = (hits < ENOUGH_HITS) & may_beat_union
        if not undecided.any():
            break
        best = resampler.draw(resampler.batch_size(drawn, most), TIE * chi2[undecided].min())
        drawn += len(best)
        hits[undecided] += (best >= TIE * chi2[undecided, None]).sum(axis=1)
        resamples[undecided] = drawn
    return (1 + hits) / (1 + resamples)


def q_values(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's: q_(i) is the least p_(j) m / j for j >= i, over the m that are not NaN.

    SciPy has it too, in a module whose import takes longer than a small scan.
    """
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))][::-1]
    q = np.full(len(p_values), np.nan)
    q[order] = np.minimum.accumulate(p_values[order] * len(order) / np.arange(len(order), 0, -1))
    return q
