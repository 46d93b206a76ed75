"""Effects as sums of parts. Effects that share a part learn from each other, so an unmeasured one has an estimate too.

The parts of one kind form a block, with one variance. Each block comes with a hint of its standard deviation,
on the scale of a sigmoid's score, which is only where the estimate starts.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from rvkit.data.landscape import place_of
from rvkit.rfa import chemistry
from rvkit.rfa.coding.cells import CellCoding
from rvkit.rfa.coding.wild_type import WildTypeCoding

LARGE, USUAL, SMALL, INTERACTION = 1.0, 0.5, 0.3, 0.1  # hints
REGION = 20  # sites between the knots of the trend along the sequence
PAIR_PROFILES = 6  # of each of two sites, whose products are shared within the pair
MOST_PROFILED_CELLS = 40_000
NONE = -1


class Block(NamedTuple):
    """Parts of one kind."""

    loadings: sparse.csc_array  # the order's columns x parts
    hint: float
    terms: np.ndarray | None = None  # each part's site-combination, where these may differ in their variance


@dataclass(frozen=True)
class Parts:
    """All the blocks of a coding, by rising order."""

    loadings: sparse.csc_array  # columns x parts
    block_of: np.ndarray  # each part's
    group_of: np.ndarray  # each part's site-combination within its block, numbered through all blocks; or NONE
    hints: np.ndarray  # each block's variance
    interacts: np.ndarray  # which blocks are of an order above 1

    @classmethod
    def of(cls, coding: CellCoding | WildTypeCoding) -> "Parts":
        """The parts that suit this coding."""
        by_order = _of_cells(coding) if isinstance(coding, CellCoding) else _of_mutations(coding)
        loadings = sparse.block_diag([sparse.hstack([block.loadings for block in blocks]) for blocks in by_order])
        blocks = [block for blocks in by_order for block in blocks if block.loadings.shape[1]]
        sizes = np.array([block.loadings.shape[1] for block in blocks])
        groups = [
            np.full(size, NONE) if block.terms is None else first + block.terms
            for block, size, first in zip(blocks, sizes, np.cumsum(sizes) - sizes)
        ]
        hints, block_of = np.array([block.hint for block in blocks]), np.repeat(np.arange(len(blocks)), sizes)
        return cls(sparse.csc_array(loadings), block_of, np.concatenate(groups), hints**2, hints == INTERACTION)


def _of_mutations(coding: WildTypeCoding) -> list[list[Block]]:
    """A stop does the same wherever it stands, so it shares nothing with its site."""
    library = coding.library
    site, letter = np.divmod(np.arange(coding.grid_size), len(library.alphabet))
    wild, profiles = coding.wild_letters[site], chemistry.profiles(library.alphabet)
    is_mutation = letter != wild
    is_missense = is_mutation & (np.array(library.alphabet) != chemistry.STOP)[letter]
    distance = np.linalg.norm(profiles[letter] - profiles[wild], axis=1)

    def among(chosen: np.ndarray, groups: np.ndarray | int, values: np.ndarray | None = None) -> sparse.csc_array:
        return _shared(np.where(chosen, groups, NONE), values)

    first = [
        Block(among(is_mutation, 0), LARGE),
        Block(among(is_mutation, letter), SMALL),
        Block(among(is_missense, wild), SMALL),
        Block(among(is_missense, wild, profiles[letter]), SMALL),
        Block(among(is_missense, 0, (distance - distance[is_missense].mean())[:, None]), LARGE),
        Block(among(is_missense & (site < len(library.states)), 0, _regions(coding)[site]), SMALL),
        Block(among(is_missense, site), USUAL),
        Block(among(is_missense, site, profiles[letter]), SMALL),
        Block(among(is_mutation, np.arange(coding.grid_size)), USUAL),
    ]
    if not coding.pairs:
        return [first]
    n_site_pairs, alone = len(coding.pairs.site_keys), sparse.eye_array(len(coding.pairs.site_pair_of), format="csc")
    of_sites = Block(alone[:, :n_site_pairs], INTERACTION, np.arange(n_site_pairs))
    return [first, [of_sites, Block(alone[:, n_site_pairs:], INTERACTION)]]


def _regions(coding: WildTypeCoding) -> np.ndarray:
    """The grid's rows x knots: weights that run straight from one knot to the next."""
    positions = np.array([place_of(site)[0] for site in coding.library.genotypes.varying])
    positions = (positions - positions[0]) / REGION
    knots = np.unique([np.floor(positions), np.ceil(positions)])
    weights = np.maximum(1 - np.abs(positions[:, None] - knots), 0)
    return np.pad(weights, ((0, len(coding.library.alphabet)), (0, 0)))


def _of_cells(coding: CellCoding) -> list[list[Block]]:
    space, library = coding.space, coding.library
    profiles = chemistry.profiles(library.alphabet)
    by_order = []
    for order in np.unique(space.orders):
        terms = [term for term in space.terms if len(term) == order]
        term_of = space.term_of[space.orders[space.term_of] == order]
        term_of = term_of - term_of[0]
        own = sparse.eye_array(len(term_of), format="csc")
        blocks = [Block(own, USUAL) if order == 1 else Block(own, INTERACTION, term_of)]
        if order == 1 and not space.binary:
            letter = np.concatenate([library.letters[site] for (site,) in terms])
            blocks += [Block(_shared(letter), SMALL), Block(_shared(term_of, profiles[letter]), USUAL)]
        if order == 2 and not space.binary and len(term_of) <= MOST_PROFILED_CELLS:
            of_site = [profiles[letters, :PAIR_PROFILES] for letters in library.letters]
            products = np.vstack([np.kron(of_site[first], of_site[second]) for first, second in terms])
            blocks.append(Block(_shared(term_of, products), INTERACTION, np.arange(len(terms)).repeat(len(products.T))))
        by_order.append(blocks)
    return by_order


def _shared(groups: np.ndarray, values: np.ndarray | None = None) -> sparse.csc_array:
    """Columns x parts. Each group of columns has a part for each column of `values`, which are the loadings."""
    values = np.ones((len(groups), 1)) if values is None else values
    columns, kinds = np.nonzero((groups != NONE)[:, None] & (values != 0))
    width = values.shape[1]
    entries = values[columns, kinds], (columns, groups[columns] * width + kinds)
    return sparse.csc_array(entries, (len(groups), (groups.max() + 1) * width))
