"""A confusion matrix for each predictor, by EM (Dawid and Skene 1979, Applied Statistics 28, 20-28).

With C_j[t, v] the chance that predictor j votes v on an item of class t, the posterior of an item's class is

    q_t, proportional to share_t x the product over its votes of C_j[t, v]^(say_j).

A predictor's say is 1, or less if it is one of a related group. A predictor that only ever gives one class
speaks by abstaining too, so its abstentions count as votes for a class that it never gives.
"""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rvkit.covira.calls import significant
from rvkit.data.votes import Votes
from rvkit.errors import DataError

NOTHING = -1  # what most predictors' abstentions count as
FEWEST_ONE_SIDED = 30  # votes; fewer may all be the same by chance
SHRINKAGE = 0.5  # votes for each cell of a confusion matrix, spread as the predictor's overall accuracy would
FIRST_ACCURACY, FIRST_VOTES = 0.7, 1.0  # what that accuracy is before any vote, and how many votes this is worth
SMOOTHING = 0.1  # items added to each class
EM_TOLERANCE, EM_MOST_ROUNDS = 1e-6, 2000  # for the largest change of a posterior
RATE_DIGITS = 9  # of a stored probability


@dataclass(frozen=True)
class DawidSkene:
    """Its arrays have a first axis for the predictors."""

    name: ClassVar[str] = "dawid-skene"
    confusion: np.ndarray  # predictors x true classes x votes
    class_share: np.ndarray
    abstention: np.ndarray  # the vote that it counts as, or NOTHING
    say: np.ndarray
    converged: bool = True

    @classmethod
    def of_rates(
        cls, sensitivity: np.ndarray, specificity: np.ndarray, share: float, abstention: np.ndarray, say: np.ndarray
    ) -> "DawidSkene":
        """For yes and no."""
        confusion = np.array([[specificity, 1 - specificity], [1 - sensitivity, sensitivity]]).transpose(2, 0, 1)
        return cls(confusion, np.array([1 - share, share]), abstention, say)

    @classmethod
    def fit(cls, votes: Votes, say: np.ndarray) -> "DawidSkene":
        """From the majority vote. C_j[t, v] is the share of v among j's votes, each weighted by its item's q_t.

        A predictor's repeated votes would confirm each other, so here they count once.
        """
        votes = votes.once_each
        if votes.n_predictors < 3:
            raise DataError("Dawid-Skene cannot tell who errs among fewer than three predictors; add one.")
        abstention = abstentions(votes)
        counts = votes.counts * (votes.tally.any(axis=1) | (abstention != NOTHING).any())
        posterior, change = _majority(votes, abstention, say), math.inf
        for _ in range(EM_MOST_ROUNDS):
            items = posterior * counts
            totals = items.sum(axis=1)
            share = (totals + SMOOTHING) / (totals + SMOOTHING).sum()
            model = cls(_confusion(votes, items, abstention), share, abstention, say)
            previous, posterior = posterior, model._posterior(votes)
            if (change := np.abs(posterior - previous).max()) < EM_TOLERANCE:
                break
        return model._as_stored(bool(change < EM_TOLERANCE))

    @property
    def rates(self) -> np.ndarray:
        """Classes x predictors: the chance of a right vote. For yes and no, specificity and sensitivity."""
        return self.confusion.diagonal(axis1=1, axis2=2).T

    @property
    def weight(self) -> np.ndarray:
        """say x 2 x the mean over votes of log(its chance if right / if wrong): the log-odds between a yes and a no."""
        if_wrong = (self.confusion.sum(axis=1).T - self.rates) / (len(self.class_share) - 1)
        return self.say * 2 * np.log(self.rates / if_wrong).mean(axis=0)

    def scores(self, votes: Votes) -> np.ndarray:
        """Patterns x classes: the posterior, or NaN without a vote."""
        return np.where(votes.tally.any(axis=1), self._posterior(votes), np.nan).T

    def _posterior(self, votes: Votes) -> np.ndarray:
        """Classes x patterns. Every predictor is first taken to abstain, and a vote then replaces that."""
        logs = self.say[:, None, None] * np.log(self.confusion)
        of_silence = logs[np.arange(len(logs)), :, self.abstention] * (self.abstention != NOTHING)[:, None]
        of_marks = (logs - of_silence[:, :, None]).transpose(2, 0, 1).reshape(-1, votes.n_classes)
        posterior = np.ascontiguousarray((votes.marks @ of_marks).T)
        posterior += (np.log(self.class_share) + of_silence.sum(axis=0))[:, None]
        posterior -= posterior.max(axis=0)
        np.exp(posterior, out=posterior)
        posterior /= posterior.sum(axis=0)
        return posterior

    def _as_stored(self, converged: bool) -> "DawidSkene":
        """Rounded as its file is, so that both give the same scores."""
        say, share = significant(self.say, RATE_DIGITS), significant(self.class_share, RATE_DIGITS)
        confusion = significant(self.confusion, RATE_DIGITS)
        if len(share) == 2:
            model = self.of_rates(confusion[:, 1, 1], confusion[:, 0, 0], share[1], self.abstention, say)
            confusion, share = model.confusion, model.class_share
        return DawidSkene(confusion, share, self.abstention, say, converged)


def abstentions(votes: Votes) -> np.ndarray:
    """For each predictor that has only one class and sometimes abstains, another class; for the rest, NOTHING.

    Where most are two-sided and yet miss most items, as a crowd does, a missing vote means that nobody asked.
    """
    votes = votes.once_each
    n_votes, n_items = votes.given.sum(axis=0), len(votes.pattern)
    has_one_class, is_busy = votes.given.max(axis=0) == n_votes, n_votes >= FEWEST_ONE_SIDED
    were_asked = has_one_class | (2 * n_votes >= n_items)
    is_crowd = 2 * np.count_nonzero(were_asked & is_busy) < np.count_nonzero(is_busy)
    return np.where(has_one_class & is_busy & (n_votes < n_items) & (not is_crowd), votes.given.argmin(axis=0), NOTHING)


def _majority(votes: Votes, abstention: np.ndarray, say: np.ndarray) -> np.ndarray:
    """Classes x patterns: shares of the votes. Only if all votes are the same do abstentions decide."""
    tally = votes.weighed(say).T
    if np.count_nonzero(votes.given.any(axis=1)) == 1:
        tally[abstention.max()] += np.maximum(say[abstention != NOTHING].sum() - tally.sum(axis=0), 0)
    tally += ~tally.any(axis=0)
    return tally / tally.sum(axis=0)


def _confusion(votes: Votes, items: np.ndarray, abstention: np.ndarray) -> np.ndarray:
    """From classes x patterns of expected items. A predictor with few votes stays near one accuracy for all classes."""
    n_classes, silent = votes.n_classes, np.flatnonzero(abstention != NOTHING)
    counts = (items @ votes.marks).reshape(n_classes, n_classes, -1).transpose(2, 0, 1).copy()
    counts[silent, :, abstention[silent]] += np.maximum(items.sum(axis=1) - counts[silent].sum(axis=2), 0)
    accuracy = (counts.trace(axis1=1, axis2=2) + FIRST_VOTES * FIRST_ACCURACY) / (counts.sum(axis=(1, 2)) + FIRST_VOTES)
    right, wrong = accuracy[:, None, None], (1 - accuracy[:, None, None]) / (n_classes - 1)
    counts += SHRINKAGE * n_classes * np.where(np.eye(n_classes, dtype=bool), right, wrong)
    return counts / counts.sum(axis=2, keepdims=True)
