"""Checks of a fit: does the link suit the data, and which genotypes lie within the dynamic range?"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from rvkit.rfa.library import Library
from rvkit.rfa.model import Model

MARGIN = (0.001, 0.05)  # limits, as shares of the range, on how near to a bound counts as at it
MISFIT_P = 1e-3
MISFIT_SHARE = 0.02  # of the residual variance; less is of no consequence, however significant
DEGREE = 5
FEWEST_ROWS, FEWEST_PER_STATE = 4 * DEGREE, 3
CONSTANT, PERFECT, COLLINEAR = 1e-9, 1e-4, 1e-8  # relative sizes below which there is nothing to test


@dataclass(frozen=True)
class Curvature:
    """How far observed against predicted is from a straight line."""

    p_value: float
    share: float  # of the residual variance that a curve in observed against predicted would explain

    @property
    def misfit(self) -> bool:
        """Whether that is both significant and large enough to matter."""
        return self.p_value < MISFIT_P and self.share > MISFIT_SHARE


def curvature(observed: np.ndarray, predicted: np.ndarray, weights: np.ndarray, library: Library) -> Curvature | None:
    """A score test of the four polynomial terms beyond a straight line; the lasso alone tilts the line.

    Its variance is the sandwich estimate, since noise is seldom the same at a bound as between them:
    with u_i the row's residual times its terms, (sum u)' (sum u u')^-1 (sum u) is chi-square.
    With few rows for each state there is no test: the effects then fit any link, and their penalty bends the line.
    """
    if library.n_genotypes < max(FEWEST_ROWS, FEWEST_PER_STATE * (sum(library.n_states) - len(library.states))):
        return None
    if np.ptp(predicted) <= CONSTANT * np.ptp(observed):
        return Curvature(1.0, 0.0)
    root = np.sqrt(weights)
    basis = np.polynomial.legendre.legvander(2 * (predicted - predicted.min()) / np.ptp(predicted) - 1, DEGREE)
    basis, triangle = np.linalg.qr(basis * root[:, None])
    residual = observed * root
    residual -= basis[:, :2] @ (residual @ basis[:, :2])
    if residual @ residual <= PERFECT * (weights @ (observed - observed.mean()) ** 2):
        return Curvature(1.0, 0.0)
    curved = basis[:, 2:] * (np.abs(triangle.diagonal()[2:]) > COLLINEAR * abs(triangle[0, 0]))
    parts = curved * residual[:, None]
    score = parts.sum(axis=0)
    statistic = score @ np.linalg.pinv(parts.T @ parts) @ score
    return Curvature(float(chdtrc(DEGREE - 1, statistic)), float(score @ score / (residual @ residual)))


def within_range(model: Model, predicted: np.ndarray, noise: float) -> np.ndarray:
    """The genotypes predicted more than one residual standard deviation from each bound."""
    span = min(model.range, float(np.ptp(predicted))) if model.link.levels_off[1] else float(np.ptp(predicted))
    margin = np.clip(noise, MARGIN[0] * span, MARGIN[1] * span)
    inside = np.ones(len(predicted), bool)
    if model.link.levels_off[0]:
        inside &= predicted > model.lower + margin
    if model.link.levels_off[1]:
        inside &= predicted < model.lower + model.range - margin
    return inside
