"""Tail probabilities of counts of cases, as logarithms: a strong bin's p-value is far below the smallest float."""

import math
import sys

import numpy as np
from scipy.special import log_ndtr

TIE = 1e-7  # in log probability, within which a table counts as equally likely
CONTINUITY = 0.5
NEAR_THE_MEAN = 1e-3  # where the saddlepoint formula divides 0 by 0
MOST_STEPS, LONGEST_STEP, STEP_DECAY, CONVERGED = 100, 2.0, 0.95, 1e-9


def as_p(log_p: float) -> float:
    """A probability that is never 0: the smallest float stands for anything smaller."""
    return max(math.exp(min(log_p, 0)), sys.float_info.min)


def log_fisher_p(log_factorials: np.ndarray, n: int, all_cases: int, carriers: int, cases: int) -> float:
    """Fisher's exact test: the hypergeometric chance of all tables no likelier than this one."""
    k = np.arange(max(0, carriers + all_cases - n), min(carriers, all_cases) + 1)
    logs = -(
        log_factorials[k]
        + log_factorials[all_cases - k]
        + log_factorials[carriers - k]
        + log_factorials[n - all_cases - carriers + k]
    )
    own, top = logs[cases - k[0]], logs.max()
    return min(0.0, own - top + math.log(np.exp(logs[logs <= own + TIE] - own).sum() / np.exp(logs - top).sum()))


def log_poisson_binomial_tail(chances: np.ndarray, cases: int) -> float:
    """That independent samples with these chances hold at least this many cases.

    With K(t) = sum log(1 + p (e^t - 1)) and K'(t) = cases - 1/2, it is the normal tail at
    w + log(v / w) / w, where w = sqrt(2 (t K' - K)) and v = 2 sinh(t / 2) sqrt(K'')
    (Barndorff-Nielsen's form, with Daniels' second continuity correction).
    """
    if cases == len(chances):
        return float(np.log(chances).sum())
    target = cases - CONTINUITY
    if target <= chances.sum() + NEAR_THE_MEAN:
        return math.log(0.5)
    tilt = saddlepoint(chances, target)
    at_saddlepoint = tilted(chances, tilt)
    w = math.sqrt(max(2 * (tilt * target - np.log1p(chances * math.expm1(tilt)).sum()), 1e-12))
    v = 2 * math.sinh(tilt / 2) * math.sqrt(at_saddlepoint @ (1 - at_saddlepoint))
    return float(log_ndtr(-(w + math.log(v / w) / w)))


def saddlepoint(chances: np.ndarray, total: float) -> float:
    """The shift of the log-odds at which the chances sum to `total`, by Newton steps of limited length."""
    tilt, reach = 0.0, LONGEST_STEP
    for _ in range(MOST_STEPS):
        shifted = tilted(chances, tilt)
        step = (total - shifted.sum()) / (shifted @ (1 - shifted))
        tilt, reach = tilt + max(-reach, min(step, reach)), STEP_DECAY * reach
        if abs(step) < CONVERGED:
            break
    return tilt


def tilted(chances: np.ndarray, tilt: float) -> np.ndarray:
    """The chances with their log-odds shifted: p e^t / (1 + p (e^t - 1))."""
    return chances * math.exp(tilt) / (1 + chances * math.expm1(tilt))
