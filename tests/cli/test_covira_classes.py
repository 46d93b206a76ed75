"""`rvkit covira` with several classes, predictors' own files, and predictors that are one-sided or related."""

import numpy as np
import pandas as pd
import pytest
from panels import panel

import rvkit as api

from helpers import CASES, ROOT, numbers, rows, rvkit, shared, summary, write

VOTES = CASES / "votes"
METHODS = pytest.mark.parametrize("method", ["agreement", "dawid-skene"])
PLACES = np.array(["Cytoplasm", "Extracellular", "Inner membrane", "Periplasm"])


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    folder, (votes, truth) = tmp_path_factory.mktemp("places"), panel(0, 4, n_copies=3)
    votes = votes.map(lambda k: PLACES[int(k)], na_action="ignore")
    votes.to_csv(folder / "votes.tsv", sep="\t", na_rep="Unknown")
    truth.map(dict(enumerate(np.char.upper(PLACES)))).rename("truth").to_csv(folder / "truth.tsv", sep="\t")
    return folder, votes


@METHODS
def test_the_call_is_the_label_with_the_best_score(places, method, tmp_path):
    folder, votes = places
    flags = "-i", folder / "votes.tsv", "--truth", folder / "truth.tsv", "--method", method
    done = rvkit("covira", "score", *flags, "-d", tmp_path, "--report", tmp_path / "page.html")
    scores, found = pd.read_table(tmp_path / "classes.tsv", index_col=0), summary(tmp_path)
    assert [row["call"] for row in rows(done)] == scores.idxmax(axis=1).str.removeprefix("score_").tolist()
    assert numbers(done, "score") == pytest.approx(scores.max(axis=1).tolist()) and np.allclose(scores.sum(axis=1), 1)
    assert [row["p0"] for row in rows(done)] == votes["p0"].fillna("NA").tolist()
    assert found["related"] == [["p4", "p5", "p6"]] and ("--method dawid-skene" in done.message) == (
        method == "agreement"
    )
    assert method == "agreement" or found["accuracy"]["consensus"] > found["accuracy"]["majority"] + 0.03
    sure = rows(rvkit("covira", "score", *flags, "-t", 0.9))
    assert all((row["call"] == "NA") == (float(row["score"]) <= 0.9) for row in sure)


def test_agreement_of_several_classes_by_hand(tmp_path):
    table = write(tmp_path / "v", "x a a b", "y b b b", "z c a c", "w c NA a")
    weights = np.array([4 / 7, 3 / 6, 3 / 7]) / (4 / 7 + 3 / 6 + 3 / 7)
    lines = [line.split("\t") for line in rvkit("covira", "score", "-i", table).stdout.splitlines()]
    assert [line[-1] for line in lines] == list("abcc")
    expected = [weights[:2].sum(), 1, weights[[0, 2]].sum(), weights[0] / weights[[0, 2]].sum()]
    assert [float(line[-2]) for line in lines] == pytest.approx(expected)


@METHODS
def test_order_long_rows_and_stored_weights_change_no_call(places, method, tmp_path):
    def scores(*flags):
        done = rvkit("covira", "score", "--method", method, *flags)
        return {row["item"]: (round(float(row["score"]), 8), row["call"]) for row in rows(done)}

    folder, votes = places
    votes.iloc[::-1, ::-1].to_csv(tmp_path / "turned.csv")
    votes.stack().dropna().rename_axis(["item", "predictor"]).rename("vote").to_csv(tmp_path / "long.csv")
    rvkit("covira", "weights", "-i", folder / "votes.tsv", "--method", method, "-o", tmp_path / "w.csv")
    expected = scores("-i", folder / "votes.tsv")
    assert scores("-i", tmp_path / "turned.csv") == scores("-i", tmp_path / "long.csv", "--long") == expected
    assert scores("-i", tmp_path / "turned.csv", "-w", tmp_path / "w.csv") == expected
    fit = api.consensus(votes, method=method)
    assert api.consensus(votes, weights=fit.weights).scores.equals(fit.scores)


def test_stored_classes_serve_a_table_that_lacks_some_and_refuse_a_new_one(places):
    votes = places[1]
    fit, first = api.consensus(votes, method="dawid-skene"), votes.iloc[:1]
    assert api.consensus(first, weights=fit.weights).scores["score"].item() == fit.scores["score"][0]
    with pytest.raises(api.DataError, match="has the class 'Nucleus'"):
        api.consensus(first.assign(p0="Nucleus"), weights=fit.weights)
    with pytest.raises(api.DataError, match="one row for each"):
        api.consensus(votes, weights=fit.weights[1:])


def test_stored_weights_of_yes_and_no_open(tmp_path):
    done = rvkit(
        "covira", "score", "-i", write(tmp_path / "v", "a 1 0 NA"), "-w", ROOT / "tests/stored/dawid-skene.tsv"
    )
    yes, no = 0.25 * 0.9 * (1 - 0.8), 0.75 * (1 - 0.7) * 0.6
    assert float(done.stdout.split()[-2]) == pytest.approx(yes / (yes + no))


def test_a_predictors_own_spellings_must_be_matched():
    score = "covira", "score", "-i", VOTES / "loc.tsv"
    assert "--classes CLASS=SPELLING" in rvkit(*score, status=1).message
    same = "OuterMembrane=Cell outer membrane,Periplasmic=Periplasm,Cytoplasmic=Cytoplasm"
    first = rows(rvkit(*score, "--classes", same))[0]
    assert [first[name] for name in ("PSORTb", "DeepLocPro", "Gneg", "call")] == ["NA", *["OuterMembrane"] * 3]
    for name in ("dbnsfp_multi.tsv", "signalp.tsv"):
        assert "--positive" in rvkit("covira", "score", "-i", VOTES / name, status=1).message


def test_a_second_vote_counts_and_does_not_agree_with_the_first(tmp_path):
    lines = ["item predictor vote", "x A 1", "x A 1", "x B 0", "y A 1", "y B 1", "z A 0", "z A 1", "z B 0"]
    done = rvkit("covira", "score", "--long", "-i", write(tmp_path / "v", *lines))
    assert numbers(done, "score") == pytest.approx([2 / 3, 1, 1 / 3])


def test_a_poor_predictor_does_not_take_over_by_repeating_itself():
    votes, truth = panel(2, 3, 400, (0.9, 0.85, 0.7, 0.5))
    long = votes.stack().dropna().rename("vote").rename_axis(["item", "predictor"]).reset_index()
    twice = pd.concat([long, long[long["predictor"] == "p3"]], ignore_index=True)
    plain, repeated = (api.consensus(table, long=True, truth=truth, method="dawid-skene") for table in (long, twice))
    assert repeated.weights.equals(plain.weights) and "further votes" in str(repeated.summary)
    assert repeated.accuracy.consensus > plain.accuracy.consensus - 0.05


def test_the_majority_is_judged_on_the_items_that_were_called():
    votes, truth = panel(3, 3)
    unanimous = api.consensus(votes, truth=truth, threshold=0.99)
    assert unanimous.accuracy.majority == unanimous.accuracy.consensus
    assert unanimous.accuracy.items == unanimous.scores["call"].notna().sum() < len(votes)


def test_dbnsfp_runs_as_it_is(tmp_path):
    table = pd.read_table(VOTES / "dbnsfp_coords.tsv", keep_default_na=False)
    table.assign(gene="BRCA1", CADD_phred=np.arange(len(table)) / 10).to_csv(
        tmp_path / "wide.tsv", sep="\t", index=False
    )
    table.iloc[:, :4].assign(truth=(table["MetaSVM_pred"] == "D") * 1).to_csv(tmp_path / "truth.csv", index=False)
    score, ids = ("covira", "score", "--truth", tmp_path / "truth.csv", "-i"), ("--id", "chr,pos,ref,alt")
    assert "--id" in rvkit(*score, VOTES / "dbnsfp_coords.tsv", "--positive", "D", status=1).message
    plain = rvkit(*score, VOTES / "dbnsfp_coords.tsv", *ids, "--positive", "D")
    assert rows(plain)[0]["chr:pos:ref:alt"] == "1:1000:A:T" and "400 items with a truth" in plain.message
    chosen = *score, tmp_path / "wide.tsv", *ids, "--predictors", ",".join(table.columns[4:])
    assert rvkit(*chosen, "--positive", "D").stdout == plain.stdout

    own = rows(
        rvkit(*chosen, "--positive", "D", "--positive", "polyphen2_hdiv_pred=B", "--negative", "Polyphen2_HDIV_pred=D")
    )
    assert [row["Polyphen2_HDIV_pred"] for row in own[:3]] == list("001") and own[0]["SIFT_pred"] == "1"
    assert "no predictor 'sift'" in rvkit(*chosen, "--positive", "SIFT=D", status=1).message
    assert "no predictor REVEL" in rvkit(*chosen, "--predictors", "REVEL", status=1).message


def test_long_rows_take_an_id_and_predictors():
    votes = panel(1, 2, 60)[0]
    long = votes.stack().dropna().rename("vote").rename_axis(["pos", "tool"]).reset_index().assign(chrom="X")
    long = pd.concat([long, long[:1].assign(tool="CADD", vote=23.4)], ignore_index=True)
    found = api.consensus(long, long=True, id="chrom,pos", predictors=votes.columns).scores
    assert found["chrom:pos"][0] == "X:i0"
    assert found["score"].tolist() == pytest.approx(api.consensus(votes).scores["score"].dropna().tolist())


@pytest.mark.parametrize(("name", "least"), [("uni.tsv", 0.967), ("copies.tsv", 0.9)])
def test_dawid_skene_survives_real_predictors(name, least, tmp_path):
    votes = "-i", VOTES / name
    done = rvkit("covira", "score", *votes, "--method", "dawid-skene", "--truth", VOTES / "truth.tsv", "-d", tmp_path)
    assert round(summary(tmp_path)["accuracy"]["consensus"], 3) >= least
    rvkit("covira", "weights", *votes, "--method", "dawid-skene", "-o", tmp_path / "w.tsv")
    assert rvkit("covira", "score", *votes, "-w", tmp_path / "w.tsv").stdout == done.stdout


@pytest.mark.parametrize("n_classes", [2, 5])
def test_only_related_predictors_are_grouped(n_classes):
    for seed in range(10):
        accuracies = np.random.default_rng(seed).uniform(0.6, 0.98, 3 + seed)
        assert not api.consensus(panel(seed, n_classes, accuracies=accuracies)[0]).related.groups
        assert api.consensus(panel(seed, n_classes, n_copies=3)[0]).related.groups == [[4, 5, 6]]


@pytest.mark.parametrize(("name", "trial"), [("dog", 0.835), ("web", 0.802), ("music", 0.787), ("zencrowd", 0.761)])
def test_crowd_labels_of_several_classes(name, trial):
    votes, truth = (shared(f"data/votes/{name}/{file}.csv") for file in ("label", "truth"))
    assert api.consensus(votes, truth=truth, long=True, method="dawid-skene").accuracy.consensus >= trial - 0.005
