"""Telling the kinds of genotype file apart, by content."""

import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator

from rvkit.errors import DataError, UsageError, writing
from rvkit.files.cohort.bed_format import BED_MAGIC
from rvkit.files.cohort.counts import open_counts, open_frame
from rvkit.files.cohort.plink import open_bed
from rvkit.files.cohort.source import Source
from rvkit.files.cohort.vcf import open_vcf
from rvkit.files.frames import Input, as_path
from rvkit.files.text import BLOCK_BYTES, byte_blocks, display_name, open_binary

VCF_MAGIC, BCF_MAGIC = (b"##fileformat=VCF", b"#CHROM\tPOS"), b"BCF"
HTSLIB_READS = (b"\x1f\x8b", b"#", BCF_MAGIC)  # gzip, or no compression
MAGIC_BYTES = 32


@contextlib.contextmanager
def open_source(
    genotypes: Input, separator: str | None, other_columns: list[str], label: str | None
) -> Iterator[Source]:
    """`other_columns` of a table are not genotypes, and it must have `label`. A pipe is first copied to a file."""
    if (path := as_path(genotypes)) is None:
        yield open_frame(genotypes, other_columns)
        return
    name = display_name(path)
    with contextlib.ExitStack() as stack:
        if path == "-" or not os.path.isfile(path):
            with open_binary(path) as pipe:
                path = _temporary_copy(stack, iter(lambda: pipe.read(BLOCK_BYTES), b""))
        start = next(byte_blocks(path, name, MAGIC_BYTES), b"")
        is_vcf, is_bed = start.startswith((*VCF_MAGIC, BCF_MAGIC)), start.startswith(BED_MAGIC)
        if separator and (is_vcf or is_bed):
            raise UsageError(f"`separator` is for tables, and {name} is not one; leave it out.")
        if is_vcf:
            with open_binary(path) as file:
                if not file.read(len(BCF_MAGIC)).startswith(HTSLIB_READS):
                    path = _temporary_copy(stack, byte_blocks(path, name))
            yield open_vcf(path, name, binary=start.startswith(BCF_MAGIC))
        elif is_bed or path.endswith((".bed", ".bim", ".fam")):
            yield open_bed(path, name)
        elif path.endswith((".pgen", ".bgen")):
            raise DataError(f"{name} is not a format that rvkit reads; convert it with plink2 --make-bed.")
        else:
            yield open_counts(path, name, separator, other_columns, label)


def _temporary_copy(stack: contextlib.ExitStack, blocks: Iterable[bytes]) -> str:
    with writing(f"a copy of the genotypes in {tempfile.gettempdir()}"):
        path = os.path.join(stack.enter_context(tempfile.TemporaryDirectory(prefix="rvkit-")), "input")
        with open(path, "wb") as copy:
            copy.writelines(blocks)
    return path
