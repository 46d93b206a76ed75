"""Relatives, regenie's offsets, and common variants."""

import numpy as np
import pandas as pd
import pytest

import rvkit as library

from helpers import numbers, rows, rvkit, summary, write

FAMILIES = ("--instances", 2400, "--family-size", 8, "--genes", 150, "--variants", 20, "--causal-genes", 0)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("families")
    rvkit("simulate", "--model", "exome", *FAMILIES, "--seed", 3, "-d", folder)
    return folder


def scan(study, *flags, label="level_1", **options):
    files = "-i", "exome.bed", "--sets", "sets.txt", "--phenotypes", "traits.tsv", "--label", label
    return rvkit("rare", *files, *["--quantitative"] * ("level" in label), *flags, cwd=study, **options)


def share_below(done, level):
    return np.mean(np.array(numbers(done, "p_value")) < level)


@pytest.mark.parametrize("label", ["level_1", "disease_1"])
def test_the_kinship_removes_the_inflation_of_sibships(study, label, tmp_path):
    assert share_below(scan(study, label=label), 0.05) > 0.2
    done = scan(study, "--kinship", "kinship.kin0", "-d", tmp_path, label=label)
    assert share_below(done, 0.05) < 0.1 and 0.35 < share_below(done, 0.5) < 0.65
    assert 0.25 < summary(tmp_path)["heritability"] < 0.7
    assert "the kinship" in scan(study, "-d", tmp_path, label=label, status=2).message


def test_each_kind_of_kinship_file_gives_the_same_table(study, tmp_path):
    pairs, people = rows(study / "kinship.kin0"), rows(study / "traits.tsv")
    numbered = [(int(pair["IID2"][1:]), int(pair["IID1"][1:]), 0.5) for pair in pairs]
    numbered += [(row + 1, row + 1, 1) for row in range(len(people))]
    write(tmp_path / "gcta.grm.id", *([row["FID"], row["IID"]] for row in people))
    write(tmp_path / "saige.mtx.sampleIDs.txt", *(row["IID"] for row in people))
    matrix_market = "%%MatrixMarket matrix coordinate real symmetric", f"{len(people)} {len(people)} {len(numbered)}"
    exchanged = (f"{pair['IID2']} {pair['IID1']} 0 0.25" for pair in pairs)
    files = (
        write(tmp_path / "gcta.grm.sp", *((i - 1, j - 1, value) for i, j, value in numbered)),
        write(tmp_path / "saige.mtx", *matrix_market, *(" ".join(map(str, line)) for line in numbered)),
        write(tmp_path / "ukb.dat", "ID1 ID2 IBS0 Kinship", "S1 withdrawn 0 0.2", *exchanged),
    )
    expected = scan(study, "--kinship", "kinship.kin0").stdout
    assert all(scan(study, "--kinship", path).stdout == expected for path in files)
    strangers = write(tmp_path / "other.kin0", "ID1 ID2 Kinship", "A B 0.25")
    assert "check the identifiers" in scan(study, "--kinship", strangers, status=1).message


@pytest.mark.parametrize("label", ["level_1", "disease_1"])
def test_a_search_among_relatives_finds_nothing(study, label):
    flags = "-i", "exome.bed", "--phenotypes", "traits.tsv", "--label", label, *["--quantitative"] * ("level" in label)
    assert "Found a bin" in rvkit("rare", *flags, "--no-common", cwd=study).message
    assert "Nothing found" in rvkit("rare", *flags, "--no-common", "--kinship", "kinship.kin0", cwd=study).message


@pytest.mark.parametrize("label", ["level_1", "disease_1"])
def test_each_set_has_the_offsets_that_leave_out_its_chromosome(study, label, tmp_path):
    people, rng = pd.read_table(study / "traits.tsv"), np.random.default_rng(0)
    predictions = (people[label].to_numpy() + rng.normal(0, 3, (22, len(people)))).round(1) * 5
    lines = ([number, *own[::-1]] for number, own in enumerate(predictions, 1))
    header = ["FID_IID", *(people.FID + "_" + people.IID)[::-1]]
    write(tmp_path / "step1_1.loco", *(" ".join(map(str, line)) + " " for line in (header, *lines)))
    listed = write(tmp_path / "step1_pred.list", f"{label} /moved/step1_1.loco")
    found = pd.DataFrame(rows(scan(study, "--offsets", listed, label=label)))

    people[["FID", "IID"]].assign(prediction=predictions[6]).to_csv(tmp_path / "c.tsv", sep="\t", index=False)
    expected = pd.DataFrame(rows(scan(study, "--covariate-file", tmp_path / "c.tsv", label=label)))
    assert ((found.beta == expected.beta) == (found.chrom == "7")).all()
    other = "level_1" if label == "disease_1" else "disease_1"
    assert f"no line for {other}" in scan(study, "--offsets", listed, label=other, status=1).message


@pytest.fixture(scope="module", params=[False, True], ids=["disease", "measurement"])
def linked(request):
    """SHADOW's variants lie on the haplotype of a causal common variant. REAL's act, beside one that does too."""
    rng, n = np.random.default_rng(1), 6000
    common = rng.binomial(2, 0.15, (n, 2))
    shadow, real = (rng.random((n, 15)) < 0.02 * common[:, :1]), rng.random((n, 15)) < 0.004
    names = ["rs1", "rs2", *(f"s{i}" for i in range(15)), *(f"r{i}" for i in range(15))]
    genotypes = pd.DataFrame(np.column_stack([common, shadow, real]), columns=names)
    liability = 0.8 * common.sum(axis=1) + real.sum(axis=1) + rng.logistic(size=n)
    trait = {"y": liability if request.param else (liability > 2).astype(int)}
    return genotypes.assign(**trait), names[2:17], names[17:], {"quantitative": request.param}


def test_a_shadow_of_the_sets_own_common_variant_is_named_unasked(linked):
    cohort, shadow, real, options = linked
    result = library.scan_sets(cohort, "y", {"SHADOW": ["rs1", *shadow], "REAL": ["rs2", *real], "R": real}, **options)
    table = result.sets.set_index("set")
    assert (table.p_value < 1e-4).all() and table.conditioned_on.tolist()[:2] == ["rs1", "rs2"]
    assert table.p_conditional["SHADOW"] > 0.01 > 1e-6 > table.p_conditional["REAL"]
    assert np.isnan(table.p_conditional["R"])
    assert result.summary.figures["shadows"] == ["SHADOW"] and "1 is only the shadow" in result.summary.finding


def test_conditioning_on_named_variants(linked, tmp_path):
    cohort, shadow, real, options = linked
    sets = {"SHADOW": shadow, "REAL": real, "ALONE": ["r0"]}
    plain = library.scan_sets(cohort, "y", sets, **options).sets
    table = library.scan_sets(cohort, "y", sets, condition=write(tmp_path / "list", "rs1", "r0"), **options).sets
    assert table.p_value.tolist() == plain.p_value.tolist() and set(table.conditioned_on) == {"rs1,r0"}
    assert table.p_conditional[0] > 0.01 and table.p_conditional[1] < 1e-6 and table.p_conditional[2] == 1
    with pytest.raises(library.DataError, match="rs9"):
        library.scan_sets(cohort, "y", sets, condition="rs9", **options)


def test_a_search_and_a_replication_adjust_for_named_variants(linked):
    cohort, shadow, _, options = linked
    for mode in ({"features": shadow}, {"start_bins": [shadow], "iterations": 0}):
        assert library.find_bins(cohort, "y", **mode, **options).summary.figures["found"]
        assert not library.find_bins(cohort, "y", **mode, condition=["rs1"], **options).summary.figures["found"]
