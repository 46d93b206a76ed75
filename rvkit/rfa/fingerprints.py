"""A number for each genotype, so that a model can know what was measured without listing it.

It is the sum, modulo 2^64, of a hash of each site's state, with 0 for the wild type. A mutation thus changes
it by a fixed amount, and sites that a list of mutations leaves out do not count.
"""

import hashlib

import numpy as np

from rvkit.data.landscape import Genotypes, Site


def state_hashes(site: Site, states: tuple[str, ...], wild_type: dict[Site, str]) -> np.ndarray:
    """What each of these states adds. Model files hold the sums, so this must never change."""
    digests = (hashlib.blake2b(f"{site}={state}".encode(), digest_size=8).digest() for state in states)
    return np.frombuffer(b"".join(digests), "<u8") * np.array([state != wild_type.get(site) for state in states])


def fingerprints(genotypes: Genotypes, wild_type: dict[Site, str]) -> np.ndarray:
    """Of the distinct genotypes, rising."""
    sums = np.zeros(genotypes.codes.shape[1], np.uint64)
    for line, (site, states) in zip(genotypes.codes, genotypes.states.items()):
        sums += state_hashes(site, states, wild_type).take(line)
    return np.unique(sums)
