"""P-values that allow for the search.

Resampling the best chi-square of all bins has power when many features matter. A union bound over all
bins of a size covers sparse and epistatic signals. A bin's p-value is twice the smaller of the two.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from rvkit.rare.carriers import CarrierTest
from rvkit.rare.chisquare import LANES, ChiSquare, Resampler
from rvkit.rare.cohort import Cohort
from rvkit.rare.evidence import NO_CONTEXT, log_bins
from rvkit.rare.trait import Trait

HITS = 50  # resamples that must reach a statistic before its p-value is precise enough
TIE = 1 - 1e-5
SMALLEST_P = 1e-300
SHOWN_DRAWS = 1024  # of the null, for a plot
SETTLED_DRAWS = 10_000  # for the burden test of a set that the union bound has already decided
WORK_PER_CALL = 2e8  # keeps each call short enough for Ctrl-C


@dataclass(frozen=True)
class SetTest:
    p_burden: float
    p_bin: float

    @property
    def p_value(self) -> float:
        return min(1.0, 2 * min(self.p_burden, self.p_bin))


def carrier_tests(
    cohort: Cohort, trait: Trait, bins: Sequence[np.ndarray], contexts: Iterable[int], n_contexts: int
) -> list[tuple[float, int]]:
    """For each bin as if it had been fixed beforehand: log p, and the common feature that gave it.

    Half the error rate goes to all carriers, and half to the three genotypes of `n_contexts` features.
    """
    carriers = [np.flatnonzero(cohort.values(members)) for members in bins]
    overall = CarrierTest(trait)
    best = [(overall.log_p(rows) + math.log(2) * (n_contexts > 0), NO_CONTEXT) for rows in carriers]
    for context in contexts:
        for genotype in range(3):
            test, charge = CarrierTest(trait, cohort.common[context] == genotype), math.log(6 * n_contexts)
            best = [min(found, (test.log_p(rows) + charge, context)) for found, rows in zip(best, carriers)]
    return [(log_p, context) if log_p < 0 else (0.0, NO_CONTEXT) for log_p, context in best]


def union_p(n_features: int, size: int, log_p: float) -> float:
    return as_p(log_p + float(log_bins(n_features, size)) + math.log(size * (size + 1)))


def as_p(log_p: float) -> float:
    return max(math.exp(min(log_p, 0)), SMALLEST_P)


def bin_p_values(
    resampler: Resampler, chi2: np.ndarray, unions: np.ndarray, most: int, show_null: bool
) -> tuple[np.ndarray, np.ndarray]:
    """For searched bins; and some of the null's best chi-squares."""
    hits, drawn, null = np.zeros(len(chi2)), np.zeros(len(chi2)), np.zeros(0)
    done = 0
    while True:  # resampling goes on only while it may still beat the union bound
        open_ = (hits < HITS) & ((1 + hits) / (1 + most) < unions)
        if done >= most or not (open_.any() or (show_null and done < SHOWN_DRAWS)):
            return np.minimum(1, 2 * np.minimum((1 + hits) / (1 + drawn), unions)), null
        best = resampler.draw(_batch(resampler, done, most), 0 if done < SHOWN_DRAWS else TIE * chi2[open_].min())[0]
        null = np.concatenate([null, best]) if done < SHOWN_DRAWS else null
        hits[open_] += (best >= TIE * chi2[open_, None]).sum(axis=1)
        done += len(best)
        drawn[open_] = done


def set_p_values(
    cohort: Cohort, trait: Trait, statistic: ChiSquare, union: float, most: int, rng: np.random.Generator
) -> SetTest:
    """The burden test and the best bin's, from the same resamples. `union` is the searched bin's bound."""
    everything, best = np.arange(cohort.n_features), statistic.best_bins()[0]
    tests = [log_p for log_p, _ in carrier_tests(cohort, trait, [best, everything], (), min(len(cohort.common), 1))]
    union = min(union, *(union_p(cohort.n_features, len(m), log_p) for m, log_p in zip((best, everything), tests)))
    settled = union <= 1 / (1 + most)
    most = min(most, SETTLED_DRAWS) if settled else most
    observed = TIE * np.array([statistic.of_bin(best), statistic.of_bin(everything)])
    resampler, hits, drawn, done = Resampler(cohort, trait, statistic, rng), np.zeros(2), np.zeros(2), 0
    while done < most and (open_ := (hits < HITS) & [(1 + hits[0]) / (1 + most) < union, True]).any():
        draws = resampler.draw(_batch(resampler, done, most), observed[0] if open_[0] else np.inf)
        hits += open_ * (draws >= observed[:, None]).sum(axis=1)
        done += draws.shape[1]
        drawn[open_] = done
    p_best, p_burden = (1 + hits) / (1 + drawn)
    if settled and not hits[1]:  # beyond the resamples' reach, so the carriers' own test stands in
        p_burden = min(p_burden, as_p(tests[1]))
    return SetTest(float(p_burden), float(min(1, 2 * min(p_best, union))))


def q_values(p_values: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's, over those that are not NaN."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))][::-1]
    q = np.full(len(p_values), np.nan)
    q[order] = np.minimum.accumulate(p_values[order] * len(order) / np.arange(len(order), 0, -1))
    return q


def _batch(resampler: Resampler, done: int, most: int) -> int:
    lanes = min(max(done // 2, 1), WORK_PER_CALL / resampler.cost * 10, 100_000) // LANES
    return int(min(max(lanes, 1) * LANES, most - done))
