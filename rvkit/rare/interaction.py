"""Whether a bin's effect differs between the genotypes of a common feature, beyond both main effects.

The null model gets the partner's genotypes, the bin's value as categories, and the bin's commoner
members one by one: members of unequal effect that are linked to the partner would pass for an
interaction. The test is of the products of the bin's and the partner's categories.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from rvkit.rare.cohort import GENOTYPES, NO_PARTNER, Cohort
from rvkit.rare.null_models.base import NullModel
from rvkit.rare.parameters import SIGNIFICANT
from rvkit.rare.significance import log_bin_count, log_union_cost
from rvkit.rare.tails import as_p

MAIN_LEVELS = 3  # bin values of 1, 2, and 3 or more
FEWEST_DOUBLE_CARRIERS = 30  # for values of 2 or more to have an interaction of their own
FEWEST_OWN_CARRIERS, MOST_OWN_EFFECTS = 5, 40  # of members with a main effect of their own
MOST_OWN_CELLS = 10_000_000  # of their columns, which bounds the memory for a biobank
PROMISING_P = 0.2
CLEAR_Z = 2  # at which an effect within one genotype has a direction


@dataclass(frozen=True)
class Interaction:
    """With the common feature that has the strongest one."""

    p_value: float = math.nan
    partner: int = NO_PARTNER  # named only where the p-value supports it
    signs: tuple[int, ...] = ()  # of the bin's effect within each genotype; 0 where that is not clear

    @property
    def reverses(self) -> bool:
        """Whether carriers have more of the trait in one genotype and less in another."""
        return 1 in self.signs and -1 in self.signs


def log_search_cost(n_features: int, members: np.ndarray, marginal_bin: np.ndarray) -> float:
    """For having chosen this bin among all: minus the log of its share of the error rate.

    Half the rate is shared out by size, as in the union bound. The other half goes by the distance d from
    the best bin without a partner, as 1 / (C(V, d) (d + 1) (d + 2)); that bin was chosen on main effects
    alone, which are independent of the interaction.
    """
    size, distance = len(members), len(np.setxor1d(members, marginal_bin))
    by_size = log_union_cost(n_features, size)
    by_distance = log_bin_count(n_features, distance) + math.log((distance + 1) * (distance + 2))
    return float(math.log(2) - np.logaddexp(-by_size, -by_distance))


def find_interactions(
    cohort: Cohort, null: NullModel, bins: Sequence[np.ndarray], log_costs: Sequence[float], favourites: Sequence[int]
) -> list[Interaction]:
    """For each bin, p x (common features) x (cost of its search), of the best partner.

    The model is refitted only for the partner that a quick look favours and for the bin's `favourite`,
    and only where that look leaves a chance of significance. Otherwise the look's own p-value stands.
    """
    if not len(cohort.common):
        return [Interaction()] * len(bins)
    group_means = [
        np.bincount(g, null.residuals, GENOTYPES) / np.maximum(np.bincount(g, minlength=GENOTYPES), 1)
        for g in cohort.common
    ]
    found = []
    for members, log_cost, favourite in zip(bins, log_costs, favourites):
        values, log_cost = cohort.values(members), log_cost + math.log(len(cohort.common))
        carriers = np.flatnonzero(values)
        looks = [_quick_log_p(null, values, carriers, g, means) for g, means in zip(cohort.common, group_means)]
        candidates = {int(np.argmin(looks)), favourite} - {NO_PARTNER}
        promising = [partner for partner in sorted(candidates) if looks[partner] + log_cost < math.log(PROMISING_P)]
        tests = [(_log_p(cohort, null, members, values, cohort.common[p]) + log_cost, p) for p in promising]
        log_p, partner = min(tests, default=(min(looks) + log_cost, NO_PARTNER))
        if as_p(log_p) < SIGNIFICANT:
            found.append(
                Interaction(as_p(log_p), partner, _signs(null, carriers, cohort.common[partner], group_means[partner]))
            )
        else:
            found.append(Interaction(as_p(log_p)))
    return found


def _levels(values: np.ndarray) -> np.ndarray:
    """The bin's categories that interact."""
    return np.minimum(values, 2 if np.count_nonzero(values > 1) >= FEWEST_DOUBLE_CARRIERS else 1)


def _quick_log_p(
    null: NullModel, values: np.ndarray, carriers: np.ndarray, genotypes: np.ndarray, means: np.ndarray
) -> float:
    """Cochran's Q of the carriers' excess over their genotype's mean, within each level of the bin.

    A cell that departs by D from its share of its level's excess adds D^2 / V. The variance V is taken as at
    least |D| / 3, or one case among a few carriers would look promising.
    """
    own = genotypes[carriers]
    cells = (_levels(values[carriers]) - 1) * GENOTYPES + own
    excess = np.bincount(cells, null.residuals[carriers] - means[own], 2 * GENOTYPES).reshape(2, -1)
    variance = np.bincount(cells, null.variance[carriers], 2 * GENOTYPES).reshape(2, -1)
    departures = excess - variance * (excess.sum(axis=1) / np.maximum(variance.sum(axis=1), 1e-300))[:, None]
    heterogeneity = (departures**2 / np.maximum(variance, np.abs(departures) / 3 + 1e-300)).sum()
    return _log_chi_square_tail(heterogeneity, int(np.count_nonzero(variance) - np.count_nonzero(variance.sum(axis=1))))


def _log_p(cohort: Cohort, null: NullModel, members: np.ndarray, values: np.ndarray, genotypes: np.ndarray) -> float:
    sizes = np.diff(cohort.rare.indptr)[members]
    most = min(
        MOST_OWN_EFFECTS, MOST_OWN_CELLS // cohort.n_samples, int(np.count_nonzero(sizes >= FEWEST_OWN_CARRIERS))
    )
    commoner = np.argsort(-sizes, kind="stable")[:most]
    partner_columns = [genotypes == genotype for genotype in range(1, GENOTYPES)]
    level_columns = [np.minimum(values, MAIN_LEVELS) == level for level in range(1, MAIN_LEVELS + 1)]
    main_effects = np.column_stack([*partner_columns, *level_columns, cohort.rare[:, members[commoner]].toarray()])
    levels = _levels(values)
    products = [(levels == level) & column for level in range(1, levels.max() + 1) for column in partner_columns]
    return _log_chi_square_tail(*null.with_covariates(main_effects).statistic_of_adding(np.column_stack(products)))


def _log_chi_square_tail(statistic: float, degrees: int) -> float:
    """Past the smallest float, by the tail's leading term, (x/2)^(k/2 - 1) e^(-x/2) / Gamma(k/2)."""
    if degrees < 1 or statistic <= 0:
        return 0.0
    if tail := chdtrc(degrees, statistic):
        return math.log(tail)
    return (degrees / 2 - 1) * math.log(statistic / 2) - statistic / 2 - math.lgamma(degrees / 2)


def _signs(null: NullModel, carriers: np.ndarray, genotypes: np.ndarray, means: np.ndarray) -> tuple[int, ...]:
    own = genotypes[carriers]
    excess = np.bincount(own, null.residuals[carriers] - means[own], GENOTYPES)
    is_clear = excess**2 > CLEAR_Z**2 * np.bincount(own, null.variance[carriers], GENOTYPES)
    return tuple((np.sign(excess) * is_clear).astype(int).tolist())
