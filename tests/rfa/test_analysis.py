"""Whole analyses of simulated landscapes."""

from dataclasses import replace

import numpy as np
import pytest

from rvkit.data.landscape import Genotypes, Landscape
from rvkit.rfa import analysis
from rvkit.rfa.parameters import LandscapeParameters as Settings
from rvkit.rfa.selection.validation import deal_folds
from rvkit.runtime.parallel import no_progress, serial
from rvkit.simulate.landscape import landscape

KINDS = pytest.mark.parametrize(("sites", "states"), [(5, 4), (10, 2)])
WORKFLOWS = pytest.mark.parametrize("fast", [True, False])


def simulated(sites=5, states=4, seed=0, link="sigmoid", noise=0.05, density=0.2):
    truth = landscape(np.random.default_rng(seed), 1000, sites, states, 2, density, link, noise)
    genotypes = Genotypes({site + 1: tuple(truth.alphabet) for site in range(sites)}, truth.genotypes)
    return Landscape(genotypes, truth.phenotypes), truth


def analyse(data, settings):
    return analysis.analyse(data, settings, None, serial, no_progress)


def predicted(data, settings):
    result = analyse(data, settings)
    return result.model.phenotypes(result.scores)


@KINDS
@WORKFLOWS
@pytest.mark.parametrize("link", ["sigmoid", "none", "softplus", "spline"])
def test_the_phenotypes_zero_and_unit_change_nothing(sites, states, fast, link):
    data, settings = simulated(sites, states)[0], Settings(fast=fast, link=link)
    moved = predicted(replace(data, phenotypes=1000 + 37.3 * data.phenotypes), settings)
    assert (moved - 1000) / 37.3 == pytest.approx(predicted(data, settings), abs=1e-4 * np.ptp(data.phenotypes))


@KINDS
@WORKFLOWS
@pytest.mark.parametrize("link", ["sigmoid", "none", "softplus", "spline"])
def test_the_order_of_rows_sites_and_states_changes_nothing(sites, states, fast, link):
    data, rng = simulated(sites, states)[0], np.random.default_rng(1)
    settings = Settings(fast=fast, link=link, lambda_=(1e-4 if fast else 0.05,))
    rows = rng.permutation(len(data.phenotypes))
    codes = np.array([rng.permutation(states)[line[rows]] for line in rng.permutation(data.genotypes.codes)], np.uint8)
    shuffled = Landscape(replace(data.genotypes, codes=codes), data.phenotypes[rows])
    assert predicted(shuffled, settings) == pytest.approx(predicted(data, settings)[rows], abs=1e-4)


@KINDS
@WORKFLOWS
@pytest.mark.parametrize("select", [False, True])
def test_held_out_rows_do_not_leak(sites, states, fast, select):
    data = simulated(sites, states)[0]
    data = replace(data, phenotypes=np.random.default_rng(2).permutation(data.phenotypes))
    assert abs(analyse(data, Settings(fast=fast, order=3, select=select)).cv_r2) < 0.025


def test_repeats_of_a_genotype_share_a_fold():
    genotype = np.repeat(np.arange(50), 3)
    folds = deal_folds(genotype, 5, 2, seed=0)
    assert (np.ptp(folds.reshape(2, 50, 3), axis=2) == 0).all() and (folds[0] != folds[1]).any()


@KINDS
@WORKFLOWS
def test_selection_and_ablation_find_the_planted_interactions(sites, states, fast):
    data, truth = simulated(sites, states, noise=0.02, density=0.15)
    planted = {term for term, effect in truth.effects.items() if len(term) == 2 and effect.std() > 0.05}
    chosen = {term for term in analyse(data, Settings(fast=fast, select=True)).model.space.terms if len(term) == 2}
    assert planted <= chosen and len(chosen - set(truth.effects)) <= 2

    result = analyse(data, Settings(fast=fast, ablate=True))
    lost = {a.term: result.cv_r2 - a.r2_out for a in result.ablations if len(a.term) == 2}
    assert min(lost[term] for term in planted) > max(lost[term] for term in set(lost) - set(truth.effects))


@KINDS
@WORKFLOWS
def test_bootstrap_intervals_cover_the_planted_effects(sites, states, fast):
    covered = []
    for seed in range(8):
        data, truth = simulated(sites, states, seed)
        result = analyse(data, Settings(fast=fast, bootstrap=30))
        space = result.model.space
        for (term, low), (_, high) in zip(*(space.blocks(ends[1:]) for ends in result.intervals)):
            if term in truth.effects:
                effect = truth.effects[term][(slice(int(space.binary), None),) * len(term)]
                covered += ((low <= effect) & (effect <= high)).ravel().tolist()
    assert np.mean(covered) >= 0.9


@WORKFLOWS
def test_link_misfit_is_found_and_mended(fast):
    assert not any(analyse(simulated(seed=s)[0], Settings(fast=fast)).curvature.misfit for s in range(5))
    data, rng = simulated(link="none", noise=0)[0], np.random.default_rng(3)
    score = data.phenotypes
    stairs = 1 / (1 + np.exp(-3 * (score - 2))) + 1 / (1 + np.exp(-3 * (score + 2)))
    for clean, wrong, right in [(np.logaddexp(0, score), "none", "softplus"), (stairs, "sigmoid", "spline")]:
        bent = replace(data, phenotypes=clean + rng.normal(0, 0.03, len(score)))
        before, after = (analyse(bent, Settings(fast=fast, link=link)) for link in (wrong, right))
        assert before.curvature.misfit and 1 - after.cv_r2 < 0.5 * (1 - before.cv_r2)


def test_effects_whose_carriers_are_all_at_a_bound_are_marked_and_run_away():
    data = simulated(noise=0)[0]
    dead = data.genotypes.codes[0] == 0
    data = replace(data, phenotypes=np.where(dead, 0, data.phenotypes))
    result = analyse(data, Settings(lambda_=(0,)))
    assert result.determined[:4].tolist() == [False, True, True, True]
    assert not result.converged and result.model.effect_name(result.ran_away[0]) == "1A"


def test_refining_keeps_the_penalty():
    data = simulated()[0]
    sizes = [np.abs(analyse(data, Settings(fast=True, lambda_=(lam,))).model.effects).sum() for lam in (1e-6, 5e-3)]
    assert sizes[1] < sizes[0] / 2


def test_weights_equal_repeated_rows():
    data, settings = simulated()[0], Settings(link="none", lambda_=(0,))
    times = np.random.default_rng(4).integers(1, 4, len(data.phenotypes))
    rows = np.repeat(np.arange(len(times)), times)
    repeated = analyse(Landscape(data.genotypes.rows(rows), data.phenotypes[rows]), settings)
    weighted = analyse(replace(data, weights=times * 1.0), settings)
    assert weighted.model.effects == pytest.approx(repeated.model.effects, abs=1e-7)


def test_replicates_are_left_out_one_at_a_time():
    data, rng = simulated(noise=0)[0], np.random.default_rng(5)
    replicates = data.phenotypes + rng.normal(0, 0.1, (3, len(data.phenotypes)))
    result = analyse(replace(data, phenotypes=replicates.mean(axis=0), replicates=replicates), Settings())
    ceiling = 1 - 0.1**2 / replicates[0].var()
    assert result.n_splits == 3 and ceiling - 0.02 < result.cv_r2 < ceiling + 0.005
