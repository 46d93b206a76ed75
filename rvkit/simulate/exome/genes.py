"""A simulated gene's variants and their carriers."""

from dataclasses import dataclass

import numpy as np

from rvkit.simulate.exome.samples import Samples

ANNOTATIONS = ("LoF", "damaging_missense", "missense", "synonymous")
LOF, DAMAGING, MISSENSE, SYNONYMOUS = range(len(ANNOTATIONS))
ANNOTATION_SHARES = (0.08, 0.22, 0.38, 0.32)
# P(allele count = k) falls as k to minus this power. Half of all variants are singletons, and more of the severe.
SPECTRUM_POWERS = (2.0, 1.85, 1.7, 1.62)
LARGEST_RARE_MAF = 0.01
COMMON_MAFS = (0.06, 0.45)
LENGTH_SD = 0.5  # of the logarithm of a gene's number of variants
AT_HOME = 0.9  # the share of a rare allele's copies in the population where it arose
PARENTAL_HAPLOTYPES = 4


@dataclass(frozen=True)
class Gene:
    """Its rare variants come first."""

    annotations: np.ndarray  # of each variant
    n_rare: int
    variant_of_copy: np.ndarray  # for each copy of an alternate allele
    sample_of_copy: np.ndarray

    @property
    def allele_counts(self) -> np.ndarray:
        """Of each variant."""
        return np.bincount(self.variant_of_copy, minlength=len(self.annotations))


class GenePool:
    """Draws genes on the founders' haplotypes: each sample's own two, or the four of a sibship's parents."""

    def __init__(self, samples: Samples, mean_variants: int, n_common: int, ld: float) -> None:
        self._samples, self._mean_variants, self._n_common, self._ld = samples, mean_variants, n_common, ld
        self._per_family = PARENTAL_HAPLOTYPES if samples.are_related else 2
        self._family_starts = np.flatnonzero(np.diff(samples.family, prepend=-1))
        population = np.repeat(samples.population[self._family_starts], self._per_family)
        self._n_haplotypes = len(population)
        self._homes = [np.flatnonzero(population == number) for number in np.unique(population)]
        counts = np.arange(1.0, max(2, LARGEST_RARE_MAF * self._n_haplotypes))
        self._spectra = [np.cumsum(counts**-power) / np.sum(counts**-power) for power in SPECTRUM_POWERS]

    def draw(self, rng: np.random.Generator, length_sd: float = LENGTH_SD) -> Gene:
        """A gene of log-normal length. Every population gives rise to as many variants, however small it is."""
        n_rare = max(1, round(self._mean_variants * rng.lognormal(-(length_sd**2) / 2, length_sd)))
        annotations = rng.choice(len(ANNOTATIONS), n_rare, p=ANNOTATION_SHARES)
        counts = np.array([1 + np.searchsorted(self._spectra[kind][:-1], rng.random()) for kind in annotations])
        haplotypes: list[np.ndarray] = [np.empty(0, int)] * n_rare
        older = None
        for variant in np.argsort(-counts, kind="stable"):
            if older is not None and rng.random() < self._ld:  # it arose on the haplotype of the next commoner one
                haplotypes[variant] = rng.permutation(older)[: counts[variant]]
            else:
                haplotypes[variant] = self._unlinked(rng, counts[variant])
            older = haplotypes[variant]
        for frequency in rng.uniform(*COMMON_MAFS, self._n_common):
            haplotypes.append(np.flatnonzero(rng.random(self._n_haplotypes) < frequency))
        variants = np.repeat(np.arange(len(haplotypes)), [len(own) for own in haplotypes])
        variants, samples = self._inherit(rng, variants, np.concatenate(haplotypes))
        annotations = np.append(annotations, rng.choice([MISSENSE, SYNONYMOUS], self._n_common))
        return Gene(annotations, n_rare, variants, samples)

    def _unlinked(self, rng: np.random.Generator, count: int) -> np.ndarray:
        home = self._homes[rng.integers(len(self._homes))]
        anywhere = rng.integers(self._n_haplotypes, size=count)
        return np.unique(np.where(rng.random(count) < AT_HOME, home[rng.integers(len(home), size=count)], anywhere))

    def _inherit(
        self, rng: np.random.Generator, variants: np.ndarray, haplotypes: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The variant and the sample of each copy. A sibling gets one haplotype of each parent, unrecombined."""
        family, which = np.divmod(haplotypes, self._per_family)
        if not self._samples.are_related:
            return variants, family
        n = len(self._samples)
        parent, strand = np.divmod(which, 2)
        inherited = rng.integers(2, size=(n, 2))
        siblings = self._family_starts[family, None] + np.arange(np.count_nonzero(self._samples.family == 0))
        has_it = (siblings < n) & (inherited[np.minimum(siblings, n - 1), parent[:, None]] == strand[:, None])
        return variants[np.nonzero(has_it)[0]], siblings[has_it]
