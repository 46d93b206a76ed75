"""Simulation studies of `rare`, through the command's own code. Tests run them small, benchmarks in full."""

import csv
import tempfile
from pathlib import Path

import numpy as np
from bed_reader import to_bed

from rvkit.cli.main import cli
from rvkit.files.writer import encode_table
from rvkit.simulate import variants

PAPER_UNIVARIATE = ("--min-bin-size", 5)
PAPER_EPISTATIC = ("--min-bin-size", 3, "--max-bins-per-feature", 35)
EPISTATIC = variants.Plan(features=15, bin_size=5)


def rare(columns, *flags, start_bins=None):
    """The rows that `rvkit rare` writes for a table, without the cost of starting a process."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in.tsv").write_bytes(b"".join(encode_table(columns, "\t")))
        if start_bins:
            (folder / "bins").write_text("".join(",".join(members) + "\n" for members in start_bins))
            flags = *flags, "--start-bins", folder / "bins"
        return call(folder, "-i", folder / "in.tsv", *flags)


def call(folder, *flags, jobs=1):
    arguments = "rare", "-q", "-j", jobs, "-o", folder / "out.tsv", *flags
    cli.main(list(map(str, arguments)), standalone_mode=False)
    return list(csv.DictReader((folder / "out.tsv").read_text().splitlines(), delimiter="\t"))


def table(counts, cases, **others):
    return {f"V{i}": feature for i, feature in enumerate(counts)} | others | {"Class": cases}


def recovery(plan, seed, flags=(), expert=False):
    """(exact, recall, bystanders, significant) for the top bin of one simulation."""
    rng = np.random.default_rng([7, seed])
    data = (variants.epistatic if plan == EPISTATIC else variants.univariate)(plan, rng)
    planted, others = data.names[: plan.bin_size], data.names[plan.bin_size : plan.features]
    starts = expert and [
        [*rng.choice(planted, rng.integers(6, 10), False), *rng.choice(others, rng.integers(4, 8), False)]
        for _ in range(50)
    ]
    bins = rare(dict(zip(data.names, data.counts)) | {"Class": data.cases}, *flags, start_bins=starts)
    found = set(bins[0]["features"].split(",")) if bins else set()
    significant = bool(bins) and float(bins[0]["p_value"]) < 0.05
    return (found == set(planted), len(found & set(planted)) / len(planted), len(found - set(planted)), significant)


def null_p(kind, scoring, seed):
    """The smallest p_value for 1,000 samples whose class has nothing to do with the 50 rare features."""
    rng = np.random.default_rng([8, seed])
    counts, common = variants.rare_counts(rng, 1000, 50, 0.05), rng.binomial(2, 0.4, 1000)
    cases = {
        "balanced": rng.random(1000) < 0.5,
        "1 case in 100": rng.permutation(1000) < 10,
        "common effect": rng.random(1000) < np.array([0.15, 0.4, 0.7])[common],
    }[kind]
    columns = table(counts, cases, **({"common": common} if kind == "common effect" else {}))
    bins = rare(columns, "--scoring", scoring, "--iterations", 10, "--seed", seed)
    return min((float(row["p_value"]) for row in bins), default=1.0)


def sparse_signal_p(seed):
    """5 of 2,000 features at odds ratio 5, in 5,000 samples with 30% cases."""
    rng = np.random.default_rng([9, seed])
    counts = variants.rare_counts(rng, 5000, 2000, 0.01)
    odds = 0.28 / 0.72 * 5.0 ** counts[:5].sum(axis=0)
    bins = rare(table(counts, rng.random(5000) < odds / (1 + odds)))
    return float(bins[0]["p_value"]) if bins else 1.0


def scan(counts, per_set, trait, *flags, covariate=None, jobs=1):
    """The rows of a scan of variants x samples, in sets of `per_set` neighbours."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        to_bed(folder / "c.bed", counts.T)
        (folder / "sets").write_text("".join(f"S{i // per_set} sid{i + 1}\n" for i in range(len(counts))))
        columns = {"IID": [f"iid{i + 1}" for i in range(len(trait))], "Class": trait}
        if covariate is not None:
            columns["population"], flags = covariate, (*flags, "--covariates", "population")
        (folder / "p").write_bytes(b"".join(encode_table(columns, "\t")))
        return call(
            folder, "-i", folder / "c.bed", "--phenotypes", folder / "p", "--sets", folder / "sets", *flags, jobs=jobs
        )


def confounded_p(kind, n_sets, seed, n=2000, per_set=20):
    """Null p-values where a population has five times the carriers, and another case rate, mean or variance."""
    rng = np.random.default_rng([10, seed])
    second = rng.random(n) < 0.3
    rates = rng.uniform(0.0005, 0.008, (n_sets * per_set, 1)) * np.where(second, 5, 1)
    counts = (rng.random(rates.shape, np.float32) < rates).astype(np.int8)
    trait = {
        "binary": rng.random(n) < np.where(second, 0.4, 0.05),
        "unequal variances": second + rng.normal(size=n) * np.where(second, 3, 1),
        "skewed": second + rng.exponential(size=n) * np.where(second, 3, 1),
    }[kind]
    flags = ["--quantitative"] * (kind != "binary")
    return [
        float(row["p_value"])
        for row in scan(counts, per_set, trait, "--permutations", 40_000, *flags, covariate=second)
    ]


def power_p(share, ratio, mixed, seed, n=5000):
    """(burden p, combined p) for 50 variants, most with one or two carriers, of which a share is causal."""
    rng = np.random.default_rng([11, seed])
    counts = np.zeros((50, n), np.int8)
    for row, carriers in zip(counts, np.minimum(rng.zipf(1.7, 50), 50)):
        row[rng.choice(n, carriers, replace=False)] = 1
    effects = np.log(ratio) * (np.arange(50) < 50 * share) * (rng.choice([-1, 1], 50) if mixed else 1)
    odds = 0.3 / 0.7 * np.exp(effects @ counts)
    (row,) = scan(counts, 50, rng.random(n) < odds / (1 + odds), "--permutations", 200_000)
    return float(row["p_burden"]), float(row["p_value"])
