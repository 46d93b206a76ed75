"""Each variant's likelihood ratio for an effect b: exp(b S - K(b)).

Each carrier is given to one variant, so the variants are independent under the null whatever their LD.
S sums the carriers' residuals, and K is its cumulant generating function: n b^2 / 2 for normal scores,
and sum log(1 + p (e^b - 1)) - b p for cases and controls with the null chances p.
"""

from dataclasses import dataclass

import numpy as np

from rvkit.rare.averaging.prior import LADDER, LOG_ODDS_UNIT, SD_UNIT
from rvkit.rare.burden.sums import score_sums
from rvkit.rare.cohort import Cohort
from rvkit.rare.missing import called_shifts
from rvkit.rare.null_models.base import NullModel, SetScores
from rvkit.rare.tails import tilted
from rvkit.runtime.jit import kernel

SIGNED_LADDER = np.array([LADDER, -LADDER])  # up and down x steps
NEARLY_NORMAL = 20  # the variance of the carriers' number of cases, from which its steps no longer matter
MOST_EXPLAINED = 0.9  # of the variance of any sum of the variants' S, by the covariates
FACTORS_PER_LOG = 64  # each lies within e^-6.4 and e^6.4, so their product stays in range


@dataclass(frozen=True)
class Carriers:
    """The samples that were given to each variant."""

    features: np.ndarray  # the variants, as the cohort numbers them
    starts: np.ndarray  # of each one's rows, and their number
    rows: np.ndarray
    owners: np.ndarray  # of each row

    @classmethod
    def of(cls, cohort: Cohort, features: np.ndarray, to_last: bool = False) -> "Carriers":
        """A sample goes to the first of these features that it carries, or to the last."""
        indptr, rows, _ = cohort.by_feature
        starts, rows = _first_come(indptr, rows, features[::-1].copy() if to_last else features, cohort.n_samples)
        if to_last:
            starts, rows = len(rows) - starts[::-1], rows[::-1].copy()
        return cls(features, starts, rows, np.repeat(np.arange(len(features)), np.diff(starts)))

    @property
    def counts(self) -> np.ndarray:
        """For each variant."""
        return np.diff(self.starts)

    def sums(self, values: np.ndarray) -> np.ndarray:
        """For each variant, of a value for each of its rows."""
        return np.bincount(self.owners, values, len(self.features))


@dataclass(frozen=True)
class Likelihood:
    """Of one trait, for the variants of `carriers`."""

    carriers: Carriers
    excess: np.ndarray  # S
    cumulants: np.ndarray  # variants x (up, down) x steps, of K
    chances: np.ndarray | None  # of each carrier; None for normal scores

    @classmethod
    def of(cls, carriers: Carriers, cohort: Cohort, null: NullModel) -> "Likelihood":
        """A variant's carriers are compared with the samples in which it was called."""
        (scores, rows), missing = null.carrier_scores(carriers.rows), cohort.missing
        if scores.chances is None:
            excess = carriers.sums(scores.residuals[rows])
            if missing.nnz:  # all the residuals sum to 0
                n_called = np.maximum(cohort.n_samples - np.diff(missing.indptr), 1)
                called_means = -(missing.T @ null.set_scores.residuals) / n_called
                excess -= carriers.counts * called_means[carriers.features]
            excess = _decorrelated(excess, carriers.starts, rows, scores)
            return cls(carriers, excess, carriers.counts[:, None, None] * (SD_UNIT * SIGNED_LADDER) ** 2 / 2, None)

        chances = scores.chances[rows]
        if missing.nnz:
            shifts = called_shifts(null, np.diff(missing.indptr), missing.T @ null.y, missing.T @ null.mean)
            chances = tilted(chances, shifts[carriers.features][carriers.owners])
        expected, effects = carriers.sums(chances), LOG_ODDS_UNIT * SIGNED_LADDER
        cumulants = _log_normalisers(carriers.starts, chances, np.expm1(effects).ravel()).reshape(-1, *effects.shape)
        cumulants -= expected[:, None, None] * effects
        excess = carriers.sums(null.y[carriers.rows]) - expected
        if chances @ (1 - chances) >= NEARLY_NORMAL:
            excess = _decorrelated(excess, carriers.starts, rows, scores)
        return cls(carriers, excess, cumulants, chances)

    @property
    def unit(self) -> float:
        """Of the ladder."""
        return SD_UNIT if self.chances is None else LOG_ODDS_UNIT

    def log_ratios(self) -> np.ndarray:
        """Variants x (up, down) x steps."""
        return self.excess[:, None, None] * (self.unit * SIGNED_LADDER) - self.cumulants

    def divergences(self) -> np.ndarray:
        """About the log ratio that each effect would bring if it were true: b K'(b) - K(b)."""
        if self.chances is None:
            return self.cumulants
        counts, effects = self.carriers.counts[:, None, None], self.unit * SIGNED_LADDER
        mean = self.carriers.sums(self.chances)[:, None, None] / np.maximum(counts, 1)  # stands for each carrier's
        normalisers = 1 + mean * np.expm1(effects)
        return counts * (effects * mean * np.exp(effects) / normalisers - np.log(normalisers))


def _decorrelated(excess: np.ndarray, starts: np.ndarray, rows: np.ndarray, scores: SetScores) -> np.ndarray:
    """S as if the null model had not been fitted to the carriers too, which matters where they are many.

    With the variances W, and each variant's sum A of variance x basis, the fit leaves S the covariance W - AA'.
    Where A' W^-1 A = U L U', the sums S + A U ((1 - L)^-1/2 - 1) L^-1 U' A' W^-1 S have the covariance W again.
    """
    _, variances, sums = score_sums(starts, rows, np.ones(len(rows)), scores.residuals, scores.variances, scores.basis)
    weighted = sums / np.maximum(variances, np.finfo(float).tiny)[:, None]
    explained, directions = np.linalg.eigh(sums.T @ weighted)
    left = np.sqrt(1 - np.clip(explained, 0, MOST_EXPLAINED))
    return excess + sums @ (directions @ ((excess @ weighted @ directions) / (left * (1 + left))))


@kernel("Tuple((i8[::1], i8[::1]))(i8[::1], u4[::1], i8[::1], i8)")
def _first_come(
    indptr: np.ndarray, rows: np.ndarray, features: np.ndarray, n_samples: int
) -> tuple[np.ndarray, np.ndarray]:
    is_taken, own_rows = np.zeros(n_samples, np.bool_), np.empty(len(rows), np.int64)
    starts, filled = np.zeros(len(features) + 1, np.int64), 0
    for place in range(len(features)):
        for k in range(indptr[features[place]], indptr[features[place] + 1]):
            if not is_taken[rows[k]]:
                is_taken[rows[k]], own_rows[filled] = True, rows[k]
                filled += 1
        starts[place + 1] = filled
    return starts, own_rows[:filled]


@kernel("f8[:, ::1](i8[::1], f8[::1], f8[::1])")
def _log_normalisers(starts: np.ndarray, chances: np.ndarray, gains: np.ndarray) -> np.ndarray:
    """Variants x gains: sum log(1 + chance x gain) over the carriers, with one logarithm for many of them."""
    logs, products = np.zeros((len(starts) - 1, len(gains))), np.empty(len(gains))
    for variant in range(len(logs)):
        for first in range(starts[variant], starts[variant + 1], FACTORS_PER_LOG):
            for g in range(len(gains)):
                products[g] = 1
            for carrier in range(first, min(first + FACTORS_PER_LOG, starts[variant + 1])):
                for g in range(len(gains)):
                    products[g] *= 1 + chances[carrier] * gains[g]
            for g in range(len(gains)):
                logs[variant, g] += np.log(products[g])
    return logs
