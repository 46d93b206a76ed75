"""Small seeded versions of the studies in tests/bench/."""

import numpy as np
import pytest

from rvkit.simulate.variants import Plan

from studies import EPISTATIC, confounded_p, null_p, power_p, recovery, sparse_signal_p


@pytest.mark.parametrize(
    ("plan", "least"), [(Plan(), 0.87), (Plan(noise=0.05), 0.78), (Plan(noise=0.1), 0.66), (EPISTATIC, 0.97)]
)
def test_the_planted_bin_is_recovered(plan, least):
    exact, recall, bystanders, significant = np.mean([recovery(plan, seed) for seed in range(50)], axis=0)
    assert exact >= least and recall >= 0.97 and bystanders < 0.25 and significant == 1


@pytest.mark.parametrize("scoring", ["evidence", "univariate", "relief", "relief-bin"])
def test_null_data_are_seldom_significant(scoring):
    p = [null_p(kind, scoring, seed) for kind in ("balanced", "1 case in 100", "common effect") for seed in range(35)]
    assert np.mean(np.array(p) < 0.05) <= 0.073


@pytest.mark.parametrize("kind", ["binary", "unequal variances", "skewed"])
def test_a_confounder_that_is_a_covariate_makes_no_false_positives(kind):
    p = np.concatenate([confounded_p(kind, 250, seed) for seed in range(4)])
    assert 0.005 < np.mean(p < 0.05) <= 0.073


def test_five_of_two_thousand_features_are_detected():
    assert all(sparse_signal_p(seed) < 0.05 for seed in range(3))


def test_mixed_directions_beat_the_burden_test():
    burden, combined = np.mean(np.array([power_p(1, 5, True, seed) for seed in range(20)]) < 1e-3, axis=0)
    assert combined > burden + 0.2
