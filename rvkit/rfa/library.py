"""The genotypes as a fit sees them: the sites that vary, and how the rows lie in the space of all genotypes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rvkit.data.landscape import Genotypes, Site
from rvkit.rfa.chemistry import alphabet_of
from rvkit.rfa.mutants import Mutants

KEY_BITS = 62
SCAN_SHARE = 0.6  # of the mutations that an even library would have, below which a library is a scan


@dataclass(frozen=True, eq=False)
class Library:
    """Rows in an order that the file's own does not affect."""

    genotypes: Genotypes
    codes: np.ndarray  # the sites that vary x rows
    rows: np.ndarray  # each one's row in the input
    genotype: np.ndarray  # each row's number among the distinct genotypes

    @classmethod
    def of(cls, genotypes: Genotypes, phenotypes: np.ndarray) -> "Library":
        """Sorted by genotype, and then by phenotype."""
        codes = genotypes.codes[[len(states) > 1 for states in genotypes.states.values()]]
        keys, room = [np.zeros(codes.shape[1], np.int64)], KEY_BITS
        for line in codes:
            bits = int(line.max()).bit_length()
            if bits > room:
                keys, room = [*keys, np.zeros_like(keys[0])], KEY_BITS
            keys[-1] <<= bits
            keys[-1] += line
            room -= bits
        rows = np.lexsort([phenotypes, *reversed(keys)])
        is_new = np.any([np.diff(key[rows], prepend=-1) != 0 for key in keys], axis=0)
        return cls(genotypes, codes.take(rows, axis=1), rows, np.cumsum(is_new) - 1)

    def in_input_order(self, values: np.ndarray) -> np.ndarray:
        """From a value for each row."""
        ordered = np.empty_like(values)
        ordered[self.rows] = values
        return ordered

    @property
    def n_genotypes(self) -> int:
        """Distinct ones."""
        return int(self.genotype[-1]) + 1

    @property
    def n_states(self) -> list[int]:
        """Of the sites that vary."""
        return list(map(len, self.states))

    @cached_property
    def states(self) -> list[tuple[str, ...]]:
        """Of the sites that vary."""
        return list(self.genotypes.varying.values())

    @cached_property
    def alphabet(self) -> tuple[str, ...]:
        """The states that any site could have."""
        seen = {state for states in self.genotypes.states.values() for state in states}
        return alphabet_of({*seen, *self.genotypes.wild_type.values()})

    @cached_property
    def letters(self) -> list[np.ndarray]:
        """Each site's states, as places in the alphabet."""
        place = {state: index for index, state in enumerate(self.alphabet)}
        return [np.array([place[state] for state in states]) for states in self.states]

    @cached_property
    def counts(self) -> list[np.ndarray]:
        """Of each site's states."""
        return [np.bincount(line) for line in self.codes]

    @cached_property
    def reference(self) -> np.ndarray:
        """The code of each site's wild type or, where that is not known or was not measured, of its commonest state."""
        wild_type = self.genotypes.wild_type
        return np.array(
            [
                states.index(wild_type[site]) if wild_type.get(site) in states else counts.argmax()
                for (site, states), counts in zip(self.genotypes.varying.items(), self.counts)
            ],
            np.uint8,
        )

    @cached_property
    def is_scan(self) -> bool:
        """Whether the rows gather around the reference, and do not spread over the space."""
        mutated = sum(1 - counts[code] / counts.sum() for counts, code in zip(self.counts, self.reference))
        return self.ends_at_doubles or bool(mutated < SCAN_SHARE * sum(1 - 1 / len(states) for states in self.states))

    @cached_property
    def n_mutations(self) -> np.ndarray:
        """Each row's differences from the reference."""
        return (self.codes != self.reference[:, None]).sum(axis=0, dtype=np.int32)

    @property
    def ends_at_doubles(self) -> bool:
        """Whether no row has more than two mutations, nor one at every site."""
        return bool(self.n_mutations.max() <= min(2, len(self.states) - 1))

    @cached_property
    def wild_type(self) -> dict[Site, str]:
        """As it was given. Failing that, a scan's is its commonest state at each site."""
        if self.genotypes.wild_type or not self.is_scan:
            return self.genotypes.wild_type
        codes = dict(zip(self.genotypes.varying, self.reference))
        return {site: states[codes.get(site, 0)] for site, states in self.genotypes.states.items()}

    @cached_property
    def wild_letters(self) -> np.ndarray:
        """The reference, as places in the alphabet."""
        return np.array([letters[code] for letters, code in zip(self.letters, self.reference)])

    @cached_property
    def mutants(self) -> Mutants:
        """The rows, as changes from the reference."""
        return Mutants.of(len(self.rows), len(self.alphabet), zip(self.codes, self.letters, self.wild_letters))
