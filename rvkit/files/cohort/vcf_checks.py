"""Damage to a VCF that the library reads past without a word."""

import itertools
import os

import numpy as np

from rvkit.errors import DataError
from rvkit.files.text import byte_blocks
from rvkit.wording import plural

BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
FIXED_TABS = 8  # between CHROM and FORMAT


def require_end_marker(path: str, name: str) -> None:
    """A bgzip file may have been cut between two blocks."""
    with open(path, "rb") as file:
        start = file.read(14)
        is_bgzip = start[:4] == BGZF_END[:4] and start[12:] == b"BC"
        file.seek(max(0, os.path.getsize(path) - len(BGZF_END)))
        if is_bgzip and file.read() != BGZF_END:
            raise DataError(f"{name} is cut short (it lacks bgzip's end marker); copy it again.")


def require_whole_records(path: str, name: str, n_samples: int) -> None:
    """Refuse surplus or lacking samples, and a second header."""
    number, in_header, unfinished = 0, True, b""
    for block in itertools.chain(byte_blocks(path, name), [b"\n"]):
        block = unfinished + block
        codes = np.frombuffer(block, np.uint8)
        is_tab, start = codes == ord("\t"), 0
        for end in np.flatnonzero(codes == ord("\n")).tolist():
            number += 1
            is_blank, is_header = end - start <= 1, block.startswith(b"#", start)
            found = int(np.count_nonzero(is_tab[start:end])) - FIXED_TABS
            if is_header and not in_header:
                raise DataError(
                    f"{name}, line {number} is a header line among the records; join files with bcftools concat."
                )
            if found != n_samples and not is_blank and not is_header:
                raise DataError(
                    f"{name}, line {number} has {plural(max(found, 0), 'sample')} where the header has "
                    f"{n_samples:,}; correct the record or copy the file again."
                )
            in_header = in_header and not block.startswith(b"#CHROM", start)
            start = end + 1
        unfinished = block[start:]
