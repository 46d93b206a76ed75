"""The variances that make the data most probable (MacKay 1992, Bayesian interpolation, Neural Computation 4, 415).

Let g_k be the effective number of parameters that the data determine in block k, and g their sum. At the optimum,

    variance_k = (the sum of the block's squared parts) / g_k.

Each term of the noise is estimated in the same way, from its share of the residuals. A site-combination may
depart from its block's variance, so that a few strong interactions are not shrunken along with many absent ones.

The fit itself minimises the squared error that is expected under the posterior of the scores. A wider range
then has a cost, since it magnifies their errors. Without that cost the effects would shrink away from their
penalty while the range grew, until the sigmoid was a straight line.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rvkit.rfa.hierarchy.parts import NONE
from rvkit.rfa.hierarchy.posterior import LAMBDA, Posterior
from rvkit.rfa.hierarchy.prior import CONSTANT, OF_SCORE, Prior
from rvkit.rfa.solver.gauss_newton import solve
from rvkit.rfa.solver.problem import Effort, Fit, Problem

MOST_ROUNDS = 30
HELD_ROUNDS = 2  # before the bounds are freed
ROUND = Effort(tolerance=1e-4, steps=2, accuracy=1e-2, most_gram=0)
PROBED_ROWS, FEWEST_PROBES, MOST_PROBES = 20_000, 2, 16  # rows x probes

# A round changes nothing that matters if it gains less log evidence than this, and the range stands still.
GAIN_PER_PARAMETER, LEAST_GAIN, RANGE_CHANGE = 1e-3, 0.02, 1e-3

HINT = 0.3  # effective parameters that speak for a block's starting variance
LOCAL_HINT = 3.0  # and for the block's variance, within a site-combination
MOST_CHANGE = 5.0  # of a variance in one round
HASTE, MOST_HASTE = 2.0, 8.0  # the data move interactions' variances slowly, so steps in one direction lengthen
BANDED_SCORES = 5  # either side of 0, in bands of width 1
MOST_SCORE_VARIANCE = 0.15  # over a wider spread, the link is too far from straight for the approximation
LEAST_NOISE = 1e-6
LEAST_NOISE_SHARE = 0.003  # of the largest row's; quieter rows would take over the fit


@dataclass(frozen=True)
class Plan:
    """How to learn."""

    free_link: bool
    most_score_noise: float
    seed: int
    slack: float = 1.0  # times the tolerances


class Learnt(NamedTuple):
    """A prior, the problem under it, and its fit."""

    prior: Prior
    problem: Problem
    fit: Fit


class _Tally(NamedTuple):
    """Of each part, and of each term of the noise: the square, and the effective number of parameters."""

    squares: np.ndarray
    effective: np.ndarray
    noise_squares: np.ndarray
    noise_effective: np.ndarray
    left: np.ndarray  # 1 - leverage, of each row


def learn(problem: Problem, prior: Prior, fit: Fit, plan: Plan) -> Learnt:
    """Alternate between a few steps of the fit and an update of the variances."""
    is_fitted = problem.weights > 0
    n_probes = int(np.clip(PROBED_ROWS // is_fitted.sum(), FEWEST_PROBES, MOST_PROBES))
    probes = np.random.default_rng([plan.seed, 2]).choice([-1.0, 1.0], (n_probes, len(problem.y))) * is_fitted
    solutions = np.zeros((n_probes, len(fit.effects)))
    haste, steps = np.ones(len(prior.variances)), np.zeros(len(prior.variances))
    sources = prior.noise_sources(problem, fit)
    score_variances = None
    for done in range(MOST_ROUNDS):
        is_free, earlier_range = plan.free_link and done >= HELD_ROUNDS, fit.range
        weighted = replace(prior.on(problem, sources), score_variances=score_variances)
        fit = solve(weighted, fit, LAMBDA, ROUND, is_free)
        noise_shares = prior.noise[:, None] * sources * weighted.weights
        tally = _tally(Posterior(weighted, fit, is_free), fit, probes, solutions, noise_shares)

        effective = np.bincount(prior.parts.block_of, tally.effective).clip(min=0)
        squares = np.bincount(prior.parts.block_of, tally.squares / prior.local) + HINT * prior.unit * prior.parts.hints
        earlier_steps, steps = steps, np.log(squares / (effective + HINT) / prior.variances)
        haste = np.where(prior.parts.interacts & (earlier_steps * steps > 0), np.minimum(HASTE * haste, MOST_HASTE), 1)
        variances = prior.variances * _limited(np.exp(haste * steps))
        noise = _next_noise(prior.noise, tally, sources[OF_SCORE, is_fitted].max(), plan.most_score_noise)
        local = _next_local(prior, tally, variances)
        gain = _gain(effective, variances / prior.variances) + _gain(tally.noise_effective, noise / prior.noise)
        prior = replace(prior, variances=variances, local=local, noise=noise)

        latest = prior.noise_sources(problem, fit)
        if problem.link.is_scaled:
            score_variances = _score_variances(weighted, fit, latest[OF_SCORE], is_fitted - tally.left)
        sources = (sources + latest) / 2 if done >= HELD_ROUNDS else latest  # whole steps would swing to and fro
        is_still = abs(np.log(fit.range / earlier_range)) < plan.slack * RANGE_CHANGE
        is_idle = gain < plan.slack * max(GAIN_PER_PARAMETER * effective.sum(), LEAST_GAIN)
        if done > HELD_ROUNDS and is_still and is_idle:
            break
    return Learnt(prior, replace(prior.on(problem, sources), score_variances=score_variances), fit)


def _score_variances(problem: Problem, fit: Fit, squared_slopes: np.ndarray, leverages: np.ndarray) -> np.ndarray:
    """leverage / (weight slope^2). One row's probes are too noisy, so rows of like scores are pooled."""
    score = fit.intercept + problem.design.scores(fit.effects)
    information = problem.weights * squared_slopes
    band = (score.clip(-BANDED_SCORES, BANDED_SCORES) + BANDED_SCORES).astype(np.intp)
    variances = np.bincount(band, leverages) / np.maximum(np.bincount(band, information), LEAST_NOISE)
    return variances.clip(0, MOST_SCORE_VARIANCE)[band]


def _tally(
    posterior: Posterior, fit: Fit, probes: np.ndarray, solutions: np.ndarray, noise_shares: np.ndarray
) -> _Tally:
    determined, left = (np.mean(each, axis=0) for each in zip(*map(posterior.probe, probes, solutions)))
    return _Tally(
        fit.effects**2, determined, noise_shares @ posterior.residuals**2, (noise_shares @ left).clip(min=0), left
    )


def _next_noise(noise: np.ndarray, tally: _Tally, steepest: float, most_score_noise: float) -> np.ndarray:
    """Each term times its squared residuals over their expectation."""
    noise = noise * _limited((tally.noise_squares + HINT) / (tally.noise_effective + HINT))
    noise[OF_SCORE] = min(noise[OF_SCORE], most_score_noise)
    noise[CONSTANT] = max(noise[CONSTANT], LEAST_NOISE, LEAST_NOISE_SHARE * noise[OF_SCORE] * steepest)
    return noise


def _next_local(prior: Prior, tally: _Tally, variances: np.ndarray) -> np.ndarray:
    """(the group's squares / its block's variance + hint) / (its effective parameters + hint)."""
    grouped = prior.parts.group_of != NONE
    group, local = prior.parts.group_of[grouped], np.ones(len(prior.local))
    squares = np.bincount(group, (tally.squares / variances[prior.parts.block_of])[grouped])
    effective = np.bincount(group, tally.effective[grouped]).clip(min=0)
    local[grouped] = ((squares + LOCAL_HINT) / (effective + LOCAL_HINT))[group]
    return local


def _limited(ratios: np.ndarray) -> np.ndarray:
    return ratios.clip(1 / MOST_CHANGE, MOST_CHANGE)


def _gain(effective: np.ndarray, ratios: np.ndarray) -> float:
    """In log evidence, if the new variances are the best: sum of g log(ratio)^2 / 4."""
    return float(effective @ np.log(ratios) ** 2 / 4)
