"""The trait, and its null model: what the covariates alone predict."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rvkit.errors import DataError

SHIFTS = np.array([-4, -2, -1, -0.5, 0.5, 1, 2, 4])  # of the log-odds, besides 0; halved for a measurement
MOST_STEPS = 50
VARIANCE_RATIO = 1e3  # no sample's fitted variance differs more than this from the overall one


@dataclass(frozen=True)
class Trait:
    y: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    basis: np.ndarray  # samples x covariates, X, orthonormal as the means were fitted; no columns for a plain trait
    quantitative: bool

    @property
    def plain(self) -> bool:
        """Cases and controls without covariates, which allows exact tests and permutation."""
        return self.basis.shape[1] == 0

    @cached_property
    def response(self) -> np.ndarray:
        """How the fitted means follow a change in X'y."""
        return self.basis if self.quantitative else self.basis * self.variance[:, None]

    @cached_property
    def covariance(self) -> np.ndarray:
        """Of X'y under the null."""
        return (self.basis.T * self.variance) @ self.basis

    @cached_property
    def standardised(self) -> np.ndarray:
        return (self.y - self.mean) / np.sqrt(self.variance)

    @cached_property
    def ranked(self) -> np.ndarray:
        return normal_scores(self.standardised)

    @cached_property
    def likelihood_terms(self) -> np.ndarray:
        """What each sample adds to its cell: case and control, or else its log ratio under each shift."""
        if self.plain:
            return np.column_stack([self.y, 1 - self.y])
        if self.quantitative:
            return self.ranked[:, None] * SHIFTS / 2 - SHIFTS**2 / 8
        return self.y[:, None] * SHIFTS - np.log1p(self.mean[:, None] * np.expm1(SHIFTS))

    @cached_property
    def likelihood_totals(self) -> np.ndarray:
        return self.likelihood_terms.sum(axis=0)

    @cached_property
    def log_gammas(self) -> np.ndarray:
        """For a plain trait: log of Gamma(k + 1/2) / Gamma(1/2), and of k factorial, for every count k."""
        steps = np.log(np.arange(len(self.y)) + np.array([[0.5], [1.0]]))
        return np.hstack([np.zeros((2, 1)), steps.cumsum(axis=1)])[: 2 * self.plain]


def fit_trait(y: np.ndarray, quantitative: bool = False, covariates: np.ndarray | None = None) -> Trait:
    """`covariates` is samples x columns, without an intercept."""
    y, n = y.astype(float), len(y)
    if covariates is None and not quantitative:
        return Trait(y, np.full(n, y.mean()), np.full(n, y.var()), np.empty((n, 0)), False)
    basis = _orthonormal(np.empty((n, 0)) if covariates is None else covariates)
    if 2 * basis.shape[1] > n:
        raise DataError(f"the covariates take {basis.shape[1]} columns for {n} samples; use fewer, or fewer levels.")
    if quantitative:
        y = (y - y.mean()) / y.std()
        mean = basis @ (y @ basis)
        variance = _fit_variance(basis, (y - mean) ** 2)
    else:
        mean = _fit_logistic(basis, y)
        variance = mean * (1 - mean)
        basis = np.linalg.solve(np.linalg.cholesky((basis.T * variance) @ basis), basis.T).T
    if not np.mean((y - mean) ** 2) > 1e-8 * y.var():
        raise DataError("the covariates predict the trait perfectly; leave out the one that repeats it.")
    return Trait(y, mean, variance, np.ascontiguousarray(basis), quantitative)


def normal_scores(values: np.ndarray) -> np.ndarray:
    """Rank-normalised, with mean 0 and variance 1; equal values stay equal."""
    from scipy.special import ndtri

    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    scores = ndtri((np.cumsum(counts) - counts / 2) / len(values))[which]
    return (scores - scores.mean()) / (scores.std() or 1)


def _orthonormal(covariates: np.ndarray) -> np.ndarray:
    """A basis of the intercept and the covariates, however collinear they are."""
    centred = covariates - covariates.mean(axis=0)
    spread = np.where(np.ptp(covariates, axis=0) > 0, centred.std(axis=0), np.inf)
    left, sizes, _ = np.linalg.svd(np.column_stack([np.ones(len(centred)), centred / spread]), full_matrices=False)
    return left[:, sizes > 1e-8 * sizes[0]]


def _fit_logistic(basis: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Newton's method. The log-odds are kept finite where a covariate's level has one class only."""

    def loss(odds: np.ndarray) -> float:
        return np.logaddexp(0, odds).sum() - y @ odds

    odds = np.full(len(y), np.log(y.mean() / (1 - y.mean())))
    for _ in range(MOST_STEPS):
        mean = 1 / (1 + np.exp(-np.clip(odds, -18, 18)))
        step = basis @ np.linalg.solve((basis.T * (mean * (1 - mean))) @ basis, (y - mean) @ basis)
        if (y - mean) @ step < 1e-12:
            break
        while loss(odds + step) > loss(odds) + 1e-9:
            step /= 2
        odds += step
    return mean


def _fit_variance(basis: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """A gamma regression of the squared residuals, with a log link."""
    overall = max(squares.mean(), 1e-300)
    logarithm, limit = np.zeros(len(squares)), np.log(VARIANCE_RATIO)
    for _ in range(MOST_STEPS):
        step = basis @ ((squares / overall * np.exp(-logarithm) - 1) @ basis)
        logarithm = np.clip(logarithm + step / max(1, np.abs(step).max()), -limit, limit)
        if np.abs(step).max() < 1e-8:
            break
    return overall * np.exp(logarithm)
