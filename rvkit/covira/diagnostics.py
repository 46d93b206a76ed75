"""What to know about the predictors before trusting their consensus."""

from dataclasses import dataclass

import numpy as np

from rvkit.data.votes import Matrix, Votes

COPY_KAPPA = 0.9  # agreement beyond chance at which two predictors count as near copies
COPY_LEAST_ITEMS = 30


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
    """Shares of right votes and calls, among the items with a truth."""

    items: int
    predictors: np.ndarray
    majority: float
    consensus: float


def coverage(votes: Votes) -> tuple[np.ndarray, np.ndarray]:
    """Each predictor's share of the items voted on, and share of positives among its votes."""
    yes, no = votes.counts @ votes.yes, votes.counts @ votes.no
    return (yes + no) / len(votes.pattern), _ratio(yes, yes + no)


def pairs(votes: Votes) -> Pairs:
    """From each pair's table of yes and no: Cohen's kappa = 2 (yy nn - yn ny) / (y. .n + .y n.)."""

    def together(left: Matrix, right: Matrix) -> Matrix:
        product = (left * votes.counts[:, None]).T @ right
        return product if isinstance(product, np.ndarray) else product.tocsr()

    both, mixed, neither = (together(votes.yes, votes.yes), together(votes.yes, votes.no), together(votes.no, votes.no))
    first, second = (both + mixed + mixed.T + neither).nonzero()
    order = np.lexsort((second, first))
    order = order[first[order] < second[order]]
    first, second = first[order], second[order]
    if not len(first):
        return Pairs(first, second, *np.zeros((3, 0)))
    yy, yn, ny, nn = both[first, second], mixed[first, second], mixed[second, first], neither[first, second]
    shared = yy + yn + ny + nn
    kappa = _ratio(2 * (yy * nn - yn * ny), (yy + yn) * (yn + nn) + (yy + ny) * (ny + nn))
    return Pairs(first, second, shared.astype(np.int64), (yy + nn) / shared, kappa)


def accuracy(votes: Votes, calls: np.ndarray, truth: np.ndarray) -> Accuracy:
    """`calls` are by pattern and `truth` by item, NaN where unknown. A tied majority says no."""
    positive, negative = (np.bincount(votes.pattern, truth == value, len(calls)) for value in (1, 0))
    known = positive + negative
    yes, no = votes.tally()

    def of(called: np.ndarray) -> float:
        return float(_ratio(positive @ (called == 1) + negative @ (called == 0), known @ ~np.isnan(called)))

    return Accuracy(
        int(known.sum()),
        _ratio(positive @ votes.yes + negative @ votes.no, known @ votes.yes + known @ votes.no),
        of(np.where(yes + no > 0, yes > no, np.nan)),
        of(calls),
    )


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return above / np.where(below > 0, below, np.nan)
