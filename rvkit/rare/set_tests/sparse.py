"""A few strong variants in a crowded set, where `p_bin` gives many of their carriers to other variants."""

import math

import numpy as np

from rvkit.rare.bins import best_bins
from rvkit.rare.chisquare import ChiSquare
from rvkit.rare.cohort import NO_PARTNER
from rvkit.rare.findings import with_probabilities
from rvkit.rare.null_models.base import NullModel
from rvkit.rare.scores.base import Ranking
from rvkit.rare.scores.evidence import Evidence
from rvkit.rare.set_tests.base import Outcome, SetTest
from rvkit.rare.significance import log_union_cost

CROWDED = 0.15  # the share of the variants' carriers that went to others
MOST_MEMBERS = 30
PROMISING_GAIN = 0.0  # about -log p, with room for a bound that is not tight


class Sparse(SetTest):
    """The union bound of the most promising bin among the strongest variants. It is 1 where none is promising."""

    def run(self, null: NullModel, rng: np.random.Generator) -> Outcome:
        """Only a crowded set is tested."""
        gene, cohort = self.gene, self.gene.cohort
        if len(gene.bin_model.carriers.rows) > (1 - CROWDED) * cohort.rare.nnz:
            return Outcome(math.nan)
        score = Evidence(cohort, null, gene.parameters, rng)
        gain, members = max(
            (_best_prefix(score.chi_square, null, sign) for sign in (1, -1)), key=lambda found: found[0]
        )
        if gain < PROMISING_GAIN:
            return Outcome(1.0)
        bins, no_partner = cohort.row(members)[None], np.array([NO_PARTNER])
        ranking = Ranking(bins, score.listed(bins), partners=no_partner, history=[], marginal_bin=members)
        (found,) = best_bins(gene.variants, score, ranking, 1)
        return Outcome(found.p_value, found.direction, with_probabilities(found, score))


def _best_prefix(statistic: ChiSquare, null: NullModel, sign: int) -> tuple[float, np.ndarray]:
    """Of the variants sorted by their own evidence: its evidence less the union bound's charge, and its members."""
    u, w = np.maximum(sign * statistic.u, 0), statistic.w
    order = np.argsort(-_evidence(u, w, null), kind="stable")[:MOST_MEMBERS]
    sizes = np.arange(1, len(order) + 1)
    gains = _evidence(u[order].cumsum(), w[order].cumsum(), null) - log_union_cost(len(u), sizes)
    return gains.max(), np.sort(order[: gains.argmax() + 1])


def _evidence(u: np.ndarray, w: np.ndarray, null: NullModel) -> np.ndarray:
    """About -log p of an excess U with the variance W: the normal's U^2 / 2W, or for a count of cases, Poisson's."""
    return u**2 / (2 * w) if null.observations.quantitative else (w + u) * np.log1p(u / w) - u
