"""RARE's two simulators: a planted bin that acts alone, or only together with a common feature."""

import math
from dataclasses import dataclass

import numpy as np

from rvkit.errors import UsageError

BIN_GENOTYPES = ("AA", "Aa", "aa")
COMMON_GENOTYPES = ("BB", "Bb", "bb")
TWO_LOCUS = tuple(a + b for a in BIN_GENOTYPES for b in COMMON_GENOTYPES)


@dataclass(frozen=True)
class Plan:
    instances: int = 1000
    features: int = 50
    bin_size: int = 10
    maf_cutoff: float = 0.05
    cutoff: str = "mean"
    noise: float = 0.0
    genotype_frequencies: tuple[float, ...] = (0.25, 0.5, 0.25)
    disease_genotypes: tuple[str, ...] = ("AABB", "aaBB", "AaBb", "AAbb", "aabb")


@dataclass(frozen=True)
class Simulated:
    names: list[str]
    counts: np.ndarray  # features x samples
    cases: np.ndarray
    two_locus: np.ndarray | None = None  # each sample's index into TWO_LOCUS


def rare_counts(rng: np.random.Generator, instances: int, features: int, maf_cutoff: float) -> np.ndarray:
    """Features x samples, with every MAF above 0 and strictly below the cutoff."""
    most = math.ceil(round(2 * maf_cutoff * instances, 9)) - 1
    if most < 1:
        raise UsageError(f"no MAF below {maf_cutoff:g} exists in {instances} samples; raise --instances.")
    counts = np.zeros((features, instances), np.int8)
    for feature in counts:
        alleles = min(max(round(rng.uniform(0, 2 * maf_cutoff) * instances), 1), most)
        homozygotes = int(alleles * rng.uniform(0, 0.5)) // 2
        carriers = rng.choice(instances, alleles - homozygotes, replace=False)
        feature[carriers] = 1
        feature[carriers[:homozygotes]] = 2
    return counts


def univariate(plan: Plan, rng: np.random.Generator) -> Simulated:
    names, counts, value = _planted(plan, rng)
    return Simulated(names, counts, _with_noise(value >= _centre(value, plan), plan, rng))


def epistatic(plan: Plan, rng: np.random.Generator) -> Simulated:
    if len(plan.genotype_frequencies) != 3 or abs(sum(plan.genotype_frequencies) - 1) > 0.011:
        raise UsageError("--genotype-frequencies takes three shares that sum to 1, such as 0.25,0.5,0.25.")
    if unknown := set(plan.disease_genotypes) - set(TWO_LOCUS):
        raise UsageError(f"--disease-genotypes has '{min(unknown)}'; choose from {','.join(TWO_LOCUS)}.")
    names, counts, value = _planted(plan, rng)
    bin_genotype = (value > 0).astype(int) + (value >= _centre(value[value > 0], plan))
    shares = np.cumsum(plan.genotype_frequencies) / sum(plan.genotype_frequencies)
    common = np.searchsorted(shares, (rng.permutation(plan.instances) + 0.5) / plan.instances)
    two_locus = 3 * bin_genotype + common
    cases = _with_noise(np.isin(TWO_LOCUS, plan.disease_genotypes)[two_locus], plan, rng)
    return Simulated([*names, "Common_Feature"], np.vstack([counts, common.astype(np.int8)]), cases, two_locus)


def penetrances(data: Simulated) -> list[tuple[str, float, float]]:
    """(genotype, frequency, penetrance) for the nine, the six marginal ones, and all samples."""
    assert data.two_locus is not None
    groups = {name: data.two_locus == index for index, name in enumerate(TWO_LOCUS)}
    groups |= {name: data.two_locus // 3 == index for index, name in enumerate(BIN_GENOTYPES)}
    groups |= {name: data.two_locus % 3 == index for index, name in enumerate(COMMON_GENOTYPES)}
    groups["all"] = np.ones_like(data.cases)
    return [(name, rows.mean(), data.cases[rows].mean() if rows.any() else math.nan) for name, rows in groups.items()]


def _planted(plan: Plan, rng: np.random.Generator) -> tuple[list[str], np.ndarray, np.ndarray]:
    if plan.bin_size > plan.features:
        raise UsageError(f"--bin-size {plan.bin_size} is more than --features {plan.features}; lower it.")
    counts = rare_counts(rng, plan.instances, plan.features, plan.maf_cutoff)
    names = [f"P_{i + 1}" for i in range(plan.bin_size)]
    names += [f"R_{i + 1}" for i in range(plan.features - plan.bin_size)]
    return names, counts, counts[: plan.bin_size].sum(axis=0)


def _centre(values: np.ndarray, plan: Plan) -> float:
    return float(values.mean() if plan.cutoff == "mean" else np.median(values))


def _with_noise(cases: np.ndarray, plan: Plan, rng: np.random.Generator) -> np.ndarray:
    if cases.all() or not cases.any():
        remedy = "the median bin value is 0, so use --cutoff mean or a larger --bin-size"
        if plan.cutoff == "mean" or plan.disease_genotypes != Plan.disease_genotypes:
            remedy = "change --disease-genotypes or raise --instances"
        raise UsageError(f"these settings leave one class only: {remedy}.")
    return cases ^ (rng.random(len(cases)) < plan.noise)
