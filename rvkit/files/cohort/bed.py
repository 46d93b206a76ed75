"""A .bed's bytes straight to sparse calls.

Each variant has two bits for each sample. For a rare one nearly all its 64-bit words are the same, and
are passed over after one comparison.
"""

import numpy as np
from scipy import sparse

from rvkit.data.calls import HETEROZYGOUS, HOMOZYGOUS, MISSING, Calls
from rvkit.errors import DataError
from rvkit.files.cohort.bed_format import SAMPLES_PER_BYTE, bed_size, variant_size
from rvkit.runtime.jit import helper, kernel

WORD_BYTES = 8
BLOCK_BYTES = 1 << 19  # read at a time, so that they are still in the processor's cache
GLANCE_BYTES = 64
# Bits 00 are two of the .bim's fifth column's allele, 01 is missing, 10 is one, and 11 is none.
VALUE_OF_BITS = np.array([[HOMOZYGOUS, MISSING, HETEROZYGOUS, 0], [0, MISSING, HETEROZYGOUS, HOMOZYGOUS]], np.uint8)
LOW_BITS = 0x5555555555555555  # of each sample's two
# A word with one bit, times this de Bruijn sequence, has that bit's own number in its top six bits.
DE_BRUIJN = 0x03F79D71B4CB0A89
BIT_OF_PRODUCT = np.argsort([((DE_BRUIJN << bit) % 2**64) >> 58 for bit in range(64)])


def read_bed(path: str, n_samples: int, columns: np.ndarray) -> Calls:
    """These variants of all samples. Those with mostly two of the counted allele come flipped."""
    variant_bytes = variant_size(n_samples)
    step = max(1, BLOCK_BYTES // variant_bytes)
    words = np.empty(-(-min(step, len(columns)) * variant_bytes // WORD_BYTES), np.uint64)
    buffer, parts = words.view(np.uint8), []
    with open(path, "rb", buffering=0) as file:
        for start in range(0, len(columns), step):
            block = columns[start : start + step]
            firsts = [0, *(np.flatnonzero(np.diff(block) != 1) + 1).tolist()]  # of each run of neighbours
            for first, last in zip(firsts, [*firsts[1:], len(block)]):
                file.seek(bed_size(n_samples, int(block[first])))
                if (
                    file.readinto(buffer[first * variant_bytes : last * variant_bytes].data)
                    < (last - first) * variant_bytes
                ):
                    raise DataError(f"{path} was cut short while it was being read; copy it again.")
            parts.append(_decode(words, buffer, len(block), n_samples))
    values, rows, sizes, flipped = map(np.concatenate, zip(*parts or [_decode(words, buffer, 0, n_samples)]))
    indptr = np.concatenate([[0], np.cumsum(sizes)])
    indptr = indptr.astype(np.int32) if indptr[-1] < 2**31 else indptr
    return Calls(sparse.csc_array((values, rows, indptr), (n_samples, len(columns))), flipped)


@helper
def _is_mostly_counted(own: np.ndarray) -> bool:
    """Whether a glance at a variant's bytes shows more homozygotes for the counted allele than for the other."""
    balance = 0
    for place in range(0, len(own), max(1, len(own) // GLANCE_BYTES)):
        first_sample = own[place] & 3
        balance += (first_sample == 0) - (first_sample == 3)
    return balance > 0


@helper
def _append_unusual(
    words: np.ndarray, first_sample: int, n_samples: int, flipped: bool, values: np.ndarray, rows: np.ndarray
) -> int:
    """List one variant's carriers and missing calls, and return their number. Its first word may start earlier."""
    usual, value_of_bits, filled = np.uint64(0) if flipped else ~np.uint64(0), VALUE_OF_BITS[int(flipped)], 0
    for place in range(len(words)):
        word = words[place]
        if word == usual:
            continue
        differing = word ^ usual
        samples = (differing | (differing >> np.uint64(1))) & np.uint64(LOW_BITS)
        while samples:
            lowest = samples & (~samples + np.uint64(1))
            bit = BIT_OF_PRODUCT[(lowest * np.uint64(DE_BRUIJN)) >> np.uint64(58)]
            row = place * WORD_BYTES * SAMPLES_PER_BYTE + bit // 2 - first_sample
            if 0 <= row < n_samples:
                values[filled], rows[filled] = value_of_bits[(word >> np.uint64(bit)) & np.uint64(3)], row
                filled += 1
            samples ^= lowest
    return filled


@kernel("Tuple((u1[::1], i4[::1], i8[::1], b1[::1]))(u8[::1], u1[::1], i8, i8)")
def _decode(
    words: np.ndarray, buffer: np.ndarray, n_variants: int, n_samples: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Values, rows, and each variant's number of them and flip. `words` and `buffer` are the same memory."""
    variant_bytes = (n_samples + SAMPLES_PER_BYTE - 1) // SAMPLES_PER_BYTE
    most = n_variants * n_samples  # of which only the part that is written takes memory
    values, rows = np.empty(most, np.uint8), np.empty(most, np.int32)
    sizes, flipped, filled = np.empty(n_variants, np.int64), np.empty(n_variants, np.bool_), 0
    for variant in range(n_variants):
        start, stop = variant * variant_bytes, (variant + 1) * variant_bytes
        flipped[variant] = _is_mostly_counted(buffer[start:stop])
        own = words[start // WORD_BYTES : (stop + WORD_BYTES - 1) // WORD_BYTES]
        first_sample = start % WORD_BYTES * SAMPLES_PER_BYTE
        sizes[variant] = _append_unusual(own, first_sample, n_samples, flipped[variant], values[filled:], rows[filled:])
        filled += sizes[variant]
    return values[:filled].copy(), rows[:filled].copy(), sizes, flipped
