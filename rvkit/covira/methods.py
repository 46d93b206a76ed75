"""The two ways to weigh predictors, and the calls that follow from their scores."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from rvkit.data.votes import Votes
from rvkit.errors import DataError

TIE = 1e-9  # so that rounding in a weights file cannot decide a call
DIGITS = 12  # of a weights file; fitted weights are rounded alike, so both give the same scores
SMOOTHING = 0.1  # votes added to each cell of a predictor's confusion table
EM_TOLERANCE = 1e-10
EM_SETTLED = 1e-6  # a last change of a posterior below this still counts as converged
EM_MOST_ROUNDS = 2000
RATE_DIGITS = 9  # of a stored sensitivity or specificity
TOTAL_DECIMALS = 10  # to which the sum of stored weights is exact


@dataclass(frozen=True)
class Agreement:
    """The published weights: each predictor's mean agreement with the others, scaled to sum to 1."""

    name: ClassVar[str] = "agreement"
    weight: np.ndarray

    @classmethod
    def fit(cls, votes: Votes) -> "Agreement":
        """weight_j is proportional to (other votes that agree with one of j's) / (other votes on j's items).

        The published iteration (Kremer et al., CoVIRA) reaches this fixed point in its first step.
        """
        if votes.n_predictors < 2:
            raise DataError("one predictor has nobody to agree with; give at least two.")
        yes, no = votes.tally()
        agreeing = (votes.counts * (yes - 1)) @ votes.yes + (votes.counts * (no - 1)) @ votes.no
        others = votes.counts * (yes + no - 1)
        rate = agreeing / np.maximum(others @ votes.yes + others @ votes.no, 1)
        if not rate.any():
            raise DataError("no two predictors ever agree on an item, so no weights exist; add a predictor.")
        return cls(significant(rate / math.fsum(rate)))

    def scores(self, votes: Votes) -> np.ndarray:
        """For each pattern: (weight of the yes votes) / (weight of all who voted)."""
        yes = votes.yes @ self.weight
        voted = yes + votes.no @ self.weight
        share = np.divide(
            round(math.fsum(self.weight), TOTAL_DECIMALS), voted, out=np.full(len(yes), np.nan), where=voted > 0
        )
        return yes * np.where(sum(votes.tally()) == votes.n_predictors, 1, share)

    def stored_columns(self) -> dict[str, np.ndarray]:
        """What a weights table has for each predictor."""
        return {"weight": self.weight}


@dataclass(frozen=True)
class DawidSkene:
    """Each predictor's sensitivity and specificity, and the share of positives, by EM."""

    name: ClassVar[str] = "dawid-skene"
    sensitivity: np.ndarray
    specificity: np.ndarray
    class_share: float
    converged: bool = True

    @classmethod
    def fit(cls, votes: Votes) -> "DawidSkene":
        """EM from the majority vote (Dawid and Skene 1979, Applied Statistics 28, 20-28).

        With q_i the posterior that item i is positive, sensitivity_j = (sum of q over j's yes votes) /
        (sum of q over all its votes), and specificity_j is the same for its no votes and 1 - q.
        """
        if votes.n_predictors < 3:
            raise DataError("Dawid-Skene cannot tell who errs among fewer than three predictors; add one.")
        yes, no = votes.tally()
        counts = votes.counts * (yes + no > 0)
        posterior, change = yes / np.maximum(yes + no, 1), math.inf
        all_yes, all_no = counts @ votes.yes, counts @ votes.no
        for _ in range(EM_MOST_ROUNDS):
            positives = counts * posterior
            hits, misses = positives @ votes.yes, positives @ votes.no
            model = cls(
                _smoothed(hits, misses),
                _smoothed(all_no - misses, all_yes - hits),
                float(_smoothed(positives.sum(), counts.sum() - positives.sum())),
            )
            previous, posterior = posterior, model._posterior(votes)
            if (change := np.abs(posterior - previous).max()) < EM_TOLERANCE:
                break
        rates = significant(np.array([model.sensitivity, model.specificity]), RATE_DIGITS)
        return cls(rates[0], rates[1], round(model.class_share, DIGITS), bool(change < EM_SETTLED))

    @property
    def weight(self) -> np.ndarray:
        """The log-odds between a predictor's yes and its no."""
        return np.log(self.sensitivity / (1 - self.sensitivity) * self.specificity / (1 - self.specificity))

    def scores(self, votes: Votes) -> np.ndarray:
        """For each pattern: the posterior probability of yes, or NaN without a vote."""
        return np.where(sum(votes.tally()) > 0, self._posterior(votes), np.nan)

    def stored_columns(self) -> dict[str, np.ndarray]:
        """What a weights table has for each predictor."""
        class_share = np.full(len(self.sensitivity), self.class_share)
        return {"sensitivity": self.sensitivity, "specificity": self.specificity, "class_share": class_share}

    def _posterior(self, votes: Votes) -> np.ndarray:
        """logit q = logit share + sum over yes of log(sens / (1 - spec)) + sum over no of log((1 - sens) / spec)."""
        odds = votes.yes @ np.log(self.sensitivity / (1 - self.specificity))
        odds += votes.no @ np.log((1 - self.sensitivity) / self.specificity)
        odds += math.log(self.class_share / (1 - self.class_share))
        return np.exp(-np.logaddexp(0, -odds))


Model = Agreement | DawidSkene
METHODS: dict[str, type[Model]] = {Agreement.name: Agreement, DawidSkene.name: DawidSkene}


def calls(scores: np.ndarray, threshold: float) -> np.ndarray:
    """1 above the threshold, 0 at or below it, NaN without a score."""
    return np.where(np.isnan(scores), np.nan, scores > threshold + TIE)


def significant(values: np.ndarray, digits: int = DIGITS) -> np.ndarray:
    """The values as a file with this many significant digits would give them back."""
    return np.array([float(f"{value:.{digits}g}") for value in values.ravel().tolist()]).reshape(values.shape)


def _smoothed(right: np.ndarray, wrong: np.ndarray) -> np.ndarray:
    return (right + SMOOTHING) / (right + wrong + 2 * SMOOTHING)
