"""The bin that a scan lists for an associated set."""

import math

import numpy as np
from scipy.special import expit

from rvkit.rare.bins import MIXED, Bin, describe_bin
from rvkit.rare.cohort import NO_PARTNER
from rvkit.rare.interaction import find_interactions, log_search_cost
from rvkit.rare.scores.base import Score
from rvkit.rare.scores.evidence import Evidence
from rvkit.rare.set_tests.base import Finding, GeneSet

LIKELY = 0.5
LISTED_BINS = 100  # a scan lists about so many, and their interactions share the error rate
MIXED_SHARE = 0.2  # of the members' summed chi-square, on the weaker side


def likely_bin(gene: GeneSet, score: Score) -> Finding:
    """The variants that more likely than not have an effect; or failing that, those half as likely as the first."""
    cohort, null = gene.cohort, score.null
    posterior = gene.bin_model.posterior(null)
    probabilities, signs = np.minimum(posterior.up + posterior.down, 1), np.where(posterior.up > posterior.down, 1, -1)
    members = np.flatnonzero(probabilities >= LIKELY * (1 if probabilities.max() >= LIKELY else probabilities.max()))

    chi2 = np.maximum(signs * score.chi_square.u, 0) ** 2 / score.chi_square.w
    up, down = (chi2[members][signs[members] == sign].sum() for sign in (1, -1))
    leading = np.sign(up - down) or signs[probabilities.argmax()]
    sign = MIXED if min(up, down) > MIXED_SHARE * (up + down) else int(leading)
    cost = log_search_cost(cohort.n_features, members, members) + math.log(LISTED_BINS)
    (interaction,) = find_interactions(cohort, null, [members], [cost], [NO_PARTNER])
    flipped = gene.variants.calls.flipped
    found = describe_bin(score, flipped, members, posterior.log_bayes_factor, np.nan, sign, interaction)
    return Finding(found, probabilities, signs)


def with_probabilities(found: Bin, score: Evidence) -> Finding:
    """A searched bin, and each feature's probability of being in it given the others: the score is a log posterior."""
    cohort, partner = score.cohort, found.interaction.partner
    if partner != NO_PARTNER:
        partner = int(np.searchsorted(cohort.common_columns, partner))
    row = np.isin(cohort.rare_columns, found.members).view(np.uint8)
    gains = score.gains(row, partner)
    return Finding(found, expit(np.where(row, -gains, gains)), np.full(len(row), found.direction))
