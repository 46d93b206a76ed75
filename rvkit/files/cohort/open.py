"""Telling the kinds of genotype file apart, by content."""

import contextlib
import os
import tempfile
from collections.abc import Iterable, Iterator

from rvkit.errors import UsageError, writing
from rvkit.files.cohort.bed_format import BED_MAGIC
from rvkit.files.cohort.bgen import open_bgen
from rvkit.files.cohort.companions import BED, PGEN
from rvkit.files.cohort.counts import open_counts, open_frame
from rvkit.files.cohort.pgen import open_pgen
from rvkit.files.cohort.plink import open_bed
from rvkit.files.cohort.several import as_one
from rvkit.files.cohort.source import Source
from rvkit.files.cohort.vcf import BCF_MAGIC, VCF_MAGIC, open_vcf
from rvkit.files.frames import Input, as_paths
from rvkit.files.text import BLOCK_BYTES, byte_blocks, display_name, open_binary

PLINK_MAGIC, BGEN_MAGIC_AT = BED_MAGIC[:2], 16
HTSLIB_READS = (b"\x1f\x8b", b"#", BCF_MAGIC)  # gzip, or no compression
MAGIC_BYTES = 32


@contextlib.contextmanager
def open_source(
    genotypes: Input, separator: str | None, other_columns: list[str], label: str | None
) -> Iterator[Source]:
    """One input, or a list of files. `other_columns` of a table are not genotypes, and the first must have `label`."""
    if not (paths := as_paths(genotypes)):
        yield open_frame(genotypes, other_columns)
        return
    if repeated := [
        path for index, path in enumerate(paths) if os.path.realpath(path) in map(os.path.realpath, paths[:index])
    ]:
        raise UsageError(f"{display_name(repeated[0])} is given twice; give it once.")
    with contextlib.ExitStack() as stack:
        labels = [label, *[None] * (len(paths) - 1)]
        sources = [_open_file(stack, path, separator, other_columns, own) for path, own in zip(paths, labels)]
        yield sources[0] if len(sources) == 1 else as_one(sources)


def _open_file(
    stack: contextlib.ExitStack, path: str, separator: str | None, other_columns: list[str], label: str | None
) -> Source:
    """A pipe is first copied to a file."""
    name = display_name(path)
    if path == "-" or not os.path.isfile(path):
        with open_binary(path) as pipe:
            path = _temporary_copy(stack, iter(lambda: pipe.read(BLOCK_BYTES), b""))
    start = next(byte_blocks(path, name, MAGIC_BYTES), b"")
    is_pgen = path.endswith(PGEN) or (start.startswith(PLINK_MAGIC) and start[2:3] > BED_MAGIC[2:])
    is_bed = start.startswith(BED_MAGIC) or path.endswith(BED)
    is_bgen = start[BGEN_MAGIC_AT:].startswith(b"bgen") or path.endswith(".bgen")
    is_vcf = start.startswith((*VCF_MAGIC, BCF_MAGIC))
    if not (is_pgen or is_bed or is_bgen or is_vcf):
        return open_counts(path, name, separator, other_columns, label)
    if separator:
        raise UsageError(f"`separator` is for tables, and {name} is not one; leave it out.")
    if is_pgen:
        return open_pgen(path, name)
    if is_vcf:
        with open_binary(path) as file:
            if not file.read(len(BCF_MAGIC)).startswith(HTSLIB_READS):
                path = _temporary_copy(stack, byte_blocks(path, name))
        return open_vcf(path, name, binary=start.startswith(BCF_MAGIC))
    return open_bed(path, name) if is_bed else open_bgen(path, name)


def _temporary_copy(stack: contextlib.ExitStack, blocks: Iterable[bytes]) -> str:
    with writing(f"a copy of the genotypes in {tempfile.gettempdir()}"):
        path = os.path.join(stack.enter_context(tempfile.TemporaryDirectory(prefix="rvkit-")), "input")
        with open(path, "wb") as copy:
            copy.writelines(blocks)
    return path
