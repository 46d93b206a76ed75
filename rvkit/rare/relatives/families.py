"""The samples in families, between which nobody is related. Each matrix over them is a block for each family."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from rvkit.errors import DataError
from rvkit.notes import note
from rvkit.wording import plural

LARGEST_FAMILY = 400
MOST_CUT = 0.05  # sum r^2 over the pairs between families, for each sample: about the inflation that they can cause
LEAST_EIGENVALUE = 0.05  # of a family's correlations; estimated kinships need not be positive definite
CLOSEST_CORRELATION = 0.95  # that a fit may give to a typical pair of close relatives
HERITABILITY_PRECISION = 0.01


@dataclass(frozen=True)
class Families:
    """A sample without relatives is a family of one. The lists have an entry for each size of family."""

    members: list[np.ndarray]  # families x size, of rising rows
    relatedness: list[np.ndarray]  # families x size x size: twice the kinship, with 0 on the diagonal
    numbers: np.ndarray  # of each sample's family
    places: np.ndarray  # of each sample in its family

    @classmethod
    def of(cls, relatedness: sparse.csr_array) -> "Families":
        """From a symmetric matrix with an empty diagonal."""
        pairs, numbers = relatedness.tocoo(), _family_numbers(relatedness)
        is_within = numbers[pairs.row] == numbers[pairs.col]
        _require_little_cut(pairs.data[~is_within], len(numbers))
        first, second, values = pairs.row[is_within], pairs.col[is_within], pairs.data[is_within]

        sizes, order = np.bincount(numbers)[numbers], np.argsort(numbers, kind="stable")
        members, blocks, (lines, places) = [], [], np.zeros((2, len(numbers)), np.int64)
        for size in np.unique(sizes).tolist():
            own = order[sizes[order] == size].reshape(-1, size)
            lines[own], places[own] = np.indices(own.shape)
            block, is_own = np.zeros((len(own), size, size)), sizes[first] == size
            block[lines[first[is_own]], places[first[is_own]], places[second[is_own]]] = values[is_own]
            members.append(own)
            blocks.append(block)
        return cls(members, blocks, numbers, places)

    def __len__(self) -> int:
        return len(self.numbers)

    def correlations(self, heritability: float) -> list[np.ndarray]:
        """I + h^2 relatedness. Eigenvalues that are too low are raised, and the diagonal is then scaled back to 1."""
        blocks = []
        for values, vectors in self._spectra:
            raised = np.maximum(1 + heritability * values, LEAST_EIGENVALUE)
            block = (vectors * raised[:, None]) @ vectors.mT
            deviations = np.sqrt(np.diagonal(block, axis1=1, axis2=2))
            blocks.append(block / deviations[:, None] / deviations[..., None])
        return blocks

    def matrix(self, blocks: list[np.ndarray]) -> sparse.csr_array:
        """These blocks as one matrix, in which the entry for a relative stands at that relative's place in its row."""
        order, indices, indptr = self._pattern
        values = np.concatenate([block.ravel() for block in blocks])
        return sparse.csr_array((values[order], indices, indptr), (len(self), len(self)))

    def best_heritability(self, log_likelihood: Callable[[float], float]) -> float:
        """It may pass 1, where relatives share more than their genes."""
        from scipy.optimize import minimize_scalar

        closest = np.concatenate([block.max(axis=2).ravel() for block in self.relatedness])
        bounds = 0, CLOSEST_CORRELATION / np.median(closest[closest > 0])
        options = {"xatol": HERITABILITY_PRECISION}
        return float(minimize_scalar(lambda h: -log_likelihood(h), bounds=bounds, options=options).x)

    @cached_property
    def _spectra(self) -> list[tuple[np.ndarray, np.ndarray]]:
        return list(map(np.linalg.eigh, self.relatedness))

    @cached_property
    def _pattern(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        rows = np.concatenate([np.repeat(own, own.shape[1]) for own in self.members])
        columns = np.concatenate([np.tile(own, own.shape[1]).ravel() for own in self.members])
        order = np.argsort(rows, kind="stable")
        return order, columns[order], np.searchsorted(rows[order], np.arange(len(self) + 1))


def _family_numbers(relatedness: sparse.csr_array) -> np.ndarray:
    """Of the connected groups. One that is too large is put together again from its closest pairs down."""
    from scipy.cluster.hierarchy import DisjointSet
    from scipy.sparse.csgraph import connected_components

    count, numbers = connected_components(relatedness, directed=False)
    rows = np.flatnonzero(np.bincount(numbers)[numbers] > LARGEST_FAMILY)
    pairs, parts = sparse.triu(relatedness[rows][:, rows]).tocoo(), DisjointSet(range(len(rows)))
    closest_first = np.argsort(-pairs.data, kind="stable")
    for first, second in zip(pairs.row[closest_first].tolist(), pairs.col[closest_first].tolist()):
        if parts.subset_size(first) + parts.subset_size(second) <= LARGEST_FAMILY:
            parts.merge(first, second)
    numbers[rows] = [count + parts[place] for place in range(len(rows))]
    return numbers


def _require_little_cut(values: np.ndarray, n_samples: int) -> None:
    """Of the pairs that lie between families, each of which stands twice."""
    if values @ values > MOST_CUT * n_samples:
        raise DataError(
            f"close relatives form families of more than the limit of {LARGEST_FAMILY} samples; "
            "check that the kinship is free of ancestry, or use `offsets`."
        )
    if len(values):
        note(f"Left out {plural(len(values) // 2, 'distant pair')} to keep families to {LARGEST_FAMILY} samples.")
