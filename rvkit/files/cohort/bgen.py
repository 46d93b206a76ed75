"""BGEN, with its samples in a .sample file or in itself."""

import functools
import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rvkit.data import arrow
from rvkit.data.calls import Calls
from rvkit.data.variants import NO_ID
from rvkit.errors import DataError, import_reader
from rvkit.files.cohort.companions import beside
from rvkit.files.cohort.dosages import hard_calls, note_rule
from rvkit.files.cohort.on_demand import Reopened, listed_variants, on_demand
from rvkit.files.cohort.oxford import from_oxford, is_oxford
from rvkit.files.cohort.samples import locate, named_samples, require_distinct_samples
from rvkit.files.cohort.source import Source
from rvkit.files.reader import read_table
from rvkit.files.table import Table
from rvkit.files.text import readable

GLANCE_VARIANTS = 51


@dataclass(frozen=True)
class BgenFile(Reopened):
    """All that a worker needs to know of it."""

    def open(self) -> Any:
        """With its .bgi index, if it has one."""
        from bgen import BgenReader

        return BgenReader(self.path)


def open_bgen(path: str, name: str) -> Source:
    """The format does not say which allele is REF. It is taken to be the one that is mostly the major allele."""
    import_reader("bgen", name)
    file = BgenFile(os.path.abspath(path))
    with readable(name):
        reader = file.reader
        records = [(own.rsid or own.varid or NO_ID, own.chrom, own.pos, own.alleles) for own in _each(reader)]
        is_pair = np.array([len(alleles) == 2 for *_, alleles in records], bool)
        if not is_pair.any():
            raise DataError(f"{name} has no variant with two alleles; check the step that made it.")
        counts_first = _second_is_mostly_major(file, np.flatnonzero(is_pair))
    samples = _samples(reader, path, name)
    note_rule()

    ids, chromosomes, positions, alleles = zip(*records)
    first, second = (arrow.texts([own[place] for own in alleles]) for place in (0, -1))
    refs, alts = (second, first) if counts_first else (first, second)
    left_out = {"without exactly two alleles, which plink2 can split": ~is_pair}
    variants = listed_variants(arrow.texts(ids), arrow.texts(chromosomes), np.array(positions), refs, alts, left_out)
    genotypes = on_demand(variants, samples, lambda columns: functools.partial(_read, file, counts_first, columns))
    return Source(name, samples, lambda *_: genotypes, files=(path,))


def _each(reader: Any) -> Any:
    """By number, since iteration need not follow the order of an index."""
    return map(reader.__getitem__, range(len(reader)))


def _second_is_mostly_major(file: BgenFile, columns: np.ndarray) -> bool:
    glance = _read(file, False, columns[:: max(1, len(columns) // GLANCE_VARIANTS)])
    return bool(np.mean((glance.frequencies() > 0.5) != glance.flipped) > 0.5)


def _samples(reader: Any, path: str, name: str) -> Table:
    sample_path = beside(path, ".sample")
    if not os.path.isfile(sample_path):
        if not reader.header.has_sample_ids:
            raise DataError(f"{name} does not name its samples; copy or link its .sample file to {sample_path}.")
        return named_samples(name, reader.samples)
    if not is_oxford(table := read_table(sample_path)):
        raise DataError(
            f"{sample_path} must start with a line of names such as ID_1 ID_2, and one of types such as 0 0."
        )
    samples, _ = from_oxford(table)
    if len(samples) != reader.header.nsamples:
        raise DataError(
            f"{sample_path} has {len(samples):,} samples and {name} {reader.header.nsamples:,}; use its own."
        )
    require_distinct_samples(samples)
    if reader.header.has_sample_ids:
        rows = locate(samples, None, arrow.texts(reader.samples), None, name)
        if np.array_equal(np.sort(rows), np.arange(len(rows))) and (np.diff(rows) < 0).any():
            raise DataError(f"{sample_path} has the samples that {name} names, but in another order; remove it.")
    return samples


def _read(file: BgenFile, counts_first: bool, columns: np.ndarray) -> Calls:
    ploidies: dict[int, np.ndarray] = {}

    def fill(place: int, counts: np.ndarray) -> None:
        variant = reader[int(columns[place])]
        if len(variant.alleles) != 2:  # the neighbour of a wanted one, at the same site
            counts[:] = 0
            return
        dosages, ploidy = variant.alt_dosage, variant.ploidy
        if ploidy.max() > 2:
            raise DataError(f"{file.path}, {variant.rsid} is polyploid; only haploid and diploid calls are read.")
        if ploidy.min() < 2:
            ploidies[place] = ploidy.astype(np.int8)
            dosages = np.where(ploidy > 0, 2 * dosages / np.maximum(ploidy, 1), np.nan)
        counts[:] = 2 if dosages[0] > 1 else 0  # most samples have exactly this
        other = np.flatnonzero(dosages != counts[0])
        counts[other] = hard_calls(dosages[other])

    with readable(file.path):
        reader = file.reader
        calls = Calls.from_each(range(len(columns)), fill, reader.header.nsamples)
    return replace(calls, flipped=calls.flipped != counts_first, ploidy=ploidies)
