"""Small seeded versions of the studies in tests/bench/."""

import numpy as np
import pytest

from studies import (
    EPISTATIC,
    PAPER_EPISTATIC,
    UNRULY,
    Plan,
    confounded_p,
    find_bins,
    missing_batch,
    null_p,
    power_p,
    recovery,
    scan,
    sparse_signal_p,
    top_bin_with_common,
    unruly_p,
)

KINDS = pytest.mark.parametrize("kind", ["plain", "adjusted", "quantitative"])


@pytest.mark.parametrize(
    ("plan", "least"), [(Plan(), 0.87), (Plan(noise=0.05), 0.78), (Plan(noise=0.1), 0.66), (EPISTATIC, 0.97)]
)
def test_the_planted_bin_is_recovered(plan, least):
    exact, recall, bystanders, significant = np.mean([recovery(plan, seed) for seed in range(50)], axis=0)
    assert exact >= least and recall >= 0.97 and bystanders < 0.25 and significant == 1


@pytest.mark.parametrize("scoring", ["evidence", "univariate", "relief", "relief-bin"])
def test_null_data_are_seldom_significant_and_signals_are(scoring):
    p = [null_p(kind, scoring, seed) for kind in ("balanced", "1 case in 100", "common effect") for seed in range(35)]
    assert np.mean(np.array(p) < 0.05) <= 0.073
    assert recovery(EPISTATIC if scoring == "relief-bin" else Plan(), 0, {"scoring": scoring, "iterations": 200})[-1]


def test_the_null_p_value_is_twice_a_uniform_one():
    p = np.array([null_p("balanced", "univariate", seed) for seed in range(150)])
    assert 0.15 < np.mean(p < 0.5) < 0.35


@pytest.mark.parametrize("kind", ["binary", "unequal variances", "skewed"])
def test_a_confounder_that_is_a_covariate_makes_no_false_positives(kind):
    p = np.concatenate([confounded_p(kind, 250, seed) for seed in range(4)])
    assert 0.025 < np.mean(p < 0.05) <= 0.073 and 0.45 < np.median(p) < 0.55 and np.mean(p == 1) < 0.01


@pytest.mark.parametrize("adjusted", [False, True])
@pytest.mark.parametrize("kind", UNRULY)
def test_tied_and_skewed_measurements_make_no_false_positives(kind, adjusted):
    p, searched = unruly_p(kind, adjusted, 200, 0)
    assert p.min() > 1e-5 and np.mean(p < 0.05) < 0.1 and 0.38 < np.median(p) < 0.62 and searched > 0.01


def test_five_of_two_thousand_features_are_detected():
    assert all(sparse_signal_p(seed) < 0.05 for seed in range(3))


def test_a_scan_finds_one_variant_in_a_crowded_set():
    rng = np.random.default_rng(0)
    counts = rng.binomial(1, np.linspace(0.002, 0.02, 1000)[:, None], (1000, 4000))
    row = scan(counts, 1000, rng.random(4000) < 0.2 + 0.5 * counts[-1]).iloc[0]
    assert row.features == "999" and row.p_value < 1e-8 and min(row.p_bin, row.p_burden) > 1e-3


def test_mixed_directions_beat_the_burden_test():
    burden, combined = np.mean(np.array([power_p(1, 5, True, seed) for seed in range(20)]) < 1e-3, axis=0)
    assert combined > burden + 0.2


@KINDS
@pytest.mark.parametrize("linked", [False, True])
def test_an_additive_common_variant_is_seldom_named_as_a_partner(kind, linked):
    bins = [top_bin_with_common(kind, linked, seed) for seed in range(40)]
    assert all(found.p_value < 0.05 for found in bins)
    assert np.mean([found.interacts_with != "" for found in bins]) <= 0.05


@KINDS
def test_a_sign_reversing_interaction_is_named(kind):
    for found in (top_bin_with_common(kind, False, seed, reversal=2) for seed in range(5)):
        assert (found.interacts_with, found.direction) == ("common", "depends") and found.p_interaction < 0.05
        assert found.partner_directions.split(",")[::2] in (["protective", "harmful"], ["lower", "higher"])


def test_relief_bin_recovers_the_epistatic_bin():
    assert recovery(EPISTATIC, 900, {"scoring": "relief-bin", **PAPER_EPISTATIC})[1] >= 0.8


@KINDS
def test_a_batch_with_missing_calls_makes_no_false_positives(kind):
    counts, trait, options = missing_batch(kind, 2000, 0)
    p = scan(counts, 10, trait, **options).p_value
    assert np.mean(p < 0.05) <= 0.08 and p.min() > 1e-4
    counts[counts < 0] = 0
    assert np.mean(scan(counts[:200], 10, trait, **options).p_value < 0.05) > 0.5  # as if they were reference calls
    searches = (missing_batch(kind, 60, seed) for seed in range(12))
    assert sum(min(find_bins(c.T, t, **o).p_value, default=1) < 0.05 for c, t, o in searches) <= 1
