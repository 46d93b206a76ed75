"""Votes, with identical rows merged: ten predictors have at most 59,049 patterns, whatever the items."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rvkit.data.arrow import Texts

NO, YES, ABSENT = 0, 1, 2
LARGEST_SAFE_KEY = 2**61  # three times this fits in 64 bits
Matrix = Any  # patterns x predictors of 0.0 and 1.0: a NumPy array, or a SciPy sparse array for long input


@dataclass(frozen=True)
class Votes:
    """Who voted yes and who no, for each pattern of votes that some item has."""

    yes: Matrix
    no: Matrix
    pattern: np.ndarray  # of each item
    counts: np.ndarray  # items with each pattern

    @property
    def n_predictors(self) -> int:
        """How many columns the patterns have."""
        return self.yes.shape[1]

    def codes(self) -> np.ndarray:
        """Patterns x predictors of NO, YES and ABSENT, for votes that came as a table."""
        return (ABSENT + (YES - ABSENT) * self.yes + (NO - ABSENT) * self.no).astype(np.int8)

    def tally(self) -> tuple[np.ndarray, np.ndarray]:
        """Each pattern's number of yes and of no votes."""
        ones = np.ones(self.n_predictors)
        return self.yes @ ones, self.no @ ones


@dataclass(frozen=True)
class Ballot:
    """Votes, with the names of their items and predictors."""

    items: Texts
    predictors: list[str]
    votes: Votes
    item_header: str | None  # None for the original's headerless table
    long: bool = False  # whether they came as a row for each vote


def from_table(table: np.ndarray) -> Votes:
    """From items x predictors of NO, YES and ABSENT. A row is numbered as the digits of a number in base 3."""
    pattern, size = np.zeros(len(table), np.int64), 1
    for column in table.T:
        if size > LARGEST_SAFE_KEY:
            pattern, size = _renumbered(pattern, size)
        pattern *= 3
        pattern += column
        size *= 3
    pattern, size = _renumbered(pattern, size)
    example = np.empty(size, np.int64)
    example[pattern] = np.arange(len(table))
    rows = table[example]
    return Votes((rows == YES) * 1.0, (rows == NO) * 1.0, pattern, np.bincount(pattern) * 1.0)


def from_rows(item: np.ndarray, predictor: np.ndarray, vote: np.ndarray, shape: tuple[int, int]) -> Votes:
    """From one (item, predictor, vote) for each vote; no pair may repeat."""
    from scipy.sparse import csr_array

    def matrix(rows: np.ndarray) -> Matrix:
        return csr_array((np.ones(rows.sum()), (item[rows], predictor[rows])), shape)

    return Votes(matrix(vote == YES), matrix(vote == NO), np.arange(shape[0]), np.ones(shape[0]))


def _renumbered(keys: np.ndarray, size: int) -> tuple[np.ndarray, int]:
    """Ranks of keys that lie below `size`, and how many differ."""
    if size > 4 * len(keys):
        distinct, ranks = np.unique(keys, return_inverse=True)
        return ranks, len(distinct)
    rank = np.cumsum(np.bincount(keys) > 0)
    return rank[keys] - 1, int(rank[-1])
