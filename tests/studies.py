"""Simulation studies of `rare`, through the Python API. Tests run them small, benchmarks in full."""

import dataclasses

import numpy as np
import pandas as pd
from scipy.special import expit

import rvkit
from rvkit.rare.averaging.bayes_factor import BayesFactor
from rvkit.simulate import variants
from rvkit.simulate.parameters import SimulationParameters as Plan

PAPER_UNIVARIATE = {"min_bin_size": 5}
PAPER_EPISTATIC = {"min_bin_size": 3, "max_bins_per_feature": 35}
UNRULY = {
    "mostly zeros": lambda z: np.maximum(z - 2, 0),
    "two values": lambda z: 1.0 * (z > 2.6),
    "four grades": lambda z: 1.0 * np.digitize(z, [1.5, 2, 2.5]),
    "ceiling": lambda z: np.minimum(z, -0.5),
    "log-normal": lambda z: np.exp(2 * z),
}
EPISTATIC = Plan(model="epistatic", features=15, bin_size=5)


def table(counts, **others):
    return pd.DataFrame(counts.T, columns=[f"V{i}" for i in range(len(counts))]).assign(**others)


def find_bins(genotypes, trait, **options):
    return rvkit.find_bins(genotypes, trait, jobs=1, **options).bins


def recovery(plan, seed, options=None, expert=False):
    """(exact, recall, bystanders, significant) for the top bin of one simulation."""
    rng = np.random.default_rng([7, seed])
    data = getattr(variants, plan.model)(plan, rng)
    planted, others = data.names[: plan.bin_size], data.names[plan.bin_size : plan.features]
    starts = None
    if expert:
        starts = [
            [*rng.choice(planted, rng.integers(6, 10), False), *rng.choice(others, rng.integers(4, 8), False)]
            for _ in range(50)
        ]
    bins = find_bins(pd.DataFrame(data.counts.T, columns=data.names), data.cases, start_bins=starts, **options or {})
    found = set(bins.features[0].split(",")) if len(bins) else set()
    significant = len(bins) > 0 and bins.p_value[0] < 0.05
    return found == set(planted), len(found & set(planted)) / len(planted), len(found - set(planted)), significant


def null_p(kind, scoring, seed):
    """The smallest p_value for 1,000 samples whose class has nothing to do with the 50 rare features."""
    rng = np.random.default_rng([8, seed])
    counts, common = variants.rare_counts(rng, 1000, 50, 0.05), rng.binomial(2, 0.4, 1000)
    cases = {
        "balanced": rng.random(1000) < 0.5,
        "1 case in 100": rng.permutation(1000) < 10,
        "common effect": rng.random(1000) < np.array([0.15, 0.4, 0.7])[common],
    }[kind]
    genotypes = table(counts, **({"common": common} if kind == "common effect" else {}))
    return min(find_bins(genotypes, cases, scoring=scoring, iterations=10, seed=seed).p_value, default=1.0)


def sparse_signal_p(seed):
    """5 of 2,000 features at odds ratio 5, in 5,000 samples with 30% cases."""
    rng = np.random.default_rng([9, seed])
    counts = variants.rare_counts(rng, 5000, 2000, 0.01)
    odds = 0.28 / 0.72 * 5.0 ** counts[:5].sum(axis=0)
    return next(iter(find_bins(counts.T, rng.random(5000) < odds / (1 + odds)).p_value), 1.0)


def top_bin_with_common(kind, linked, seed, reversal=0.0, n=4000):
    """The top bin where 8 of 30 features, of unequal effects, and a common variant act beside a covariate.

    Linked rare alleles lie on the common allele's haplotype. With `reversal`, the bin's effect is instead
    that many log-odds or half SDs per copy of the common allele beyond one.
    """
    rng = np.random.default_rng([12, seed])
    haplotypes = rng.random((2, n)) < 0.35
    rates = rng.uniform(0.001, 0.012, (30, 1, 1)) * np.ones((2, n))
    if linked:
        rates[::2] *= haplotypes / 0.35
    counts, common = (rng.random(rates.shape) < rates).sum(axis=1), haplotypes.sum(axis=0)
    age, burden = rng.normal(size=n), rng.uniform(0.8, 2.2, 8) @ counts[:8]
    liability = 0.7 * common + 0.5 * age + (reversal * (common - 1) * burden if reversal else burden)
    trait, options = rng.random(n) < expit(liability - 1.5), {"covariates": age}
    if kind == "quantitative":
        trait, options = liability / 2 + rng.standard_t(5, n), options | {"quantitative": True}
    bins = find_bins(table(counts, common=common), trait, top=1, permutations=0, **({} if kind == "plain" else options))
    return bins.iloc[0] if len(bins) else None


def scan(counts, per_set, trait, **options):
    """The table of a scan of variants x samples, in sets of `per_set` neighbours."""
    sets = {f"S{i}": range(i * per_set, (i + 1) * per_set) for i in range(len(counts) // per_set)}
    return rvkit.scan_sets(counts.T, trait, sets, jobs=1, **options).sets


def plain_log_bayes_factors(prior, likelihood, count, rng):
    """Null draws that owe nothing to the scan's own sampler: their log Bayes factors, and variants x draws of S."""
    carriers = likelihood.carriers
    if likelihood.chances is None:
        excess = rng.normal(0, np.sqrt(carriers.counts)[:, None], (len(carriers.counts), count))
    else:
        excess = -np.repeat(carriers.sums(likelihood.chances)[:, None], count, axis=1)
        for owner, chance in zip(carriers.owners, likelihood.chances):
            excess[owner, rng.choice(count, rng.binomial(count, chance), replace=False)] += 1
    return BayesFactor(prior, likelihood).logs(excess), excess


def with_excess(likelihood, excess):
    return dataclasses.replace(likelihood, excess=excess)


def searched_and_scanned_p(n_causal, n_variants, ratio, n, seed):
    rng = np.random.default_rng([15, seed])
    counts = variants.rare_counts(rng, n, n_variants, 0.01)
    odds = 0.4 * ratio ** counts[:n_causal].sum(axis=0)
    cases = rng.random(n) < odds / (1 + odds)
    return next(iter(find_bins(counts.T, cases).p_value), 1.0), scan(counts, n_variants, cases).p_value[0]


def missing_batch(kind, n_variants, seed, n=4000):
    """Null variants x samples and a trait. A batch with far more of the trait lacks most calls of half of them."""
    rng = np.random.default_rng([13, seed])
    batch = rng.random(n) < 0.3
    counts = (rng.random((n_variants, n)) < rng.uniform(0.005, 0.04, (n_variants, 1))).astype(np.int8)
    counts[::2][batch & (rng.random((len(counts[::2]), n)) < 0.8)] = -1
    trait = 1.5 * batch + rng.normal(size=n) if kind == "quantitative" else rng.random(n) < np.where(batch, 0.8, 0.2)
    options = {"quantitative": kind == "quantitative", "covariates": rng.normal(size=n) if kind == "adjusted" else None}
    return counts, trait, options | {"max_missing": 1}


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
    return scan(counts, per_set, trait, quantitative=kind != "binary", covariates=second * 1).p_value.tolist()


def unruly_p(kind, adjusted, n_sets, seed, n=4000, per_set=30):
    """A null scan's p-values, and a search's least. A population has more of the trait, and of half the variants."""
    rng = np.random.default_rng([14, seed])
    second, age = (rng.random(n) < 0.3) & adjusted, rng.normal(size=n)
    rates = np.minimum(rng.zipf(1.7, (n_sets * per_set, 1)), 40) / n * np.ones(n, np.float32)
    rates[::2] *= np.where(second, 5, 1)
    counts, trait = (
        (rng.random(rates.shape, np.float32) < rates).astype(np.int8),
        UNRULY[kind](0.5 * age + 0.5 * second + rng.normal(size=n)),
    )
    options = {"quantitative": True, "covariates": np.column_stack([age, second]) if adjusted else None}
    searched = min(find_bins(counts[:300].T, trait, **options).p_value, default=1)
    return scan(counts, per_set, trait, **options).p_value.to_numpy(), searched


def power_p(share, ratio, mixed, seed, n=5000):
    """(burden p, combined p) for 50 variants, most with one or two carriers, of which a share is causal."""
    rng = np.random.default_rng([11, seed])
    counts = np.zeros((50, n), np.int8)
    for row, carriers in zip(counts, np.minimum(rng.zipf(1.7, 50), 50)):
        row[rng.choice(n, carriers, replace=False)] = 1
    effects = np.log(ratio) * (np.arange(50) < 50 * share) * (rng.choice([-1, 1], 50) if mixed else 1)
    odds = 0.3 / 0.7 * np.exp(effects @ counts)
    row = scan(counts, 50, rng.random(n) < odds / (1 + odds)).iloc[0]
    return row.p_burden, row.p_value
