"""VCF and BCF, streamed into sparse form. Each ALT of a record is a variant."""

import itertools
import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rvkit.data import arrow
from rvkit.data.calls import Calls
from rvkit.data.loci import PLACEHOLDERS, SPELLING, usual_chromosome
from rvkit.data.variants import NO_ID, Variants, Wanted
from rvkit.errors import DataError
from rvkit.files.cohort.source import DENSE_CALLS, Genotypes, Source, in_memory
from rvkit.files.cohort.vcf_checks import require_end_marker, require_whole_records
from rvkit.files.table import Table
from rvkit.notes import note
from rvkit.wording import plural

NOT_CALLED, NO_SECOND_ALLELE = -1, -2  # as the library gives them
PASSING = ("PASS", ".", "")


def open_vcf(path: str, name: str, binary: bool) -> Source:
    """Only the header is read here."""
    try:
        import cyvcf2
    except ImportError:
        raise DataError(f"{name} needs cyvcf2, which this system lacks; convert it with plink2 --make-bed.") from None
    require_end_marker(path, name)
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    try:
        reader = cyvcf2.VCF(os.path.abspath(path))  # a whole path is never taken for a URL
    except Exception:
        raise DataError(f"{name} has a damaged header or repeated sample names; check it with bcftools.") from None
    if not reader.samples:
        raise DataError(f"{name} has no samples; give a file with genotypes.")
    samples = Table(name, arrow.texts(reader.samples), 1, np.arange(len(reader.samples)) + 1, "\t", ("IID",))

    def read(rows: np.ndarray, wanted: Callable[[], Wanted] | None) -> Genotypes:
        pool = ThreadPoolExecutor(1)
        checked = pool.submit(lambda: None if binary else require_whole_records(path, name, len(samples)))
        pool.shutdown(wait=False)
        try:
            genotypes = _read(reader, name, rows, wanted() if wanted else None)
        except DataError:
            checked.result()  # its error names the line, so it goes before the library's
            raise
        checked.result()
        return genotypes

    return Source(name, samples, read, files=(path,))


@dataclass(frozen=True)
class _RecordCalls:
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


class _CallCollector:
    """Gathers a dense block of variants at a time, and keeps it in sparse form."""

    def __init__(self, n_samples: int, rows: np.ndarray) -> None:
        self._block = np.zeros((max(1, DENSE_CALLS // n_samples), n_samples), np.int8)
        self._rows, self._used = rows, 0
        self._parts: list[Calls] = []
        self._ploidy: dict[int, np.ndarray] = {}
        self._last_ploidy = np.full(n_samples, 2, np.int8), np.zeros(0, np.int8)  # of all samples, and of the rows

    def add(self, calls: _RecordCalls, allele: int, on_y: bool) -> None:
        if on_y or (calls.haploid & ~calls.missing).any():
            self._ploidy[len(self._parts) * len(self._block) + self._used] = self._ploidy_of(calls, on_y)
        self._block[self._used, calls.samples] = calls.counts(allele)
        self._used += 1
        if self._used == len(self._block):
            self._parts.append(Calls.from_dense(self._block).samples(self._rows))
            self._block[:], self._used = 0, 0

    def calls(self) -> Calls:
        last = Calls.from_dense(self._block[: self._used]).samples(self._rows)
        return replace(Calls.side_by_side([*self._parts, last]), ploidy=self._ploidy)

    def _ploidy_of(self, calls: _RecordCalls, on_y: bool) -> np.ndarray:
        """Records share an array where they can. Without a call on Y, a sample is taken to have no Y."""
        last, ploidy = self._last_ploidy[0], np.full(self._block.shape[1], 2, np.int8)
        missing = calls.samples[calls.missing]
        ploidy[calls.samples[calls.haploid]] = 1
        ploidy[missing] = 0 if on_y else np.maximum(last[missing], 1)
        if not np.array_equal(ploidy, last) or not len(self._last_ploidy[1]):
            self._last_ploidy = ploidy, ploidy[self._rows]
        return self._last_ploidy[1]


def _read(reader: Any, name: str, rows: np.ndarray, wanted: Wanted | None) -> Genotypes:
    """All variants, and the calls of the wanted ones. A site is kept whole, even where it was split into records."""
    collector = _CallCollector(len(reader.samples), rows)
    fields: list[tuple[str, str, int, str, str, int]] = []
    stored, n_filtered, n_placeholders = [], 0, 0
    for (chromosome, position, ref, _), site in itertools.groupby(_records(reader, name), _site_of):
        records = list(site)
        passing = [record for record in records if not record.FILTER]
        n_filtered += len(records) - len(passing)
        is_wanted = wanted is None or any(wanted(r.ID or NO_ID, chromosome, position, ref, r.ALT) for r in passing)
        for record in passing:
            calls = (
                _record_calls(record, f"{name}, record {chromosome}:{position}") if is_wanted and record.ALT else None
            )
            for allele, (alt, identifier) in enumerate(zip(record.ALT, _ids_by_alt(record)), 1):
                if alt in PLACEHOLDERS:
                    n_placeholders += 1
                    continue
                if calls is not None:
                    collector.add(calls, allele, usual_chromosome(chromosome) == "Y")
                    stored.append(len(fields))
                end = record.end if alt.startswith("<") and record.end > position else 0
                fields.append((identifier, chromosome, position, ref, alt, end))
    if n_filtered:
        note(f"Left out {plural(n_filtered, 'record')} that failed FILTER.")
    if n_placeholders:
        note(f"Left out {plural(n_placeholders, 'placeholder allele')}, such as *.")
    if not fields:
        raise DataError(
            f"{name} has no variant{' that passes FILTER' if n_filtered else ''}; check the step that made it."
        )
    ids, chromosomes, positions, refs, alts, ends = zip(*fields)
    variants = Variants.at_loci(
        arrow.texts(ids),
        arrow.texts(chromosomes),
        np.array(positions),
        arrow.texts(refs),
        arrow.texts(alts),
        np.array(ends),
    )
    return in_memory(variants, collector.calls(), np.array(stored, np.int64))


def _site_of(record: Any) -> tuple[str, int, str, str | None]:
    """Records without a position, as PLINK may write them, are not all one site."""
    return record.CHROM, record.POS, record.REF, None if record.POS else record.ID


def _records(reader: Any, name: str) -> Iterator[Any]:
    """The library makes a record of any line, and crashes when asked for the alleles of one that has none."""
    number = 1
    try:
        for record in reader:
            if record.FORMAT:
                yield record
                number += 1
            elif record.CHROM.strip():
                raise ValueError
    except Exception:
        raise DataError(f"{name}, record {number:,} is damaged; check it with bcftools view.") from None


def _ids_by_alt(record: Any) -> list[str]:
    """Each ALT has its own where there are as many IDs, unless they spell their alleles, which says more."""
    identifier = record.ID or NO_ID
    ids = identifier.split(";")
    in_order = len(ids) == len(record.ALT) > 1 and not any(re.match(SPELLING, own) for own in ids)
    return ids if in_order else [identifier] * len(record.ALT)


def _record_calls(record: Any, where: str) -> _RecordCalls:
    """A call that fails FT is missing. The library's `gt_types` would miscount several kinds of call."""
    if "GT" not in record.FORMAT:
        raise DataError(f"{where} has no GT calls, only {':'.join(record.FORMAT)}; convert dosages to hard calls.")
    alleles = record.genotype.array()  # and last, whether the call is phased
    if alleles.shape[1] > 3:
        raise DataError(f"{where} has a call with more than two alleles; only haploid and diploid are read.")
    first = alleles[:, 0]
    second = alleles[:, 1] if alleles.shape[1] == 3 else np.full_like(first, NO_SECOND_ALLELE)
    if "FT" in record.FORMAT:
        failed = ~np.isin(record.format("FT"), PASSING)
        first, second = np.where(failed, NOT_CALLED, first), np.where(failed, NOT_CALLED, second)
    samples = np.flatnonzero((first | second) != 0)
    first, second = np.maximum(first[samples], NOT_CALLED), second[samples]
    if len(samples) and max(first.max(), second.max()) > len(record.ALT):
        raise DataError(f"{where} has a call of an allele that ALT does not list; correct it.")
    haploid = second == NO_SECOND_ALLELE
    return _RecordCalls(samples, first, np.where(haploid, first, second), haploid)
