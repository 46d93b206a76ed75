"""The normal approximation to the posterior of the effects, reached only through solves.

Near the fit, the phenotype is linear in the effects, with Jacobian G. Let H = G'WG, less what the intercept
and the link's parameters can take over, and Q be the penalty. The posterior covariance is (H + Q)^-1.
It is too large to form. But a random value u for each row gives a vector b = G' sqrt(W) u with covariance H,
and all that is needed follows from (H + Q)^-1 b.
"""

from dataclasses import replace

import numpy as np

from rvkit.rfa.design.latent import LatentDesign
from rvkit.rfa.solver.lasso import JITTER, Step
from rvkit.rfa.solver.objective import Objective
from rvkit.rfa.solver.problem import Fit, Problem

LAMBDA = 1.0  # where weights and penalty factors are both inverse variances
PROBE_ACCURACY, DRAW_ACCURACY = 3e-4, 1e-4


class Posterior:
    """At one fit of a problem whose weights and penalty factors are inverse variances."""

    def __init__(self, problem: Problem, fit: Fit, free_link: bool) -> None:
        assert isinstance(problem.design, LatentDesign)
        objective = Objective(problem, LAMBDA, free_link, True)
        point = objective.evaluate(fit)
        score_slope, root = point.fit.range * point.slope, np.sqrt(problem.weights)
        weighted_jacobian, _, hessian = objective.link_derivatives(point, score_slope)
        hessian += JITTER * (np.diag(hessian.diagonal()) + objective.damping_unit * np.eye(len(hessian)))
        whiten = np.linalg.inv(np.linalg.cholesky(hessian))
        self.residuals = root * point.residual  # in standard deviations
        self._design, self._row_slopes = problem.design, root * score_slope
        self._link_rows = whiten @ weighted_jacobian / np.where(root > 0, root, 1)
        cross, nothing = weighted_jacobian * score_slope, np.zeros(len(fit.effects))
        self._curvature = problem.design.curvature(cross[0], cross, np.arange(len(nothing)), 0)
        absorbed = whiten @ self._curvature.cross
        self._step = Step(nothing, nothing, nothing, absorbed, objective.square_penalty, PROBE_ACCURACY, 0.0)

    def probe(self, signs: np.ndarray, solution: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Unbiased estimates of two diagonals, from a random sign u for each row (Hutchinson 1989).

        With x = (H + Q)^-1 b, the share of effect j that the data determine is b_j x_j. The share of row i that is
        left in its residual is u_i (u - sqrt(W) G x)_i. `solution` holds a guess of x, and then x.
        """
        target = self._target(signs)
        solution[:] = self._curvature.solve(self._step, target, solution)
        left = signs - self._row_slopes * self._design.scores(solution)
        left -= (self._link_rows @ left) @ self._link_rows
        return target * solution, signs * left

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """A deviation from the fit: (H + Q)^-1 (b + sqrt(Q) z), with z normal (Papandreou and Yuille 2010)."""
        step = replace(self._step, accuracy=DRAW_ACCURACY)
        of_prior = np.sqrt(step.ridge) * rng.standard_normal(len(step.ridge))
        target = self._target(rng.standard_normal(len(self._row_slopes))) + of_prior
        return self._curvature.solve(step, target, step.start)

    def _target(self, rows: np.ndarray) -> np.ndarray:
        return self._design.totals(self._row_slopes * rows) - (self._link_rows @ rows) @ self._step.absorbed
