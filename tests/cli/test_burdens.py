"""Effects, masks, and the replication of whole sets and masks."""

import bed_reader
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import expit

import rvkit as library

from helpers import rows, rvkit, summary, write

STUDY = ("--model", "exome", "--instances", 6000, "--genes", 8, "--variants", 40, "--causal-genes", 0, "--seed", 6)
EFFECTS = {"GENE2": 1.5, "GENE5": -1.5}  # of each allele that is LoF or damaging
MASK_COLUMNS = ["set", "mask", "maf_bin"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("burdens")
    rvkit("simulate", *STUDY, "-d", folder)
    write(folder / "masks.txt", "M1 LoF", "M2 LoF,damaging_missense")
    rng, people = np.random.default_rng(0), pd.read_table(folder / "covariates.tsv")
    shift = 0.04 * (people.age - 55) + sum(effect * burden(folder, gene) for gene, effect in EFFECTS.items())
    traits = {
        "level": 10 * (shift + rng.normal(size=len(people))),
        "disease": (shift + rng.logistic(size=len(people)) > 1).astype(int),
    }
    people = people.assign(**traits, opposite=-traits["level"])
    for name, part in {"people": people, "first": people[::2], "second": people[1::2]}.items():
        part.to_csv(folder / f"{name}.tsv", sep="\t", index=False)
    return folder


def burden(study, gene, labels=("LoF", "damaging_missense"), most_copies=600):
    annotations = pd.read_table(study / "annotations.txt", header=None)
    with bed_reader.open_bed(study / "exome.bed") as bed:
        counts = bed.read(np.s_[:, (annotations[1].eq(gene) & annotations[2].isin(labels)).to_numpy()])
    return counts[:, counts.sum(axis=0) <= most_copies].sum(axis=1).astype(float)


def scan(study, *flags, label="level", people="people.tsv", **options):
    files = "-i", "exome.bed", "--annotation-file", "annotations.txt", "--phenotypes", people, "--covariates", "age,sex"
    return rvkit(
        "rare", *files, "--label", label, *["--quantitative"] * (label != "disease"), *flags, cwd=study, **options
    )


def masks(study, details, label):
    scan(study, "--masks", "masks.txt", "--maf-bins", "0.0005", "-d", details, label=label)
    return pd.read_table(details / "burden.tsv", dtype={"maf_bin": str}).set_index(MASK_COLUMNS)


def design(study, counts):
    people = pd.read_table(study / "people.tsv")
    return people, np.column_stack([counts, np.ones(len(people)), (people.age - 55) / 8, people.sex])


def test_a_measurements_effects_are_those_of_least_squares(study, tmp_path):
    table = masks(study, tmp_path, "level")
    for maf_bin, most_copies in {"0.05": 600, "0.0005": 6, "singleton": 1}.items():
        counts = burden(study, "GENE2", most_copies=most_copies)
        people, x = design(study, counts)
        (beta, *_), (squares,), *_ = np.linalg.lstsq(x, people.level)
        own = table.loc["GENE2", "M2", maf_bin]
        assert (own.allele_count, own.carriers) == (counts.sum(), np.count_nonzero(counts))
        assert own.beta == pytest.approx(beta, rel=1e-5)
        assert own.se == pytest.approx(np.sqrt(squares / (len(x) - 4) * np.linalg.inv(x.T @ x)[0, 0]), rel=0.03)
        assert own.ci_low < 10 * EFFECTS["GENE2"] < own.ci_high


@pytest.mark.parametrize(("gene", "mask"), [("GENE2", "M1"), ("GENE2", "M2"), ("GENE5", "M2"), ("GENE1", "M1")])
def test_a_diseases_effects_are_firths(study, gene, mask, tmp_path):
    counts = burden(study, gene, ("LoF", "damaging_missense")[: int(mask[1])])
    people, x = design(study, counts)

    def penalised(beta):
        chances = expit(x @ beta)
        penalty = np.linalg.slogdet((x.T * (chances * (1 - chances))) @ x)[1] / 2
        return -np.log(np.where(people.disease, chances, 1 - chances)).sum() - penalty

    own = masks(study, tmp_path, "disease").loc[gene, mask, "0.05"]
    assert own.beta == pytest.approx(minimize(penalised, np.zeros(4)).x[0], abs=0.02 * own.se)
    assert own.case_carriers == people.disease[counts > 0].sum() == own.carriers - own.control_carriers
    assert own.ci_low < EFFECTS.get(gene, 0) < own.ci_high


@pytest.mark.parametrize("carriers_class", [0, 1])
def test_carriers_of_one_class_have_the_exact_limit(carriers_class):
    y = np.append(np.full(13, carriers_class), np.arange(4000) % 4 == 0).astype(int)
    cohort = pd.DataFrame({"v": (np.arange(len(y)) < 13).astype(int), "Class": y})
    (own,) = library.scan_sets(cohort, sets={"G": ["v"]}).sets.itertuples()
    limit = own.ci_low if carriers_class else own.ci_high
    chance = expit(np.log(1 / 3) + limit)
    assert (chance if carriers_class else 1 - chance) ** 13 == pytest.approx(0.05, rel=0.1)  # the baseline moves too
    assert own.ci_low < own.beta < own.ci_high and own.p_burden < 0.05


def test_a_sets_effect_is_that_of_all_its_rare_variants(study, tmp_path):
    sets = rows(scan(study, "-d", tmp_path))
    whole = [row for row in rows(tmp_path / "burden.tsv") if (row["mask"], row["maf_bin"]) == ("all", "0.05")]
    for own, mask in zip(sets, whole, strict=True):
        assert all(own[name] == mask[name] for name in ("allele_count", "beta", "se", "ci_low", "ci_high"))
        assert own["p_burden"] == mask["p_value"]
    assert [(row["chrom"], row["pos"]) for row in sets] == [
        tuple(line.split()[1:3]) for line in (study / "sets.txt").read_text().splitlines()
    ]


def test_only_a_replicated_bin_has_an_effect(study, tmp_path):
    scan(study, "-o", tmp_path / "found.tsv", people="first.tsv")
    again = rows(scan(study, "--start-bins", tmp_path / "found.tsv", "--iterations", 0, people="second.tsv"))
    for row in again:
        assert row["set"] not in EFFECTS or float(row["ci_low"]) < 10 * EFFECTS[row["set"]] < float(row["ci_high"])
    assert {row["set"] for row in again} >= set(EFFECTS)
    flags = "-i", "exome.bed", "--phenotypes", "first.tsv", "--label", "disease"
    assert "beta" not in rvkit("rare", *flags, cwd=study).stdout


@pytest.mark.parametrize("found", ["found.tsv", "burden.tsv"])
def test_sets_and_masks_replicate_only_in_their_direction(study, found, tmp_path):
    scan(study, "-d", tmp_path, "-o", tmp_path / "found.tsv", "--maf-bins", 0.002, people="first.tsv")
    n_found = sum(float(row["p_value"]) < 0.05 for row in rows(tmp_path / found))
    same = rows(scan(study, "--replicate", tmp_path / found, "-d", tmp_path / "again", people="second.tsv"))
    assert len(same) == n_found and {row["set"] for row in same if row["replicated"] == "1"} == set(EFFECTS)
    assert summary(tmp_path / "again")["n_replicated"] == sum(row["replicated"] == "1" for row in same)
    opposite = scan(study, "--replicate", tmp_path / found, people="second.tsv", label="opposite")
    assert not any(row["replicated"] == "1" for row in rows(opposite) if row["set"] in EFFECTS)
    assert "not in the direction found" in opposite.message


def test_the_library_takes_masks_and_findings_in_memory(study):
    options = {"annotation_file": study / "annotations.txt", "label": "level", "quantitative": True}
    options["masks"] = {"M": ["lof", "damaging"]}
    found = library.scan_sets(study / "exome.bed", study / "first.tsv", **options, maf_bins=[0.01]).tables["burden"]
    again = library.scan_sets(study / "exome.bed", study / "second.tsv", **options, replicate=found).sets
    assert set(found.maf_bin) == {"0.05", "0.01", "singleton"}
    assert set(again.query("replicated == 1").set) == set(EFFECTS)


def test_a_resumed_scan_keeps_its_masks_and_refuses_others(study, tmp_path):
    scan(study, "-d", tmp_path / "whole")
    scan(study, "-d", tmp_path / "parts", "--shard", "1/2")
    scan(study, "-d", tmp_path / "parts")
    assert rows(tmp_path / "parts/burden.tsv") == rows(tmp_path / "whole/burden.tsv")
    assert "the masks" in scan(study, "-d", tmp_path / "parts", "--masks", "masks.txt", status=2).message


def test_mistakes_about_masks_are_named(study, tmp_path):
    assert "add -d" in scan(study, "--masks", "masks.txt", status=2).message
    assert "--maf-cutoff" in scan(study, "--maf-bins", "0.1", "-d", tmp_path, status=2).message
    assert "frequencies" in scan(study, "--maf-bins", "rare", "-d", tmp_path, status=2).message
    unknown = write(tmp_path / "masks.txt", "M1 nonsense_word")
    assert "damaging_missense" in scan(study, "--masks", unknown, "-d", tmp_path, status=1).message
    masks(study, tmp_path, "level")
    assert "--masks" in scan(study, "--replicate", tmp_path / "burden.tsv", status=2).message
    assert "--replicate" in scan(study, "--start-bins", tmp_path / "burden.tsv", "--iterations", 0, status=1).message
