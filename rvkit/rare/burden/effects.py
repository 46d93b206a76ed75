"""The effect of one more allele in a burden: in the measurement's units, or as a log odds ratio."""

import numpy as np
from scipy.special import stdtrit

from rvkit.rare.burden.sums import BurdenSums, score_sums
from rvkit.rare.cumulants import firth_effects
from rvkit.rare.null_models.base import Measured
from rvkit.rare.tails import tilted

EFFECT_COLUMNS = ("beta", "se", "ci_low", "ci_high")
LEAST_EXPECTED = 0.5  # cases that Firth's penalty adds: where fewer are expected and none is seen, it sets the sign
REFIT_ABOVE_Z, MOST_REFITS, SETTLED = 3.0, 10, 1e-3
LARGEST_GUESS = 2.0
RIDGE = 1e-9  # for a covariate's level that only carriers have


def burden_effects(sums: BurdenSums) -> np.ndarray:
    """Burdens x `EFFECT_COLUMNS`, with NaN where nothing can be estimated."""
    scores = sums.scores
    if scores.measured is not None:
        return _least_squares(sums, scores.measured)
    assert scores.chances is not None
    return _log_odds_ratios(sums, scores.chances)


def _least_squares(sums: BurdenSums, measured: Measured) -> np.ndarray:
    """beta = h'y / h'h, where h = g - XX'g. With the samples' variances V, its own is h'Vh / (h'h)^2.

    V is scaled to what the burden leaves of the residuals.
    """
    excess, squares, crossed = score_sums(*sums.columns, measured.residuals, measured.variances, sums.scores.basis)
    explained, effects = sums.explained, excess / sums.variances
    spread = squares + ((explained @ measured.covariance - 2 * crossed) * explained).sum(axis=1)
    left = (1 - effects * excess / measured.squares) * measured.freedom / (measured.freedom - 1)
    errors = np.sqrt(np.maximum(spread * left, 0)) / sums.variances
    half = stdtrit(measured.freedom - 1, 0.975) * errors
    return np.column_stack([effects, errors, effects - half, effects + half])


def _log_odds_ratios(sums: BurdenSums, all_chances: np.ndarray) -> np.ndarray:
    """Along the line on which the covariates' coefficients follow the effect, as they do near the null."""
    exact, n = sums.exact, len(sums.excess)
    chances, owners = all_chances[exact.rows], np.repeat(np.arange(n), np.diff(exact.starts))
    carriers, expected = np.diff(exact.starts), np.bincount(owners, chances, n)
    cases = np.rint(expected + np.bincount(owners, sums.scores.residuals[exact.rows], n))
    has_both = (cases > 0) & (cases < carriers)

    totals = sums.excess + np.bincount(owners, exact.weights * chances, n)
    guesses = np.clip(np.nan_to_num(sums.excess / sums.variances), -LARGEST_GUESS, LARGEST_GUESS)
    effects = firth_effects(exact.starts, chances, exact.weights, exact.other_variances, totals, guesses, has_both)
    for index in np.flatnonzero(np.abs(sums.z) > REFIT_ABOVE_Z).tolist():
        effects[index] = _with_covariates_refitted(sums, index, all_chances, effects[index], has_both[[index]])
    lacking = np.where(cases == 0, expected, carriers - expected)
    effects[np.isnan(sums.variances) | (~has_both & (lacking < LEAST_EXPECTED))] = np.nan
    return effects


def _with_covariates_refitted(
    sums: BurdenSums, index: int, all_chances: np.ndarray, effect: np.ndarray, has_both: np.ndarray
) -> np.ndarray:
    """A strong effect moves the coefficients off that line, so they and the effect take turns.

    The parameters are the effect and the changes of the coefficients. The log likelihood of the samples who
    carry nothing is taken as quadratic in them.
    """
    scores, exact, explained = sums.scores, sums.exact, sums.explained[index]
    own = slice(*exact.starts[index : index + 2])
    rows, starts = exact.rows[own], np.array([0, own.stop - own.start])
    design, chances = np.column_stack([exact.counts[own], scores.basis[rows]]), all_chances[rows]
    y, ridge = chances + scores.residuals[rows], RIDGE * np.eye(len(explained))

    whole = np.block([[sums.squares[index], explained], [explained[:, None], np.eye(len(explained))]])
    others = _positive(whole - (design.T * scores.variances[rows]) @ design)
    others_gradient = np.append(sums.excess[index], np.zeros(len(explained))) - scores.residuals[rows] @ design
    parameters = effect[0] * np.append(1, -explained)
    for _ in range(MOST_REFITS):
        fitted = tilted(chances, design @ parameters)
        information = others + (design.T * (fitted * (1 - fitted))) @ design
        gradient = others_gradient - others @ parameters + (y - fitted) @ design
        step, following = np.linalg.solve(information[1:, 1:] + ridge, np.stack([gradient[1:], information[0, 1:]]).T).T
        parameters[1:] += step / max(1, np.abs(design[:, 1:] @ step).max(initial=0))

        line = np.append(1, -following)
        weights = design @ line
        total, variance = y @ weights + (others_gradient - others @ parameters) @ line, line @ others @ line
        fitted = tilted(chances, design @ parameters)
        (moved,) = firth_effects(
            starts, fitted, weights, np.array([variance]), np.array([total]), np.zeros(1), has_both
        )
        effect = moved + parameters[0] * np.array([1, 0, 1, 1])
        parameters += moved[0] * line
        if abs(moved[0]) < SETTLED:
            break
    return effect


def _positive(matrix: np.ndarray) -> np.ndarray:
    """Without the negative eigenvalues that a difference can leave."""
    values, vectors = np.linalg.eigh(matrix)
    return (vectors * np.maximum(values, 0)) @ vectors.T
