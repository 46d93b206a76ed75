"""The default analysis of scans and small libraries, where the truth is known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from libraries import Protein
from scipy.optimize import minimize
from scipy.sparse import csc_array, random_array

import rvkit
from rvkit.rfa.design.latent import LatentDesign
from rvkit.rfa.design.sparse import SparseDesign
from rvkit.rfa.hierarchy.posterior import Posterior
from rvkit.rfa.links.base import link_named
from rvkit.rfa.penalties.hierarchical import Hierarchical
from rvkit.rfa.solver.bounds import LEAST_RANGE, Bounds, Limits, Regression
from rvkit.rfa.solver.gauss_newton import solve
from rvkit.rfa.solver.objective import Objective
from rvkit.rfa.solver.problem import EXACT, Fit, Problem

from helpers import CASES


def scan(seed, n_pairs=0, counts=(2,) * 1500, noise=0.05, **more):
    protein = Protein.of(seed, 15, 8, n_pairs, **more)
    return protein, protein.measure(protein.singles() + protein.mutants(counts), noise)


def r_squared(fit, table):
    return (
        1 - np.mean((fit.predict(table[["mutations"]])["predicted"] - table["fitness"]) ** 2) / table["fitness"].var()
    )


@pytest.mark.parametrize("is_linear", [False, True])
def test_an_additive_scan_has_no_epistasis(is_linear):
    _, table = scan(0, is_linear=is_linear)
    figures = rvkit.fit_landscape(table).summary.figures
    assert figures["order"] == 1 and figures["variance_by_order"] == {1: pytest.approx(1), 2: 0}
    assert is_linear or not figures["link_misfit"]["found"]
    assert set(figures["cv_r2_by_order"]) == {1, 2} and figures["variance_over"] == "measured"
    for penalty in ("hierarchical", "lasso"):
        assert rvkit.fit_landscape(table, order=2, penalty=penalty).summary.figures["variance_by_order"][2] < 0.05


def test_planted_pairs_are_found_and_trusted_only_as_far_as_they_were_tested():
    protein, table = scan(1, n_pairs=3)
    fit, additive, forced = (rvkit.fit_landscape(table, order=order) for order in ("auto", 1, 2))
    leading = fit.tables["variance"].query("order == 2").nlargest(3, "variance_fraction")["sites"]
    assert set(leading) == {f"{one + 1},{other + 1}" for one, other in protein.pairs}
    doubles, quadruples = (protein.measure(protein.mutants([count] * 1000)) for count in (2, 4))
    assert r_squared(fit, doubles) > r_squared(additive, doubles) + 0.01
    assert r_squared(fit, quadruples) == r_squared(additive, quadruples) < r_squared(forced, quadruples)
    assert fit.predict(quadruples[["mutations"]])["note"].str.contains("without pairs").all()


def test_the_listed_effects_add_up_to_the_score():
    protein, table = scan(2, n_pairs=3, counts=[2, 3, 4] * 500)
    fit = rvkit.fit_landscape(table)
    effects = fit.effects.set_index(["sites", "states"])["effect"]
    mutated = {int(name[1:-1]): name[-1] for name in table["mutations"].iloc[-1].split(":")}
    states = dict(enumerate(protein.letters[:, 0], 1)) | mutated
    total = effects["", ""] + sum(effects[str(site), state] for site, state in states.items())
    for one, other in ((a, b) for a in mutated for b in mutated if a < b):
        total += effects[f"{one},{other}"][["any,any", f"{mutated[one]},{mutated[other]}"]].sum()
    assert total == pytest.approx(fit.tables["predictions"]["score"].iloc[-1])
    assert fit.predict(table)["predicted"].to_numpy() == pytest.approx(fit.tables["predictions"]["predicted"])
    assert fit.effects["variance_fraction"].sum() == pytest.approx(1)


@pytest.mark.parametrize("noise", [0.03, 0.15])
def test_intervals_cover_the_truth(noise):
    of_effects, of_rows = [], []
    for seed in range(4):
        protein, table = scan(seed, noise=noise, counts=[1, 2, 3] * 700)
        fit = rvkit.fit_landscape(table, order=1, folds=2)
        mutations = fit.tables["mutations"].set_index("mutation")
        of_effects += list(abs(mutations["effect"] - protein.true_effects()[mutations.index]) < 1.96 * mutations["se"])
        new = protein.measure(protein.mutants([2, 3] * 300), noise)
        predicted = fit.predict(new[["mutations"]])
        of_rows += list(abs(predicted["predicted"] - new["fitness"]) < 1.96 * predicted["sd"])
    assert 0.9 < np.mean(of_effects) < 0.98 and 0.9 < np.mean(of_rows) < 0.98


def test_an_unmeasured_substitution_gets_its_sites_prediction():
    protein = Protein.of(3, 40)
    table = protein.measure(protein.singles())
    is_known = protein.rng.random(len(table)) < 0.6
    fit, unknown = rvkit.fit_landscape(table[is_known]), table[~is_known].query("mutations != 'WT'").reset_index()
    predicted = fit.predict(unknown[["mutations"]])
    assert predicted["note"].str.startswith("unmeasured state").all() and r_squared(fit, unknown) > 0.2
    assert (
        np.mean(abs(predicted["predicted"].to_numpy() - unknown["fitness"]) < 1.96 * predicted["sd"].to_numpy()) > 0.9
    )


def test_a_shuffled_scan_predicts_nothing():
    protein, table = scan(4)
    fit = rvkit.fit_landscape(table.assign(fitness=protein.rng.permutation(table["fitness"])), order=2)
    assert abs(fit.fitted.cv_r2) < 0.02 and "next to nothing" in str(fit.summary)


def test_standard_errors_that_miss_the_models_error_do_not_stretch_the_link():
    protein, table = scan(5)
    sigma = np.exp(protein.rng.normal(-3.5, 1.2, len(table)))
    table = table.assign(fitness=table["fitness"] + protein.rng.normal(0, sigma), sigma=sigma)
    weighted, plain = rvkit.fit_landscape(table, sigma="sigma"), rvkit.fit_landscape(table, phenotype="fitness")
    assert (weighted.model.lower, weighted.model.range) == pytest.approx((0, 1), abs=0.1)
    new = protein.measure(protein.mutants([2] * 2000), 0)
    assert r_squared(weighted, new) > r_squared(plain, new)


def test_the_effects_of_a_small_random_library_have_their_true_size():
    effects = rvkit.fit_landscape(CASES / "landscapes/rand400.tsv").effects.query("order == 1")
    both = effects.merge(pd.read_csv(CASES / "landscapes/rand400_truth.tsv", sep="\t", dtype={"sites": str}))
    assert 0.7 < np.polyfit(both["true"], both["effect"], 1)[0] < 1.2


@pytest.mark.parametrize("penalty", ["lasso", "hierarchical"])
def test_bounds_are_held_where_given_and_otherwise_stay_near_the_data(penalty):
    _, table = scan(6, noise=0.3, counts=[2] * 200, is_linear=True)
    low, span = table["fitness"].min(), np.ptp(table["fitness"])
    free, both, lower, height = (
        rvkit.fit_landscape(table, order=1, penalty=penalty, **given).model
        for given in ({}, {"lower": -1, "range": 3}, {"lower": -1}, {"range": 3})
    )
    assert free.lower > low - 0.501 * span and free.lower + free.range < low + 1.501 * span
    assert [both.lower, both.range, lower.lower, height.range] == pytest.approx([-1, 3, -1, 3])


@given(st.floats(0, 1), st.floats(0.05, 0.95), st.floats(1e-4, 0.2), st.floats(0.01, 30))
def test_limited_bounds_are_the_best_within_their_limits(phenotype_mean, curve_mean, spread, slope):
    regression = Regression(1.0, phenotype_mean, curve_mean, spread, slope * spread)
    best = Limits(least_lower=-0.5, most_upper=1.5).best(regression, 1.0)
    theirs = minimize(
        lambda ends: regression.loss(Bounds(ends[0], ends[1] - ends[0], None)),
        [0, 1],
        bounds=[(-0.5, 1.5)] * 2,
        tol=1e-14,
    )
    assert best.lower >= -0.5 and best.range >= LEAST_RANGE and best.lower + best.range <= 1.5 + 1e-12
    assert regression.loss(best) <= theirs.fun + 1e-9


@pytest.fixture
def ridge():
    """A problem with shared parts, and its design as a matrix."""
    rng = np.random.default_rng(0)
    base, loadings = csc_array(rng.random((80, 12)) < 0.3), random_array((12, 20), density=0.3, rng=rng, format="csc")
    columns = SparseDesign(80, base.indptr.astype(np.int64), base.indices.astype(np.uint32), np.ones(12), np.zeros(12))
    penalty, weights = Hierarchical(rng.uniform(0.5, 3, 20)), rng.uniform(5, 30, 80)
    problem = Problem(LatentDesign(columns, loadings), link_named("none"), rng.random(80), weights, penalty)
    return problem, (base @ loadings).toarray()


def test_the_posterior_is_that_of_dense_algebra(ridge):
    problem, x = ridge
    x = x - np.average(x, axis=0, weights=problem.weights)
    information = x.T * problem.weights @ x
    covariance = np.linalg.inv(information + np.diag(problem.penalty.factors))
    fit = solve(problem, Fit(np.zeros(20)), 1.0, EXACT, free_link=False)
    assert fit.effects == pytest.approx(covariance @ (x.T @ (problem.weights * problem.y)), abs=1e-5)

    posterior, rng = Posterior(problem, fit, False), np.random.default_rng(1)
    assert np.std([posterior.draw(rng) for _ in range(2000)], axis=0) == pytest.approx(
        covariance.diagonal() ** 0.5, rel=0.06
    )
    determined, left = (
        np.sum(each, axis=0) for each in zip(*(posterior.probe(row, np.zeros(20)) for row in np.eye(80)))
    )
    assert determined == pytest.approx((covariance @ information).diagonal(), abs=0.01)
    assert left.sum() == pytest.approx(80 - 1 - determined.sum(), abs=0.01)


def test_the_expected_squared_error_is_minimised(ridge):
    problem = replace(ridge[0], link=link_named("sigmoid"), score_variances=np.full(80, 0.1))
    problem = replace(
        problem, y=problem.y / 5 + link_named("sigmoid").curve(ridge[1] @ np.linspace(-3, 3, 20), None)[0]
    )
    ours, objective = solve(problem, Fit(np.zeros(20)), 1.0, EXACT, free_link=True), Objective(problem, 1.0, True, True)
    theirs = minimize(
        lambda position: objective.at(ours, position).fit.objective, np.append(ours.effects, ours.intercept)
    )
    assert ours.objective <= theirs.fun * (1 + 1e-5)
