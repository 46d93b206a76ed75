"""From each class's score to a call."""

from typing import NamedTuple

import numpy as np

from rvkit.data.votes import YES

TIE = 1e-9  # so that rounding in a weights file cannot decide a call
DIGITS = 12  # of a weights file; fitted weights are rounded alike, so both give the same scores
USUAL_THRESHOLD = 0.5  # for yes and no


class Calls(NamedTuple):
    """For each pattern of votes. Without a score there is no call, and both are NaN."""

    score: np.ndarray  # of yes; with more classes, of the best
    call: np.ndarray
    is_tie: np.ndarray

    @classmethod
    def of(cls, scores: np.ndarray, threshold: float | None) -> "Calls":
        """Yes strictly above the threshold. With more classes the best, or the first of equals, if it is above any."""
        if scores.shape[1] == 2:
            score, threshold = scores[:, YES], USUAL_THRESHOLD if threshold is None else threshold
            return cls(score, np.where(np.isnan(score), np.nan, score > threshold + TIE), abs(score - threshold) <= TIE)
        score = scores.max(axis=1)
        is_best = scores >= score[:, None] - TIE
        is_called = score > (threshold or 0) + TIE
        return cls(score, np.where(is_called, is_best.argmax(axis=1), np.nan), is_called & (is_best.sum(axis=1) > 1))


def significant(values: np.ndarray, digits: int = DIGITS) -> np.ndarray:
    """The values as a file with this many significant digits would give them back."""
    return np.array([float(f"{value:.{digits}g}") for value in values.ravel().tolist()]).reshape(values.shape)
