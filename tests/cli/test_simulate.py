"""`rvkit simulate`."""

import bed_reader
import numpy as np
import pandas as pd
import pytest

import rvkit as library
from rvkit.simulate.parameters import ARCHITECTURES

from helpers import numbers, rows, rvkit


def table(done):
    return np.loadtxt(done.stdout.splitlines(), int, skiprows=1)


@pytest.mark.parametrize(("cutoff", "centre"), [("mean", np.mean), ("median", np.median)])
def test_univariate(cutoff, centre):
    flags = "simulate", "--seed", 1, "--bin-size", 25, "--cutoff", cutoff
    data, noisy = table(rvkit(*flags)), table(rvkit(*flags, "--noise", 0.2))
    frequencies, values = data[:, :-1].mean(axis=0) / 2, data[:, :25].sum(axis=1)
    assert data.shape == (1000, 51) and frequencies.min() > 0 and frequencies.max() < 0.05
    assert (data[:, -1] == (values >= centre(values))).all()
    assert np.mean(noisy[:, -1] != data[:, -1]) == pytest.approx(0.2, abs=0.04)


def test_epistatic(tmp_path):
    flags = ("--genotype-frequencies", "0.5,0.3,0.2", "--disease-genotypes", "AAbb,aaBB", "--summary", "-d", tmp_path)
    done = rvkit("simulate", "--model", "epistatic", "--seed", 2, *flags)
    data = table(done)
    values, common = data[:, :10].sum(axis=1), data[:, -2]
    assert list(rows(done)[0])[-2:] == ["Common_Feature", "Class"] and np.bincount(common).tolist() == [500, 300, 200]
    assert (
        data[:, -1] == ((values == 0) & (common == 2)) | ((values >= values[values > 0].mean()) & (common == 0))
    ).all()
    assert numbers(tmp_path / "penetrance.tsv", "penetrance")[:9] == [0, 0, 1, 0, 0, 0, 1, 0, 0]
    assert f"prevalence is {data[:, -1].mean():.3f}" in done.message


@pytest.mark.parametrize("model", ["univariate", "epistatic", "landscape", "votes"])
def test_the_drawn_seed_repeats_the_run(model):
    first = rvkit("simulate", "--model", model)
    assert rvkit("simulate", "--model", model, "--seed", first.message.split()[-1].rstrip(".")).stdout == first.stdout


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--cutoff", "median", "--bin-size", 2), "one class only"),
        (("--bin-size", 60), "more than"),
        (("--sites", 3), "does not apply"),
        (("--model", "exome"), "name their folder with -d"),
    ],
)
def test_impossible_settings(flags, cause):
    assert cause in rvkit("simulate", *flags, status=2).message


def exome(folder, *flags):
    """Samples x variants, with NaN for missing, and the traits."""
    rvkit("simulate", "--model", "exome", "--instances", 10_001, "--genes", 10, "--seed", 1, *flags, "-d", folder)
    with bed_reader.open_bed(folder / "exome.bed") as bed:
        return pd.DataFrame(bed.read(), columns=bed.sid), pd.read_table(folder / "traits.tsv")


def test_an_exomes_files_hold_its_truth(tmp_path):
    genotypes, traits = exome(tmp_path, "--causal-genes", 10, "--prevalence", 0.1)
    counts = genotypes.sum()
    assert 0.45 < np.mean(counts == 1) < 0.58 and np.sum(counts > 0.02 * 10_001) == 10
    assert traits.disease_1.mean() == pytest.approx(0.1, abs=1e-3)
    effects = pd.read_table(tmp_path / "effects.tsv").query("trait == 'level_1'")
    assert np.polyfit(genotypes[effects.variant] @ effects.effect.to_numpy(), traits.level_1, 1)[0] == pytest.approx(
        1, abs=0.15
    )
    assert {row["architecture"] for row in rows(tmp_path / "truth.tsv")} == set(ARCHITECTURES[:10])

    library.simulate_data(model="exome", instances=10_001, genes=10, seed=1).save(tmp_path / "saved")
    assert (tmp_path / "saved/exome.bed").read_bytes() == (tmp_path / "exome.bed").read_bytes()


def test_an_exomes_populations_ld_families_and_missing_calls(tmp_path):
    genotypes, traits = exome(tmp_path / "a", "--populations", 2, "--ld", 0.5, "--missing", 0.02, "--skew", 2)
    is_minority = pd.read_table(tmp_path / "a/covariates.tsv").PC1 > 0.5
    rare = genotypes.loc[:, genotypes.mean() < 0.03]
    assert genotypes.isna().mean().mean() == pytest.approx(0.02, abs=0.003) and traits.level_1[~is_minority].skew() > 1
    assert rare[is_minority].mean().sum() > 1.5 * rare[~is_minority].mean().sum()
    assert (rare.iloc[:, :100].sum(axis=1) > 2).sum() > 10
    genotypes, traits = exome(tmp_path / "b", "--family-size", 2)
    rare = genotypes.loc[:, genotypes.mean() < 0.03].to_numpy()
    assert (rare[:-1:2] * rare[1::2]).sum() / rare[1::2].sum() == pytest.approx(0.5, abs=0.05)
    assert np.corrcoef(traits.level_1[:-1:2], traits.level_1[1::2])[0, 1] == pytest.approx(0.22, abs=0.05)
