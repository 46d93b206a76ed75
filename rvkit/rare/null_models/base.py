"""What a null model must provide. Scores and tests know a trait only through this.

A model is fitted once. Its `mean` and `variance` are each sample's under the null, whatever they came
from: covariates, an offset such as a polygenic prediction, or relatives.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from rvkit.errors import DataError
from rvkit.parameters import load_plugin, plugin_names
from rvkit.rare.relatives.families import Families

SHIFTS = np.array([-4, -2, -1, -0.5, 0.5, 1, 2, 4])  # of the log-odds, besides 0, that `evidence` averages over
PERMUTE, BERNOULLI, RESIDUALS = range(3)  # the ways to draw a trait under the null
COLLINEAR = 1e-8  # of the largest singular value
MOST_STEPS = 50  # of a fit


@dataclass(frozen=True)
class Observations:
    """What a null model is fitted to."""

    y: np.ndarray
    quantitative: bool = False
    covariates: np.ndarray | None = None  # samples x columns, without an intercept
    offset: np.ndarray | None = None  # on the scale of the log-odds, or of the measurement
    families: Families | None = None  # None where nobody has a relative


class Tail(NamedTuple):
    """A two-sided test's outcome."""

    log_p: float
    sign: int  # +1 if the tested samples have more of the trait, and -1 if less


class CellLikelihood(NamedTuple):
    """How `evidence` scores a cell of samples, from the sum of their terms."""

    terms: np.ndarray  # samples x (case, control); or samples x shifts, of log likelihood ratios
    log_gammas: np.ndarray  # what counts of cases and controls need
    counts_cases: bool


class Draws(NamedTuple):
    """How to draw the trait under the null."""

    kind: int
    scale: np.ndarray  # each sample's chance of being a case, or its standard deviation
    pool: np.ndarray  # the standardised residuals to draw from
    mean: np.ndarray  # of each sample's draw


class Measured(NamedTuple):
    """A measurement in its own units, for effect sizes."""

    residuals: np.ndarray
    variances: np.ndarray
    covariance: np.ndarray  # of X'y
    squares: float  # of all the residuals
    freedom: int  # that the covariates leave

    @classmethod
    def of(cls, residuals: np.ndarray, relative_variances: np.ndarray, basis: np.ndarray) -> "Measured":
        """The variances are scaled to the residuals."""
        squares, freedom = float(residuals @ residuals), len(residuals) - basis.shape[1]
        variances = relative_variances * (squares / freedom / relative_variances.mean())
        return cls(residuals, variances, (basis.T * variances) @ basis, squares, freedom)


class SetScores(NamedTuple):
    """What the tests of a set add up over its carriers."""

    residuals: np.ndarray  # they sum to 0
    variances: np.ndarray
    basis: np.ndarray  # samples x covariates, orthonormal under those variances
    chances: np.ndarray | None  # of being a case; None where the residuals are standard normal
    measured: Measured | None = None  # for those


CarrierTest = Callable[[np.ndarray], Tail]  # of some samples' rows


@dataclass(frozen=True)
class NullModel(ABC):
    """A trait, and what is expected of it without any rare variant."""

    directions: ClassVar[dict[int, str]]  # the words for a sign
    observations: Observations
    y: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    basis: np.ndarray  # samples x covariates, X, orthonormal under the weights of the fit

    @classmethod
    @abstractmethod
    def suits(cls, observations: Observations) -> bool:
        """Whether this is the model for such data. Exactly one model says yes."""

    @classmethod
    @abstractmethod
    def fit(cls, observations: Observations) -> "NullModel":
        """The model for data that it suits."""

    @property
    @abstractmethod
    def response(self) -> np.ndarray:
        """Samples x covariates: how the fitted means follow a change in X'y."""

    @property
    @abstractmethod
    def set_scores(self) -> SetScores:
        """For a scan."""

    @abstractmethod
    def shifts_between(self, expected: np.ndarray, observed: np.ndarray) -> np.ndarray:
        """For groups with these mean values, the shift on the model's scale that takes the first to the second."""

    @abstractmethod
    def shifted(self, shifts: np.ndarray) -> "NullModel":
        """With each sample's mean moved by so much on the model's scale, and nothing refitted."""

    @abstractmethod
    def carrier_test(self, within: np.ndarray | None = None) -> CarrierTest:
        """Whether some samples differ from the others, or from the others that `within` marks."""

    @abstractmethod
    def cell_likelihood(self, groups: np.ndarray | None = None) -> CellLikelihood:
        """With each of these numbered groups, such as a common variant's genotypes, given its own effect."""

    @abstractmethod
    def draws(self) -> Draws:
        """For the resampling test."""

    @abstractmethod
    def statistic_of_adding(self, columns: np.ndarray) -> tuple[float, int]:
        """A chi-square for whether these samples x columns improve the model, and its degrees of freedom."""

    def allele_weights(self, counts: np.ndarray) -> np.ndarray:
        """What allele counts contribute to a bin's variance, per unit of their sample's."""
        return counts**2

    def with_covariates(self, columns: np.ndarray) -> "NullModel":
        """`refitted`, as far as a search needs it."""
        return self.refitted(columns)

    def refitted(self, columns: np.ndarray) -> "NullModel":
        """With these samples x columns as further covariates."""
        given = self.observations
        covariates = columns if given.covariates is None else np.column_stack([given.covariates, columns])
        return _fit(replace(given, covariates=covariates))

    def carrier_scores(self, rows: np.ndarray) -> tuple[SetScores, np.ndarray]:
        """Scores that are independent for these samples, and where the samples stand in them."""
        return self.set_scores, rows

    def burden_scores(self, counts: sparse.csc_array) -> tuple[SetScores, sparse.csc_array]:
        """Scores that are independent wherever these samples x burdens are not 0, and the burdens that go with them."""
        return self.set_scores, counts

    @cached_property
    def residuals(self) -> np.ndarray:
        """y - mean."""
        return self.y - self.mean

    @cached_property
    def covariance(self) -> np.ndarray:
        """Of X'y under the null."""
        return (self.basis.T * self.variance) @ self.basis


def fit_null_model(observations: Observations) -> NullModel:
    """By the one model that suits the data."""
    null, n = _fit(observations), len(observations.y)
    if 2 * null.basis.shape[1] > n:
        raise DataError(
            f"the covariates take {null.basis.shape[1]} columns for {n} samples; use fewer, or fewer levels."
        )
    if not np.mean(null.residuals**2) > COLLINEAR * null.y.var():
        raise DataError("the covariates predict the trait perfectly; leave out the one that repeats it.")
    return null


def orthonormal_basis(n_samples: int, covariates: np.ndarray | None) -> np.ndarray:
    """Of the intercept and the covariates, however collinear they are."""
    covariates = np.empty((n_samples, 0)) if covariates is None else covariates.astype(float, copy=False)
    design = np.ones((n_samples, 1 + covariates.shape[1]))
    centred = np.subtract(covariates, covariates.mean(axis=0), out=design[:, 1:])
    centred /= np.where(np.ptp(covariates, axis=0) > 0, centred.std(axis=0), np.inf)
    left, sizes, _ = np.linalg.svd(design, full_matrices=False)
    return np.ascontiguousarray(left[:, sizes > COLLINEAR * sizes[0]])


def orthonormalised(basis: np.ndarray, products: np.ndarray) -> np.ndarray:
    """The basis of the same space whose inner products are the identity, given those of its columns."""
    return np.ascontiguousarray(np.linalg.solve(np.linalg.cholesky(products), basis.T).T)


def _fit(observations: Observations) -> NullModel:
    package = "rvkit.rare.null_models"
    models = (load_plugin(package, name, NullModel) for name in plugin_names(package))
    (model,) = (model for model in models if model.suits(observations))
    return model.fit(observations)
