"""The features that a search may bin, and the common ones that give them context."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from rvkit.errors import DataError
from rvkit.rare.calls import MISSING, Calls

MOST_COMMON = 20_000
CARRIERS = "i8[::1], u4[::1], u1[::1]"  # what `packed` gives, in a kernel's signature


@dataclass(frozen=True)
class Cohort:
    rare: sparse.csc_array  # samples x features; a missing call adds 0
    common: np.ndarray  # features x samples; a missing call is the feature's most frequent genotype
    rare_columns: np.ndarray  # where each stands among the calls
    common_columns: np.ndarray

    @classmethod
    def of(cls, calls: Calls, rare_columns: np.ndarray, common_columns: np.ndarray) -> "Cohort":
        if len(common_columns) > MOST_COMMON:
            raise DataError(
                f"{len(common_columns):,} common features are more than the limit of {MOST_COMMON:,} for context; "
                "add --no-common, or scan with --sets."
            )
        rare = calls.matrix[:, rare_columns]
        rare.data[rare.data == MISSING] = 0
        rare.eliminate_zeros()
        common = np.ascontiguousarray(calls.matrix[:, common_columns].T.toarray())
        for feature in common:
            if (missing := feature == MISSING).any():
                feature[missing] = np.bincount(feature)[:MISSING].argmax()
        return cls(rare, common, rare_columns, common_columns)

    @property
    def n_samples(self) -> int:
        return self.rare.shape[0]

    @property
    def n_features(self) -> int:
        return self.rare.shape[1]

    @cached_property
    def by_feature(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return packed(self.rare)

    @cached_property
    def by_sample(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return packed(self.rare.tocsr())

    def values(self, members: np.ndarray) -> np.ndarray:
        """Each sample's value of this bin."""
        part = self.rare[:, members]
        return np.bincount(part.indices, part.data, self.n_samples).astype(np.int64)


def packed(matrix: sparse.csc_array | sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data
