"""Simulated libraries around a wild type, with their true effects."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"


@dataclass
class Protein:
    """State 0 of each site is the wild type. The phenotype is a sigmoid from 0 to 1, unless `is_linear`."""

    rng: np.random.Generator
    letters: np.ndarray  # sites x states
    effects: np.ndarray
    pairs: dict  # (site, site): states x states
    wild_score: float = 2.0
    is_linear: bool = False

    @classmethod
    def of(cls, seed, n_sites, n_states=20, n_pairs=0, **more):
        rng = np.random.default_rng(seed)
        letters = np.array([rng.permutation(list(AMINO_ACIDS[:n_states])) for _ in range(n_sites)])
        effects = rng.normal(-0.8, 0.6, (n_sites, 1)) + rng.normal(0, 0.6, (n_sites, n_states))
        effects[:, 0] = 0
        pairs = {}
        while len(pairs) < n_pairs:
            block = rng.choice([-1.5, 1.5]) + rng.normal(0, 0.3, (n_states, n_states))
            pairs[tuple(sorted(rng.choice(n_sites, 2, replace=False).tolist()))] = np.pad(block[1:, 1:], (1, 0))
        return cls(rng, letters, effects, pairs, **more)

    def singles(self):
        n_sites, n_states = self.effects.shape
        return [(), *(((site, state),) for site in range(n_sites) for state in range(1, n_states))]

    def mutants(self, counts):
        """A random genotype for each of these numbers of mutations."""
        n_sites, n_states = self.effects.shape
        chosen = (np.sort(self.rng.choice(n_sites, min(count, n_sites), replace=False)) for count in counts)
        return [tuple(zip(sites.tolist(), self.rng.integers(1, n_states, len(sites)).tolist())) for sites in chosen]

    def name(self, site, state):
        return f"{self.letters[site, 0]}{site + 1}{self.letters[site, state]}"

    def true_effects(self):
        return pd.Series({self.name(*mutation): self.effects[mutation] for (mutation,) in self.singles()[1:]})

    def phenotype(self, genotype):
        states = dict(genotype)
        score = self.wild_score + sum(self.effects[mutation] for mutation in genotype)
        score += sum(block[states.get(one, 0), states.get(other, 0)] for (one, other), block in self.pairs.items())
        return score / 6 if self.is_linear else 1 / (1 + np.exp(-score))

    def measure(self, genotypes, noise=0.05):
        names = [":".join(self.name(*mutation) for mutation in genotype) or "WT" for genotype in genotypes]
        values = np.array(list(map(self.phenotype, genotypes))) + self.rng.normal(0, noise, len(genotypes))
        return pd.DataFrame({"mutations": names, "fitness": values})
