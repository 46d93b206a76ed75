"""A genotype-phenotype map."""

from dataclasses import dataclass, field, replace

import numpy as np

MOST_STATES = 255


@dataclass(frozen=True)
class Genotypes:
    """A state at each site, for each row."""

    states: dict[int, tuple[str, ...]]  # by site number, rising; each site's sorted
    codes: np.ndarray  # sites x rows, as indices into those
    wild_type: dict[int, str] = field(default_factory=dict)  # known when they came as mutation lists
    complete: bool = True  # False for mutation lists that say nothing of unmutated sites
    columns: tuple[str, ...] = ()  # the sites' names, when they came as named columns
    first_position: int | None = None  # what mutation lists called site 1

    @property
    def varying(self) -> dict[int, tuple[str, ...]]:
        """The states of the sites that have more than one."""
        return {site: states for site, states in self.states.items() if len(states) > 1}

    def rows(self, rows: np.ndarray) -> "Genotypes":
        """These rows, without the states that only other rows had."""
        codes, states = self.codes.take(rows, axis=1), {}
        for line, (site, names) in zip(codes, self.states.items()):
            present = np.bincount(line, minlength=len(names)) > 0
            states[site] = tuple(name for name, found in zip(names, present) if found)
            if not present.all():
                line[:] = (np.cumsum(present) - 1)[line]
        return replace(self, states=states, codes=codes)


@dataclass(frozen=True)
class Landscape:
    """Genotypes that all have a phenotype."""

    genotypes: Genotypes
    phenotypes: np.ndarray
    weights: np.ndarray | None = None
    replicates: np.ndarray | None = None  # replicates x rows, NaN where not measured
    is_test: np.ndarray | None = None  # the rows that the user holds out

    def rows(self, rows: np.ndarray) -> "Landscape":
        """These rows, none of which is held out."""
        weights = None if self.weights is None else self.weights[rows]
        replicates = None if self.replicates is None else self.replicates[:, rows]
        return Landscape(self.genotypes.rows(rows), self.phenotypes[rows], weights, replicates)
