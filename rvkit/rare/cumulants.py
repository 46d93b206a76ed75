"""The sum T = sum g y over independent samples that are cases with the chances p, plus a normal of the variance v.

Its cumulant generating function is K(t) = sum log(1 + p (e^(g t) - 1)) + t^2 v / 2. If each sample's log-odds
shift by g t, the log likelihood is t T - K(t). So the saddlepoint of a tail is also the likeliest effect.
"""

import math

import numpy as np

from rvkit.runtime.jit import helper, kernel

LARGEST_TILT = 700
MOST_STEPS, LONGEST_STEP, STEP_DECAY = 100, 2.0, 0.95
PRECISE, ROUGH = 1e-9, 1e-3  # the last step of a saddlepoint, and of an effect; the error left is about its square
TINY = 1e-100
WALD_ABOVE = 20.0  # K'': about the lesser of the carriers' numbers of cases and controls
Z_95 = 1.959963984540054
ONE_CLASS_DROP = -math.log(0.05)


@helper
def _value(t: float, chances: np.ndarray, weights: np.ndarray, variance: float) -> float:
    """K(t)."""
    total = t * t * variance / 2
    for k in range(len(chances)):
        total += np.log1p(chances[k] * np.expm1(min(t * weights[k], LARGEST_TILT)))
    return total


@helper
def _derivatives(t: float, chances: np.ndarray, weights: np.ndarray, variance: float) -> tuple[float, float, float]:
    """K', K'' and K''' at t."""
    first, second, third = t * variance, variance, 0.0
    for k in range(len(chances)):
        weight = weights[k]
        raised = chances[k] * np.exp(min(t * weight, LARGEST_TILT))
        scale = 1 / (1 - chances[k] + raised)
        case, control = raised * scale, (1 - chances[k]) * scale
        first += weight * case
        second += weight * weight * case * control
        third += weight * weight * weight * case * control * (control - case)
    return first, max(second, TINY), third


@helper
def _peak(
    t: float, total: float, chances: np.ndarray, weights: np.ndarray, variance: float, penalty: float, enough: float
) -> tuple[float, float]:
    """Where t T - K + penalty log K'' is highest, by Newton steps of limited length from t; and K'' there."""
    reach, second = LONGEST_STEP, TINY
    for _ in range(MOST_STEPS):
        first, second, third = _derivatives(t, chances, weights, variance)
        # The penalty bends the likelihood as would one more sample like the others, which matters with few.
        step = (total - first + penalty * third / second) / (second * (1 + 2 * penalty / max(len(chances), 1)))
        step = max(-reach, min(step, reach))
        t, second, reach = t + step, max(second + step * third, TINY), STEP_DECAY * reach
        if abs(step) < enough:
            break
    return t, second


@helper
def _limit(t: float, height: float, total: float, chances: np.ndarray, weights: np.ndarray, variance: float) -> float:
    """Where the log likelihood, which is concave, falls to this height on the same side of its peak as t."""
    for _ in range(MOST_STEPS):
        above = t * total - _value(t, chances, weights, variance) - height
        step = above / (_derivatives(t, chances, weights, variance)[0] - total)
        t += step
        if abs(step) < ROUGH:
            break
    return t


@kernel("UniTuple(f8, 3)(f8, f8[::1], f8[::1], f8)")
def saddlepoint(total: float, chances: np.ndarray, weights: np.ndarray, variance: float) -> tuple[float, float, float]:
    """The t at which K' is this total, and K and K'' there."""
    t, _ = _peak(0.0, total, chances, weights, variance, 0.0, PRECISE)
    return t, _value(t, chances, weights, variance), _derivatives(t, chances, weights, variance)[1]


@kernel("f8[:, ::1](i8[::1], f8[::1], f8[::1], f8[::1], f8[::1], f8[::1], b1[::1])")
def firth_effects(
    starts: np.ndarray,
    chances: np.ndarray,
    weights: np.ndarray,
    variances: np.ndarray,
    totals: np.ndarray,
    guesses: np.ndarray,
    has_both_classes: np.ndarray,
) -> np.ndarray:
    """Sums x (effect, its standard error, the limits of its 95% interval). `starts` divides the samples among them.

    The effect maximises t T - K + log(K'') / 2 (Firth 1993), and its standard error is 1 / sqrt(K''). Where counts
    are small, Wald's interval would often leave out a true 0, so the likelihood ratio's is used. If all samples are
    of one class, that has one limit only, which is put where their chance of being so is 0.05, as a mid-p does.
    """
    effects = np.empty((len(totals), 4))
    for index in range(len(totals)):
        own = slice(starts[index], starts[index + 1])
        total, p, g, variance = totals[index], chances[own], weights[own], variances[index]
        effect, information = _peak(guesses[index], total, p, g, variance, 0.5, ROUGH)
        error = 1 / np.sqrt(information)
        low, high = effect - Z_95 * error, effect + Z_95 * error
        if information < WALD_ABOVE:
            likeliest, _ = _peak(effect, total, p, g, variance, 0.0, ROUGH)
            top = likeliest * total - _value(likeliest, p, g, variance)
            height = top - (Z_95**2 / 2 if has_both_classes[index] else ONE_CLASS_DROP)
            middle = likeliest if has_both_classes[index] else effect
            if has_both_classes[index] or likeliest > effect:
                low = _limit(middle - Z_95 * error, height, total, p, g, variance)
            if has_both_classes[index] or likeliest < effect:
                high = _limit(middle + Z_95 * error, height, total, p, g, variance)
        effects[index, 0], effects[index, 1], effects[index, 2], effects[index, 3] = effect, error, low, high
    return effects
