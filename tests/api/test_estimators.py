"""scikit-learn's protocol."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from rvkit.estimators import RareBinner, ReferenceFreeRegressor

from helpers import TEST_DATA

LANDSCAPE = pd.read_table(TEST_DATA / "landscape.tsv")
FOLDS = KFold(3, shuffle=True, random_state=0)


def cohort(name):
    table = pd.read_table(TEST_DATA / f"{name}.tsv").drop(columns="sample", errors="ignore")
    return table.drop(columns="Class"), table["Class"]


def test_transform_sums_the_bins_minor_alleles():
    X, y = cohort("univariate")
    expected, X = X.filter(like="P_").sum(axis=1).tolist(), X.assign(P_1=2 - X["P_1"])
    binner = RareBinner(top=2).fit(X, y)
    assert binner.get_feature_names_out().tolist() == ["bin_1", "bin_2"]
    for genotypes in (X, X.iloc[:, ::-1], X.to_numpy()):
        assert binner.transform(genotypes)[:, 0].tolist() == expected
    assert pickle.loads(pickle.dumps(binner)).set_output(transform="pandas").transform(X)["bin_1"].tolist() == expected
    with pytest.raises(ValueError, match="lacks the feature 'P_2'"):
        binner.transform(X.drop(columns="P_2"))


@pytest.mark.parametrize(
    ("name", "classifier"), [("univariate", LogisticRegression()), ("epistatic", DecisionTreeClassifier())]
)
@pytest.mark.parametrize("as_array", [False, True])
def test_binned_features_predict_held_out_samples(name, classifier, as_array):
    X, y = cohort(name)
    pipeline = make_pipeline(RareBinner(top=1), classifier)
    assert cross_val_score(pipeline, X.to_numpy() if as_array else X, y, cv=FOLDS, error_score="raise").mean() > 0.9


def test_a_pipeline_runs_where_no_bin_is_found():
    X, y = cohort("univariate")
    scores = cross_val_score(make_pipeline(RareBinner(), LogisticRegression()), X, np.roll(y, 1), error_score="raise")
    assert scores.mean() < 0.7


@pytest.mark.parametrize(
    "X", [LANDSCAPE["sequence"].tolist(), LANDSCAPE[["sequence"]], np.array(list(map(list, LANDSCAPE["sequence"])))]
)
def test_a_grid_search_prefers_the_planted_order(X):
    search = GridSearchCV(ReferenceFreeRegressor(), {"order": [1, 2]}, cv=FOLDS, error_score="raise")
    assert search.fit(X, LANDSCAPE["phenotype"]).best_params_ == {"order": 2} and search.best_score_ > 0.95


@pytest.mark.parametrize(
    ("estimator", "method"), [(RareBinner(top=3), "transform"), (ReferenceFreeRegressor(lambda_=0), "predict")]
)
def test_a_clone_has_the_parameters_and_no_fit(estimator, method):
    assert clone(estimator).get_params() == estimator.get_params()
    with pytest.raises(NotFittedError):
        getattr(clone(estimator), method)([[0, 1]])
