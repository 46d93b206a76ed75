"""VCF and BCF, streamed into sparse form.

Each ALT of a record is a variant. A haploid call counts as homozygous, as in PLINK's files, and a call
with any missing allele is missing.
"""

import gzip
import logging
import os
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from rvkit.errors import DataError, plural
from rvkit.files import arrow
from rvkit.files.cohort.source import BLOCK_CALLS, Genotypes, Source, in_memory
from rvkit.files.cohort.variants import Variants, Wanted
from rvkit.files.table import Table
from rvkit.files.text import GZIP_MAGIC
from rvkit.rare.calls import Calls

BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
NO_ALLELE = -2  # what the library puts after a haploid call
log = logging.getLogger(__name__)


def open_vcf(path: str, name: str, binary: bool) -> Source:
    try:
        import cyvcf2
    except ImportError:
        raise DataError(f"{name} needs cyvcf2, which this system lacks; convert it with plink2 --make-bed.") from None
    _require_end_marker(path, name)
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    try:
        reader = cyvcf2.VCF(os.path.abspath(path))  # a whole path is never taken for a URL
    except Exception:
        raise DataError(f"{name} has a damaged header or repeated sample names; check it with bcftools.") from None
    if not reader.samples:
        raise DataError(f"{name} has no samples; give a file with genotypes.")
    samples = Table(name, arrow.texts(reader.samples), 1, np.arange(len(reader.samples)) + 1, "\t", ("IID",))

    def read(rows: np.ndarray, wanted: Wanted | None) -> Genotypes:
        pool = ThreadPoolExecutor(1)
        checked = pool.submit(lambda: None if binary else _require_whole_records(path, name, len(samples)))
        pool.shutdown(wait=False)
        try:
            return _read(reader, name, rows, wanted)
        finally:
            checked.result()  # its error names the line, so it goes before the library's

    return Source(name, samples, read, files=(path,))


def _read(reader: Any, name: str, rows: np.ndarray, wanted: Wanted | None) -> Genotypes:
    n_samples = len(reader.samples)
    block, used = np.zeros((max(1, BLOCK_CALLS // 4 // n_samples), n_samples), np.int8), 0
    fields: list[tuple[str, ...]] = []
    parts, stored, filtered = [], [], 0
    for record in _records(reader, name):
        if record.FILTER:
            filtered += 1
            continue
        identifier, chromosome, position, first = record.ID or ".", record.CHROM, str(record.POS), len(fields)
        fields += [(identifier, record.REF, alt, chromosome, position) for alt in record.ALT]
        if first == len(fields) or (wanted and not wanted(identifier, chromosome, position)):
            continue
        unusual, one, other = _alleles(record, f"{name}, record {chromosome}:{position}")
        for allele in range(1, len(fields) - first + 1):
            block[used, unusual] = np.where((one < 0) | (other < 0), -1, (one == allele) * 1 + (other == allele))
            stored.append(first + allele - 1)
            used += 1
            if used == len(block):
                parts.append(Calls.from_dense(block).samples(rows))
                block[:], used = 0, 0
    parts.append(Calls.from_dense(block[:used]).samples(rows))
    if filtered:
        log.info(f"Left out {plural(filtered, 'record')} that failed FILTER.")
    if not fields:
        raise DataError(f"{name} has no variant{' that passes FILTER' * bool(filtered)}; check the step that made it.")
    return in_memory(Variants(*zip(*fields)), Calls.side_by_side(parts), np.array(stored, np.int64))


def _records(reader: Any, name: str) -> Iterator[Any]:
    count = 0
    try:
        for count, record in enumerate(reader, 1):  # noqa: B007
            yield record
    except Exception:
        raise DataError(f"{name}, record {count + 1:,} is damaged; check it with bcftools view.") from None


def _alleles(record: Any, where: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The samples that are not 0/0, and their two alleles. `gt_types` would miscount several kinds of call."""
    if "GT" not in record.FORMAT:
        raise DataError(f"{where} has no GT calls, only {':'.join(record.FORMAT)}; convert dosages to hard calls.")
    alleles = record.genotype.array()
    if alleles.shape[1] > 3:
        raise DataError(f"{where} has a call with more than two alleles; only haploid and diploid are read.")
    one, other = alleles[:, 0], alleles[:, -2]
    unusual = np.flatnonzero((one | other) != 0)
    one, other = one[unusual], other[unusual]
    if len(unusual) and max(one.max(), other.max()) > len(record.ALT):
        raise DataError(f"{where} has a call of an allele that ALT does not list; correct it.")
    return unusual, one, np.where(other == NO_ALLELE, one, other)


def _require_end_marker(path: str, name: str) -> None:
    """The library ends normally on a bgzip file that was cut between two blocks."""
    with open(path, "rb") as file:
        start = file.read(14)
        file.seek(max(0, os.path.getsize(path) - len(BGZF_END)))
        if start[:4] == BGZF_END[:4] and start[12:] == b"BC" and file.read() != BGZF_END:
            raise DataError(f"{name} is cut short (it lacks bgzip's end marker); copy it again.")


def _require_whole_records(path: str, name: str, n_samples: int) -> None:
    """The library silently drops surplus samples, and takes a cut last line for a whole one."""
    with open(path, "rb") as file:
        opener: Any = gzip.open if file.read(2) == GZIP_MAGIC else open
    try:
        with opener(path, "rb") as stream:
            number = 0
            while block := stream.read(1 << 23) + stream.readline():
                codes = np.frombuffer(block, np.uint8)
                tabs, start = codes == ord("\t"), 0
                for end in [*np.flatnonzero(codes == ord("\n")).tolist(), len(block)]:
                    number += start < len(block)
                    found = int(np.count_nonzero(tabs[start:end])) - 8
                    if found != n_samples and end - start > 1 and block[start] != ord("#"):
                        raise DataError(
                            f"{name}, line {number} has {plural(max(found, 0), 'sample')} where the header has "
                            f"{n_samples:,}; correct the record or copy the file again."
                        )
                    start = end + 1
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise DataError(f"{name} is a cut or damaged gzip file; copy or compress it again.") from None
