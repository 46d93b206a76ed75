"""The people of a simulated exome study."""

from dataclasses import dataclass

import numpy as np

PRINCIPAL_COMPONENTS = 8
PC_NOISE = 0.02  # of a component that marks a population, whose members are 1 and the others 0
MINORITY_SHARE = 0.3  # of the samples, in all populations but the first
BATCH_SHARE = 0.3
MEAN_AGE, SD_AGE = 55, 8


@dataclass(frozen=True)
class Samples:
    """Sibships are runs of neighbours."""

    family: np.ndarray
    population: np.ndarray
    in_batch: np.ndarray  # a sequencing batch that no covariate names
    covariates: dict[str, np.ndarray]

    @classmethod
    def draw(cls, rng: np.random.Generator, n: int, n_populations: int, family_size: int) -> "Samples":
        """With age, sex and principal components, of which the first ones mark the smaller populations."""
        family = np.arange(n) // family_size
        n_families = family[-1] + 1
        is_minority = (rng.random(n_families) < MINORITY_SHARE) & (n_populations > 1)
        population = (is_minority * rng.integers(1, max(n_populations, 2), n_families))[family]
        covariates = {"age": rng.normal(MEAN_AGE, SD_AGE, n).round(1), "sex": rng.integers(1, 3, n)}
        for number in range(1, PRINCIPAL_COMPONENTS + 1):
            covariates[f"PC{number}"] = ((population == number) + rng.normal(0, PC_NOISE, n)).round(5)
        return cls(family, population, rng.random(n) < BATCH_SHARE, covariates)

    def __len__(self) -> int:
        return len(self.family)

    @property
    def are_related(self) -> bool:
        """Whether there are sibships."""
        return bool(self.family[-1] + 1 < len(self))
