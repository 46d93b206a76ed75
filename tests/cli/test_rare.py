"""`rvkit rare` on tables."""

import numpy as np
import pytest
from scipy import stats

from helpers import TEST_DATA, edited, numbers, rows, rvkit, shared, summary, write

UNIVARIATE, EPISTATIC = TEST_DATA / "univariate.tsv", TEST_DATA / "epistatic.tsv"


def planted(count):
    return {f"P_{i + 1}" for i in range(count)}


def top(done):
    return set(rows(done)[0]["features"].split(","))


@pytest.mark.parametrize(("name", "size"), [("1", 10), ("2", 10), ("5and7", 10), ("9", 5)])
def test_the_default_returns_the_authors_planted_bins(name, size):
    done = rvkit("rare", "-i", shared(f"data/rare/Experiment{name}.csv"))
    assert top(done) == planted(size) and numbers(done, "p_value")[0] < 1e-20
    assert rows(done)[0]["interacts_with"] == ("Common_Feature" if name == "9" else "")


def test_the_negative_control_gives_nothing():
    path = shared("data/rare/Experiment4.csv")
    done = rvkit("rare", "-i", path)
    assert done.stdout.startswith("rank\tscore\tsize\tfeatures\tcarriers\tchi2\tp_value") and not rows(done)
    assert "Nothing found" in done.message
    assert min(numbers(rvkit("rare", "-i", path, "--scoring", "univariate"), "p_value")) > 0.5


@pytest.mark.parametrize(("name", "scoring"), [("1", "relief"), ("5and7", "univariate"), ("9", "relief-bin")])
def test_the_published_scorings_on_the_authors_data(name, scoring):
    done = rvkit("rare", "-i", shared(f"data/rare/Experiment{name}.csv"), "--scoring", scoring)
    assert top(done) == planted(5) if name == "9" else len(top(done) & planted(10)) >= 9
    assert len(top(done) - planted(10)) <= 1
    assert scoring != "univariate" or numbers(done, "score")[0] == pytest.approx(679.611615, abs=1e-6)


@pytest.mark.parametrize("scoring", ["relief", "relief-bin"])
def test_skrebate_runs_the_same_search(scoring, tmp_path):
    pytest.importorskip("skrebate")
    small = write(tmp_path / "small", *EPISTATIC.read_text().splitlines()[:121])
    flags = ("rare", "-i", small, "--scoring", scoring, "--iterations", 4, "--population", 8, "--sample-size", 80)
    assert rvkit(*flags, "--engine", "skrebate").stdout == rvkit(*flags).stdout


def test_the_order_of_samples_changes_no_relief_score(tmp_path):
    header, *lines = UNIVARIATE.read_text().splitlines()
    flags = "--scoring", "relief", "--sample-size", 0, "--iterations", 5
    forward, backward = (
        rvkit("rare", "-i", p, *flags) for p in (UNIVARIATE, write(tmp_path / "r", header, *lines[::-1]))
    )
    assert numbers(forward, "score") == numbers(backward, "score")


def test_protective_bins_and_the_details(tmp_path):
    reversed_ = edited(UNIVARIATE, tmp_path / "in", Class=lambda row: 1 - int(row["Class"]))
    first = rows(rvkit("rare", "-i", reversed_, "-d", tmp_path))[0]
    table, matrix = rows(reversed_), rows(tmp_path / "matrix.tsv")
    values = [sum(int(row[name]) for name in first["features"].split(",")) for row in table]
    assert [int(row["bin_1"]) for row in matrix] == values and list(matrix[0])[-1] == "Class"
    cases = sum(value > 0 and row["Class"] == "1" for value, row in zip(values, table))
    assert (first["direction"], int(first["case_carriers"])) == ("protective", cases)
    assert int(first["control_carriers"]) == np.count_nonzero(values) - cases
    for variant in rows(tmp_path / "variants.tsv"):
        if variant["feature"] in first["features"].split(","):
            pairs = [(row[variant["feature"]] != "0", row["Class"]) for row in table]
            fisher = stats.fisher_exact([[pairs.count((c, y)) for y in "01"] for c in (False, True)]).pvalue
            assert float(variant["p_value"]) == pytest.approx(fisher, rel=1e-4) and float(variant["score_loss"]) > 0
        else:
            assert variant["score_loss"] == "NA"
    assert len(rows(tmp_path / "history.tsv")) == summary(tmp_path)["generations"] + 1


def test_major_alleles_are_flipped_and_missing_calls_keep_their_sample(tmp_path):
    write(tmp_path / "a", ["id", "f", "Class"], *([f"s{i}", 2 - (i == 0), i % 2] for i in range(20)))
    rvkit("rare", "-i", tmp_path / "a", "-d", tmp_path)
    (variant,) = rows(tmp_path / "variants.tsv")
    assert (variant["maf"], variant["status"], variant["carriers"]) == ("0.025", "rare", "1")
    write(tmp_path / "b", "f,Class", "1,1", "NA,1", "0,0", "0,0")
    rvkit("rare", "-i", tmp_path / "b", "--maf-cutoff", 0.3, "--max-missing", 0.25, "-d", tmp_path)
    assert numbers(tmp_path / "variants.tsv", "maf") == pytest.approx([1 / 6], abs=1e-6)
    assert summary(tmp_path)["n_samples"] == 4


@pytest.mark.parametrize(("control", "case"), [("control", "case"), ("FALSE", "TRUE"), ("1", "2")])
def test_other_labels(control, case, tmp_path):
    done = rvkit("rare", "-i", edited(EPISTATIC, tmp_path / "in", Class=lambda row: [control, case][int(row["Class"])]))
    assert done.stdout == rvkit("rare", "-i", EPISTATIC).stdout and f"cases are '{case}'" in done.message


@pytest.mark.parametrize(("label", "values"), [(lambda row: row["Common_Feature"], "0, 1, 2"), (lambda row: 1, "1;")])
def test_labels_that_are_not_two_classes(label, values, tmp_path):
    message = rvkit("rare", "-i", edited(EPISTATIC, tmp_path / "in", Class=label), status=1).message
    assert f"column 'Class' has the values {values}" in message and "--quantitative" in message


@pytest.mark.parametrize("scoring", ["evidence", "univariate", "relief", "relief-bin"])
def test_size_limits_and_expert_features_hold(scoring, tmp_path):
    allowed = [*sorted(planted(6)), "R_1", "R_2"]
    flags = (
        "rare",
        "-i",
        UNIVARIATE,
        "--scoring",
        scoring,
        "--iterations",
        30,
        "--features",
        write(tmp_path / "f", *allowed),
    )
    assert set(numbers(rvkit(*flags, "--bin-size", 3), "size")) == {3}
    listed = rows(rvkit(*flags, "--min-bin-size", 7, "--max-bin-size", 8))
    assert listed and all(int(row["size"]) >= 7 and set(row["features"].split(",")) <= set(allowed) for row in listed)


def test_bins_replicate_as_they_were_found(tmp_path):
    rvkit("rare", "-i", EPISTATIC, "-o", tmp_path / "bins.csv")
    flags = "--start-bins", tmp_path / "bins.csv", "--iterations", 0, "--maf-cutoff", 0.001
    found, again = rows(rvkit("rare", "-i", EPISTATIC)), rows(rvkit("rare", "-i", EPISTATIC, *flags))
    for column in ("features", "carriers", "interacts_with", "alleles"):
        assert [row[column] for row in again] == [row[column] for row in found]
    assert float(again[0]["p_value"]) < float(found[0]["p_value"])

    mostly_twos = edited(EPISTATIC, tmp_path / "second", P_1=lambda row: 2 - int(row["P_1"]))
    assert int(rows(rvkit("rare", "-i", mostly_twos, *flags))[0]["carriers"]) > 900  # the same allele is counted
    done = rvkit(
        "rare", "-i", EPISTATIC, "--iterations", 0, "--start-bins", write(tmp_path / "b", "P_1 P_2 gone", "lost")
    )
    assert [row["size"] for row in rows(done)] == ["2", "0"] and "alleles: gone, lost" in done.message


def test_covariates_remove_a_confounded_signal_and_keep_a_true_one(tmp_path):
    rng = np.random.default_rng(0)
    north = rng.random(3000) < 0.3
    counts = (rng.random((3000, 20)) < np.where(north, 0.03, 0.003)[:, None]).astype(int)
    for effect in (0, 1.5):
        trait = 2 * north + effect * counts[:, :4].sum(axis=1) + rng.normal(size=3000)
        lines = ([*row, ["south", "north"][int(n)], y] for row, n, y in zip(counts, north, trait))
        flags = ("rare", "-i", write(tmp_path / "in", [*(f"P_{i + 1}" for i in range(20)), "site", "y"], *lines))
        done = rvkit(*flags, "--label", "y", "--quantitative", "--covariates", "site")
        assert top(done) == planted(4) and rows(done)[0]["direction"] == "higher" if effect else not rows(done)
    assert "--scoring evidence" in rvkit(*flags, "--scoring", "relief", "--covariates", "site", status=2).message


def test_repeated_samples_and_missing_codes_are_refused(tmp_path):
    lines = UNIVARIATE.read_text().splitlines()
    assert "repeats the sample" in rvkit("rare", "-i", write(tmp_path / "in", *lines, lines[5]), status=1).message
    coded = edited(
        TEST_DATA / "traits.tsv", tmp_path / "p", level=lambda row: -999 if row["sample"] == "S0007" else row["level"]
    )
    flags = "--phenotypes", coded, "--label", "level", "--quantitative"
    assert "line 8" in rvkit("rare", "-i", UNIVARIATE, *flags, status=1).message
