"""Carriers are compared with the samples that were called, as mean imputation does.

Where calls are missing mostly in cases, a variant's carriers are mostly controls without any effect.
So each carrier's null mean is moved to that of the called samples.
"""

import numpy as np
from scipy import sparse

from rvkit.rare.cohort import Cohort
from rvkit.rare.null_models.base import NullModel

NEGLIGIBLE_Z = 0.1  # where imputation can move no bin's z-score by this much, the exact tests are kept
INFORMATIVE_Z = 4  # of the trait among a variant's missing calls


def called_shifts(
    null: NullModel, n_missing: np.ndarray, missing_y: np.ndarray, missing_mean: np.ndarray
) -> np.ndarray:
    """For each variant, how far its called samples lie from the null, given the sums over its missing ones."""
    n_called = np.maximum(len(null.y) - n_missing, 1)
    expected, observed = (null.mean.sum() - missing_mean) / n_called, (null.y.sum() - missing_y) / n_called
    return np.where(n_missing > 0, null.shifts_between(expected, observed), 0)


def among_called(null: NullModel, cohort: Cohort, features: np.ndarray | None = None) -> NullModel:
    """The null model for the carriers of these features.

    A sample that carries several gets the mean of their shifts, which is only right while they are small.
    So where missing calls go with the trait, as a batch's do, each sample's share in them is first
    made a covariate.
    """
    if not cohort.missing.nnz:
        return null
    which = slice(None) if features is None else features
    carriers, missing = cohort.rare[:, which].astype(bool), cohort.missing[:, which]
    if _is_negligible(null, carriers, missing, cohort.mean_counts[which]):
        return null
    z = cohort.missing.T @ null.residuals / np.sqrt(np.maximum(cohort.missing.T @ null.variance, 1e-300))
    if (is_informative := np.abs(z) > INFORMATIVE_Z).any():
        null = null.with_covariates((cohort.missing @ (np.sign(z) * is_informative))[:, None])
    shifts = called_shifts(null, np.diff(missing.indptr), missing.T @ null.y, missing.T @ null.mean)
    return null.shifted(carriers @ shifts / np.maximum(carriers @ np.ones(len(shifts)), 1))


def _is_negligible(null: NullModel, carriers: sparse.csc_array, missing: sparse.csc_array, means: np.ndarray) -> bool:
    """Imputation adds b = mean count x (sum of the missing samples' residuals) to a feature's U.

    By Cauchy-Schwarz, no bin's z-score moves by more than sqrt(sum b^2 / W).
    """
    bias = means * (missing.T @ null.residuals)
    return bool((bias**2 / np.maximum(carriers.T @ null.variance, 1e-300)).sum() < NEGLIGIBLE_Z**2)
