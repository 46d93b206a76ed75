"""Each fast score against a library or a slow, obvious twin."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

from rvkit.data.calls import Calls
from rvkit.rare.chisquare import ChiSquare
from rvkit.rare.cohort import Cohort
from rvkit.rare.multisurf import multisurf
from rvkit.rare.null_models.base import SHIFTS, Observations, fit_null_model
from rvkit.rare.parameters import RareParameters
from rvkit.rare.resampling import Resampler
from rvkit.rare.scores.evidence import Tables
from rvkit.rare.search.evolve import evolve, first_population
from rvkit.rare.significance import q_values

SEEDS = st.integers(0, 10**6)


def example(seed, n=150, features=8, kind="plain"):
    rng = np.random.default_rng(seed)
    counts = np.vstack([rng.binomial(2, 0.05, (features, n)), rng.binomial(2, 0.4, (2, n))]).astype(np.int8)
    counts[np.arange(features), np.arange(features)] = 1
    calls = Calls.from_dense(counts, np.zeros(len(counts), bool))
    covariates = rng.normal(size=(n, 2)) + counts[:2].T
    y = covariates[:, 0] + counts[2] + rng.logistic(size=n)
    quantitative = kind == "quantitative"
    trait = fit_null_model(
        Observations(y if quantitative else y > 0.5, quantitative, None if kind == "plain" else covariates)
    )
    return counts, Cohort.of(calls, np.arange(features), features + np.arange(2)), trait


def all_bins(features):
    return np.array(list(itertools.product((0, 1), repeat=features))[1:], np.uint8)


@pytest.mark.parametrize(
    ("n", "features", "continuous"), [(120, 13, 0), (120, 13, 3), (90, 4, 4), (700, 2, 0), (40, 260, 1), (60, 1, 0)]
)
def test_multisurf_equals_skrebate(n, features, continuous):
    skrebate, rng = pytest.importorskip("skrebate"), np.random.default_rng(n)
    values = rng.poisson(0.3, (features, n)).astype(np.int32)
    values[:continuous] = rng.integers(30, size=(continuous, n))
    values[-1] *= 256  # few values, far apart
    cases = rng.random(n) < 0.2 + 0.5 * (values[0] > values[0].mean())

    def theirs(rows):
        return skrebate.MultiSURF().fit(rows.T.astype(float), cases.astype(int)).feature_importances_

    assert multisurf(values, cases, features, False) == pytest.approx(theirs(values), abs=1e-9)
    assert multisurf(values[:, ::-1].copy(), cases[::-1].copy(), features, False) == pytest.approx(
        theirs(values), abs=1e-9
    )
    if features > 3:
        alone = [theirs(values[[b, *range(2, features)]])[0] for b in range(2)]
        assert multisurf(values, cases, 2, True) == pytest.approx(alone, abs=1e-9)


def test_chi_square_equals_scikit_learn():
    chi2 = pytest.importorskip("sklearn.feature_selection").chi2
    counts, cohort, trait = example(0)
    assert ChiSquare.of(cohort, trait)(all_bins(8)) == pytest.approx(chi2((all_bins(8) @ counts[:8]).T, trait.y)[0])


@given(SEEDS, st.sampled_from(["plain", "adjusted", "quantitative"]))
def test_the_best_prefix_is_the_best_of_all_bins(seed, kind):
    _, cohort, trait = example(seed, kind=kind)
    statistic = ChiSquare.of(cohort, trait)
    assert statistic.of_bin(statistic.best_bins()[0]) == pytest.approx(statistic(all_bins(8)).max())


@pytest.mark.parametrize("kind", ["plain", "adjusted", "quantitative"])
def test_resamples_equal_whole_draws_with_the_covariates_projected_out(kind):
    counts, cohort, trait = example(1, n=400, features=6, kind=kind)
    statistic, rng, bins = ChiSquare.of(cohort, trait), np.random.default_rng(2), all_bins(6)
    if kind == "plain":
        residuals = rng.permuted(np.tile(trait.y - trait.mean, (8000, 1)), axis=1)
    elif kind == "adjusted":
        residuals = (rng.random((8000, 400)) < trait.mean) - trait.mean
    else:
        residuals = rng.choice(trait.standardised, (8000, 400)) * np.sqrt(trait.variance)
    residuals -= residuals @ trait.basis @ trait.response.T
    slow = (residuals @ counts[:6].T @ bins.T) ** 2 / (bins @ statistic.w)
    fast = Resampler(cohort, trait, statistic, rng).draw(8000, 0)
    for ours, theirs in zip(fast, (slow.max(axis=1), slow[:, -1])):
        assert stats.ks_2samp(ours.round(3), theirs.round(3)).pvalue > 1e-3


@pytest.mark.parametrize("kind", ["plain", "adjusted"])
@pytest.mark.parametrize("context", [-1, 1])
def test_evidence_equals_its_definition_and_climbs_to_a_peak(kind, context):
    counts, cohort, trait = example(3, kind=kind)
    strata = counts[8 + context] if context >= 0 else 0 * counts[0]
    means = trait.mean.copy()
    for rows in (strata == genotype for genotype in range(3)) if context >= 0 else ():  # the partner's own effect
        odds, cases = special.logit(means[rows]), trait.y[rows].sum()
        own_effect = optimize.brentq(lambda b, odds=odds, cases=cases: special.expit(odds + b).sum() - cases, -9, 9)
        means[rows] = special.expit(odds + own_effect)

    def likelihood(cells):
        total = 0
        for cell in np.unique(cells):
            y, mean = trait.y[cells == cell], means[cells == cell]
            if kind == "plain":
                total += special.betaln(y.sum() + 0.5, len(y) - y.sum() + 0.5) - special.betaln(0.5, 0.5)
            else:
                shifted = special.expit(special.logit(mean) + np.append(SHIFTS, 0)[:, None])
                total += math.log(
                    np.prod(stats.bernoulli.pmf(y, shifted) / stats.bernoulli.pmf(y, mean), axis=1).mean()
                )
        return total

    def slow(row):
        k = int(row.sum())
        prior = math.comb(8, k) * (k + 1) * (1 if kind == "plain" else k) * (4 if context >= 0 else 1)
        return likelihood(4 * strata + np.minimum(row @ counts[:8], 3)) - likelihood(strata) - math.log(prior)

    evidence, bins = Tables(cohort, trait, (1, 8)), all_bins(8)
    scores = evidence.scores(bins, context)
    assert scores[::9] == pytest.approx([slow(row) for row in bins[::9]])
    score, peak = evidence.climb(np.arange(5), context, 100)
    distance = (bins != peak).sum(axis=1)
    neighbours = (distance <= 1) | ((distance == 2) & (bins.sum(axis=1) == peak.sum()))
    assert score == pytest.approx(scores[neighbours].max())


@given(SEEDS)
def test_carriers_get_fishers_p(seed):
    counts, _, trait = example(seed)
    for within in (None, counts[8] == 1):
        rows = slice(None) if within is None else within
        table = [[((counts[2] > 0) == c)[rows] @ (trait.y == y)[rows].astype(int) for y in (0, 1)] for c in (0, 1)]
        ours = math.exp(trait.carrier_test(within)(np.flatnonzero(counts[2])).log_p)
        assert ours == pytest.approx(stats.fisher_exact(table).pvalue)


def test_carriers_with_covariates_get_the_exact_tail_within_a_few_percent():
    _, _, trait = example(4, kind="adjusted")
    for controls in (1, 4, 10):
        carriers = np.concatenate([np.flatnonzero(trait.y)[:25], np.flatnonzero(1 - trait.y)[:controls]])
        exact = 2 * stats.poisson_binom(trait.mean[carriers]).sf(24)
        assert math.exp(trait.carrier_test()(carriers).log_p) == pytest.approx(exact, rel=0.1)


def test_missing_calls_are_imputed_by_the_mean():
    chi2 = pytest.importorskip("sklearn.feature_selection").chi2
    counts, _, trait = example(0)
    counts = np.where(np.arange(150) % 7 == np.arange(8)[:, None], -1, counts[:8]).astype(np.int8)
    imputed = np.where(counts < 0, np.ma.masked_less(counts, 0).mean(axis=1).data[:, None], counts)
    statistic = ChiSquare.of(Cohort.of(Calls.from_dense(counts), np.arange(8)), trait)
    assert statistic(all_bins(8)) == pytest.approx(chi2((all_bins(8) @ imputed).T, trait.y)[0])


@pytest.mark.parametrize("quantitative", [False, True])
def test_an_offset_is_a_covariate_whose_effect_is_known(quantitative):
    rng = np.random.default_rng(6)
    offset = rng.normal(size=20_000)
    y = offset + rng.logistic(size=20_000)
    y = y if quantitative else y > 0
    known, fitted = (
        fit_null_model(Observations(y, quantitative, **{name: values}))
        for name, values in (("offset", offset), ("covariates", offset[:, None]))
    )
    assert np.corrcoef(known.residuals, fitted.residuals)[0, 1] > 0.999 > np.corrcoef(known.residuals, y)[0, 1]


def test_q_values_equal_scipys():
    p = np.random.default_rng(5).random(50) ** 3
    assert q_values(np.append(p, np.nan))[:-1] == pytest.approx(stats.false_discovery_control(p))


@given(SEEDS, st.integers(1, 6), st.integers(0, 8), st.integers(2, 21), *[st.sampled_from([0, 0.1, 0.8, 1])] * 3)
def test_every_generation_keeps_its_size_and_the_limits(seed, least, room, population, crossover, mutation, elitism):
    rates = {"crossover": crossover, "mutation": mutation, "elitism": elitism}
    plan = RareParameters(iterations=8, population=population, min_bin_size=least, max_bin_size=least + room, **rates)
    rng = np.random.default_rng(seed)
    worth, seen = rng.normal(size=40), []

    def score(bins):
        seen.append(bins)
        return bins @ worth

    _, history = evolve(plan, first_population(plan, 40, [], rng), score, rng, rescore=True)
    for bins in seen:
        assert len(np.unique(bins, axis=0)) == population and bins.max() == 1
        assert least <= bins.sum(axis=1).min() and bins.sum(axis=1).max() <= least + room
    assert round(elitism * population) == 0 or (np.diff([best for best, _ in history]) > -1e-9).all()


@given(SEEDS)
def test_calls_count_the_minor_allele_of_the_chosen_samples(seed):
    rng = np.random.default_rng(seed)
    dense = rng.binomial(2, rng.random((12, 1)), (12, 30)).astype(np.int8)
    dense[rng.random(dense.shape) < 0.1] = -127
    rows = np.flatnonzero(rng.random(30) < 0.7)
    calls, part = Calls.from_dense(dense).samples(rows).minor(), dense[:, rows]
    major = np.where(part < 0, 0, part).sum(axis=1) > (part >= 0).sum(axis=1)
    assert (calls.flipped == major).all()
    assert (np.where(part < 0, 3, np.where(major[:, None], 2 - part, part)) == calls.matrix.toarray().T).all()
