"""Votes, with identical rows merged: ten yes/no predictors have at most 59,049 patterns, whatever the items."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rvkit.data.arrow import Texts

NO, YES = 0, 1  # the two classes; more are numbered on from these
NO_AND_YES = ("0", "1")  # as files spell them
ABSENT = 255
LARGEST_KEY = 2**62
Matrix = Any  # a NumPy array, or a SciPy sparse array for long input and for more than two classes


@dataclass(frozen=True)
class Votes:
    """Who voted for which class, for each pattern of votes that some item has."""

    marks: Matrix  # patterns x (classes x predictors): how often
    n_classes: int
    pattern: np.ndarray  # of each item
    counts: np.ndarray  # items with each pattern
    codes: np.ndarray | None = None  # patterns x predictors of classes or ABSENT, for votes that came as a table

    @property
    def n_predictors(self) -> int:
        """How many there are."""
        return self.marks.shape[1] // self.n_classes

    @cached_property
    def of_class(self) -> list[Matrix]:
        """For each class, patterns x predictors."""
        return [self.marks[:, k * self.n_predictors : (k + 1) * self.n_predictors] for k in range(self.n_classes)]

    @cached_property
    def of_any_class(self) -> Matrix:
        """Patterns x predictors."""
        return sum(self.of_class[1:], self.of_class[0])

    @cached_property
    def given(self) -> np.ndarray:
        """Classes x predictors: the votes over all items."""
        return (self.counts @ self.marks).reshape(self.n_classes, -1)

    @cached_property
    def tally(self) -> np.ndarray:
        """Patterns x classes: the number of votes."""
        return self.weighed(np.ones(self.n_predictors))

    @cached_property
    def once_each(self) -> "Votes":
        """Where a predictor has several votes on an item, they share the weight of one."""
        if self.codes is not None or self.of_any_class.max() <= 1:
            return self
        from scipy.sparse import hstack

        times = self.of_any_class.copy()
        times.data = 1 / times.data
        return replace(self, marks=hstack([votes * times for votes in self.of_class], format="csr"))

    def weighed(self, weights: np.ndarray) -> np.ndarray:
        """Patterns x classes: the weight of the votes."""
        if isinstance(self.marks, np.ndarray):  # in another order, a sum could round to another last digit
            return np.transpose([votes @ weights for votes in self.of_class])
        return np.asfortranarray(self.marks @ np.kron(np.eye(self.n_classes), weights[:, None]))

    def busiest(self, most: int) -> np.ndarray:
        """The predictors with the most votes, in their order. Of equally busy ones, their votes decide."""
        return np.sort(np.lexsort([*self.given, self.given.sum(axis=0)])[-most:])

    def among(self, predictors: np.ndarray, patterns: np.ndarray | slice = slice(None)) -> Matrix:
        """`marks` of only these."""
        return self.marks[patterns][:, (self.n_predictors * np.arange(self.n_classes)[:, None] + predictors).ravel()]


@dataclass(frozen=True)
class Ballot:
    """Votes, with the names of their items, predictors and classes."""

    items: Texts
    predictors: list[str]
    votes: Votes
    item_header: str | None  # None for the original's headerless table
    classes: tuple[str, ...] = ()  # none for yes and no

    @property
    def labels(self) -> tuple[str, ...]:
        """Of the classes, however many."""
        return self.classes or NO_AND_YES

    @property
    def long(self) -> bool:
        """Whether they came as a row for each vote."""
        return self.votes.codes is None


def from_table(table: np.ndarray, n_classes: int = 2) -> Votes:
    """From items x predictors of classes or ABSENT. A row is numbered as the digits of a number."""
    pattern, size, base = np.zeros(len(table), np.int64), 1, n_classes + 1
    for column in table.T:
        if size * base > LARGEST_KEY:
            pattern, size = _renumbered(pattern, size)
        pattern *= base
        pattern += np.minimum(column, n_classes)
        size *= base
    pattern, size = _renumbered(pattern, size)
    example = np.empty(size, np.int64)
    example[pattern] = np.arange(len(table))
    codes = table[example]
    marks = np.hstack([codes == NO, codes == YES]) * 1.0 if n_classes == 2 else _sparse_marks(codes, n_classes)
    return Votes(marks, n_classes, pattern, np.bincount(pattern) * 1.0, codes)


def from_rows(item: np.ndarray, predictor: np.ndarray, vote: np.ndarray, shape: tuple[int, int, int]) -> Votes:
    """From one (item, predictor, class) for each vote, and how many there are of each. Repeats add up."""
    from scipy.sparse import csr_array

    n_items, n_predictors, n_classes = shape
    columns = vote.astype(np.int64) * n_predictors + predictor
    marks = csr_array((np.ones(len(item)), (item, columns)), (n_items, n_classes * n_predictors))
    return Votes(marks, n_classes, np.arange(n_items), np.ones(n_items))


def _sparse_marks(codes: np.ndarray, n_classes: int) -> Matrix:
    """An entry for every cell, which is 0 where the predictor abstains."""
    from scipy.sparse import csr_array

    n_patterns, n_predictors = codes.shape
    columns = np.minimum(codes, n_classes - 1) * np.int32(n_predictors) + np.arange(n_predictors, dtype=np.int32)
    entries = (codes != ABSENT).ravel() * 1.0, columns.ravel(), np.arange(0, codes.size + 1, n_predictors)
    return csr_array(entries, (n_patterns, n_classes * n_predictors))


def dense(matrix: Matrix) -> np.ndarray:
    """As a NumPy array."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def _renumbered(keys: np.ndarray, size: int) -> tuple[np.ndarray, int]:
    """Ranks of keys that lie below `size`, and how many differ."""
    if size > 4 * len(keys):
        distinct, ranks = np.unique(keys, return_inverse=True)
        return ranks, len(distinct)
    rank = np.cumsum(np.bincount(keys) > 0)
    return rank[keys] - 1, int(rank[-1])
