"""The chance of so large a Bayes factor under the null.

An unremarkable set is decided by a few dozen null draws (Besag and Clifford 1991). For the others, the
Bayes factor BF is the exact likelihood ratio of the prior's own distribution Q of traits, so

    p = E_Q[1(BF* >= BF) / BF*],

which takes hardly more draws at 1e-30 than at 1e-4. By Markov's inequality p is at most 1 / BF.
"""

import math
from dataclasses import dataclass

import numpy as np

from rvkit.rare.averaging.bayes_factor import LANES, LARGEST_LOG, BayesFactor
from rvkit.rare.averaging.draws import EffectSampler, draw_null, draw_pairs
from rvkit.rare.averaging.likelihood import Likelihood
from rvkit.rare.averaging.posterior import Posterior
from rvkit.rare.averaging.prior import Prior
from rvkit.rare.tails import as_p

ENOUGH_HITS = 24
RARE_HITS = 0.03  # below this share of the null draws, draws from the prior are quicker
TIE = 1e-9  # in log Bayes factor
SHARED_TIES_ABOVE = 0.1
PRECISIONS = ((1e-3, 0.055), (1.3e-2, 0.07), (math.inf, 0.15))  # below this p, its standard error as a share of it
WINDOW_FACTOR, WINDOW_REACH = 2.0, 20.0  # it spans at most this factor either way, and so far up, in log Bayes factor
SMOOTH_ABOVE, SMOOTH_VARIANTS = 2.0, 50  # counts of cases make the Bayes factor of a few variants lumpy
AGREEMENT = 2  # standard errors
FIRST_BATCH = 6 * LANES
MOST_CELLS = 1 << 18  # variants x draws at a time
MOST_WORK, WORK_PER_VARIANT = 1e10, 120  # in draws of one carrier; a few seconds for each set


def p_value(prior: Prior, likelihood: Likelihood, most_draws: int, rng: np.random.Generator) -> float:
    """With fewer than `LANES` draws allowed, or beyond `LARGEST_LOG`, it is the bound."""
    factor, excess = BayesFactor(prior, likelihood), draw_null(likelihood, LANES, rng)
    excess[:, 0] = likelihood.excess
    logs = factor.logs(excess)
    observed = logs[0]  # which counts as one of the draws
    if most_draws < LANES or not observed < LARGEST_LOG:
        return as_p(-Posterior.of(prior, likelihood).log_bayes_factor)

    while (hits := np.count_nonzero(logs >= observed - TIE)) < ENOUGH_HITS:
        if hits < RARE_HITS * len(logs):
            return as_p(_log_sampled_p(prior, likelihood, factor, observed, most_draws, rng))
        if len(logs) + LANES > most_draws:
            break
        logs = np.append(logs, factor.logs(draw_null(likelihood, LANES, rng)))
    return _with_ties_shared(np.count_nonzero(logs > observed + TIE) / len(logs), hits / len(logs), rng)


def _with_ties_shared(larger: float, as_large: float, rng: np.random.Generator) -> float:
    """Where few carriers are cases, most draws tie, and p would heap at 1.

    So the observation takes a random place among its ties, but luck never takes it below `SHARED_TIES_ABOVE`.
    """
    return rng.uniform(min(max(larger, SHARED_TIES_ABOVE), as_large), as_large)


def _log_sampled_p(
    prior: Prior,
    likelihood: Likelihood,
    factor: BayesFactor,
    observed: float,
    most_draws: int,
    rng: np.random.Generator,
) -> float:
    """With t = log BF* - log BF and its density f under Q, p BF is the integral of f(t) e^-t over t >= 0.

    Few draws land that near. But e^-t has the mean 1, so where f is smooth the integral is f(1), which a
    wider window estimates from a fifth as many. That estimate is used only while the exact one agrees with it.
    The observation counts as one of the draws, so that p is never 0 (Harrison 2012).
    """
    n_variants = len(likelihood.excess)
    work = WORK_PER_VARIANT * n_variants + (0 if likelihood.chances is None else len(likelihood.chances))
    most_draws, largest_batch = min(most_draws, int(MOST_WORK / work)), MOST_CELLS // n_variants
    sampler = EffectSampler(prior, likelihood, observed)
    is_smooth = observed > SMOOTH_ABOVE and (likelihood.chances is None or n_variants >= SMOOTH_VARIANTS)
    exact, smoothed = _Mean(1, 1), _Mean(0, 0)  # the observation is the first term, and the first of those tried
    best, wanted, tried, drawn = exact, FIRST_BATCH, 1, 0
    while drawn < min(wanted, most_draws):
        batch = -(-max(min(wanted - drawn, most_draws - drawn, largest_batch), 1) // LANES) * LANES
        effects = sampler.draw(batch // 2, rng)
        surplus = factor.logs(draw_pairs(likelihood, effects.numbers, rng)).reshape(2, -1) - observed
        tried, drawn = tried + effects.n_tried, drawn + batch
        exact.add(effects.weights * np.exp(-np.where(surplus >= -TIE, surplus, np.inf)).mean(axis=0))
        if is_smooth:
            smoothed.add(effects.weights * _window(observed + 1, observed + surplus).mean(axis=0))

        agrees = abs(smoothed.total / exact.total - 1) < AGREEMENT * exact.error(tried)
        best = smoothed if agrees and smoothed.error(tried) < exact.error(tried) else exact
        p = best.total / tried * math.exp(-observed)
        precision = next(precision for below, precision in PRECISIONS if p < below)
        wanted = int(drawn * min((best.error(tried) / precision) ** 2, 2))
    return min(math.log(best.total / tried), 0) - observed


def _window(centre: float, logs: np.ndarray) -> np.ndarray:
    """Terms whose mean is the density at the centre. That falls about as 1 / log BF, so the window is geometric."""
    factor = min(WINDOW_FACTOR, 1 + WINDOW_REACH / centre)
    return ((centre / factor < logs) & (logs < centre * factor)) / (2 * math.log(factor) * centre)


@dataclass
class _Mean:
    """Of terms that are mostly 0."""

    total: float
    squares: float

    def add(self, terms: np.ndarray) -> None:
        self.total += terms.sum()
        self.squares += terms @ terms

    def error(self, count: int) -> float:
        """The standard error as a share of the mean, among so many terms."""
        return math.sqrt(max(self.squares / self.total**2 - 1 / count, 0)) if self.total else math.inf
