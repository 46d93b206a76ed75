"""The scan's sampled p-value against plain simulation, and against itself under other seeds."""

import numpy as np

from rvkit.data.calls import Calls
from rvkit.rare.averaging.model import BinModel
from rvkit.rare.averaging.p_value import p_value
from rvkit.rare.cohort import Cohort
from rvkit.rare.null_models.base import Observations, fit_null_model
from rvkit.simulate.exome.genes import ANNOTATIONS, GenePool
from rvkit.simulate.exome.samples import Samples

from bench_scan_power import folder_of
from exomes import KINDS, scan
from harness import each, heading, row
from studies import plain_log_bayes_factors, with_excess

SAMPLES, BATCH, BATCHES = 20_000, 1 << 16, 320
LEVELS = (1e-3, 1e-5)
SEEDS = range(10)


def over_plain(kind, n_variants):
    """At each level, the mean sampled p-value of the null draw that stands there, over the share that reach it."""
    rng = np.random.default_rng(n_variants)
    samples = Samples.draw(rng, SAMPLES, 1, 1)
    gene, age = GenePool(samples, n_variants, 0, 0).draw(rng), samples.covariates["age"]
    counts = np.zeros((gene.n_rare, SAMPLES), np.int8)
    counts[gene.variant_of_copy, gene.sample_of_copy] = 1
    model = BinModel.of(
        Cohort.of(Calls.from_dense(counts), np.arange(gene.n_rare)), [ANNOTATIONS[k] for k in gene.annotations]
    )
    y = rng.normal(size=SAMPLES) if kind == "level" else rng.random(SAMPLES) < 0.05 * (age / 55) ** 2
    likelihood = model.likelihood(fit_null_model(Observations(y, kind == "level", age[:, None])))

    top_logs, top_excess = [], []
    for _ in range(BATCHES):
        logs, excess = plain_log_bayes_factors(model.prior, likelihood, BATCH, rng)
        top = np.argsort(-logs)[: int(3 * max(LEVELS) * BATCH)]
        top_logs.append(logs[top])
        top_excess.append(excess[:, top])
    logs, excess, ratios = np.concatenate(top_logs), np.hstack(top_excess), []
    for level in LEVELS:
        chosen = np.argsort(-logs)[int(level * BATCH * BATCHES)]
        observed = with_excess(likelihood, excess[:, chosen])
        sampled = np.mean([p_value(model.prior, observed, 10**6, np.random.default_rng(seed)) for seed in SEEDS])
        ratios.append(sampled * BATCH * BATCHES / np.count_nonzero(logs >= logs[chosen] - 1e-9))
    return gene.n_rare, *ratios


def spreads(kind):
    """For each significant set, the SD of its p-value between seeds, over their mean."""
    tables = [scan(folder_of(101), kind, range(1, 5), seed=seed).sets for seed in SEEDS]
    p = np.array([table.p_bin for table in tables])[:, tables[0].q_value < 0.05]
    return p.mean(axis=0), p.std(axis=0, ddof=1) / p.mean(axis=0)


def main():
    heading(f"sampled p over that of {BATCH * BATCHES:,} plain draws", *(f"at {level}" for level in LEVELS))
    cases = [(kind, n_variants) for kind in KINDS for n_variants in (8, 100)]
    for (kind, _), (n_variants, *ratios) in zip(cases, each(over_plain, cases)):
        row(f"{KINDS[kind]}, {n_variants} variants", *(f"{ratio:.2f}" for ratio in ratios))
    p, spread = np.hstack(each(spreads, [(kind,) for kind in KINDS]))
    heading("between ten seeds", "sets", "median SD over mean", "largest")
    for name, own in (("p below 0.001", p < 1e-3), ("p from 0.001 to 0.01", (p >= 1e-3) & (p < 0.01))):
        row(name, own.sum(), f"{np.median(spread[own]):.1%}", f"{spread[own].max():.1%}")
