"""Each variant's probability of an effect, from the same sums as the Bayes factor, but in logarithms.

Given the profile and its class's option, a variant raises the trait with probability
c_up LR_up / (1 - c + c_up LR_up + c_down LR_down). That is averaged over their posterior.
"""

from dataclasses import dataclass

import numpy as np

from rvkit.rare.averaging.likelihood import Likelihood
from rvkit.rare.averaging.prior import NO_EFFECT, SCATTER, SCATTERED_STEPS, Prior


@dataclass(frozen=True)
class Posterior:
    """For the variants in the likelihood's order."""

    log_bayes_factor: float
    up: np.ndarray  # the probability that each raises the trait
    down: np.ndarray

    @classmethod
    def of(cls, prior: Prior, likelihood: Likelihood) -> "Posterior":
        """The arrays here are profiles x variants, or classes, or hypotheses, and then options."""
        scattered = _log_mean(likelihood.log_ratios()[..., SCATTERED_STEPS], np.array(SCATTER), -1)
        scattered = np.pad(scattered, ((0, 0), (0, 0), (0, 1)))  # without an effect, the ratio is 1
        up, down = (scattered[np.arange(len(scattered)), direction, prior.steps, None] for direction in range(2))
        scale = np.maximum(np.maximum(up, down), 0)
        up_chance, down_chance = prior.option_chances.T
        up, down = up_chance * np.exp(up - scale), down_chance * np.exp(down - scale)
        factors = np.maximum((1 - up_chance - down_chance) * np.exp(-scale) + up + down, np.finfo(float).tiny)
        log_factors = np.log(factors) + scale
        log_factors[..., 0] = 0

        log_products = np.add.reduceat(log_factors, prior.class_starts[:-1], axis=1)[:, None]
        log_classes = _log_mean(log_products, prior.options, -1)
        log_totals = log_classes.sum(axis=-1)
        weights = prior.hypotheses / len(prior.steps)
        log_bayes_factor = float(_log_mean(log_totals, weights, None))

        with np.errstate(divide="ignore"):
            log_shares = np.log(weights) + log_totals - log_bayes_factor
            log_options = np.log(prior.options) + log_products - log_classes[..., None]
        option_shares = np.exp(log_shares[..., None, None] + log_options).sum(axis=1)[:, prior.classes]
        option_shares *= (prior.steps != NO_EFFECT)[..., None] / factors
        return cls(log_bayes_factor, (option_shares * up).sum(axis=(0, 2)), (option_shares * down).sum(axis=(0, 2)))


def _log_mean(logs: np.ndarray, weights: np.ndarray, axis: int | None) -> np.ndarray:
    """log sum w e^x. SciPy's `logsumexp` takes several times as long on arrays this small."""
    with np.errstate(divide="ignore"):
        terms = logs + np.log(weights)
    top = terms.max(axis=axis, keepdims=True)
    return np.log(np.exp(terms - top).sum(axis=axis)) + top.squeeze(axis)
