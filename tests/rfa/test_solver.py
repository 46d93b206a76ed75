"""The fast routines against slow, obvious twins, and the solver against its optimality conditions."""

import itertools

import numpy as np
import pytest

from rvkit.parameters import plugin_names
from rvkit.rfa.design import cells
from rvkit.rfa.design.base import make_design
from rvkit.rfa.design.space import of_terms, up_to_order
from rvkit.rfa.design.sparse import SparseDesign
from rvkit.rfa.design.walsh import WalshDesign
from rvkit.rfa.links.base import link_named
from rvkit.rfa.model import zero_mean
from rvkit.rfa.penalties.lasso import Lasso
from rvkit.rfa.solver.gauss_newton import solve
from rvkit.rfa.solver.problem import EXACT, Effort, Fit, Problem, predictions

LINKS = {name: link_named(name) for name in plugin_names("rvkit.rfa.links")}


def dense(space, genotypes):
    columns = []
    for term in space.terms:
        states = genotypes[list(term)].astype(int)
        if space.binary:
            columns.append(np.prod(2 * states - 1, axis=0))
        else:
            columns += [(cell == states.T).all(axis=1) for cell in itertools.product(*map(range, space.shape(term)))]
    return np.array(columns, float).T


def example(kind, rng):
    n_states = (3, 2, 4, 3) if kind == "full" else (2,) * 7
    genotypes = np.array(
        [rng.integers(q, size=400) * (rng.random(400) < rng.uniform(0.3, 1)) for q in n_states], np.uint8
    )
    genotypes[1] = 1 - genotypes[1]
    space = up_to_order(n_states, 3, kind != "full")
    if kind == "walsh":
        return space, genotypes, WalshDesign.of(space, genotypes)
    return space, genotypes, SparseDesign(400, *cells.sparse_columns(space, genotypes))


@pytest.mark.parametrize("kind", ["full", "signs", "walsh"])
def test_designs_equal_the_dense_matrix(kind):
    rng = np.random.default_rng(0)
    space, genotypes, design = example(kind, rng)
    matrix = dense(space, genotypes) - design.offset
    effects, weights = rng.normal(size=space.size), rng.uniform(0.5, 1, 400)
    assert design.scores(effects) == pytest.approx(matrix @ effects)
    assert design.totals(weights) == pytest.approx(weights @ matrix)
    assert design.squares(weights) == pytest.approx(weights @ matrix**2)
    columns = np.arange(0, space.size, 2)
    gram = design.curvature(weights, weights[None], columns, 1000).matrix
    assert gram == pytest.approx((matrix[:, columns].T * weights) @ matrix[:, columns])
    if kind != "walsh":
        assert len(design.rows) <= cells.most_entries(space, genotypes)


@pytest.mark.parametrize("link", LINKS)
@pytest.mark.parametrize(("kind", "most_gram"), [("full", 1000), ("full", 0), ("signs", 0), ("walsh", 1000)])
def test_solutions_meet_the_optimality_conditions(link, kind, most_gram):
    rng, link, lam = np.random.default_rng(1), LINKS[link], 0.05
    space, genotypes, design = example(kind, rng)
    matrix, weights = dense(space, genotypes), rng.uniform(0.5, 2, 400)
    score = matrix @ (rng.normal(size=space.size) * (rng.random(space.size) < 0.2))
    y = 1 / (1 + np.exp(-2 * (score - score.mean()) / score.std())) + rng.normal(0, 0.05, 400)
    free = link.name != "none"
    problem = Problem(design, link, y, weights, Lasso(np.ones(space.size), float(free)))
    start = Fit(np.zeros(space.size), shape=np.zeros(link.n_shape))
    fit = solve(problem, start, lam, Effort(EXACT.tolerance, 500, 1e-5, most_gram), free)

    slope = fit.range * link.curve(fit.intercept + design.scores(fit.effects), fit.shape)[1]
    gradient = 2 * (weights * (y - predictions(problem, fit)) * slope) @ matrix
    active = fit.effects != 0
    assert fit.converged and 0 < active.sum() < space.size
    assert gradient[active] == pytest.approx(lam * np.sign(fit.effects[active]), abs=0.05 * lam)
    assert np.abs(gradient[~active]).max() <= 1.05 * lam


@pytest.mark.parametrize("link", LINKS.values(), ids=LINKS)
def test_links_rise_and_know_their_slopes(link):
    score, shape, h = np.linspace(-6, 6, 50), np.random.default_rng(2).normal(size=link.n_shape), 1e-6
    value, slope = link.curve(score, shape)
    assert (np.diff(value) > 0).all()
    assert slope == pytest.approx((link.curve(score + h, shape)[0] - value) / h, abs=1e-4)
    for nudge, expected in zip(h * np.eye(link.n_shape), link.shape_slopes(score, shape)):
        assert expected == pytest.approx((link.curve(score, shape + nudge)[0] - value) / h, abs=1e-4)


def test_zero_mean_effects_keep_the_scores_when_lower_terms_are_absent():
    rng = np.random.default_rng(3)
    genotypes = example("full", rng)[1]
    space = of_terms((3, 2, 4, 3), [(0,), (0, 1), (1, 2, 3)], False)
    effects = rng.normal(size=space.size)
    whole, shift, centred = zero_mean(space, effects)
    assert shift + dense(whole, genotypes) @ centred == pytest.approx(dense(space, genotypes) @ effects)
    for term, block in whole.blocks(centred):
        assert all(np.abs(block.mean(axis=axis)).max() < 1e-12 for axis in range(len(term)))


def test_a_model_too_large_for_the_memory_is_refused(monkeypatch):
    monkeypatch.setattr("rvkit.runtime.machine.memory", lambda: 10_000)
    space, genotypes, _ = example("full", np.random.default_rng(4))
    with pytest.raises(Exception, match=r"needs about .* GB .* lower `order`"):
        make_design(space, genotypes)
