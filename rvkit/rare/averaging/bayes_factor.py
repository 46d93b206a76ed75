"""The Bayes factor of many draws of a trait at once.

If each variant is in the bin with chance c, the likelihood ratio averaged over all 2^V bins is
prod (1 - c + c LR). The Bayes factor averages that over the prior.

It takes no logarithms, and one exponential for each variant, since e^(2 b S) is the square of e^(b S).
That is exact up to `LARGEST_LOG`. `posterior.py` has the slower form without a limit.
"""

import numpy as np

from rvkit.rare.averaging.likelihood import Likelihood
from rvkit.rare.averaging.prior import (
    BOTH_WAYS,
    DOWN,
    N_CHANCES,
    N_DIRECTIONS,
    N_STEPS,
    NO_EFFECT,
    SCATTER,
    UP,
    Prior,
)
from rvkit.runtime.jit import helper, kernel

LANES = 64  # draws that are computed side by side
GROUP = 4  # variants that are multiplied in at once, which saves reading and writing the products
LARGEST_LOG = 200.0
LARGEST, SMALLEST = 1e300, 1e-300  # factors are kept between these, so that 0 never meets infinity


class BayesFactor:
    """For one set and one trait."""

    def __init__(self, prior: Prior, likelihood: Likelihood) -> None:
        self._unit = likelihood.unit
        self._arguments = (
            np.exp(-likelihood.cumulants),
            *(prior.class_starts, prior.steps, prior.chances, prior.hypotheses, prior.options),
        )

    def logs(self, excess: np.ndarray) -> np.ndarray:
        """From variants x draws of S. The draws are a multiple of `LANES`."""
        with np.errstate(over="ignore", divide="ignore"):
            return np.log(_bayes_factors(np.exp(self._unit * excess), *self._arguments))


@helper
def _fill_ratios(ratios: np.ndarray, bases: np.ndarray, discounts: np.ndarray, work: np.ndarray) -> None:
    """One variant's likelihood ratios, directions x steps x lanes, from e^(unit S) and e^-K."""
    below, same, above = SCATTER
    powers, exact = work[0], work[1]
    for direction in (UP, DOWN):
        for lane in range(LANES):
            base = bases[lane] if direction == UP else 1 / bases[lane]
            powers[0, lane], powers[1, lane] = min(base * base, LARGEST), min(base * base * base, LARGEST)
        for step in range(2, N_STEPS):
            for lane in range(LANES):
                powers[step, lane] = min(powers[step - 2, lane] * powers[step - 2, lane], LARGEST)
        for step in range(N_STEPS):
            discount = discounts[direction, step]
            for lane in range(LANES):
                exact[step, lane] = powers[step, lane] * discount
        for step in range(N_STEPS):
            lower, higher = max(step - 1, 0), min(step + 1, N_STEPS - 1)
            for lane in range(LANES):
                mixed = below * exact[lower, lane] + same * exact[step, lane] + above * exact[higher, lane]
                ratios[direction, step, lane] = mixed
    for step in range(N_STEPS):
        for lane in range(LANES):
            ratios[BOTH_WAYS, step, lane] = (ratios[UP, step, lane] + ratios[DOWN, step, lane]) / 2


@helper
def _multiply_group(products: np.ndarray, ratios: np.ndarray, steps: np.ndarray, chances: np.ndarray) -> None:
    """One profile's products, options x lanes, times (1 - c + c LR) of each variant of a group."""
    a, b, c, d = steps[0], steps[1], steps[2], steps[3]
    if a == b == c == d == NO_EFFECT:
        return
    for direction in range(N_DIRECTIONS):
        w, x = ratios[0, direction, a], ratios[1, direction, b]
        y, z = ratios[2, direction, c], ratios[3, direction, d]
        for level in range(N_CHANCES):
            own, chance = products[1 + direction * N_CHANCES + level], chances[level]
            rest = 1 - chance
            for lane in range(LANES):
                first = (rest + chance * w[lane]) * (rest + chance * x[lane])
                last = (rest + chance * y[lane]) * (rest + chance * z[lane])
                own[lane] *= first * last


@helper
def _multiply_class(totals: np.ndarray, products: np.ndarray, options: np.ndarray, mixed: np.ndarray) -> None:
    """One profile's totals, hypotheses x lanes, times one class's products averaged over its options."""
    for hypothesis in range(len(totals)):
        for lane in range(LANES):
            mixed[lane] = SMALLEST
        for option in range(len(products)):
            weight = options[hypothesis, option]
            if weight > 0:
                for lane in range(LANES):
                    mixed[lane] += weight * min(products[option, lane], LARGEST)
        for lane in range(LANES):
            totals[hypothesis, lane] *= mixed[lane]


@kernel("f8[::1](f8[:, ::1], f8[:, :, ::1], i8[::1], u1[:, ::1], f8[::1], f8[::1], f8[:, :, ::1])")
def _bayes_factors(
    bases: np.ndarray,
    discounts: np.ndarray,
    class_starts: np.ndarray,
    steps: np.ndarray,
    chances: np.ndarray,
    hypotheses: np.ndarray,
    options: np.ndarray,
) -> np.ndarray:
    n_profiles, factors = len(steps), np.zeros(bases.shape[1])
    ratios, work = np.ones((GROUP, N_DIRECTIONS, N_STEPS + 1, LANES)), np.empty((2, N_STEPS, LANES))
    products, totals = np.empty((n_profiles, options.shape[2], LANES)), np.empty((n_profiles, len(hypotheses), LANES))
    group_steps, mixed = np.empty(GROUP, np.uint8), np.empty(LANES)
    for first_draw in range(0, len(factors), LANES):
        totals.fill(1)
        for kind in range(len(class_starts) - 1):
            products.fill(1)
            for first in range(class_starts[kind], class_starts[kind + 1], GROUP):
                size = min(GROUP, class_starts[kind + 1] - first)
                for member in range(size):
                    own_bases = bases[first + member, first_draw : first_draw + LANES]
                    _fill_ratios(ratios[member], own_bases, discounts[first + member], work)
                for profile in range(n_profiles):
                    for member in range(GROUP):
                        group_steps[member] = steps[profile, first + member] if member < size else NO_EFFECT
                    _multiply_group(products[profile], ratios, group_steps, chances)
            for profile in range(n_profiles):
                _multiply_class(totals[profile], products[profile], options[:, kind], mixed)
        for profile in range(n_profiles):
            for hypothesis in range(len(hypotheses)):
                weight = hypotheses[hypothesis] / n_profiles
                for lane in range(LANES):
                    factors[first_draw + lane] += weight * totals[profile, hypothesis, lane]
    return factors
