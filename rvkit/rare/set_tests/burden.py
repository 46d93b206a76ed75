"""The score test of a sample's count of rare alleles. It adds them up where samples carry several."""

import math
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr

from rvkit.rare.null_models.base import NullModel
from rvkit.rare.set_tests.base import Outcome, SetTest
from rvkit.rare.tails import as_p, log_score_tail

NORMAL_BELOW_Z = 1.5
CONSTANT = 1e-9  # the share of the burden's variance that the covariates must leave


class Burden(SetTest):
    """U = sum g r has the variance g'Vg - |X'Vg|^2, where X'VX = I. Missing calls are imputed by the mean.

    For cases and controls the tails are by the saddlepoint method, in which the carriers are exact and the
    other samples normal (Dey et al. 2017, doi:10.1016/j.ajhg.2017.05.014).
    """

    def run(self, null: NullModel, rng: np.random.Generator) -> Outcome:
        """Two-sided."""
        scores, (rows, burden, is_carrier) = null.set_scores, self._burden
        variances, basis = scores.variances[rows], scores.basis[rows]
        excess, explained = float(burden @ scores.residuals[rows]), (burden * variances) @ basis
        whole = burden**2 @ variances
        variance, sign = whole - explained @ explained, 1 if excess > 0 else -1
        if variance <= CONSTANT * whole:
            return Outcome(1.0, sign)
        z = abs(excess) / math.sqrt(variance)
        if scores.chances is None or z < NORMAL_BELOW_Z:
            return Outcome(as_p(math.log(2) + log_ndtr(-z)), sign)

        weights, chances = (burden - basis @ explained)[is_carrier], scores.chances[rows[is_carrier]]
        others = max(variance - weights**2 @ variances[is_carrier], 0)
        upper, lower = (log_score_tail(chances, side * weights, others, abs(excess)) for side in (1, -1))
        return Outcome(as_p(np.logaddexp(upper, lower)), sign)

    @cached_property
    def _burden(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The samples whose count is not 0, their counts, and which of them are known to carry an allele."""
        cohort = self.gene.cohort
        known = cohort.values(np.arange(cohort.n_features)).astype(float)
        counts = known + cohort.missing @ cohort.mean_counts if cohort.missing.nnz else known
        rows = np.flatnonzero(counts > 0)
        return rows, counts[rows], known[rows] > 0
