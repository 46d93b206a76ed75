"""Tail probabilities of counts of cases, as logarithms: a strong bin's p-value is far below the smallest float."""

import math
import sys

import numpy as np
from scipy.special import log_ndtr

from rvkit.rare.cumulants import LARGEST_TILT, saddlepoint

TIE = 1e-7  # in log probability, within which a table counts as equally likely
CONTINUITY = 0.5
NEAR_THE_MEAN = 1e-3  # where the saddlepoint formula divides 0 by 0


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
    """That independent samples with these chances hold at least this many cases."""
    if cases == len(chances):
        return float(np.log(chances).sum())
    return log_score_tail(chances, np.ones(len(chances)), 0, cases - chances.sum())


def log_score_tail(chances: np.ndarray, weights: np.ndarray, normal_variance: float, excess: float) -> float:
    """That sum g (y - p) over independent samples with the weights g, plus a normal, reaches this excess.

    With the K of `cumulants.py` and K'(t) = sum g p + excess - 1/2, it is the
    normal tail at w + log(v / w) / w, where w = sqrt(2 (t K' - K)) and v = 2 sinh(t / 2) sqrt(K'')
    (Barndorff-Nielsen's form, with Daniels' second continuity correction).
    """
    if excess - CONTINUITY <= NEAR_THE_MEAN:
        return math.log(0.5)
    target = weights @ chances + excess - CONTINUITY
    tilt, cumulant, curvature = saddlepoint(target, chances, weights, normal_variance)
    w = math.sqrt(max(2 * (tilt * target - cumulant), 1e-12))
    v = 2 * math.sinh(tilt / 2) * math.sqrt(curvature)
    # Past the largest possible sum there is no saddlepoint, and Chernoff's bound e^(-w^2 / 2) serves.
    return float(min(log_ndtr(-(w + math.log(v / w) / w)), -(w**2) / 2))


def shift_to_total(chances: np.ndarray, total: float) -> float:
    """The shift of the log-odds at which these chances sum to `total`."""
    return saddlepoint(total, chances, np.ones(len(chances)), 0.0)[0]


def tilted(chances: np.ndarray, tilt: np.ndarray | float) -> np.ndarray:
    """The chances with their log-odds shifted: p e^t / (1 + p (e^t - 1))."""
    gains = np.expm1(np.minimum(tilt, LARGEST_TILT))
    return chances * (gains + 1) / (1 + chances * gains)
