"""Mutational scans as their databases and pipelines write them."""

import numpy as np
import pytest
from scipy.stats import spearmanr

from helpers import CASES, TEST_DATA, numbers, rows, rvkit, summary, write

FIT = ("rfa", "--order", 1, "--link", "none", "--lambda", 0)
SCAN = {"": 1.0, "A1C": 0.8, "A1D": 0.5, "G2C": 0.3, "G2D": 0.1, "A1C:G2D": 0.05}
LONG_NAMES = str.maketrans({"A": "Ala", "C": "Cys", "D": "Asp", "G": "Gly", ":": ";"})


@pytest.fixture
def expected(tmp_path):
    return rvkit(*FIT, "-i", write(tmp_path / "plain.tsv", ["mutations", "fitness"], *SCAN.items())).stdout


def test_mavedbs_table_needs_no_flag(expected, tmp_path):
    lines = (
        [f"urn:{row}", f"c.{row + 1}A>G", f"p.[{name.translate(LONG_NAMES)}]" if name else "_wt", value, 0.1 * row]
        for row, (name, value) in enumerate(SCAN.items())
    )
    table = write(tmp_path / "scores.tsv", ["accession", "hgvs_nt", "hgvs_pro", "score", "sd"], *lines)
    assert rvkit(*FIT, "-i", table).stdout == expected


def test_proteingyms_table_needs_no_flag(expected, tmp_path):
    lines = (
        [name or "A1A", sequence, value, int(value > 0.4)]
        for (name, value), sequence in zip(SCAN.items(), ["AG", "CG", "DG", "AC", "AD", "CD"])
    )
    table = write(tmp_path / "gym.tsv", ["mutant", "mutated_sequence", "DMS_score", "DMS_score_bin"], *lines)
    assert rvkit(*FIT, "-i", table).stdout == expected


def test_changes_of_bases_are_mutations():
    effects = rows(rvkit(*FIT, "-i", CASES / "landscapes/hnt.csv"))
    assert {row["states"] for row in effects if row["sites"] == "1"} == {"A", "G", "T"}


@pytest.mark.parametrize(
    "change", ["p.Gln4fs", "p.Ala1GlyfsTer9", "p.Ala1_Gly2del", "p.Ala1_Gly2insLys", "p.Gly2dup", "A1C:G2fs", "c.5del"]
)
def test_a_change_of_length_is_left_out_and_not_predicted(expected, change, tmp_path):
    table = write(tmp_path / "scan.tsv", ["mutations", "fitness"], *SCAN.items(), [change, 0.7])
    done = rvkit(*FIT, "-i", table, "-d", tmp_path)
    assert done.stdout == expected and "1 row with a frameshift" in done.message
    *others, last = rows(rvkit("predict", "-m", tmp_path / "model.json", "-i", table))
    assert last["predicted"] == "NA" and "frameshift" in last["note"] and not any(row["note"] for row in others)


def test_test_rows_are_scored_and_never_fitted(tmp_path):
    data = [[row["sequence"], row["phenotype"]] for row in rows(TEST_DATA / "landscape.tsv")]
    marked = [[*row, "train" if number % 5 else "Test"] for number, row in enumerate(data)] + [["WWWW*", 0.5, "test"]]
    whole = write(tmp_path / "all.tsv", ["sequence", "phenotype", "set"], *marked)
    training = write(tmp_path / "train.tsv", ["sequence", "phenotype"], *(r[:2] for r in marked if r[2] == "train"))
    assert rvkit("rfa", "-i", whole, "--split", "set", "-d", tmp_path).stdout == rvkit("rfa", "-i", training).stdout

    observed, predicted = (np.array(numbers(tmp_path / "test.tsv", name)) for name in ("observed", "predicted"))
    assert np.flatnonzero(np.isnan(predicted)).tolist() == [len(observed) - 1]
    predicted[-1], found = np.mean(numbers(training, "phenotype")), summary(tmp_path)
    assert found["test_r2"] == pytest.approx(1 - np.mean((observed - predicted) ** 2) / observed.var())
    assert found["test_spearman"] == pytest.approx(spearmanr(observed, predicted).statistic)
    assert min(found["test_r2"], found["cv_spearman"]) > 0.9 and found["n_test"] == len(observed)
    assert (
        "mark some rows"
        in rvkit("rfa", "-i", training, "--split", "sequence", "--sequence", "sequence", status=1).message
    )


def test_a_model_of_noise_is_not_said_to_hold(tmp_path):
    rng = np.random.default_rng(0)
    lines = (["".join(rng.choice(list("ACD"), 6)), rng.normal()] for _ in range(400))
    done = rvkit(
        "rfa", "-i", write(tmp_path / "noise.tsv", ["sequence", "fitness"], *lines), "--order", 1, "-d", tmp_path
    )
    assert summary(tmp_path)["cv_r2"] < 0.05
    assert "predicts next to nothing" in done.message and "lower order" not in done.message
