"""Telling the kinds of genotype file apart, by content."""

import contextlib
import gzip
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator

from rvkit.errors import DataError
from rvkit.files.cohort.counts import open_counts
from rvkit.files.cohort.phenotypes import Flags
from rvkit.files.cohort.plink import BED_MAGIC, open_bed
from rvkit.files.cohort.source import Source
from rvkit.files.cohort.vcf import open_vcf
from rvkit.files.text import GZIP_MAGIC, display_name


@contextlib.contextmanager
def open_source(path: str, separator: str | None, flags: Flags) -> Iterator[Source]:
    """`flags` name the columns of a table that are not genotypes. A pipe is first copied to a file."""
    name = display_name(path)
    with contextlib.ExitStack() as stack:
        if path == "-" or not os.path.isfile(path):
            pipe = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
            path = os.path.join(stack.enter_context(tempfile.TemporaryDirectory(prefix="rvkit-")), "input")
            with open(path, "wb") as copy:
                shutil.copyfileobj(pipe, copy)
        start = _first_bytes(path)
        if start.startswith((b"##fileformat=VCF", b"#CHROM\tPOS", b"BCF")):
            yield open_vcf(path, name, binary=start.startswith(b"BCF"))
        elif start.startswith(BED_MAGIC) or path.endswith((".bed", ".bim", ".fam")):
            yield open_bed(path, name)
        elif path.endswith((".pgen", ".bgen")):
            raise DataError(f"{name} is not a format that rvkit reads; convert it with plink2 --make-bed.")
        else:
            yield open_counts(path, name, separator, flags)


def _first_bytes(path: str) -> bytes:
    with open(path, "rb") as file:
        start = file.read(32)
    if start.startswith(GZIP_MAGIC):
        with contextlib.suppress(EOFError, OSError, zlib.error), gzip.open(path) as unpacked:  # its reader says why
            return unpacked.read(32)
    return start
