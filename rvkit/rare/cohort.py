"""The features that a search may bin, and the common ones that they may interact with."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from rvkit.data.calls import MISSING, Calls
from rvkit.errors import DataError

MOST_COMMON = 20_000
NO_PARTNER = -1  # in place of a common feature's index
GENOTYPES = 3
SPARSE_ARRAYS = "i8[::1], u4[::1], u1[::1]"  # what `kernel_arrays` gives, in a kernel's signature


@dataclass(frozen=True)
class Classified:
    """Calls that count minor alleles, and what each variant is taken for."""

    calls: Calls
    frequencies: np.ndarray
    rare: np.ndarray  # whether each variant may be binned
    common: np.ndarray
    too_missing: np.ndarray

    @classmethod
    def of(
        cls, calls: Calls, maf_cutoff: float, max_missing: float, eligible: np.ndarray | None = None
    ) -> "Classified":
        """A variant without carriers, or with too many missing calls, is neither rare nor common."""
        calls = calls.minor()
        frequencies, too_missing = calls.frequencies(), calls.missing_shares() > max_missing
        usable = (frequencies > 0) & ~too_missing
        rare = usable & (frequencies < maf_cutoff) & (True if eligible is None else eligible)
        return cls(calls, frequencies, rare, usable & (frequencies >= maf_cutoff), too_missing)

    def cohort(self, with_common: bool) -> "Cohort":
        """The rare variants, and the common ones if they are wanted."""
        return Cohort.of(self.calls, np.flatnonzero(self.rare), np.flatnonzero(self.common & with_common))


@dataclass(frozen=True)
class Cohort:
    """The calls in the forms that scores and tests work on."""

    rare: sparse.csc_array  # samples x features, of the carriers' allele counts
    missing: sparse.csc_array  # samples x features, 1 where there is no call
    common: np.ndarray  # features x samples
    rare_columns: np.ndarray  # where each stands among the calls
    common_columns: np.ndarray

    @classmethod
    def of(cls, calls: Calls, rare_columns: np.ndarray, common_columns: np.ndarray | None = None) -> "Cohort":
        """From these columns of the calls."""
        common_columns = rare_columns[:0] if common_columns is None else common_columns
        if len(common_columns) > MOST_COMMON:
            raise DataError(
                f"{len(common_columns):,} common features are more than the limit of {MOST_COMMON:,} for context; "
                "add `common=False`, or scan with `sets`."
            )
        matrix = calls.variants(rare_columns).matrix
        is_missing = matrix.data == MISSING
        rare, missing = (
            _entries(matrix, ~is_missing, matrix.data),
            _entries(matrix, is_missing, is_missing.view(np.uint8)),
        )
        return cls(rare, missing, common_genotypes(calls, common_columns), rare_columns, common_columns)

    @property
    def n_samples(self) -> int:
        """The rows."""
        return self.rare.shape[0]

    @property
    def n_features(self) -> int:
        """The rare ones."""
        return self.rare.shape[1]

    @cached_property
    def by_feature(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """indptr, each carrier's sample, and its allele count."""
        return kernel_arrays(self.rare)

    @cached_property
    def by_sample(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """indptr, each carried feature, and its allele count."""
        return kernel_arrays(self.rare.tocsr())

    @cached_property
    def mean_counts(self) -> np.ndarray:
        """Each feature's mean among the called samples, which imputation gives to the others."""
        return self.rare.sum(axis=0) / np.maximum(self.n_samples - np.diff(self.missing.indptr), 1)

    def values(self, members: np.ndarray) -> np.ndarray:
        """Each sample's value of this bin: the alleles that it is known to carry."""
        part = self.rare[:, members]
        return np.bincount(part.indices, part.data, self.n_samples).astype(np.int64)

    def row(self, members: np.ndarray) -> np.ndarray:
        """A bin as a population has it: 1 for each member."""
        row = np.zeros(self.n_features, np.uint8)
        row[members] = 1
        return row


def common_genotypes(calls: Calls, columns: np.ndarray) -> np.ndarray:
    """These variants x samples, where a missing call is the variant's most frequent genotype."""
    if not len(columns):
        return np.zeros((0, calls.n_samples), np.uint8)
    genotypes = np.ascontiguousarray(calls.matrix[:, columns].T.toarray())
    for variant in genotypes:
        if (missing := variant == MISSING).any():
            variant[missing] = np.bincount(variant)[:MISSING].argmax()
    return genotypes


def kernel_arrays(matrix: sparse.csc_array | sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A sparse matrix in the types of `SPARSE_ARRAYS`."""
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data


def _entries(matrix: sparse.csc_array, kept: np.ndarray, values: np.ndarray) -> sparse.csc_array:
    places = np.flatnonzero(kept)
    indptr = np.searchsorted(places, matrix.indptr).astype(matrix.indices.dtype)
    return sparse.csc_array((values[places], matrix.indices[places], indptr), matrix.shape)
