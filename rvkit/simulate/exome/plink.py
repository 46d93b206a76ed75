"""A simulated gene as the bytes of a .bed."""

from collections.abc import Iterator

import numpy as np

from rvkit.files.cohort.bed_format import SAMPLES_PER_BYTE, variant_size
from rvkit.simulate.exome.genes import Gene
from rvkit.simulate.exome.samples import Samples

ALL_REFERENCE = 0xFF
BITS_OF_COUNT, MISSING_BITS = np.array([0b11, 0b10, 0b00], np.uint8), 0b01
MISSING_IN_BATCH = 0.9  # the share of all missing calls
BLOCK_BYTES = 1 << 25


def bed_bytes(rng: np.random.Generator, gene: Gene, samples: Samples, missing: float) -> Iterator[bytes]:
    """A variant's share of missing calls is exponential with this mean, and most of them are in the batch."""
    n, n_variants = len(samples), len(gene.annotations)
    width = variant_size(n)
    cells, counts = np.unique(gene.variant_of_copy * n + gene.sample_of_copy, return_counts=True)
    step = max(1, BLOCK_BYTES // width)
    for first in range(0, n_variants, step):
        block = np.full((min(step, n_variants - first), width), ALL_REFERENCE, np.uint8)
        own = slice(*np.searchsorted(cells, [first * n, (first + step) * n]))
        variants, rows = np.divmod(cells[own] - first * n, n)
        _set_calls(block, variants, rows, BITS_OF_COUNT[counts[own]])
        if missing:
            shares = np.minimum(rng.exponential(missing, len(block)), 1)
            variants = np.repeat(np.arange(len(block)), rng.binomial(n, shares))
            rows, batch = rng.integers(n, size=len(variants)), np.flatnonzero(samples.in_batch)
            moved = (rng.random(len(rows)) < MISSING_IN_BATCH) & (len(batch) > 0)
            rows[moved] = rng.choice(batch, moved.sum())
            _set_calls(block, variants, rows, np.full(len(rows), MISSING_BITS, np.uint8))
        block[:, -1] &= ALL_REFERENCE >> 2 * (-n % SAMPLES_PER_BYTE)  # the padding is zeros
        yield block.tobytes()


def _set_calls(block: np.ndarray, variants: np.ndarray, rows: np.ndarray, bits: np.ndarray) -> None:
    places, shifts = (variants, rows // SAMPLES_PER_BYTE), (2 * (rows % SAMPLES_PER_BYTE)).astype(np.uint8)
    np.bitwise_and.at(block, places, ~(np.uint8(0b11) << shifts))
    np.bitwise_or.at(block, places, bits << shifts)
