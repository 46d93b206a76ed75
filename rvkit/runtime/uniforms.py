"""Uniform random numbers for kernels, from a counter-based generator that vectorises."""

import numpy as np

from rvkit.runtime.jit import helper


@helper
def random_key() -> np.uint32:
    """From the stream that the kernel has seeded."""
    return np.uint32(np.random.random() * 2.0**32)


@helper
def fill_uniforms(key: np.uint32, keys: np.ndarray, out: np.ndarray) -> None:
    """For each of `keys`, a number in [0, 1): a 32-bit mixer of its sum with `key`."""
    for place in range(len(out)):
        x = np.uint32(keys[place] + key)
        x = np.uint32(np.uint32(x ^ (x >> np.uint32(16))) * np.uint32(0x21F0AAAD))
        x = np.uint32(np.uint32(x ^ (x >> np.uint32(15))) * np.uint32(0x735A2D97))
        out[place] = np.float32(np.int32(np.uint32(x ^ (x >> np.uint32(15))) >> np.uint32(8))) * np.float32(2.0**-24)
