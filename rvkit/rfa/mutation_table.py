"""Each measured mutation's effect on the wild type."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rvkit.data.landscape import mutation_name
from rvkit.rfa.library import Library
from rvkit.rfa.model import Model
from rvkit.rfa.scoring import score_codes


@dataclass(frozen=True)
class Mutations:
    """Tables of the sites that vary x the alphabet."""

    alphabet: tuple[str, ...]
    wild_letters: np.ndarray  # of the sites
    wild_score: float
    effects: np.ndarray  # on the score; NaN where not measured or not modelled, and at the wild type
    errors: np.ndarray
    carriers: np.ndarray

    @classmethod
    def of(cls, model: Model, library: Library, effects: np.ndarray, errors: np.ndarray) -> "Mutations":
        """From a coding's tables, of which only the measured cells are kept."""
        shape = len(library.states), len(library.alphabet)
        carriers = np.bincount(library.mutants.mutations, minlength=np.prod(shape)).reshape(shape)
        effects, errors = (np.where(carriers > 0, table[: len(carriers)], np.nan) for table in (effects, errors))
        wild_score = float(score_codes(model, list(library.reference[:, None]), 1)[0])
        return cls(library.alphabet, library.wild_letters, wild_score, effects, errors, carriers)

    def columns(self, model: Model) -> dict[str, Any]:
        """Of mutations.tsv: by site, and then by state."""
        by_name = np.argsort(self.alphabet)
        rows, places = np.nonzero(~np.isnan(self.effects[:, by_name]))
        cells, names = (rows, by_name[places]), np.array(self.alphabet)
        sites, wild, states = [model.sites[row] for row in rows], names[self.wild_letters[rows]], names[cells[1]]
        phenotypes = model.phenotypes(self.wild_score + np.append(self.effects[cells], 0))
        return {
            "mutation": list(map(mutation_name, wild.tolist(), sites, states.tolist())),
            "site": sites if all(isinstance(site, int) for site in sites) else list(map(str, sites)),
            "wild_type": wild.tolist(),
            "state": states.tolist(),
            "effect": self.effects[cells],
            "se": self.errors[cells],
            "phenotype_change": phenotypes[:-1] - phenotypes[-1],
            "n": self.carriers[cells],
        }
