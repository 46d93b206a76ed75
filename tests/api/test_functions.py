"""The public functions give the commands' tables, from data in memory, and leave their host alone."""

import doctest
import importlib
import io
import multiprocessing
import pickle
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest

import rvkit

from helpers import TEST_DATA
from helpers import rvkit as command

COHORT, TRAITS, SETS, LANDSCAPE, VOTES = (
    pd.read_table(TEST_DATA / f"{name}.tsv") for name in ("univariate", "traits", "sets", "landscape", "votes")
)
COUNTS, CASES = COHORT.iloc[:, 1:-1], COHORT["Class"]


def assert_printed_by(frame, *arguments):
    printed = pd.read_table(io.StringIO(command(*arguments, cwd=TEST_DATA).stdout), dtype=str, keep_default_na=False)
    assert list(frame) == list(printed) and len(frame) == len(printed) > 0
    for name in frame:
        if frame[name].dtype.kind in "iuf":
            expected = printed[name].replace("NA", "nan").astype(float)
            assert frame[name].tolist() == pytest.approx(expected.tolist(), rel=1e-5, abs=0, nan_ok=True)
        else:
            assert frame[name].fillna("NA").tolist() == printed[name].tolist()


@pytest.mark.parametrize(
    "arguments",
    [
        (COHORT,),
        (COHORT, "Class"),
        (COUNTS, CASES),
        (COUNTS, CASES[::-1]),
        (COUNTS * 1.0, CASES.to_numpy() == 1),
        (TEST_DATA / "univariate.tsv",),
    ],
)
def test_find_bins(arguments):
    assert_printed_by(rvkit.find_bins(*arguments, top=3).bins, "rare", "-i", "univariate.tsv", "--top", 3)


def test_traits_and_covariates_are_matched_by_name():
    flags = "rare", "-i", "univariate.tsv", "--phenotypes", "traits.tsv", "--label", "level", "--quantitative"
    shuffled, named = TRAITS.sample(frac=1, random_state=0), COUNTS.set_axis(COHORT["sample"])
    by_index = shuffled.set_index("sample")
    for result in (
        rvkit.find_bins(COHORT, phenotypes=shuffled, label="level", covariates=["age", "site"], quantitative=True),
        rvkit.find_bins(named, by_index["level"], covariates=by_index[["age", "site"]], quantitative=True),
    ):
        assert_printed_by(result.bins, *flags, "--covariates", "age,site")
    assert "Adjusting for age, site (3 levels)." in result.summary.notes and len(result.tables["variants"]) == 50


def test_an_arrays_features_are_its_column_numbers_and_bins_replicate_from_their_table():
    found = rvkit.find_bins(COUNTS.to_numpy(), CASES.to_numpy()).bins
    again = rvkit.find_bins(COUNTS.to_numpy(), CASES.to_numpy(), start_bins=found, iterations=0).bins
    assert found.features[0] == "0,1,2,3,4,5,6,7,8,9" and again.replicated.tolist() == [1] * len(found)


@pytest.mark.parametrize("sets", [SETS, SETS.groupby("set")["variant"].agg(list).to_dict()], ids=["table", "mapping"])
def test_scan_sets(sets):
    assert_printed_by(rvkit.scan_sets(COHORT, "Class", sets).sets, "rare", "-i", "univariate.tsv", "--sets", "sets.tsv")


def test_a_scan_in_memory_resumes_only_with_the_same_genotypes(tmp_path):
    first = rvkit.scan_sets(COUNTS, CASES, SETS, details=tmp_path)
    again = rvkit.scan_sets(COUNTS, CASES, SETS, details=tmp_path)
    assert again.sets.equals(first.sets) and "Took 5 finished sets" in str(again.summary)
    with pytest.raises(ValueError, match="the genotypes changed"):
        rvkit.scan_sets(COUNTS.assign(P_1=0), CASES, SETS, details=tmp_path)


@pytest.mark.parametrize(
    "arguments",
    [
        (LANDSCAPE,),
        (LANDSCAPE, "phenotype"),
        (LANDSCAPE["sequence"].tolist(), LANDSCAPE["phenotype"].tolist()),
        (LANDSCAPE["sequence"], LANDSCAPE["phenotype"][::-1]),
        (np.array(list(map(list, LANDSCAPE["sequence"]))), LANDSCAPE["phenotype"].to_numpy()),
    ],
)
def test_fit_landscape(arguments):
    assert_printed_by(rvkit.fit_landscape(*arguments).effects, "rfa", "-i", "landscape.tsv")


def test_a_fit_predicts_as_its_saved_model_does(tmp_path):
    fit = rvkit.fit_landscape(LANDSCAPE, fast=True, site_combinations=[(1,), (2,), (1, 2)])
    fit.save(tmp_path / "model.json")
    assert_printed_by(fit.predict(LANDSCAPE), "predict", "-m", tmp_path / "model.json", "-i", "landscape.tsv")
    assert rvkit.predict(tmp_path / "model.json", LANDSCAPE).predictions.equals(fit.predict(LANDSCAPE))
    assert set(fit.effects["sites"]) == {"", "1", "2", "1,2"}


@pytest.mark.parametrize("method", ["agreement", "dawid-skene"])
def test_consensus(method):
    result = rvkit.consensus(VOTES, method=method, ranking=True)
    assert_printed_by(result.scores, "covira", "score", "-i", "votes.tsv", "--method", method, "-r")
    assert rvkit.consensus(VOTES.set_index("item"), weights=result.weights, ranking=True).scores.equals(result.scores)
    bare = rvkit.consensus(VOTES.iloc[:, 1:].to_numpy(), method=method)
    assert bare.weights.iloc[:, 1:].equals(result.weights.iloc[:, 1:])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: rvkit.find_bins(COHORT, maf_cutoff=2), "`maf_cutoff` must be a number above 0 up to 1"),
        (lambda: rvkit.find_bins(COHORT, scoring="best"), "`scoring` must be one of"),
        (lambda: rvkit.find_bins(COHORT, top=1.5), "`top` must be a whole number"),
        (lambda: rvkit.find_bins(COHORT, tops=1), "no option 'tops'"),
        (lambda: rvkit.find_bins(COUNTS, CASES.to_numpy()[1:]), "999 rows"),
        (lambda: rvkit.find_bins(COUNTS + 2, CASES), "is not a genotype"),
        (lambda: rvkit.find_bins(COUNTS, np.arange(1000)), "`quantitative=True`"),
        (lambda: rvkit.find_bins(3, CASES), "must be a path, a DataFrame or an array"),
        (lambda: rvkit.scan_sets(COHORT, "Class", {"G": ["nothing"]}), "no variant of"),
        (lambda: rvkit.fit_landscape(LANDSCAPE, lambda_=-1), "`lambda_` must be"),
        (lambda: rvkit.fit_landscape(LANDSCAPE["sequence"], [1, 2]), "has 2 rows"),
        (lambda: rvkit.consensus(VOTES, threshold="high"), "`threshold` must be a number"),
    ],
)
def test_a_bad_argument_is_a_value_error_that_names_no_flag(call, cause):
    with pytest.raises(ValueError, match=cause) as raised:
        call()
    assert "--" not in str(raised.value)


def test_results_can_be_pickled():
    for result, table in (
        (rvkit.find_bins(COHORT), "bins"),
        (rvkit.scan_sets(COHORT, "Class", SETS), "sets"),
        (rvkit.fit_landscape(LANDSCAPE), "effects"),
        (rvkit.consensus(VOTES), "scores"),
    ):
        assert getattr(pickle.loads(pickle.dumps(result)), table).equals(getattr(result, table))


def test_a_scan_spares_its_hosts_child_processes():
    child = multiprocessing.get_context("spawn").Process(target=time.sleep, args=[60])
    child.start()
    try:
        rvkit.scan_sets(COHORT, "Class", SETS, jobs=2)
        child.join(0.2)
        assert child.is_alive()
    finally:
        child.kill()


def test_nothing_is_printed_and_no_global_state_changes():
    script = """
import csv, logging, os, random, signal, sys
import rvkit
assert "numpy" not in sys.modules
import numpy, pandas
def state():
    handlers = logging.getLogger().handlers[:], logging.getLogger("rvkit").handlers[:], signal.getsignal(signal.SIGINT)
    streams = random.getstate(), str(numpy.random.get_state())
    return csv.field_size_limit(), dict(os.environ), handlers, streams, numpy.geterr()
before = state()
rvkit.find_bins("univariate.tsv").tables, rvkit.scan_sets("univariate.tsv", "Class", "sets.tsv", jobs=2).sets
rvkit.fit_landscape("landscape.tsv").summary, rvkit.consensus("votes.tsv").summary
assert state() == before
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=TEST_DATA, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("module", ["rare.api", "rfa.api", "covira.api", "simulate.api", "estimators"])
def test_the_docstrings_examples(module):
    failed, tried = doctest.testmod(importlib.import_module(f"rvkit.{module}"))
    assert tried and not failed
