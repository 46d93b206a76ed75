"""Bins as they are reported: found by a search, described, and given a p-value that allows for that search."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rvkit.rare.cohort import NO_PARTNER, Classified
from rvkit.rare.interaction import Interaction, find_interactions, log_search_cost
from rvkit.rare.resampling import Resampler
from rvkit.rare.scores.base import Ranking, Score
from rvkit.rare.significance import carrier_tests, resampling_p_values, union_p
from rvkit.runtime.parallel import Map, Progress

DEPENDS, MIXED = 0, 2  # in place of a sign: it reverses with a partner, or differs between the members


@dataclass(frozen=True)
class Bin:
    """Its variants, its partner too, are columns of the calls."""

    members: np.ndarray
    flipped: np.ndarray  # whether each member counts the other allele than its file does
    score: float = math.nan
    chi2: float = math.nan
    carriers: int = 0
    case_carriers: int = 0
    p_value: float = math.nan
    sign: int = DEPENDS  # of the test that gave the p-value
    interaction: Interaction = field(default_factory=Interaction)
    partner_flipped: bool = False

    @property
    def direction(self) -> int:
        """The sign, unless a supported interaction reverses it."""
        return DEPENDS if self.interaction.reverses else self.sign


def describe_bin(
    score: Score,
    flipped: np.ndarray,
    members: np.ndarray,
    value: float,
    p_value: float,
    sign: int,
    interaction: Interaction,
) -> Bin:
    """From features of the score's cohort. `flipped` is by column of the calls."""
    cohort = score.cohort
    carriers, columns = np.flatnonzero(cohort.values(members)), cohort.rare_columns[members]
    if interaction.partner != NO_PARTNER:
        interaction = replace(interaction, partner=int(cohort.common_columns[interaction.partner]))
    return Bin(
        members=columns,
        flipped=flipped[columns],
        score=float(value),
        chi2=score.chi_square.of_bin(members),
        carriers=len(carriers),
        case_carriers=int((score.null.y[carriers] == 1).sum()),
        p_value=p_value,
        sign=sign,
        interaction=interaction,
        partner_flipped=interaction.partner != NO_PARTNER and bool(flipped[interaction.partner]),
    )


def search(score: Score, starts: Sequence[np.ndarray], run: Map, progress: Progress) -> Ranking:
    """From start bins given as columns of the calls, of which only the rare ones count."""
    bins = (np.flatnonzero(np.isin(score.cohort.rare_columns, members)) for members in starts)
    return score.search([members for members in bins if len(members)], run, progress)


def best_bins(variants: Classified, score: Score, ranking: Ranking, count: int) -> list[Bin]:
    """The first bins of a ranking, each with its union bound for a p-value."""
    cohort, bins = score.cohort, [np.flatnonzero(row) for row in ranking.bins[:count]]
    tests = carrier_tests(cohort, score.null, bins)
    costs = [log_search_cost(cohort.n_features, members, ranking.marginal_bin) for members in bins]
    favourites = [test.partner if partner == NO_PARTNER else partner for test, partner in zip(tests, ranking.partners)]
    interactions = find_interactions(cohort, score.null, bins, costs, favourites)
    return [
        describe_bin(
            score,
            variants.calls.flipped,
            members,
            value,
            union_p(cohort.n_features, len(members), test.log_p),
            test.sign,
            interaction,
        )
        for members, value, test, interaction in zip(bins, ranking.scores, tests, interactions)
    ]


def with_resampling(score: Score, ranking: Ranking, bins: list[Bin]) -> list[Bin]:
    """p = min(1, 2 min(resampling p, union p)), with the sign of whichever test gave it."""
    if not bins:
        return []
    chi2, unions = np.array([[found.chi2, found.p_value] for found in bins]).T
    resampler = Resampler(score.cohort, score.null, score.chi_square, score.rng)
    resampled = resampling_p_values(resampler, chi2, unions, score.parameters.permutations or 0)
    signs = np.where(ranking.bins[: len(bins)] @ score.chi_square.u > 0, 1, -1)
    return [
        replace(found, p_value=min(1.0, 2 * min(p, found.p_value)), sign=sign if p < found.p_value else found.sign)
        for found, p, sign in zip(bins, resampled.tolist(), signs.tolist())
    ]
