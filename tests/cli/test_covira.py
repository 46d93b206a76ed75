"""`rvkit covira`."""

import numpy as np
import pytest

from helpers import TEST_DATA, numbers, rows, rvkit, shared, summary, write

VOTES = TEST_DATA / "votes.tsv"
METHODS = pytest.mark.parametrize("method", ["agreement", "dawid-skene"])
PLAIN = ["a 1 1 0", "b 0 0 1", "c 1 0 1", "d 0 0 0", "e 1 1 1"]


@pytest.mark.parametrize("name", ["dataset_1", "dataset_2"])
def test_the_originals_bytes(name, tmp_path):
    data, weights = shared(f"data/votes/{name}.txt"), shared(f"expected/covira/{name}.weights.txt")
    runs = {"weights": ["weights"], "scores": ["score", "-w", weights], "ranked": ["score", "-r"]}
    for kind, flags in (runs | {"threshold-0.4": ["score", "-t", 0.4]} if name == "dataset_2" else runs).items():
        rvkit("covira", *flags, "-i", data, "-o", tmp_path / kind)
        assert (tmp_path / kind).read_bytes() == shared(f"expected/covira/{name}.{kind}.txt").read_bytes()


def test_missing_votes_and_ties(tmp_path):
    done = rvkit("covira", "score", "-i", write(tmp_path / "v", *PLAIN, "x 0 0 NA", "y 1 1 NA", "z NA NA NA"))
    assert done.stdout.splitlines()[-3:] == ["x\t0\t0\tNA\t0.0\t0", "y\t1\t1\tNA\t1.0\t1", "z\tNA\tNA\tNA\tNA\tNA"]
    weights = write(tmp_path / "w", "1 0.166666666667", "2 0.333333333334", "3 0.5")
    done = rvkit("covira", "score", "-i", write(tmp_path / "v", *PLAIN), "-w", weights)
    assert done.stdout.splitlines()[0].endswith("\t0") and "2 ties" in done.message


def test_agreement_counts_shared_items_only(tmp_path):
    done = rvkit("covira", "weights", "-i", write(tmp_path / "v", "a 1 1 NA", "b 1 0 0", "c NA 1 1", "d 0 NA NA"))
    rates = np.array([1 / 3, 3 / 4, 2 / 3])
    assert [float(line.split()[1]) for line in done.stdout.splitlines()] == pytest.approx(rates / rates.sum())


@pytest.mark.parametrize(
    ("yes", "no", "flags"),
    [
        ("yes", "No", ()),
        ("TRUE", "FALSE", ()),
        ("+", "-", ()),
        ("OuterMembrane", "Cytoplasm", ("--positive", "outermembrane")),
        ("1", "-1", ("--positive", 1, "--negative", -1)),
    ],
)
def test_spellings(yes, no, flags, tmp_path):
    spelt = [[line[0], *({"1": yes, "0": no}[vote] for vote in line.split()[1:])] for line in PLAIN]
    expected = rvkit("covira", "score", "-i", write(tmp_path / "plain", *PLAIN)).stdout
    assert rvkit("covira", "score", "-i", write(tmp_path / "v", *spelt), *flags).stdout == expected


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["a 1 0 -1", "b 0 1 1"], "--positive 1 and either --negative"),
        (["a 1", "b 0"], "one predictor"),
        (["a 1 0", "b 0 1"], "no two predictors ever agree"),
        (["a 1 2 0", "b 0 1 1"], "line 1, column 3: '2' is neither yes nor no"),
        (["a 1 9 0", "b 9 1 1", "c 0 0 9"], "'9' is neither yes nor no"),
        (["a 1 0 1", "b 0 1", "c 1 1 1"], "line 2 has 3 cells"),
    ],
)
def test_votes_that_cannot_be_weighed(lines, cause, tmp_path):
    assert (
        cause in rvkit("covira", "weights", "-i", write(tmp_path / "v", *lines), "-o", tmp_path / "w", status=1).message
    )
    assert not (tmp_path / "w").exists()


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["1 0.5", "2 0.5"], "weights for 2 predictors"),
        (["1 1", "2 -1", "3 1"], "0 or more"),
        (["a 1", "b 1", "c 1"], "no weight for"),
    ],
)
def test_weights_that_do_not_fit(lines, cause, tmp_path):
    flags = "-i", write(tmp_path / "v", *PLAIN), "-w", write(tmp_path / "w", *lines)
    assert cause in rvkit("covira", "score", *flags, status=1).message
    assert "covira score" in rvkit("covira", "weights", *flags, status=2).message


@METHODS
def test_order_long_rows_and_stored_weights_change_no_score(method, tmp_path):
    def scores(*flags):
        return {row["item"]: row["score"] for row in rows(rvkit("covira", "score", "--method", method, *flags))}

    header, *body = (line.split("\t") for line in VOTES.read_text().splitlines())
    shuffled = write(tmp_path / "s", *([row[0], *row[:0:-1]] for row in [header, *body[::-1]]))
    long = write(tmp_path / "l", *([row[0], *vote] for row in body for vote in zip(header[1:], row[1:])))
    rvkit("covira", "weights", "-i", VOTES, "--method", method, "-o", tmp_path / "w.csv")
    expected = scores("-i", VOTES)
    assert (
        scores("-i", shuffled)
        == scores("-i", shuffled, "-w", tmp_path / "w.csv")
        == scores("-i", long, "--long")
        == expected
    )


def test_dawid_skene_recovers_planted_rates(tmp_path):
    rvkit(
        "simulate",
        "--model",
        "votes",
        "--instances",
        50_000,
        "--missing",
        0.2,
        "--seed",
        1,
        "-d",
        tmp_path,
        "-o",
        tmp_path / "v",
    )
    done = rvkit("covira", "weights", "-i", tmp_path / "v", "--method", "dawid-skene")
    for rate in ("sensitivity", "specificity"):
        assert numbers(done, rate) == pytest.approx(numbers(tmp_path / "predictors.tsv", rate), abs=0.02)
    assert numbers(done, "class_share")[0] == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize(("name", "least"), [("bluebird", 0.88), ("rte", 0.92)])
def test_dawid_skene_on_crowd_labels(name, least, tmp_path):
    files = "-i", shared(f"data/votes/{name}/label.csv"), "--truth", shared(f"data/votes/{name}/truth.csv")
    calls = rvkit("covira", "score", "--long", *files, "--method", "dawid-skene", "-d", tmp_path)
    truth = dict(line.split(",") for line in files[3].read_text().splitlines())
    accuracy = np.mean([row["call"] == truth[row["item"]] for row in rows(calls)])
    assert summary(tmp_path)["accuracy"]["consensus"] == pytest.approx(accuracy) and accuracy >= least


def test_near_copies_are_warned_of(tmp_path):
    copied = write(
        tmp_path / "v",
        *([*row, row[1].replace("predictor_1", "copy")] for row in map(str.split, VOTES.read_text().splitlines())),
    )
    assert "nearly copy" not in rvkit("covira", "weights", "-i", VOTES).message
    assert "predictor_1, copy" in rvkit("covira", "weights", "-i", copied, "-d", tmp_path).message
    assert summary(tmp_path)["near_copies"] == summary(tmp_path)["related"] == [["predictor_1", "copy"]]
    assert (
        "predictor_1 and copy" in rvkit("covira", "weights", "-i", copied, "--predictors", "predictor_1,copy").message
    )
    assert next(row["agreement"] for row in rows(tmp_path / "agreement.tsv") if row["second"] == "copy") == "1"


def test_only_predictors_vote(tmp_path):
    table = write(tmp_path / "v", "id,A,B,C,truth", "g1,1,1,0,1", "g2,0,0,0,0", "g3,1,0,1,1")
    assert list(rows(rvkit("covira", "score", "-i", table, "--truth", table))[0]) == ["id", *"ABC", "score", "call"]
    table = write(tmp_path / "v", "id,gene,A,B", "g1,BRCA,D,T", "g2,TP53,T,T", "g3,EGFR,D,D")
    assert "'gene' holds names" in rvkit("covira", "score", "-i", table, "--positive", "D", status=1).message
    table = write(tmp_path / "v", "g1,Cyt,Per,Ext", "g2,OM,OM,OM", "g3,OM,Cyt,OM")
    assert rvkit("covira", "score", "-i", table, "--positive", "OM").stdout.startswith("g1\t0\t0\t0\t0.0\t0\n")
