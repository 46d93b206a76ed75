"""A genotype-phenotype map."""

from dataclasses import dataclass, field, replace

import numpy as np

from rvkit.errors import DataError

MOST_STATES = 255
Site = int | str  # a number, or that of an insertion with its letter, such as 214a


def site_named(text: str) -> Site:
    """From the way it is written."""
    return text if text[-1].isalpha() else int(text)


def place_of(site: Site) -> tuple[int, str]:
    """Its number, and its letter if it has one. Sites sort by this."""
    return (int(site[:-1]), site[-1]) if isinstance(site, str) else (site, "")


def moved(site: Site, by: int) -> Site:
    """With this much added to its number."""
    number, letter = place_of(site)
    return site_named(f"{number + by}{letter}")


def mutation_name(wild_type: str, site: Site, state: str) -> str:
    """Such as `A3G`; or `3=1`, where states are not single letters."""
    are_letters = all(len(name) == 1 and not name.isdigit() for name in (wild_type, state))
    return f"{wild_type}{site}{state}" if are_letters else f"{site}={state}"


@dataclass(frozen=True)
class Genotypes:
    """A state at each site, for each row."""

    states: dict[Site, tuple[str, ...]]  # by rising site; each site's sorted
    codes: np.ndarray  # sites x rows, as indices into those
    wild_type: dict[Site, str] = field(default_factory=dict)  # from mutation lists, or from the user
    complete: bool = True  # False for mutation lists that say nothing of unmutated sites
    columns: tuple[str, ...] = ()  # the sites' names, when they came as named columns
    first_position: int | None = None  # what mutation lists called the first site
    offset: int = 0  # what the user has added to the sites' numbers

    @property
    def varying(self) -> dict[Site, tuple[str, ...]]:
        """The states of the sites that have more than one."""
        return {site: states for site, states in self.states.items() if len(states) > 1}

    def with_wild_type(self, sequence: str, must_occur: bool = True) -> "Genotypes":
        """It has a letter for each site, or a state for each with commas between them."""
        names = sequence.split(",") if "," in sequence else list(sequence)
        if len(names) != len(self.states):
            raise DataError(f"`wild_type` has {len(names)} sites and the genotypes have {len(self.states)}; align it.")
        wild_type = {}
        for name, (site, states) in zip(names, self.states.items()):
            wild_type[site] = name if name in states else name.upper()
            if must_occur and wild_type[site] not in states:
                raise DataError(f"`wild_type` has {name} at site {site}, and no genotype does; correct it.")
        return replace(self, wild_type=wild_type)

    def renumbered(self, offset: int) -> "Genotypes":
        """With this added to every site's number."""
        states = {moved(site, offset): names for site, names in self.states.items()}
        wild_type = {moved(site, offset): state for site, state in self.wild_type.items()}
        return replace(self, states=states, wild_type=wild_type, offset=offset)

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
