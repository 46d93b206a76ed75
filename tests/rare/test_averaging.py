"""The scan's Bayes factor, its p-value and its probabilities, against slow and obvious twins."""

import itertools

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

from rvkit.data.annotations import DAMAGING, LOF, MISSENSE, SYNONYMOUS, UNKNOWN, annotation_classes, severity
from rvkit.data.calls import Calls
from rvkit.rare.averaging.bayes_factor import LANES, BayesFactor
from rvkit.rare.averaging.model import BinModel
from rvkit.rare.averaging.p_value import p_value
from rvkit.rare.averaging.posterior import Posterior
from rvkit.rare.averaging.prior import LADDER, NO_EFFECT, SCATTER, SCATTERED_STEPS
from rvkit.rare.cohort import Cohort
from rvkit.rare.null_models.base import Observations, fit_null_model
from rvkit.rare.set_tests.base import combine

from studies import plain_log_bayes_factors, scan, with_excess

KINDS = pytest.mark.parametrize("quantitative", [False, True], ids=["disease", "measurement"])
LABELS = ["missense", "LoF", "synonymous", "missense", "stop_gained", "other"]


def small_set(quantitative, effect=1.0, n=3000):
    """The genotypes, the set's model and the null model. Some samples carry two variants."""
    rng = np.random.default_rng(5)
    counts = np.zeros((len(LABELS), n), np.int8)
    for row, carriers in zip(counts, (1, 12, 25, 3, 2, 9)):
        row[rng.choice(150, carriers, replace=False)] = 1
    age = rng.normal(size=n)
    liability = 0.5 * age + effect * (counts[1] + counts[3])
    y = liability + rng.normal(size=n) if quantitative else rng.random(n) < expit(2 * liability - 2)
    cohort = Cohort.of(Calls.from_dense(counts), np.arange(len(counts)))
    return counts, BinModel.of(cohort, LABELS), fit_null_model(Observations(y, quantitative, age[:, None]))


def test_a_carrier_goes_to_its_severest_and_then_rarest_variant():
    counts, model, _ = small_set(True)
    carriers = model.carriers
    assert carriers.features.tolist() == [4, 1, 0, 3, 5, 2]
    assert sorted(carriers.rows) == np.flatnonzero(counts.any(axis=0)).tolist() and len(carriers.rows) < counts.sum()
    assert (counts[carriers.features][:, carriers.rows].argmax(axis=0) == carriers.owners).all()


def test_a_diseases_ratios_are_those_of_the_logistic_model():
    _, model, null = small_set(False)
    likelihood, carriers = model.likelihood(null), model.carriers
    y, chances = null.y[carriers.rows], null.mean[carriers.rows]
    for direction, step in itertools.product((0, 1), range(len(LADDER))):
        shifted = expit(np.log(chances / (1 - chances)) + (1, -1)[direction] * likelihood.unit * LADDER[step])
        ratios = stats.bernoulli.logpmf(y, shifted) - stats.bernoulli.logpmf(y, chances)
        assert likelihood.log_ratios()[:, direction, step] == pytest.approx(carriers.sums(ratios))


@KINDS
def test_the_bayes_factor_and_the_probabilities_are_sums_over_all_bins(quantitative):
    _, model, null = small_set(quantitative, 1.6)
    prior, likelihood = model.prior, model.likelihood(null)
    scattered = np.exp(likelihood.log_ratios())[..., SCATTERED_STEPS] @ SCATTER
    bins = np.array(list(itertools.product(range(3), repeat=len(LABELS))))  # each variant is up, down or out
    state_chances = np.column_stack([prior.option_chances, 1 - prior.option_chances.sum(axis=1)])
    by_class = [state_chances[:, bins[:, prior.classes == kind]].prod(axis=2) for kind in range(prior.classes[-1] + 1)]
    bin_priors = sum(
        weight * np.prod([own @ chances for own, chances in zip(options, by_class)], axis=0)
        for weight, options in zip(prior.hypotheses, prior.options)
    )
    assert bin_priors.sum() == pytest.approx(1)

    total, up = 0, np.zeros(len(LABELS))
    for steps in prior.steps:
        ratios = [[1, 1, 1] if step == NO_EFFECT else [*own[:, step], 1] for own, step in zip(scattered, steps)]
        terms = bin_priors * np.array(ratios)[np.arange(len(LABELS)), bins].prod(axis=1) / len(prior.steps)
        total, up = total + terms.sum(), up + terms @ (bins == 0) * (steps != NO_EFFECT)
    posterior = Posterior.of(prior, likelihood)
    assert total > 10 and posterior.log_bayes_factor == pytest.approx(np.log(total))
    assert BayesFactor(prior, likelihood).logs(np.tile(likelihood.excess[:, None], LANES)) == pytest.approx(
        np.log(total)
    )
    assert posterior.up == pytest.approx(up / total)


@KINDS
def test_the_sampled_p_value_agrees_with_plain_simulation(quantitative):
    _, model, null = small_set(quantitative, 0)
    likelihood = model.likelihood(null)
    logs, excess = plain_log_bayes_factors(model.prior, likelihood, 400_000, np.random.default_rng(1))
    for rank in (400, 8000):
        chosen = np.argsort(-logs)[rank]
        observed = with_excess(likelihood, excess[:, chosen])
        sampled = [p_value(model.prior, observed, 10**6, np.random.default_rng(seed)) for seed in range(12)]
        assert np.mean(sampled) == pytest.approx(np.mean(logs >= logs[chosen] - 1e-9), rel=0.15)


@KINDS
def test_a_strong_set_has_no_floor_and_varies_little_between_seeds(quantitative):
    _, model, null = small_set(quantitative, 2.5)
    p = [p_value(model.prior, model.likelihood(null), 10**6, np.random.default_rng(seed)) for seed in range(20)]
    assert max(p) < min(1e-9, np.exp(-model.posterior(null).log_bayes_factor)) and np.std(p) < 0.1 * np.mean(p)


def test_linked_variants_share_their_probability():
    rng = np.random.default_rng(4)
    counts = rng.binomial(1, 0.002, (40, 5000))
    counts[:8] = 0
    counts[0, :40] = 1
    counts[range(1, 5), :40] = np.repeat(np.eye(4), 10, axis=1)  # four passengers cover it
    counts[5:8, 100:140] = 1  # triplets
    for causal, expected in ((0, [1, 0, 0, 0, 0, 0, 0, 0]), (5, [0, 0, 0, 0, 0, 1 / 3, 1 / 3, 1 / 3])):
        null = fit_null_model(Observations(2 * counts[causal] + rng.normal(size=5000), True))
        model = BinModel.of(Cohort.of(Calls.from_dense(counts.astype(np.int8)), np.arange(40)), [""] * 40)
        assert model.posterior(null).up[:8] == pytest.approx(expected, abs=0.1)


def test_few_draws_never_make_a_strong_set_weak():
    _, model, null = small_set(True, 2.5)
    rng = np.random.default_rng(0)
    assert all(p_value(model.prior, model.likelihood(null), most, rng) < 1e-6 for most in (0, 10, 64, 100, 1000))


def test_the_burden_test_is_the_regression_on_allele_counts():
    rng = np.random.default_rng(2)
    counts, age = rng.binomial(2, 0.02, (30, 4000)), rng.normal(size=4000)
    burden = counts.sum(axis=0)
    age += 0.5 * burden
    level = 0.06 * burden + age + rng.normal(size=4000)
    residuals = [values - np.polyval(np.polyfit(age, values, 1), age) for values in (burden, level)]
    found = scan(counts, 30, level, quantitative=True, covariates=age).p_burden[0]
    assert found < 0.01 and np.log(found) == pytest.approx(np.log(stats.pearsonr(*residuals).pvalue), rel=0.03)

    cases = rng.random(4000) < 0.3 * 1.09**burden
    trend = 2 * stats.norm.sf(stats.pearsonr(burden, cases).statistic * np.sqrt(4000))  # Cochran and Armitage's
    assert trend < 0.01 and np.log(scan(counts, 30, cases).p_burden[0]) == pytest.approx(np.log(trend), rel=0.03)


def test_the_burden_test_of_few_carriers_is_nearly_fishers():
    counts, cases = np.zeros((8, 5000), np.int8), np.arange(5000) < 50
    counts[range(8), [0, 1, 2, 100, 101, 102, 103, 104]] = 1
    exact = stats.fisher_exact([[3, 5], [47, 4945]]).pvalue
    assert scan(counts, 8, cases).p_burden[0] == pytest.approx(exact, rel=0.2)


def test_the_combined_p_value_keeps_its_error_rate():
    rng = np.random.default_rng(3)
    p = np.array([combine(dict(zip(("p_bin", "p_burden", "p_epistasis"), own)))[0] for own in rng.random((50_000, 3))])
    assert [np.mean(p < level) for level in (0.01, 0.05, 0.5)] == pytest.approx([0.01, 0.05, 0.5], rel=0.1)
    assert combine({"p_bin": 0.5, "p_burden": 1e-9, "p_epistasis": np.nan}) == (pytest.approx(2e-8), "p_burden")


@pytest.mark.parametrize(
    ("kind", "labels"),
    [
        (LOF, "LoF pLoF PTV stop_gained frameshift_variant splice_donor_variant missense_variant&stop_gained HIGH"),
        (DAMAGING, "damaging_missense missense(5/5) Deleterious start_lost"),
        (
            MISSENSE,
            "missense missense(0/5) nonsynonymous_SNV non-damaging_missense inframe_deletion",
        ),
        (MISSENSE, "missense_high non-frameshift_deletion"),
        (SYNONYMOUS, "synonymous synonymous_variant Syn silent"),
        (UNKNOWN, "non-LoF non-PTV High_CADD intron_variant splice_donor_5th_base_variant class3 3_prime_UTR_variant"),
    ],
)
def test_labels_have_their_severities(kind, labels):
    assert {label: severity(label) for label in labels.split()} == dict.fromkeys(labels.split(), kind)


def test_a_label_for_each_variant_makes_few_classes():
    assert len(annotation_classes([f"score{i}" for i in range(500)])[1]) == 7
