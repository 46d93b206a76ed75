"""A scan of a simulated exome study, through the installed command."""

import numpy as np
import pandas as pd
import pytest

import rvkit as library

from helpers import TEST_DATA, numbers, rows, rvkit, summary, write

STUDY = ("--model", "exome", "--instances", 8000, "--genes", 60, "--variants", 60, "--traits", 2, "--seed", 4)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    rvkit("simulate", *STUDY, "--causal-genes", 6, "-d", folder)
    return folder


def scan(study, *flags, label="level_1", traits="traits.tsv", **options):
    files = "-i", "exome.bed", "--phenotypes", traits, "--covariate-file", "covariates.tsv"
    return rvkit(
        "rare", *files, "--label", label, *["--quantitative"] * ("level" in label), *flags, cwd=study, **options
    )


@pytest.fixture(scope="module")
def annotated(study):
    return scan(study, "--annotation-file", "annotations.txt")


@pytest.mark.parametrize("kind", ["level", "disease"])
def test_causal_genes_and_their_variants_are_found(study, kind, tmp_path):
    done = scan(study, "--annotation-file", "annotations.txt", "-d", tmp_path, label=kind + "_{1:2}")
    found = {(row["trait"], row["set"]): row for row in rows(done) if float(row["q_value"]) < 0.05}
    planted = {(row["trait"], row["set"]) for row in rows(study / "truth.tsv") if kind in row["trait"]}
    assert len(planted & found.keys()) >= 8 and len(found.keys() - planted) <= 2
    assert all(row["features"] and row["direction"] != "NA" for row in found.values())

    variants = pd.read_table(tmp_path / "variants.tsv").merge(pd.read_table(study / "effects.tsv"), how="left")
    assert variants.groupby(["trait", "set"]).size().to_dict() == {k: int(v["rare_variants"]) for k, v in found.items()}
    sure = variants.query("probability > 0.9")
    assert sure.effect.notna().mean() > 0.8 > 0.2 > variants.query("probability < 0.2").effect.notna().mean()
    assert (sure.direction.isin(["higher", "harmful"]) == (sure.effect > 0))[sure.effect.notna()].mean() > 0.95
    assert 0.6 < summary(tmp_path)["inflation_factor"] < 2.2 and "inflation factor" in done.message


def test_each_trait_has_its_own_samples_and_q_values(study, tmp_path):
    traits = pd.read_table(study / "traits.tsv")
    traits.loc[::3, "level_2"] = np.nan
    traits.to_csv(tmp_path / "traits.tsv", sep="\t", index=False)
    labels = "level_1,level_2", "level_1", "level_2"
    both, *alone = (scan(study, "--sets", "sets.txt", label=label, traits=tmp_path / "traits.tsv") for label in labels)
    assert rows(both) == rows(alone[0]) + rows(alone[1]) and "5,333 samples for level_2" in both.message

    (tmp_path / "bins").write_text(both.stdout)
    again = scan(study, "--start-bins", tmp_path / "bins", "--iterations", 0)
    assert [row["features"] for row in rows(again)] == [row["features"] for row in rows(alone[0]) if row["features"]]

    frame = traits[["IID", "level_1", "level_2"]]
    options = {"covariate_file": study / "covariates.tsv", "quantitative": True}
    table = library.scan_sets(study / "exome.bed", frame, study / "sets.txt", **options).sets
    assert table.p_value.tolist() == pytest.approx(numbers(both, "p_value"), rel=1e-5)


def twice(table):
    """Each variant first as synonymous, as in another transcript."""
    return [line for v, s, a in table.values for line in ([v, s, "synonymous"], [v, s, a])]


def saige(table):
    for name, own in table.groupby("set", sort=False):
        yield from ([name, "var", *own.variant], [name, "anno", *own.annotation])


@pytest.mark.parametrize(
    ("flags", "lines"),
    [
        (["--sets"], saige),
        (["--sets"], lambda table: table[["set", "variant", "annotation"]].values.tolist()),
        (["--sets", "sets.txt", "--annotation-file"], lambda table: table.values.tolist()[::-1]),
        (["--annotation-file"], lambda table: [[v, s, "domain1", a, 0.5] for v, s, a in table.values]),
        (["--annotation-file"], lambda table: [f"{v} {s} {a} 1.5 2" for v, s, a in table.values]),
        (["--annotation-file"], lambda table: [[*line, "a remark"] for line in table.values]),
        (["--annotation-file"], twice),
        (["--sets", "sets.txt", "--annotation-file"], twice),
        (["--annotation-file"], lambda table: ["Anno,Gene,SNP", *(f"{a},{s},{v}" for v, s, a in table.values)]),
    ],
    ids=["SAIGE", "third column", "beside sets", "domain", "weights", "remark", "twice", "twice beside sets", "header"],
)
def test_annotations_in_each_form(study, annotated, flags, lines, tmp_path):
    table = pd.read_table(study / "annotations.txt", names=["variant", "set", "annotation"])
    assert scan(study, *flags, write(tmp_path / "file", *lines(table))).stdout == annotated.stdout


def test_annotations_help_where_they_are_true(study, annotated):
    (gene,) = (
        row["set"] for row in rows(study / "truth.tsv") if (row["trait"], row["architecture"]) == ("level_1", "lof")
    )
    with_them, without = (
        {row["set"]: float(row["p_bin"]) for row in rows(done)}
        for done in (annotated, scan(study, "--sets", "sets.txt"))
    )
    assert with_them[gene] < without[gene] / 2


@pytest.mark.parametrize(
    ("lines", "cause"), [(["1:1:G:A OTHER LoF"], "name sets and variants alike"), (["1:1:G:A GENE1"], "has 2 columns")]
)
def test_annotations_that_do_not_fit(study, lines, cause, tmp_path):
    done = scan(study, "--sets", "sets.txt", "--annotation-file", write(tmp_path / "file", *lines), status=1)
    assert cause in done.message


def test_other_annotations_do_not_resume_a_scan(study, tmp_path):
    scan(study, "--sets", "sets.txt", "-d", tmp_path, "--shard", "1/30")
    done = scan(study, "--sets", "sets.txt", "--annotation-file", "annotations.txt", "-d", tmp_path, status=2)
    assert "the annotations changed" in done.message


def test_pure_epistasis_is_found(tmp_path):
    names = list(rows(TEST_DATA / "epistatic.tsv")[0])[:-1]
    sets = write(tmp_path / "sets", *(["G", name] for name in names))
    (row,) = rows(rvkit("rare", "-i", TEST_DATA / "epistatic.tsv", "--sets", sets, "-d", tmp_path))
    assert (row["features"], row["interacts_with"], row["direction"]) == (",".join(names[:5]), names[-1], "depends")
    assert float(row["p_value"]) < 1e-50 and min(float(row["p_bin"]), float(row["p_burden"])) > 0.01
    assert np.round(numbers(tmp_path / "variants.tsv", "probability")).tolist() == [1] * 5 + [0] * 10


def test_a_search_option_changes_the_bin_but_not_the_p_value():
    flags = "rare", "-i", TEST_DATA / "univariate.tsv", "--sets", TEST_DATA / "sets.tsv"
    default, searched = rvkit(*flags), rvkit(*flags, "--bin-size", 3)
    assert [rows(done)[0]["size"] for done in (default, searched)] == ["10", "3"]
    assert numbers(default, "p_value") == numbers(searched, "p_value")


def test_relatives_are_reported_as_inflation(tmp_path):
    rvkit("simulate", *STUDY, "--causal-genes", 0, "--family-size", 8, "-d", tmp_path)
    done = scan(tmp_path, "--sets", "sets.txt", "-d", "out")
    assert summary(tmp_path / "out")["finding"].startswith("The p-values are inflated") and "Found" not in done.message
    assert "relatives" in done.message and summary(tmp_path / "out")["inflation_factor"] > 2
