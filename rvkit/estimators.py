"""scikit-learn's protocol over `find_bins` and `fit_landscape`.

A parameter that is None has the default of the function's option of that name.
"""

from typing import Any, Self, cast

import numpy as np
import pandas as pd

from rvkit.errors import DataError, import_extra
from rvkit.rare.api import find_bins
from rvkit.rfa.api import fit_landscape
from rvkit.rfa.results import LandscapeFit

import_extra("sklearn", "estimators", "rvkit.estimators")

from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402


class RareBinner(TransformerMixin, BaseEstimator):
    """Learns bins of rare variants, and turns genotypes into those bins' values.

    The parameters are options of `rvkit.find_bins`.

    Attributes
    ----------
    bins_ : DataFrame
        The bins that were found, best first.
    result_ : Bins
        All that `find_bins` returned.

    Examples
    --------
    >>> import rvkit
    >>> X = rvkit.simulate_data(features=20, bin_size=3, seed=1).data
    >>> y = X.pop("Class")
    >>> RareBinner(top=1).fit_transform(X, y).shape
    (1000, 1)
    """

    def __init__(
        self,
        *,
        quantitative: bool | None = None,
        maf_cutoff: float | None = None,
        max_missing: float | None = None,
        scoring: str | None = None,
        common: bool | None = None,
        sample_size: int | None = None,
        permutations: int | None = None,
        top: int | None = None,
        iterations: int | None = None,
        patience: int | None = None,
        population: int | None = None,
        crossover: float | None = None,
        mutation: float | None = None,
        elitism: float | None = None,
        min_bin_size: int | None = None,
        max_bin_size: int | None = None,
        bin_size: int | None = None,
        max_bins_per_feature: int | None = None,
        features: Any = None,
        start_bins: Any = None,
        seed: int | None = None,
        jobs: int | None = None,
    ) -> None:
        _keep_arguments(self, locals())

    def fit(self, X: Any, y: Any) -> Self:
        """Search samples x variants of 0, 1, 2 and NaN for bins that associate with `y`."""
        frame = pd.DataFrame(X).reset_index(drop=True)
        self.result_ = result = find_bins(frame, np.asarray(y), **self.get_params())
        self.bins_, self.n_features_in_ = result.bins, frame.shape[1]
        self._by_name = hasattr(X, "columns")
        if self._by_name:
            self.feature_names_in_ = np.array(frame.columns.astype(str), object)

        names, classified = np.array(result.variants.names_of(result.columns), object), result.classified
        self._outputs = {f"bin_{rank}": (names[b.members], b.flipped) for rank, b in enumerate(result.found, 1)}
        if not self._outputs:  # a column of zeros, so that a pipeline still runs
            self._outputs["bin_1"] = names[:0], np.zeros(0, bool)
        for column in np.flatnonzero(classified.common & result.study.parameters.common):
            self._outputs[names[column]] = names[[column]], classified.calls.flipped[[column]]
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Samples x (each bin's count of minor alleles, then the common features). A missing call adds 0."""
        check_is_fitted(self)
        frame = pd.DataFrame(X).rename(columns=str)
        if not (self._by_name and hasattr(X, "columns")):
            if frame.shape[1] != self.n_features_in_:
                raise DataError(f"X has {frame.shape[1]} features, and was fitted with {self.n_features_in_}.")
            frame.columns = self.feature_names_in_ if self._by_name else list(map(str, range(frame.shape[1])))
        values = []
        for names, flipped in self._outputs.values():
            if absent := set(names) - set(frame.columns):
                raise DataError(f"X lacks the feature '{min(absent)}'; give the columns that it was fitted to.")
            counts = frame[list(names)].to_numpy(float, na_value=np.nan)
            values.append(np.where(counts >= 0, np.where(flipped, 2 - counts, counts), 0).sum(axis=1))
        return np.column_stack(values).astype(np.int64)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """bin_1, bin_2, ..., and then the common features' names."""
        check_is_fitted(self)
        return np.array(list(self._outputs), object)


class ReferenceFreeRegressor(RegressorMixin, BaseEstimator):
    """Reference-free analysis as a regression of phenotypes on genotypes.

    The parameters are options of `rvkit.fit_landscape`.

    Attributes
    ----------
    effects_ : DataFrame
        The intercept and the effects.
    result_ : LandscapeFit
        All that `fit_landscape` returned.

    Examples
    --------
    >>> model = ReferenceFreeRegressor(order=1, link="none", lambda_=0).fit(["AA", "AC", "CA"], [0, 1, 2])
    >>> model.predict(["CC"]).round(6).tolist()
    [3.0]
    """

    def __init__(
        self,
        *,
        order: int | str | None = None,
        site_combinations: Any = None,
        penalty: str | None = None,
        link: str | None = None,
        encoding: str | None = None,
        lambda_: Any = None,
        folds: int | None = None,
        repeats: int | None = None,
        select: bool | None = None,
        fast: bool | None = None,
        lower: float | None = None,
        range: float | None = None,
        refine: bool | None = None,
        first_position: int | None = None,
        wild_type: str | None = None,
        seed: int | None = None,
        jobs: int | None = None,
    ) -> None:
        _keep_arguments(self, locals())

    def fit(self, X: Any, y: Any) -> Self:
        """Fit sequences, mutation lists or a column for each site."""
        self.result_ = cast(LandscapeFit, fit_landscape(X, np.asarray(y), **self.get_params()))
        self.effects_ = self.result_.effects
        self._mean = float(self.result_.data.phenotypes.mean())
        return self

    def predict(self, X: Any) -> np.ndarray:
        """A genotype that the model cannot predict gets the mean phenotype, as scorers take no NaN."""
        check_is_fitted(self, "result_")
        predicted = self.result_.predict(X, wild_type=self.get_params()["wild_type"])["predicted"]
        return predicted.fillna(self._mean).to_numpy()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "result_")  # the usual test would take `lambda_` for a fitted attribute


def _keep_arguments(estimator: BaseEstimator, arguments: dict[str, Any]) -> None:
    """scikit-learn asks that each argument be kept, unchanged, under its own name."""
    vars(estimator).update({name: value for name, value in arguments.items() if name != "self"})
