"""`rvkit rfa`, `rfa-fast` and `predict` on tables."""

import itertools

import numpy as np
import pytest

from helpers import TEST_DATA, numbers, rows, rvkit, summary, write

LANDSCAPE = TEST_DATA / "landscape.tsv"
EXACT = "--link", "none", "--lambda", 0
VALUES = np.random.default_rng(0).normal(size=27).round(3)


@pytest.mark.parametrize("command", ["rfa", "rfa-fast"])
def test_planted_effects_are_found_and_the_details_agree(command, tmp_path):
    rvkit("simulate", "--model", "landscape", "--seed", 5, "--noise", 0.02, "-d", tmp_path, "-o", tmp_path / "in")
    done = rvkit(command, "-i", tmp_path / "in", "-d", tmp_path)
    assert done.stdout.startswith("order\tsites\tstates\teffect\tvariance_fraction\tn\tdetermined\n0\t\t\t")
    truth = {(row["sites"], row["states"]): float(row["effect"]) for row in rows(tmp_path / "truth.tsv")}
    assert numbers(done, "effect") == pytest.approx(
        [truth.get((r["sites"], r["states"]), 0) for r in rows(done)], abs=0.1
    )
    assert sum(numbers(done, "variance_fraction")) == pytest.approx(1)
    assert sum(numbers(tmp_path / "variance.tsv", "variance_fraction")) == pytest.approx(1)
    found = summary(tmp_path)
    assert found["converged"] and (found["lower"], found["range"]) == pytest.approx((0, 1), abs=0.02)
    assert max(numbers(tmp_path / "cv.tsv", "r2_out")) == pytest.approx(found["cv_r2"], abs=1e-6)
    assert numbers(tmp_path / "predictions.tsv", "observed") == numbers(tmp_path / "in", "phenotype")
    fitted = pytest.approx(numbers(tmp_path / "predictions.tsv", "predicted"), abs=1e-9)
    assert numbers(rvkit("predict", "-m", tmp_path / "model.json", "-i", tmp_path / "in"), "predicted") == fitted
    r_model = "-m", tmp_path / "model.txt", "--states-from", tmp_path / "in"
    assert numbers(rvkit("predict", *r_model, "-i", tmp_path / "in"), "predicted") == fitted


def test_every_form_of_genotype_gives_the_same_effects(tmp_path):
    genotypes = list(itertools.product("ACD", repeat=3))
    lists = [":".join(f"A{site}{s}" for site, s in zip((1, 3, 4), g) if s != "A") for g in genotypes]
    tables = [
        write(tmp_path / "a", "aa_seq,fitness,n", *(f"{a}K{b}{c}*,{v},1" for (a, b, c), v in zip(genotypes, VALUES))),
        write(
            tmp_path / "b", "pos1 pos2 pos3 pos4 y", *(f"{a} K {b} {c} {v}" for (a, b, c), v in zip(genotypes, VALUES))
        ),
        write(tmp_path / "c", ["mutant", "score"], *zip(lists, VALUES)),
    ]
    results = [rvkit("rfa", "-i", table, *EXACT) for table in tables]
    assert results[0].stdout == results[1].stdout == results[2].stdout
    assert {row["sites"] for row in rows(results[0])} == {"", "1", "3", "4", "1,3", "1,4", "3,4"}


def test_states_coded_0_and_2(tmp_path):
    genotypes, phenotypes = (list(itertools.product((0, 2), repeat=3)), write(tmp_path / "p", *map(str, VALUES[:8])))
    done = rvkit("rfa", "-g", write(tmp_path / "g", *genotypes), "-p", phenotypes, *EXACT, "--order", 1)
    assert numbers(done, "effect")[1:] == pytest.approx(VALUES[:8] @ (np.array(genotypes) - 1) / 8)
    assert [row["states"] for row in rows(done)] == ["", "2", "2", "2"]


@pytest.mark.parametrize("genotypes", [("NAN", "INF", "NAF", "INN"), ("00101", "10101", "00111", "10111")])
def test_genotypes_stay_text_and_blank_phenotypes_are_counted(genotypes, tmp_path):
    table = write(
        tmp_path / "in", "genotype,phenotype", *(f"{g},{v}" for g, v in zip(genotypes * 2, [*VALUES[:7], ""]))
    )
    assert "Left out 1 row" in rvkit("rfa", "-i", table, *EXACT, "-d", tmp_path).message
    assert [row["genotype"] for row in rows(tmp_path / "predictions.tsv")] == list(genotypes * 2)[:7]


def test_a_blank_line_in_a_phenotype_file_is_a_missing_value(tmp_path):
    genotypes = write(tmp_path / "g", "1,1", "1,2", "2,1", "2,2")
    rvkit("rfa", "-g", genotypes, "-p", write(tmp_path / "p", "1", "", "3", "4"), *EXACT, "-d", tmp_path)
    assert [row["genotype"] for row in rows(tmp_path / "predictions.tsv")] == ["1,1", "2,1", "2,2"]
    assert (
        "has 3 rows but" in rvkit("rfa", "-g", genotypes, "-p", write(tmp_path / "p", "1", "3", "4"), status=1).message
    )


def test_a_longer_sequence_is_an_error_with_its_line(tmp_path):
    table = write(tmp_path / "in", "sequence,fitness", "AC,1", "AD,2", "ACD,3", "CC,4")
    assert "line 4" in rvkit("rfa", "-i", table, status=1).message


def test_a_sigma_of_zero_gets_the_smallest_other(tmp_path):
    table = write(tmp_path / "in", "seq,fitness,sigma", "AA,1,0", "AA,3,0.5", "AA,7,1", "CA,0,1")
    done = rvkit("rfa", "-i", table, "--sigma", "sigma", *EXACT, "-d", tmp_path)
    assert "sigma of 0 got the smallest" in done.message
    assert numbers(tmp_path / "predictions.tsv", "predicted")[0] == pytest.approx((4 * 1 + 4 * 3 + 7) / 9)


def test_predict_marks_unseen_states(tmp_path):
    rvkit("rfa", "-i", LANDSCAPE, "-d", tmp_path)
    done = rvkit("predict", "-m", tmp_path / "model.json", "-i", "-", input="ACDEA\nAWDEA\nAW*EA\n")
    known, guessed, unseen = rows(done)
    assert known["note"] == "" and 0 < float(known["predicted"]) < 1
    assert guessed["note"] == "unmeasured state W at site 2" and float(guessed["sd"]) > float(known["sd"])
    assert (unseen["score"], unseen["predicted"], unseen["note"]) == ("NA", "NA", "unseen state * at site 3")
    assert "4 sites" in rvkit("predict", "-m", tmp_path / "model.json", "-i", "-", input="ACDE\n", status=1).message


def test_predict_from_mutation_lists(tmp_path):
    table = write(tmp_path / "in", "mutations,fitness", "WT,1", "A2C,2", "D5E,4", "A2C:D5E,5")
    rvkit("rfa", "-i", table, *EXACT, "-d", tmp_path)
    done = rvkit("predict", "-m", tmp_path / "model.json", "-i", "-", input="D5E\nK9R\nA2W\nWT\n")
    assert numbers(done, "predicted") == pytest.approx([4, np.nan, 1.5, 1], nan_ok=True)


def test_a_list_of_lambdas_and_further_analyses(tmp_path):
    flags = ("--lambda", "0,0.01,1", "--repeats", 2, "--minimal", 4, "--ablate", "--bootstrap", 10, "-d", tmp_path)
    done = rvkit("rfa", "-i", LANDSCAPE, *flags)
    assert numbers(tmp_path / "cv.tsv", "lambda") == [1, 0.01, 0] and "10 folds" in done.message
    assert [row["sites"] for row in rows(tmp_path / "ablation.tsv")][:3] == ["all", "all", "1"]
    assert np.all(np.diff(numbers(tmp_path / "minimal.tsv", "r2_out")) > 0)
    assert np.all(np.less(numbers(done, "ci_low"), numbers(done, "ci_high")))


def test_the_model_decides_whether_letter_case_matters(tmp_path):
    rvkit("rfa", "-i", write(tmp_path / "in", "seq,y", "ab,1", "Ab,2", "aB,4", "AB,8"), *EXACT, "-d", tmp_path)
    assert numbers(
        rvkit("predict", "-m", tmp_path / "model.json", "-i", "-", input="ab\n"), "predicted"
    ) == pytest.approx([1])
    twins = write(tmp_path / "in", "seq,y", "aa,1", "AA,2", "BB,4")
    assert "differ only in case" in rvkit("rfa", "-i", twins, *EXACT, status=1).message


def test_site_columns_skip_bookkeeping_and_predict_by_name(tmp_path):
    table = write(tmp_path / "in", "id,x,y,fitness", "1,A,G,1", "2,C,G,2", "3,A,T,4", "4,C,T,8")
    assert "columns x, y." in rvkit("rfa", "-i", table, *EXACT, "-d", tmp_path).message
    done = rvkit("predict", "-m", tmp_path / "model.json", "-i", "-", input="y,x\nG,C\n")
    assert numbers(done, "predicted") == pytest.approx([2])
    assert "both genotype and phenotype" in rvkit("rfa", "-i", table, "--sites", "x,fitness", status=2).message
    assert "outside the bounds" in rvkit("rfa-fast", "-i", table, "--lower", 10, "--range", 1, status=1).message
