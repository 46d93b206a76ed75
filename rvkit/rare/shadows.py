"""Whether a set is associated only because its rare variants lie on the haplotypes of a common one that is."""

import numpy as np
from scipy.special import ndtri

from rvkit.rare.adjustment import imputed_counts
from rvkit.rare.burden.sums import BurdenSums
from rvkit.rare.cohort import Classified, Cohort
from rvkit.rare.null_models.base import NullModel
from rvkit.rare.parameters import SIGNIFICANT
from rvkit.results import Row

ASSOCIATED = 0.01  # the error rate that a set's common variants share
MOST_CONDITIONED = 5
SHADOW_FROM, SHADOW_FACTOR = 0.01, 10  # of the conditional p-value: its own size, and that over the p-value's


def given_common_variants(variants: Classified, null: NullModel) -> tuple[list[int], NullModel]:
    """Those that are associated, each given the ones before it; and the model with them as covariates."""
    chosen: list[int] = []
    if not len(columns := np.flatnonzero(variants.common)):
        return chosen, null
    counts, least_z = Cohort.of(variants.calls, columns).rare.astype(float), -ndtri(ASSOCIATED / len(columns) / 2)
    for _ in range(MOST_CONDITIONED):
        strengths = np.nan_to_num(np.abs(BurdenSums.of(null, counts).z)) * ~np.isin(columns, chosen)
        if strengths.max() < least_z:
            break
        chosen.append(int(columns[strengths.argmax()]))
        null = null.refitted(imputed_counts(variants.calls.variants(np.array(chosen[-1:]))))
    return chosen, null


def is_shadow(row: Row) -> bool:
    """Whether a significant set has no association left once other variants are allowed for."""
    conditional = row.get("p_conditional") or 0
    return row["q_value"] < SIGNIFICANT and conditional >= max(SHADOW_FROM, SHADOW_FACTOR * row["p_value"])
