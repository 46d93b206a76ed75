"""Genotype calls in sparse form: only carriers and missing calls are stored."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

MISSING = 3


@dataclass(frozen=True)
class Calls:
    matrix: sparse.csc_array  # samples x variants of 1, 2 and MISSING
    flipped: np.ndarray  # variants that count the other allele than their file does

    @classmethod
    def from_dense(cls, block: np.ndarray, flipped: np.ndarray | None = None) -> "Calls":
        """From variants x samples of int8, negative where missing.

        Unless told, it flips variants where a glance shows mostly 2s, only to keep the result small.
        """
        if flipped is None:
            glance = block[:, :: max(1, block.shape[1] // 100)]
            flipped = (glance == 2).sum(axis=1) > (glance == 0).sum(axis=1)
        usual = 2 * flipped.astype(np.int8)
        entries = np.flatnonzero(block != usual[:, None])
        bounds = np.searchsorted(entries, np.arange(len(block) + 1) * block.shape[1])
        values, sizes = block.ravel()[entries], np.diff(bounds)
        counts = np.where(values < 0, MISSING, np.abs(values - np.repeat(usual, sizes))).astype(np.uint8)
        entries -= np.repeat(np.arange(len(block)) * block.shape[1], sizes)
        indices = entries.astype(np.int32), bounds.astype(np.int32)
        return cls(sparse.csc_array((counts, *indices), block.shape[::-1]), flipped)

    @classmethod
    def side_by_side(cls, parts: Sequence["Calls"]) -> "Calls":
        if len(parts) == 1:
            return parts[0]
        return cls(sparse.hstack([p.matrix for p in parts], "csc"), np.concatenate([p.flipped for p in parts]))

    def variants(self, columns: np.ndarray) -> "Calls":
        return Calls(self.matrix[:, columns], self.flipped[columns])

    def samples(self, rows: np.ndarray) -> "Calls":
        """`rows` must rise."""
        return self if len(rows) == self.matrix.shape[0] else Calls(self.matrix[rows], self.flipped)

    def count(self, value: int) -> np.ndarray:
        """For each variant, the samples with this stored value."""
        return np.diff(np.searchsorted(np.flatnonzero(self.matrix.data == value), self.matrix.indptr))

    def frequencies(self) -> np.ndarray:
        """Of the counted allele among the called samples; 0 where none is called."""
        called = self.matrix.shape[0] - (missing := self.count(MISSING))
        alleles = np.diff(self.matrix.indptr) - missing + self.count(2)
        return alleles / np.maximum(2 * called, 1)

    def flip(self, which: np.ndarray) -> "Calls":
        """Count the other allele of these variants."""
        if not which.any():
            return self
        parts, columns = [self.variants(np.flatnonzero(~which))], np.flatnonzero(which)
        for some in np.array_split(columns, 1 + len(columns) * self.matrix.shape[0] // 10_000_000):
            block = np.array([2, 1, 0, -1], np.int8)[self.matrix[:, some].T.toarray()]
            parts.append(Calls(Calls.from_dense(block, np.zeros(len(some), bool)).matrix, ~self.flipped[some]))
        return Calls.side_by_side(parts).variants(np.argsort(np.argsort(which, kind="stable")))

    def minor(self) -> "Calls":
        """Counting each variant's minor allele, and at a frequency of one half, its file's."""
        frequency = self.frequencies()
        return self.flip((frequency > 0.5) | ((frequency == 0.5) & self.flipped))
