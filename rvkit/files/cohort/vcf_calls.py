"""The calls of a VCF's records, gathered in sparse form."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rvkit.data.calls import Calls
from rvkit.errors import DataError
from rvkit.files.cohort.dosages import hard_calls, note_rule
from rvkit.files.cohort.source import DENSE_CALLS

NOT_CALLED, NO_SECOND_ALLELE = -1, -2  # as the library gives them
PASSING = ("PASS", ".", "")


@dataclass(frozen=True)
class RecordCalls:
    """The samples whose call is not 0/0, and their two alleles."""

    samples: np.ndarray
    first: np.ndarray
    second: np.ndarray  # a haploid call's allele stands twice
    haploid: np.ndarray

    @property
    def missing(self) -> np.ndarray:
        """A half call, as splitting a multi-allelic record leaves it, is not missing."""
        return (self.first == NOT_CALLED) & (self.second == NOT_CALLED)

    def counts(self, allele: int) -> np.ndarray:
        """Of this ALT, counted from 1; -1 where missing."""
        return np.where(self.missing, -1, (self.first == allele) * 1 + (self.second == allele))


class CallCollector:
    """Gathers a dense block of variants at a time, and keeps it in sparse form."""

    def __init__(self, n_samples: int, rows: np.ndarray) -> None:
        self._block = np.zeros((max(1, DENSE_CALLS // n_samples), n_samples), np.int8)
        self._rows, self._used = rows, 0
        self._parts: list[Calls] = []
        self._ploidy: dict[int, np.ndarray] = {}
        self._last_ploidy = np.full(n_samples, 2, np.int8), np.zeros(0, np.int8)  # of all samples, and of the rows

    def add(self, calls: RecordCalls, allele: int, on_y: bool) -> None:
        """One ALT of a record."""
        if on_y or (calls.haploid & ~calls.missing).any():
            self._ploidy[len(self._parts) * len(self._block) + self._used] = self._ploidy_of(calls, on_y)
        self._block[self._used, calls.samples] = calls.counts(allele)
        self._used += 1
        if self._used == len(self._block):
            self._parts.append(Calls.from_dense(self._block).samples(self._rows))
            self._block[:], self._used = 0, 0

    def calls(self) -> Calls:
        """All that were added."""
        last = Calls.from_dense(self._block[: self._used]).samples(self._rows)
        return replace(Calls.side_by_side([*self._parts, last]), ploidy=self._ploidy)

    def _ploidy_of(self, calls: RecordCalls, on_y: bool) -> np.ndarray:
        """Records share an array where they can. Without a call on Y, a sample is taken to have no Y."""
        last, ploidy = self._last_ploidy[0], np.full(self._block.shape[1], 2, np.int8)
        missing = calls.samples[calls.missing]
        ploidy[calls.samples[calls.haploid]] = 1
        ploidy[missing] = 0 if on_y else np.maximum(last[missing], 1)
        if not np.array_equal(ploidy, last) or not len(self._last_ploidy[1]):
            self._last_ploidy = ploidy, ploidy[self._rows]
        return self._last_ploidy[1]


def record_calls(record: Any, where: str) -> RecordCalls:
    """From GT, or without it from dosages. A call that fails FT is missing."""
    first, second = (_called_alleles if "GT" in record.FORMAT else _alleles_from_dosages)(record, where)
    if "FT" in record.FORMAT:
        failed = ~np.isin(record.format("FT"), PASSING)
        first, second = np.where(failed, NOT_CALLED, first), np.where(failed, NOT_CALLED, second)
    samples = np.flatnonzero((first | second) != 0)
    first, second = np.maximum(first[samples], NOT_CALLED), second[samples]
    if len(samples) and max(first.max(), second.max()) > len(record.ALT):
        raise DataError(f"{where} has a call of an allele that ALT does not list; correct it.")
    haploid = second == NO_SECOND_ALLELE
    return RecordCalls(samples, first, np.where(haploid, first, second), haploid)


def _called_alleles(record: Any, where: str) -> tuple[np.ndarray, np.ndarray]:
    """The library's `gt_types` would miscount several kinds of call."""
    alleles = record.genotype.array()  # and last, whether the call is phased
    if alleles.shape[1] > 3:
        raise DataError(f"{where} has a call with more than two alleles; only haploid and diploid are read.")
    return alleles[:, 0], alleles[:, 1] if alleles.shape[1] == 3 else np.full(len(alleles), NO_SECOND_ALLELE)


def _alleles_from_dosages(record: Any, where: str) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and the highest allele that each sample has. Every ALT's dosage must be near a whole number."""
    key = next((key for key in ("DS", "GP") if key in record.FORMAT), None)
    values, n_alts = record.format(key) if key else None, len(record.ALT)
    if values is None or values.dtype.kind != "f":
        raise DataError(
            f"{where} has only {':'.join(record.FORMAT)}; it needs GT, or DS or GP that the header declares as Float."
        )
    if key == "GP" and values.shape[1] == 3 and n_alts == 1:
        values = values[:, 1:2] + 2 * values[:, 2:]
    elif key == "GP" or values.shape[1] != n_alts:
        raise DataError(f"{where} does not have one dosage for each ALT; split it with bcftools norm -m-.")
    note_rule()
    counts = hard_calls(values)
    total, has = counts.sum(axis=1), counts > 0
    lowest, highest = has.argmax(axis=1) + 1, n_alts - has[:, ::-1].argmax(axis=1)
    is_called = (counts.min(axis=1) >= 0) & (total <= 2)
    return np.where(is_called, lowest * (total == 2), NOT_CALLED), np.where(
        is_called, highest * (total > 0), NOT_CALLED
    )
