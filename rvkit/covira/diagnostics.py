"""What to know about the predictors before trusting their consensus."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rvkit.covira.calls import Calls
from rvkit.data.votes import YES, Votes, dense

COPY_KAPPA = 0.9  # agreement beyond chance at which two predictors count as near copies
COPY_LEAST_ITEMS = 30
BLOCK_CELLS = 1_000_000  # of the pairs' tables at one time, which also keeps each step short enough for a signal


@dataclass(frozen=True)
class Pairs:
    """Each pair of predictors that voted on a common item."""

    first: np.ndarray
    second: np.ndarray
    shared: np.ndarray
    agreement: np.ndarray
    kappa: np.ndarray

    @property
    def near_copies(self) -> np.ndarray:
        """Which pairs agree so far beyond chance that they count as one voter twice."""
        return (self.kappa >= COPY_KAPPA) & (self.shared >= COPY_LEAST_ITEMS)


@dataclass(frozen=True)
class Accuracy:
    """Shares of right votes and calls, among the items with a truth. The majority is judged on the called ones."""

    items: int
    predictors: np.ndarray
    majority: float
    consensus: float


def coverage(votes: Votes) -> dict[str, np.ndarray]:
    """Each predictor's share of the items and, of yes and no, its share of yes."""
    n_votes = votes.given.sum(axis=0)
    positives = {"positives": _ratio(votes.given[YES], n_votes)} if votes.n_classes == 2 else {}
    return {"coverage": votes.once_each.given.sum(axis=0) / len(votes.pattern), **positives}


def pairs(votes: Votes, predictors: np.ndarray) -> Pairs:
    """Of these predictors. Cohen's kappa is (agreement - chance) / (1 - chance), with chance from the shared items."""
    first, second, *figures = map(np.concatenate, zip(*_pairs_in_blocks(votes, predictors)))
    return Pairs(predictors[first], predictors[second], *figures)


def _pairs_in_blocks(votes: Votes, predictors: np.ndarray) -> Iterator[tuple[np.ndarray, ...]]:
    size, n_classes, marks = len(predictors), votes.n_classes, votes.among(predictors)
    weighted = (marks * votes.counts[:, None]).T
    weighted = weighted if isinstance(weighted, np.ndarray) else weighted.tocsr()
    step = max(BLOCK_CELLS // max(size * n_classes**2, 1), 1)
    for start in range(0, max(size, 1), step):
        block = np.arange(start, min(start + step, size))
        rows = (size * np.arange(n_classes)[:, None] + block).ravel()
        tables = dense(weighted[rows] @ marks).reshape(n_classes, len(block), n_classes, size)
        first, second = np.nonzero(tables.any(axis=(0, 2)) & (block[:, None] < np.arange(size)))
        tables = tables[:, first, :, second]  # pairs x the first's vote x the second's
        shared = tables.sum(axis=(1, 2))
        agreeing, by_chance = tables.trace(axis1=1, axis2=2), (tables.sum(axis=1) * tables.sum(axis=2)).sum(axis=1)
        kappa = _ratio(shared * agreeing - by_chance, shared**2 - by_chance)
        yield block[first], second, shared.astype(np.int64), agreeing / shared, kappa


def accuracy(votes: Votes, calls: Calls, truth: np.ndarray) -> Accuracy:
    """`truth` is each item's class, NaN where unknown. A tied majority takes the first class, which is no."""
    n_patterns = len(votes.counts)
    known = np.bincount(votes.pattern, ~np.isnan(truth), n_patterns)
    of_class = [np.bincount(votes.pattern, truth == k, n_patterns) for k in range(votes.n_classes)]

    is_called = ~np.isnan(calls.call)

    def of(called: np.ndarray) -> float:
        right = sum(items @ (is_called & (called == k)) for k, items in enumerate(of_class))
        return float(_ratio(right, known @ is_called))

    right = sum(items @ own for items, own in zip(of_class, votes.of_class))
    voted = (known @ votes.marks).reshape(votes.n_classes, -1).sum(axis=0)
    return Accuracy(int(known @ is_called), _ratio(right, voted), of(votes.tally.argmax(axis=1)), of(calls.call))


def _ratio(above: np.ndarray | float, below: np.ndarray) -> np.ndarray:
    return above / np.where(below > 0, below, np.nan)
