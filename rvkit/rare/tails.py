"""Tail probabilities of counts of cases, as logarithms: a strong bin's p-value is far below the smallest float."""

import math
import sys

import numpy as np
from scipy.special import log_ndtr

TIE = 1e-7  # in log probability, within which a table counts as equally likely
CONTINUITY = 0.5
NEAR_THE_MEAN = 1e-3  # where the saddlepoint formula divides 0 by 0
LARGEST_TILT = 700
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
    """That independent samples with these chances hold at least this many cases."""
    if cases == len(chances):
        return float(np.log(chances).sum())
    return log_score_tail(chances, np.ones(len(chances)), 0, cases - chances.sum())


def log_score_tail(chances: np.ndarray, weights: np.ndarray, normal_variance: float, excess: float) -> float:
    """That sum g (y - p) over independent samples with the weights g, plus a normal, reaches this excess.

    With K(t) = sum log(1 + p (e^(g t) - 1)) + t^2 variance / 2 and K'(t) = sum g p + excess - 1/2, it is the
    normal tail at w + log(v / w) / w, where w = sqrt(2 (t K' - K)) and v = 2 sinh(t / 2) sqrt(K'')
    (Barndorff-Nielsen's form, with Daniels' second continuity correction).
    """
    if excess - CONTINUITY <= NEAR_THE_MEAN:
        return math.log(0.5)
    target = weights @ chances + excess - CONTINUITY
    tilt = saddlepoint(chances, target, weights, normal_variance)
    at_saddlepoint = tilted(chances, tilt * weights)
    cumulant = np.log1p(chances * _gains(tilt * weights)).sum() + tilt**2 * normal_variance / 2
    w = math.sqrt(max(2 * (tilt * target - cumulant), 1e-12))
    curvature = (weights**2 * at_saddlepoint) @ (1 - at_saddlepoint) + normal_variance
    v = 2 * math.sinh(tilt / 2) * math.sqrt(max(curvature, sys.float_info.min))
    # Past the largest possible sum there is no saddlepoint, and Chernoff's bound e^(-w^2 / 2) serves.
    return float(min(log_ndtr(-(w + math.log(v / w) / w)), -(w**2) / 2))


def saddlepoint(
    chances: np.ndarray, total: float, weights: np.ndarray | float = 1.0, normal_variance: float = 0
) -> float:
    """The shift t of the log-odds, times each weight, at which the weighted chances and t variance sum to `total`.

    It takes Newton steps of limited length.
    """
    tilt, reach = 0.0, LONGEST_STEP
    for _ in range(MOST_STEPS):
        shifted = tilted(chances, tilt * weights)
        slope = (weights**2 * shifted) @ (1 - shifted) + normal_variance
        step = (total - (weights * shifted).sum() - tilt * normal_variance) / max(slope, 1e-100)
        tilt, reach = tilt + max(-reach, min(step, reach)), STEP_DECAY * reach
        if abs(step) < CONVERGED:
            break
    return tilt


def tilted(chances: np.ndarray, tilt: np.ndarray | float) -> np.ndarray:
    """The chances with their log-odds shifted: p e^t / (1 + p (e^t - 1))."""
    gains = _gains(tilt)
    return chances * (gains + 1) / (1 + chances * gains)


def _gains(tilt: np.ndarray | float) -> np.ndarray:
    """e^t - 1, kept finite."""
    return np.expm1(np.minimum(tilt, LARGEST_TILT))
