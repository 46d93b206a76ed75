"""What a protein engineer reads and asks for: mutations, groups, site numbers and proposals."""

import itertools
import json

import numpy as np
import pytest
from libraries import Protein

import rvkit as api

from helpers import CASES, ROOT, TEST_DATA, numbers, rows, rvkit, summary, write

ADDITIVE = CASES / "landscapes/add10.tsv"


@pytest.fixture(scope="module")
def scan(tmp_path_factory):
    """A folder with a scan that has pairs, and its fit."""
    folder, protein = tmp_path_factory.mktemp("scan"), Protein.of(1, 6, 5, 2)
    table = protein.measure(protein.singles()[:-1] + protein.mutants([2] * 150 + [3] * 150), 0.02)
    table.to_csv(folder / "scan.tsv", sep="\t", index=False)
    rvkit("rfa", "-i", folder / "scan.tsv", "-d", folder, "--report", folder / "page.html")
    return folder, protein, table


def test_a_scan_of_sequences_finds_its_wild_type(tmp_path):
    rvkit("rfa", "-i", ADDITIVE, "-d", tmp_path)
    found, mutations = summary(tmp_path), rows(tmp_path / "mutations.tsv")
    assert found["variance_by_order"]["2"] < 0.05 and (found["lower"], found["range"]) == pytest.approx(
        (0, 1), abs=0.15
    )
    assert list(mutations[0]) == ["mutation", "site", "wild_type", "state", "effect", "se", "phenotype_change", "n"]
    assert [row["mutation"] for row in mutations[:4]] == ["A1C", "A1D", "A1E", "A2C"]
    lists = "".join(f"{name}\n" for name in ["WT", *(row["mutation"] for row in mutations)])
    done = rvkit("predict", "-m", tmp_path / "model.json", "-i", "-", input=lists)
    for of_mutants, change in ("score", "effect"), ("predicted", "phenotype_change"):
        wild, *mutants = numbers(done, of_mutants)
        assert np.subtract(mutants, wild) == pytest.approx(numbers(tmp_path / "mutations.tsv", change), abs=1e-4)
    observed, held_out = (np.array(numbers(tmp_path / "predictions.tsv", name)) for name in ("observed", "held_out"))
    assert 1 - np.mean((observed - held_out) ** 2) / observed.var() == pytest.approx(found["cv_r2"])


@pytest.mark.parametrize("encoding", ["full", "binary"])
def test_mutations_of_a_dense_landscape_are_against_the_given_wild_type(encoding):
    rng = np.random.default_rng(0)
    sequences = ["".join(letters) for letters in itertools.product("AC", repeat=3)]
    values = dict(zip(sequences, rng.normal(size=8)))
    options = {"order": 3, "link": "none", "lambda_": 0, "encoding": encoding}
    mutations = api.fit_landscape(sequences, list(values.values()), wild_type="CAC", **options).tables["mutations"]
    assert mutations["mutation"].tolist() == ["C1A", "A2C", "C3A"]
    assert mutations["effect"].tolist() == pytest.approx(
        [values[s] - values["CAC"] for s in ("AAC", "CCC", "CAA")], abs=1e-5
    )


def test_the_model_file_predicts_as_the_fit_and_the_page_marks_the_wild_type(scan):
    folder, _, _ = scan
    done = rvkit("predict", "-m", folder / "model.json", "-i", folder / "scan.tsv")
    assert summary(folder)["order"] == 2 and not (folder / "model.txt").exists()
    assert numbers(done, "predicted") == pytest.approx(numbers(folder / "predictions.tsv", "predicted"))
    assert "A dot marks the wild type" in (folder / "page.html").read_text()


def test_cores_and_the_rows_order_change_nothing(scan, tmp_path):
    folder, _, table = scan
    table[::-1].to_csv(tmp_path / "reversed.tsv", sep="\t", index=False)
    rvkit("rfa", "-i", tmp_path / "reversed.tsv", "-j", 1, "-d", tmp_path)
    for name in ("mutations.tsv", "model.json"):
        assert (tmp_path / name).read_text() == (folder / name).read_text()


@pytest.mark.parametrize("most", [1, 2, 4])
def test_proposals_are_the_best_of_all_unmeasured_genotypes(scan, most):
    folder, protein, table = scan
    every = (
        ":".join(protein.name(site, state) for site, state in enumerate(states) if state)
        for states in itertools.product(range(5), repeat=6)
        if 0 < np.count_nonzero(states) <= most
    )
    new = sorted(set(every) - set(table["mutations"]))
    best = api.predict(folder / "model.json", new).predictions.nlargest(20, "predicted")
    done = rvkit("predict", "-m", folder / "model.json", "--top", 20, "--max-mutations", most)
    assert [row["genotype"] for row in rows(done)] == best["genotype"].tolist()
    assert numbers(done, "sd") == pytest.approx(best["sd"].tolist())


def test_proposals_without_a_wild_type(tmp_path):
    data = rows(TEST_DATA / "landscape.tsv")
    rvkit(
        "rfa",
        "-i",
        write(tmp_path / "half.tsv", ["sequence", "phenotype"], *map(list, map(dict.values, data[::3]))),
        "-d",
        tmp_path,
    )
    model, new = ("predict", "-m", tmp_path / "model.json"), [row["sequence"] for i, row in enumerate(data) if i % 3]
    best = api.predict(tmp_path / "model.json", new).predictions.nlargest(10, "predicted")["genotype"].tolist()
    assert [row["genotype"] for row in rows(rvkit(*model, "--top", 10))] == best
    assert "--wild-type" in rvkit(*model, "--top", 10, "--max-mutations", 1, status=2).message
    near = rows(rvkit(*model, "--top", 99, "--max-mutations", 1, "--wild-type", "AAAAA"))
    assert {row["genotype"] for row in near} == {sequence for sequence in new if sequence.count("A") >= 4}
    assert "fit it again" in rvkit("predict", "-m", ROOT / "tests/stored/model-1.json", "--top", 3, status=1).message
    assert "either" in rvkit(*model, "--top", 3, "-i", tmp_path / "half.tsv", status=2).message


def test_each_background_gets_its_own_fit(tmp_path):
    tables = {}
    for seed, group in enumerate(["BA.1", "../Delta"]):
        protein = Protein.of(seed, 6, 4)
        tables[group] = protein.measure(protein.singles() + protein.mutants([2] * 80))
    lines = (
        [*row, group.lower() if row[0] == "WT" else group]
        for group, table in tables.items()
        for row in table.to_numpy().tolist()
    )
    both = write(tmp_path / "both.tsv", ["mutations", "fitness", "background"], *lines)
    done = rvkit("rfa", "-i", both, "--by", "background", "-d", tmp_path / "d", "--report", tmp_path / "page.html")
    for group, table in tables.items():
        alone, found = api.fit_landscape(table), summary(tmp_path / "d")["groups"][group]
        assert [float(row["effect"]) for row in rows(done) if row["group"] == group] == pytest.approx(
            alone.effects["effect"].tolist()
        )
        assert json.loads((tmp_path / "d" / found["model"]).read_text())["intercept"] == alone.model.intercept
    assert {row["group"] for row in rows(tmp_path / "d/mutations.tsv")} == set(tables)


def test_an_offset_renumbers_the_results_and_not_the_input(scan, tmp_path):
    folder, _, _ = scan
    rvkit("rfa", "-i", folder / "scan.tsv", "--offset", 100, "-d", tmp_path / "lists")
    assert numbers(tmp_path / "lists/mutations.tsv", "site") == [
        site + 100 for site in numbers(folder / "mutations.tsv", "site")
    ]
    ours, plain = (
        rvkit("predict", "-m", at / "model.json", "-i", folder / "scan.tsv") for at in (tmp_path / "lists", folder)
    )
    assert ours.stdout == plain.stdout

    effects = rows(rvkit("rfa", "-i", ADDITIVE, "--offset", 100, "-d", tmp_path))
    model = "predict", "-m", tmp_path / "model.json", "-i", "-"
    assert effects[1]["sites"] == "101"
    assert numbers(rvkit(*model, input="A101C\n"), "score") == numbers(rvkit(*model, input="CAAAAAAAAA\n"), "score")
    assert rows(rvkit(*model, input="A1C\n"))[0]["predicted"] == "NA"


@pytest.mark.parametrize(("name", "mutation", "site"), [("ins.csv", "R214aE", "214a"), ("neg.csv", "M-1A", "-1")])
def test_inserted_and_negative_sites(name, mutation, site, tmp_path):
    rvkit("rfa", "-i", CASES / "landscapes" / name, "-d", tmp_path)
    assert {row["mutation"]: row["site"] for row in rows(tmp_path / "mutations.tsv")}[mutation] == site
    done = rvkit("predict", "-m", tmp_path / "model.json", "-i", CASES / "landscapes" / name)
    assert numbers(done, "predicted") == pytest.approx(numbers(tmp_path / "predictions.tsv", "predicted"))


def test_replicates_may_be_columns_of_the_table(scan, tmp_path):
    _, protein, table = scan
    repeats = table["fitness"].to_numpy()[:, None] + protein.rng.normal(0, 0.05, (len(table), 3))
    whole = write(
        tmp_path / "whole.tsv",
        ["mutations", "r1", "r2", "r3"],
        *([name, *row] for name, row in zip(table["mutations"], repeats)),
    )
    apart = (
        "-i",
        write(tmp_path / "names.tsv", "mutations", *table["mutations"]),
        "--replicates",
        write(tmp_path / "r.tsv", *repeats.tolist()),
    )
    done = rvkit("rfa", "-i", whole, "--replicates", "r1,r2,r3")
    assert done.stdout == rvkit("rfa", *apart).stdout and "3 replicates" in done.message
    assert "no column 'r4'" in rvkit("rfa", "-i", whole, "--replicates", "r1,r4", status=1).message


@pytest.mark.parametrize("flags", [("--lambda", 1), ("--select",), ("--bootstrap", 10)])
def test_the_lassos_options_refuse_the_other_penalty(flags):
    assert (
        "needs --penalty lasso" in rvkit("rfa", "-i", ADDITIVE, "--penalty", "hierarchical", *flags, status=2).message
    )


def test_proposals_and_a_lone_wild_type_can_be_predicted(scan, tmp_path):
    model = "predict", "-m", scan[0] / "model.json"
    rvkit(*model, "--top", 3, "-o", tmp_path / "top.tsv")
    assert rvkit(*model, "-i", tmp_path / "top.tsv").stdout == (tmp_path / "top.tsv").read_text()
    alone = rvkit(*model, "-i", "-", input="WT\n")
    assert numbers(alone, "predicted") == pytest.approx(numbers(scan[0] / "predictions.tsv", "predicted")[:1])


def test_a_change_at_a_site_that_the_model_cannot_see_is_not_passed_over(tmp_path):
    table = write(tmp_path / "gap.tsv", "mutations,fitness", "WT,1", "M1A,0.5", "M1K,0.4", "T3A,0.2", "T3K,0.1")
    assert "Link misfit: not checked" in rvkit("rfa", "-i", table, "-d", tmp_path).message
    model = "predict", "-m", tmp_path / "model.json", "-i", "-"
    assert "differ at site 2" in rvkit(*model, input="MKT\nMAT\n", status=1).message
    assert "taken as unchanged" in rvkit(*model, input="MAT\n").message
    assert rows(rvkit(*model, "--wild-type", "MKT", input="MAT\n"))[0]["note"] == "unmeasured state A at site 2"
    assert np.isnan(numbers(rvkit("rfa", "-i", table, "--bootstrap", 10), "ci_low")).all()


def test_sites_outside_the_model_have_no_mutations_and_no_proposals(scan):
    fit = api.fit_landscape(scan[2], site_combinations=[(1,), (2,), (1, 2)])
    assert set(fit.tables["mutations"]["site"]) == {1, 2}
    assert not fit.predict(top=50)["genotype"].str.contains("[3-6]").any()
