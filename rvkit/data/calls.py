"""Genotype calls in sparse form: only carriers and missing calls are stored."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from rvkit.runtime.jit import kernel

HETEROZYGOUS, HOMOZYGOUS, MISSING = 1, 2, 3
GLANCE_SAMPLES = 100
DENSE_CALLS = 10_000_000  # at a time, while flipping
BLOCK_CALLS = 1_000_000  # at a time, while reading, so that they stay in the processor's cache


@dataclass(frozen=True)
class Calls:
    """A haploid carrier is stored as homozygous, as in PLINK's files, but has only one allele to count."""

    matrix: sparse.csc_array  # samples x variants of 1, 2 and MISSING
    flipped: np.ndarray  # variants that count the other allele than their file does
    ploidy: dict[int, np.ndarray] = field(default_factory=dict)  # of each sample, for variants where it is not 2

    @classmethod
    def from_dense(cls, block: np.ndarray, flipped: np.ndarray | None = None) -> "Calls":
        """From variants x samples of int8, negative where missing.

        Unless told, it flips variants where a glance shows mostly 2s, only to keep the result small.
        """
        if flipped is None:
            glance = block[:, :: max(1, block.shape[1] // GLANCE_SAMPLES)]
            flipped = (glance == 2).sum(axis=1) > (glance == 0).sum(axis=1)
        usual = 2 * flipped.astype(np.int8)
        entries = np.flatnonzero(block != usual[:, None])
        indptr = np.searchsorted(entries, np.arange(len(block) + 1) * block.shape[1])
        values, sizes = block.ravel()[entries], np.diff(indptr)
        counts = np.where(values < 0, MISSING, np.abs(values - np.repeat(usual, sizes))).astype(np.uint8)
        entries -= np.repeat(np.arange(len(block)) * block.shape[1], sizes)
        indices = entries.astype(np.int32), indptr.astype(np.int32)
        return cls(sparse.csc_array((counts, *indices), block.shape[::-1]), flipped)

    @classmethod
    def from_each(cls, variants: Sequence[Any], fill: Callable[[Any, np.ndarray], None], n_samples: int) -> "Calls":
        """From a function that writes one of these variants' counts, as `from_dense` takes them, into an array."""
        step = max(1, BLOCK_CALLS // n_samples)
        block, parts = np.empty((min(step, len(variants)), n_samples), np.int8), []
        for start in range(0, max(len(variants), 1), step):
            own = variants[start : start + step]
            for variant, counts in zip(own, block):
                fill(variant, counts)
            parts.append(cls.from_dense(block[: len(own)]))
        return cls.side_by_side(parts)

    @classmethod
    def side_by_side(cls, parts: Sequence["Calls"]) -> "Calls":
        """The variants of all these, for the same samples."""
        if len(parts) == 1:
            return parts[0]
        starts = itertools.accumulate((part.n_variants for part in parts), initial=0)
        ploidy = {start + column: own for start, part in zip(starts, parts) for column, own in part.ploidy.items()}
        matrix = sparse.hstack([part.matrix for part in parts], "csc")
        return cls(matrix, np.concatenate([part.flipped for part in parts]), ploidy)

    @property
    def n_samples(self) -> int:
        """The rows."""
        return self.matrix.shape[0]

    @property
    def n_variants(self) -> int:
        """The columns."""
        return self.matrix.shape[1]

    def variants(self, columns: np.ndarray) -> "Calls":
        """These variants, in this order."""
        if len(columns) == self.n_variants and (columns == np.arange(len(columns))).all():
            return self
        kept = enumerate(columns.tolist() if self.ploidy else ())
        ploidy = {new: self.ploidy[old] for new, old in kept if old in self.ploidy}
        return Calls(self.matrix[:, columns], self.flipped[columns], ploidy)

    def samples(self, rows: np.ndarray) -> "Calls":
        """These samples. `rows` must rise."""
        if len(rows) == self.n_samples:
            return self
        new_row = np.full(self.n_samples, -1, np.int32)
        new_row[rows] = np.arange(len(rows))
        matrix = sparse.csc_array(_keep_rows(*self._arrays, new_row), (len(rows), self.n_variants))
        patterns = {id(own): own for own in self.ploidy.values()}  # most variants of a chromosome share one
        patterns = {key: own[rows] for key, own in patterns.items()}
        return Calls(matrix, self.flipped, {column: patterns[id(own)] for column, own in self.ploidy.items()})

    def reordered(self, rows: np.ndarray) -> "Calls":
        """All samples, in this order."""
        matrix = self.matrix.tocsr()[rows].tocsc()
        return Calls(matrix, self.flipped, {column: own[rows] for column, own in self.ploidy.items()})

    def count(self, value: int) -> np.ndarray:
        """For each variant, the samples with this stored value."""
        return self._tallies[:, value]

    def carriers(self) -> np.ndarray:
        """For each variant, the samples with the counted allele."""
        return self.count(HETEROZYGOUS) + self.count(HOMOZYGOUS)

    def allele_counts(self) -> np.ndarray:
        """For each variant, the copies of the counted allele."""
        return self._chromosomes[0]

    def frequencies(self) -> np.ndarray:
        """Of the counted allele among the called chromosomes; 0 where none is called."""
        return self.allele_counts() / np.maximum(self._chromosomes[1], 1)

    def missing_shares(self) -> np.ndarray:
        """For each variant, the share of missing calls among the samples that have its chromosome."""
        return self._chromosomes[2]

    def dense(self) -> np.ndarray:
        """Variants x samples of int8, with -1 where missing."""
        return np.array([0, 1, 2, -1], np.int8)[self.matrix.T.toarray()]

    def flip(self, which: np.ndarray) -> "Calls":
        """Count the other allele of these variants."""
        if not which.any():
            return self
        parts, columns = [self.variants(np.flatnonzero(~which))], np.flatnonzero(which)
        for some in np.array_split(columns, 1 + len(columns) * self.n_samples // DENSE_CALLS):
            other = Calls.from_dense(self.variants(some).dense(), np.ones(len(some), bool))
            parts.append(replace(other, flipped=~self.flipped[some]))
        whole = Calls.side_by_side(parts).variants(np.argsort(np.argsort(which, kind="stable")))
        return replace(whole, ploidy=self.ploidy)

    def minor(self) -> "Calls":
        """Counting each variant's minor allele, and at a frequency of one half, its file's."""
        frequency = self.frequencies()
        return self.flip((frequency > 0.5) | ((frequency == 0.5) & self.flipped))

    def with_true_reference(self, sites: np.ndarray) -> "Calls":
        """Where an ALT is the major allele of a site with several, make its other allele REF alone.

        Otherwise "not this ALT" would count the site's other ALTs a second time, under REF's name.
        """
        frequency = self.frequencies()
        is_major = np.where(self.flipped, frequency < 0.5, frequency > 0.5)
        calls = self
        for column in np.flatnonzero(is_major):
            siblings = np.flatnonzero(sites == sites[column])
            if len(siblings) > 1:
                site = self.variants(siblings)
                alts = site.flip(site.flipped).dense()
                own = alts[np.searchsorted(siblings, column)]
                not_reference = np.where(own < 0, -1, np.minimum(np.maximum(alts, 0).sum(axis=0), 2)).astype(np.int8)
                order = np.where(np.arange(self.n_variants) == column, self.n_variants, np.arange(self.n_variants))
                calls = Calls.side_by_side([calls, Calls.from_dense(not_reference[None])]).variants(order)
        return self if calls is self else replace(calls, ploidy=self.ploidy)

    @property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.matrix.data, self.matrix.indices.astype(np.int32, copy=False), self.matrix.indptr.astype(np.int64)

    @cached_property
    def _tallies(self) -> np.ndarray:
        values, _, indptr = self._arrays
        return _tally(values, indptr)

    @cached_property
    def _chromosomes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Copies of the allele, called chromosomes, and the share of missing calls."""
        copies = self.count(HETEROZYGOUS) + 2 * self.count(HOMOZYGOUS)
        called, missing = 2 * (self.n_samples - self.count(MISSING)), self.count(MISSING) / max(self.n_samples, 1)
        for column, ploidy in self.ploidy.items():
            entries = slice(*self.matrix.indptr[column : column + 2])
            values, own = self.matrix.data[entries], ploidy[self.matrix.indices[entries]]
            is_missing = values == MISSING
            copies[column] = np.minimum(values, own)[~is_missing].sum()
            called[column] = ploidy.sum() - own[is_missing].sum()
            missing[column] = np.count_nonzero(own[is_missing]) / max(int(np.count_nonzero(ploidy)), 1)
        return copies, called, missing


@kernel("i8[:, ::1](u1[::1], i8[::1])")
def _tally(values: np.ndarray, indptr: np.ndarray) -> np.ndarray:
    """Variants x stored values: how often each occurs."""
    tallies = np.zeros((len(indptr) - 1, MISSING + 1), np.int64)
    for variant in range(len(tallies)):
        own = values[indptr[variant] : indptr[variant + 1]]
        homozygous = missing = 0
        for k in range(len(own)):
            homozygous += own[k] == HOMOZYGOUS
            missing += own[k] == MISSING
        tallies[variant, HETEROZYGOUS] = len(own) - homozygous - missing
        tallies[variant, HOMOZYGOUS], tallies[variant, MISSING] = homozygous, missing
    return tallies


@kernel("Tuple((u1[::1], i4[::1], i4[::1]))(u1[::1], i4[::1], i8[::1], i4[::1])")
def _keep_rows(
    values: np.ndarray, rows: np.ndarray, indptr: np.ndarray, new_row: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The entries whose new row is not -1."""
    new_values, new_rows = np.empty(len(values), np.uint8), np.empty(len(values), np.int32)
    new_indptr, filled = np.zeros(len(indptr), np.int32), 0
    for variant in range(len(indptr) - 1):
        for k in range(indptr[variant], indptr[variant + 1]):
            new_values[filled], new_rows[filled] = values[k], new_row[rows[k]]
            filled += new_rows[filled] >= 0
        new_indptr[variant + 1] = filled
    return new_values[:filled], new_rows[:filled], new_indptr
