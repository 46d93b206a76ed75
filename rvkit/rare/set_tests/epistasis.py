"""Pure epistasis: a bin whose effect depends on one of the set's common variants.

A quick look decides whether to search for such a bin. The p-value is the searched bin's union bound,
which holds however the bin was found, so the look costs only power.
"""

import math

import numpy as np

from rvkit.rare.bins import best_bins
from rvkit.rare.cohort import GENOTYPES, NO_PARTNER, SPARSE_ARRAYS
from rvkit.rare.findings import with_probabilities
from rvkit.rare.null_models.base import NullModel
from rvkit.rare.scores.evidence import Evidence
from rvkit.rare.set_tests.base import Outcome, SetTest
from rvkit.runtime.jit import kernel
from rvkit.runtime.parallel import no_progress, serial

PROMISING_Z = 4.5
VARIANCE_FLOOR = 1.0  # added to each cell's, so that one case among a few carriers is not promising


class Epistasis(SetTest):
    """The p-value is 1 unless a bin is found whose interaction is supported."""

    def run(self, null: NullModel, rng: np.random.Generator) -> Outcome:
        """Not tested without a common variant."""
        cohort, scores = self.gene.cohort, null.set_scores
        if not len(cohort.common):
            return Outcome(math.nan)
        promise = _heterogeneity(*cohort.by_feature, cohort.common, scores.residuals, scores.variances).max()
        if (
            promise < PROMISING_Z + math.log(len(cohort.common)) / 2
            or cohort.n_features < self.gene.parameters.fewest_features
        ):
            return Outcome(1.0)
        score = Evidence(cohort, null, self.gene.parameters, rng)
        (found,) = best_bins(self.gene.variants, score, score.search([], serial, no_progress), 1)
        if found.interaction.partner == NO_PARTNER:
            return Outcome(1.0)
        return Outcome(found.p_value, found.direction, with_probabilities(found, score))


@kernel(f"f8[:, ::1]({SPARSE_ARRAYS}, u1[:, ::1], f8[::1], f8[::1])")
def _heterogeneity(
    indptr: np.ndarray,
    rows: np.ndarray,
    _: np.ndarray,
    common: np.ndarray,
    residuals: np.ndarray,
    variances: np.ndarray,
) -> np.ndarray:
    """Partners x 2 of rough z-scores for whether effects differ between genotypes: variant by variant, and pooled.

    A cell is a variant's carriers of one genotype. D is its excess over the genotype's mean, less its part
    of the variant's whole excess. T = sum D^2 / (var D + 1) is compared with its expectation E as a
    chi-square is, by sqrt(2 T) - sqrt(2 E).
    """
    n_features, z = len(indptr) - 1, np.zeros((len(common), 2))
    for partner in range(len(common)):
        genotypes, means = common[partner], np.zeros(GENOTYPES)
        for genotype in range(GENOTYPES):
            total, size = 0.0, 0
            for row in range(len(genotypes)):
                total += residuals[row] * (genotypes[row] == genotype)
                size += genotypes[row] == genotype
            means[genotype] = total / max(size, 1)
        excess, variance = np.zeros((n_features + 1, GENOTYPES)), np.zeros((n_features + 1, GENOTYPES))
        for feature in range(n_features):
            for row in rows[indptr[feature] : indptr[feature + 1]]:
                for line in (feature, n_features):
                    excess[line, genotypes[row]] += residuals[row] - means[genotypes[row]]
                    variance[line, genotypes[row]] += variances[row]
        for which, (first, last) in enumerate(((0, n_features), (n_features, n_features + 1))):
            statistic = expected = 0.0
            for line in range(first, last):
                all_excess, all_variance = excess[line].sum(), variance[line].sum()
                for genotype in range(GENOTYPES):
                    part = variance[line, genotype] / all_variance
                    own_variance = variance[line, genotype] * (1 - part)
                    statistic += (excess[line, genotype] - part * all_excess) ** 2 / (own_variance + VARIANCE_FLOOR)
                    expected += own_variance / (own_variance + VARIANCE_FLOOR)
            z[partner, which] = np.sqrt(2 * statistic) - np.sqrt(2 * expected)
    return z
