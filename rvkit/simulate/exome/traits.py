"""A simulated exome study's measurements and diseases."""

import numpy as np

from rvkit.simulate.exome.samples import MEAN_AGE, SD_AGE, Samples

AGE_EFFECT, SEX_EFFECT = 0.3, 0.3  # per SD of age, and between the sexes; in SDs or log-odds
MINORITY_SHIFT, MINORITY_SD = 1.0, 2.0  # of a measurement in the smaller populations
MINORITY_ODDS_RATIO = 4.0
BATCH_EFFECT = 0.5  # where the batch lacks calls, it also has more of each trait
SIBLING_SHARE = 0.25  # of a measurement's variance: half of a heritability of one half
SIBLING_LOG_ODDS = 1.0  # the SD of what a sibship shares


def measurement(
    rng: np.random.Generator, samples: Samples, genetic: np.ndarray, skew: float, has_batch: bool
) -> np.ndarray:
    """Effects are in SDs of the noise, which is normal, or a gamma variable with this skewness."""
    n, is_minority = len(samples), samples.population > 0
    noise = (rng.gamma(4 / skew**2, size=n) - 4 / skew**2) * skew / 2 if skew else rng.normal(size=n)
    if samples.are_related:
        noise = np.sqrt(1 - SIBLING_SHARE) * noise + np.sqrt(SIBLING_SHARE) * rng.normal(size=n)[samples.family]
    spread = np.where(is_minority, MINORITY_SD, 1)
    return (_background(samples, has_batch) + MINORITY_SHIFT * is_minority + spread * (genetic + noise)).round(5)


def disease(
    rng: np.random.Generator, samples: Samples, genetic: np.ndarray, prevalence: float, has_batch: bool
) -> np.ndarray:
    """A logistic model, whose intercept gives exactly this share of cases."""
    n = len(samples)
    liability = _background(samples, has_batch) + np.log(MINORITY_ODDS_RATIO) * (samples.population > 0) + genetic
    if samples.are_related:
        liability += rng.normal(0, SIBLING_LOG_ODDS, n)[samples.family]
    liability += rng.logistic(size=n)
    return (liability > np.quantile(liability, 1 - prevalence)).view(np.int8)


def _background(samples: Samples, has_batch: bool) -> np.ndarray:
    age, sex = samples.covariates["age"], samples.covariates["sex"]
    return AGE_EFFECT * (age - MEAN_AGE) / SD_AGE + SEX_EFFECT * sex + BATCH_EFFECT * has_batch * samples.in_batch
