"""`rvkit simulate`."""

import numpy as np
import pytest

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
    ],
)
def test_impossible_settings(flags, cause):
    assert cause in rvkit("simulate", *flags, status=2).message
