"""The score test of a burden."""

import math
import sys

import numpy as np
from scipy.special import ndtr

from rvkit.rare.burden.sums import BurdenSums
from rvkit.rare.tails import log_score_tail

NORMAL_BELOW_Z = 1.5


def burden_p_values(sums: BurdenSums) -> np.ndarray:
    """Two-sided. It is 1 where the covariates leave nothing to test.

    For cases and controls it is twice the mid-p on the observed side, P(U >= u) + P(U >= u + 1), by saddlepoints.
    Both sides thus have the same error rate, as they do in the interval, however skewed U is.
    """
    p_values, chances = np.nan_to_num(2 * ndtr(-np.abs(sums.z)), nan=1), sums.scores.chances
    if chances is not None:
        for index in np.flatnonzero(np.abs(sums.z) >= NORMAL_BELOW_Z).tolist():
            exact, excess = sums.exact, sums.excess[index]
            own = slice(*exact.starts[index : index + 2])
            terms = chances[exact.rows[own]], np.sign(excess) * exact.weights[own], exact.other_variances[index]
            p_values[index] = sum(math.exp(log_score_tail(*terms, abs(excess) + step)) for step in (0, 1))
    return np.clip(p_values, sys.float_info.min, 1)
