"""RARE's two simulators: a planted bin that acts alone, or only together with a common feature."""

import math
from dataclasses import dataclass

import numpy as np

from rvkit.errors import UsageError
from rvkit.simulate.parameters import SimulationParameters

BIN_GENOTYPES = ("AA", "Aa", "aa")
COMMON_GENOTYPES = ("BB", "Bb", "bb")
SUM_TOLERANCE = 0.011  # lets 0.33,0.33,0.33 pass
TWO_LOCUS = tuple(a + b for a in BIN_GENOTYPES for b in COMMON_GENOTYPES)


@dataclass(frozen=True)
class Simulated:
    """A cohort whose first features are the planted bin."""

    names: list[str]
    counts: np.ndarray  # features x samples
    cases: np.ndarray
    two_locus: np.ndarray | None = None  # each sample's index into TWO_LOCUS


def rare_counts(rng: np.random.Generator, instances: int, features: int, maf_cutoff: float) -> np.ndarray:
    """Features x samples, with every MAF above 0 and strictly below the cutoff."""
    most = math.ceil(round(2 * maf_cutoff * instances, 9)) - 1
    if most < 1:
        raise UsageError(f"no MAF below {maf_cutoff:g} exists in {instances} samples; raise `instances`.")
    counts = np.zeros((features, instances), np.int8)
    for feature in counts:
        alleles = min(max(round(rng.uniform(0, 2 * maf_cutoff) * instances), 1), most)
        homozygotes = int(alleles * rng.uniform(0, 0.5)) // 2
        carriers = rng.choice(instances, alleles - homozygotes, replace=False)
        feature[carriers] = 1
        feature[carriers[:homozygotes]] = 2
    return counts


def univariate(parameters: SimulationParameters, rng: np.random.Generator) -> Simulated:
    """Cases are the samples whose bin value is at least its mean, or its median."""
    names, counts, value = _planted(parameters, rng)
    return Simulated(names, counts, _with_noise(value >= _centre(value, parameters), parameters, rng))


def epistatic(parameters: SimulationParameters, rng: np.random.Generator) -> Simulated:
    """Cases are the samples with one of the listed pairs of the bin's genotype and a common feature's."""
    if len(parameters.genotype_frequencies) != 3 or abs(sum(parameters.genotype_frequencies) - 1) > SUM_TOLERANCE:
        raise UsageError("`genotype_frequencies` takes three shares that sum to 1, such as 0.25,0.5,0.25.")
    if unknown := set(parameters.disease_genotypes) - set(TWO_LOCUS):
        raise UsageError(f"`disease_genotypes` has '{min(unknown)}'; choose from {','.join(TWO_LOCUS)}.")
    names, counts, value = _planted(parameters, rng)
    bin_genotype = (value > 0).astype(int) + (value >= _centre(value[value > 0], parameters))
    shares = np.cumsum(parameters.genotype_frequencies) / sum(parameters.genotype_frequencies)
    common = np.searchsorted(shares, (rng.permutation(parameters.instances) + 0.5) / parameters.instances)
    two_locus = 3 * bin_genotype + common
    cases = _with_noise(np.isin(TWO_LOCUS, parameters.disease_genotypes)[two_locus], parameters, rng)
    return Simulated([*names, "Common_Feature"], np.vstack([counts, common.astype(np.int8)]), cases, two_locus)


def penetrances(data: Simulated) -> list[tuple[str, float, float]]:
    """(genotype, frequency, penetrance) for the nine, the six marginal ones, and all samples."""
    assert data.two_locus is not None
    groups = {name: data.two_locus == index for index, name in enumerate(TWO_LOCUS)}
    groups |= {name: data.two_locus // 3 == index for index, name in enumerate(BIN_GENOTYPES)}
    groups |= {name: data.two_locus % 3 == index for index, name in enumerate(COMMON_GENOTYPES)}
    groups["all"] = np.ones_like(data.cases)
    return [(name, rows.mean(), data.cases[rows].mean() if rows.any() else math.nan) for name, rows in groups.items()]


def _planted(parameters: SimulationParameters, rng: np.random.Generator) -> tuple[list[str], np.ndarray, np.ndarray]:
    if parameters.bin_size > parameters.features:
        raise UsageError(f"`bin_size={parameters.bin_size}` is more than `features={parameters.features}`; lower it.")
    counts = rare_counts(rng, parameters.instances, parameters.features, parameters.maf_cutoff)
    names = [f"P_{i + 1}" for i in range(parameters.bin_size)]
    names += [f"R_{i + 1}" for i in range(parameters.features - parameters.bin_size)]
    return names, counts, counts[: parameters.bin_size].sum(axis=0)


def _centre(values: np.ndarray, parameters: SimulationParameters) -> float:
    return float(values.mean() if parameters.cutoff == "mean" else np.median(values))


def _with_noise(cases: np.ndarray, parameters: SimulationParameters, rng: np.random.Generator) -> np.ndarray:
    if cases.all() or not cases.any():
        remedy = "the median bin value is 0, so use `cutoff='mean'` or a larger `bin_size`"
        if parameters.cutoff == "mean" or parameters.disease_genotypes != SimulationParameters.disease_genotypes:
            remedy = "change `disease_genotypes` or raise `instances`"
        raise UsageError(f"these settings leave one class only: {remedy}.")
    return cases ^ (rng.random(len(cases)) < parameters.noise)
