"""Draws of each variant's S: under the null, and under effects that were drawn from the prior."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rvkit.rare.averaging.likelihood import SIGNED_LADDER, Likelihood
from rvkit.rare.averaging.prior import N_STEPS, NO_EFFECT, SCATTER, Prior
from rvkit.runtime.jit import helper, kernel
from rvkit.runtime.uniforms import fill_uniforms, random_key

ZERO_EFFECT = 2 * N_STEPS  # an effect is numbered as in the flattened signed ladder, or is this
LEAST_KEPT = 0.02  # the chance of keeping effects that will land far from the aim
MARGIN = 12.0  # the aim lies higher, by what the prior charges for the profile and the options
SPREAD = 6.0


class Effects(NamedTuple):
    """Draws from the prior, thinned."""

    numbers: np.ndarray  # variants x draws
    weights: np.ndarray  # of each draw: one over the chance that it was kept
    n_tried: int


def draw_null(likelihood: Likelihood, count: int, rng: np.random.Generator) -> np.ndarray:
    """Variants x draws of S."""
    effects = np.full((len(likelihood.excess), count), ZERO_EFFECT, np.uint8)
    return _draw_excess(likelihood, effects, rng, lambda: rng.standard_normal(effects.shape))


def draw_pairs(likelihood: Likelihood, effects: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Variants x draws of S, in two halves with the same effects. Normal scores get the same noise, negated."""

    def antithetic() -> np.ndarray:
        noise = rng.standard_normal(effects.shape)
        return np.hstack([noise, -noise])

    return _draw_excess(likelihood, np.hstack([effects, effects]), rng, antithetic)


def _draw_excess(
    likelihood: Likelihood, effects: np.ndarray, rng: np.random.Generator, normals: Callable[[], np.ndarray]
) -> np.ndarray:
    carriers, sizes = likelihood.carriers, np.append(likelihood.unit * SIGNED_LADDER, 0)
    if likelihood.chances is None:
        return _excess_scores(carriers.counts, effects, sizes, normals())
    return _excess_cases(carriers.starts, likelihood.chances, effects, np.exp(sizes), int(rng.integers(2**32)))


class EffectSampler:
    """Draws effects from the prior, and keeps mostly those whose log Bayes factor will be near an aim.

    With the divergence D of its effect, a member adds about max(c D, D + log c). Their sum G predicts the
    log Bayes factor about as a chi-square's mean does, with an even error in sqrt G. So effects are kept with
    the chance exp(-(sqrt G - sqrt aim)^2 / 6). Each counts for one over that chance, so that a poor guess
    costs time but biases nothing.
    """

    def __init__(self, prior: Prior, likelihood: Likelihood, log_bayes_factor: float) -> None:
        aim = max(log_bayes_factor, 0) + MARGIN
        self._arguments = (
            *(prior.class_starts, prior.steps, prior.hypotheses.cumsum(), prior.options.cumsum(axis=-1)),
            *(prior.option_chances, likelihood.divergences().reshape(-1, ZERO_EFFECT), aim),
        )

    def draw(self, count: int, rng: np.random.Generator) -> Effects:
        """So many that were kept."""
        return Effects(*_draw_effects(*self._arguments, count, int(rng.integers(2**32))))


@helper
def _choose(cumulative: np.ndarray) -> int:
    """An index, by these cumulative weights."""
    drawn, index = np.random.random() * cumulative[-1], 0
    while cumulative[index] <= drawn:
        index += 1
    return index


@kernel(
    "Tuple((u1[:, ::1], f8[::1], i8))(i8[::1], u1[:, ::1], f8[::1], f8[:, :, ::1], f8[:, ::1], f8[:, ::1], f8, i8, i8)"
)
def _draw_effects(
    class_starts: np.ndarray,
    steps: np.ndarray,
    hypotheses: np.ndarray,
    options: np.ndarray,
    option_chances: np.ndarray,
    divergences: np.ndarray,
    aim: float,
    count: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray, int]:
    """One uniform number decides whether a variant is a member, its direction and its scatter."""
    np.random.seed(seed)
    n_variants = steps.shape[1]
    numbers, weights = np.full((n_variants, count), ZERO_EFFECT, np.uint8), np.empty(count)
    members, own = np.empty(n_variants, np.uint32), np.empty(n_variants, np.uint8)  # and their effects' numbers
    keys, uniforms = np.empty(n_variants, np.uint32), np.empty(n_variants, np.float32)
    for variant in range(n_variants):
        keys[variant] = random_key()
    kept = tried = 0
    while kept < count:
        tried += 1
        luck = np.random.random()
        too_much = np.inf if luck < LEAST_KEPT else (np.sqrt(aim) + np.sqrt(-SPREAD * np.log(luck))) ** 2
        profile, hypothesis, gain = int(np.random.random() * len(steps)), _choose(hypotheses), 0.0
        fill_uniforms(random_key(), keys, uniforms)
        n_members = 0
        for kind in range(len(class_starts) - 1):
            up, down = option_chances[_choose(options[hypothesis, kind])]
            chance, first_member = up + down, n_members
            if chance == 0 or gain > too_much:
                continue
            for variant in range(class_starts[kind], class_starts[kind + 1]):
                members[n_members] = variant
                n_members += (uniforms[variant] < chance) & (steps[profile, variant] != NO_EFFECT)
            log_chance = np.log(chance)
            for place in range(first_member, n_members):
                variant = members[place]
                is_down = uniforms[variant] >= up
                within, width = uniforms[variant] - is_down * up, up + is_down * (down - up)
                step = steps[profile, variant] - (within < SCATTER[0] * width) + (within >= (1 - SCATTER[2]) * width)
                own[place] = is_down * N_STEPS + min(max(step, 0), N_STEPS - 1)
                divergence = divergences[variant, own[place]]
                gain += max(chance * divergence, divergence + log_chance)
                if gain > too_much:  # this luck will not keep it, whatever the other members add
                    break
        keeping = max(np.exp(-((np.sqrt(max(gain, 0)) - np.sqrt(aim)) ** 2) / SPREAD), LEAST_KEPT)
        if luck < keeping:
            for place in range(n_members):
                numbers[members[place], kept] = own[place]
            weights[kept] = 1 / keeping
            kept += 1
    return numbers, weights, tried


@kernel("f8[:, ::1](i8[::1], u1[:, ::1], f8[::1], f8[:, ::1])")
def _excess_scores(counts: np.ndarray, effects: np.ndarray, sizes: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """S = n b + sqrt(n) z, in the place of z."""
    for variant in range(len(counts)):
        n, root = counts[variant], np.sqrt(counts[variant])
        for draw in range(effects.shape[1]):
            normals[variant, draw] = n * sizes[effects[variant, draw]] + root * normals[variant, draw]
    return normals


@kernel("f8[:, ::1](i8[::1], f8[::1], u1[:, ::1], f8[::1], i8)")
def _excess_cases(
    starts: np.ndarray, chances: np.ndarray, effects: np.ndarray, odds_ratios: np.ndarray, seed: int
) -> np.ndarray:
    """A carrier is a case if u / (1 - u) is below its odds times its variant's odds ratio, for a uniform u."""
    np.random.seed(seed)
    n_draws, excess = effects.shape[1], np.empty(effects.shape)
    keys, uniforms = np.empty(n_draws, np.uint32), np.empty(n_draws, np.float32)
    own_ratios, cases = np.empty(n_draws, np.float32), np.empty(n_draws, np.int32)
    for draw in range(n_draws):
        keys[draw] = random_key()
    for variant in range(len(effects)):
        for draw in range(n_draws):
            own_ratios[draw], cases[draw] = odds_ratios[effects[variant, draw]], 0
        expected = 0.0
        for carrier in range(starts[variant], starts[variant + 1]):
            expected += chances[carrier]
            odds = np.float32(chances[carrier] / (1 - chances[carrier]))
            fill_uniforms(random_key(), keys, uniforms)
            for draw in range(n_draws):
                is_case = uniforms[draw] < (np.float32(1) - uniforms[draw]) * odds * own_ratios[draw]
                cases[draw] = np.int32(cases[draw] + is_case)
        for draw in range(n_draws):
            excess[variant, draw] = cases[draw] - expected
    return excess
