"""VCF and BCF, streamed into sparse form. Each ALT of a record is a variant."""

import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from rvkit.data import arrow
from rvkit.data.loci import PLACEHOLDERS, SPELLING, usual_chromosome
from rvkit.data.variants import NO_ID, Variants
from rvkit.data.wanted import Wanted
from rvkit.errors import DataError, import_reader
from rvkit.files.cohort.samples import named_samples
from rvkit.files.cohort.source import Genotypes, Source, in_memory
from rvkit.files.cohort.vcf_calls import CallCollector, record_calls
from rvkit.files.cohort.vcf_checks import require_end_marker, require_whole_records
from rvkit.files.cohort.vcf_index import has_index, records_within, were_found
from rvkit.files.text import byte_blocks, lines_of, read_blocks
from rvkit.notes import note
from rvkit.wording import plural

VCF_MAGIC, BCF_MAGIC = (b"##fileformat=VCF", b"#CHROM\tPOS"), b"BCF"


def open_vcf(path: str, name: str, binary: bool) -> Source:
    """Only the header is read here."""
    require_end_marker(path, name)
    if not (names := open_reader(path, name).samples):
        raise DataError(f"{name} has no samples; give a file with genotypes.")

    def read_all(rows: np.ndarray, wanted: Wanted | None) -> Genotypes:
        pool = ThreadPoolExecutor(1)
        checked = pool.submit(lambda: None if binary else require_whole_records(path, name, len(names)))
        pool.shutdown(wait=False)
        try:
            genotypes = _read(open_reader(path, name), name, CallCollector(len(names), rows), wanted, False)
        except DataError:
            checked.result()  # its error names the line, so it goes before the library's
            raise
        checked.result()
        return genotypes

    def read(rows: np.ndarray, wanted_of: Callable[[], Wanted] | None) -> Genotypes:
        wanted = wanted_of() if wanted_of else None
        if wanted and has_index(path, name) and (spans := wanted.spans()):
            reader = open_reader(path, name)
            genotypes = _read(records_within(reader, spans), name, CallCollector(len(names), rows), wanted, True)
            if were_found(reader, wanted, genotypes.variants):
                note("Read only the needed regions, through the index.")
                return genotypes
        return read_all(rows, wanted)

    return Source(name, named_samples(name, names), read, files=(path,), variant_lists=((name, path),))


def site_lines(path: str, name: str) -> Iterator[str]:
    """The lines of a VCF or a .pvar; or those that a BCF would have as a VCF without samples."""
    if not next(byte_blocks(path, name, len(BCF_MAGIC)), b"").startswith(BCF_MAGIC):
        return lines_of(read_blocks(path, name))
    reader = open_reader(path, name, samples=[])
    return itertools.chain(reader.raw_header.splitlines(), map(str, reader))


def open_reader(path: str, name: str, **options: Any) -> Any:
    """The library's, which has read the header."""
    cyvcf2 = import_reader("cyvcf2", name)
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    try:
        return cyvcf2.VCF(os.path.abspath(path), **options)  # a whole path is never taken for a URL
    except Exception:
        raise DataError(f"{name} has a damaged header or repeated sample names; check it with bcftools.") from None


def _read(
    reader: Iterable[Any], name: str, collector: CallCollector, wanted: Wanted | None, may_be_empty: bool
) -> Genotypes:
    """All variants, and the calls of the wanted ones. A site is kept whole, even where it was split into records."""
    fields: list[tuple[str, str, int, str, str, int]] = []
    stored, n_filtered, n_placeholders = [], 0, 0
    for (chromosome, position, ref, _), site in itertools.groupby(_records(reader, name), _site_of):
        records = list(site)
        passing = [record for record in records if not record.FILTER]
        n_filtered += len(records) - len(passing)
        is_wanted = wanted is None or any(wanted(r.ID or NO_ID, chromosome, position, ref, r.ALT) for r in passing)
        for record in passing:
            calls = (
                record_calls(record, f"{name}, record {chromosome}:{position}") if is_wanted and record.ALT else None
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
    if not fields and not may_be_empty:
        raise DataError(
            f"{name} has no variant{' that passes FILTER' if n_filtered else ''}; check the step that made it."
        )
    ids, chromosomes, positions, refs, alts, ends = zip(*fields) if fields else [()] * 6
    variants = Variants.at_loci(
        arrow.texts(ids),
        arrow.texts(chromosomes),
        np.array(positions, np.int64),
        arrow.texts(refs),
        arrow.texts(alts),
        np.array(ends, np.int64),
    )
    return in_memory(variants, collector.calls(), np.array(stored, np.int64))


def _site_of(record: Any) -> tuple[str, int, str, str | None]:
    """Records without a position, as PLINK may write them, are not all one site."""
    return record.CHROM, record.POS, record.REF, None if record.POS else record.ID


def _records(reader: Iterable[Any], name: str) -> Iterator[Any]:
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
