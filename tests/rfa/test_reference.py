"""Against what the authors' R scripts gave."""

import numpy as np
import pytest

import rvkit as api
from rvkit.rfa.fitted import in_users_units

from helpers import SHARED, TEST_DATA, numbers, pair, rows, rvkit, shared, summary

FITS = SHARED / "expected/rfa/fits.tsv"


@pytest.mark.parametrize(
    "fit",
    rows(FITS) if FITS.exists() else [pytest.param(None, marks=pytest.mark.skip("needs RVKIT_SHARED"))],
    ids=lambda fit: fit and "-".join(list(fit.values())[:5]),
)
def test_fits(fit, monkeypatch):
    def recording(chosen, *others):
        solutions.append(chosen.fit)  # the penalty is on the effects before they are made zero-mean
        return in_users_units(chosen, *others)

    solutions = []
    monkeypatch.setattr("rvkit.rfa.analysis.in_users_units", recording)
    workflow, lam, expected = fit["workflow"], float(fit["lambda"]), float(fit["r2"])
    fast, refine = "fast" in workflow, "refine" in workflow
    given = fast and not refine and fit["link"] == "sigmoid"
    _, genotypes, _, phenotypes = pair(fit["dataset"])
    options = {
        "order": int(fit["order"]),
        "link": fit["link"],
        "encoding": "binary" if "binary" in workflow else "full",
    }
    options |= {"lower": float(fit["lower"]), "range": float(fit["range"])} if given else {}
    options |= {"refine": refine} if fast and fit["link"] != "none" else {}
    result = api.fit_landscape(genotypes, phenotypes, all_sites=True, fast=fast, lambda_=lam, jobs=1, **options)
    r2, y = result.fitted.r2, result.data.phenotypes
    if lam == 0:
        assert r2 >= expected - (2e-3 if refine else 1e-4)
    elif fast or fit["link"] == "none":
        assert r2 == pytest.approx(expected, abs=1e-3)
    else:  # under our objective, our fit is at least as good as the scripts'
        theirs = float(fit["sse"]) + lam * (float(fit["l1"]) + float(fit["range"]) / np.ptp(y))
        ours = (1 - r2) * y.var() * len(y) + lam * (
            np.abs(solutions[-1].effects).sum() + result.model.range / np.ptp(y)
        )
        assert ours <= theirs * (1 + 1e-4)


@pytest.mark.parametrize(("name", "file"), [("ParD3-ParE3", "ParD3"), ("avGFP", "avGFP-binary")])
def test_effects_without_a_link(name, file):
    def effects(source):
        return {(row["sites"], row["states"]): float(row["effect"]) for row in rows(source)}

    ours = effects(rvkit("rfa", *pair(name), "--link", "none", "--lambda", 0))
    assert ours == pytest.approx(effects(shared(f"expected/rfa/effects-{file}-order2-none.tsv")), abs=1e-6)


@pytest.mark.parametrize(
    ("name", "order", "lam", "least"), [("avGFP", 1, "cv", 0.579), ("avGFP", 1, 0, 0.579), ("CR9114-B", 2, 0.1, 0.97)]
)
def test_escapes_local_optima(name, order, lam, least, tmp_path):
    rvkit("rfa", *pair(name), "--order", order, "--lambda", lam, "-d", tmp_path)
    assert summary(tmp_path)["r2"] >= least


@pytest.mark.parametrize("command", ["rfa", "rfa-fast"])
def test_order_three_of_pard3_reaches_the_authors_figure(command, tmp_path):
    rvkit(command, *pair("ParD3-ParE3"), "--order", 3, "--folds", 10, "-d", tmp_path)
    assert summary(tmp_path)["cv_r2"] >= 0.955 - 0.003


@pytest.mark.parametrize(("name", "least"), [("ParD3-ParE3", 0.900), ("avGFP", 0.9365)])
def test_minimal_models_rank_interactions_rightly(name, least, tmp_path):
    rvkit("rfa", *pair(name), "--lambda", 0.1, "--minimal", 25, "-d", tmp_path)
    assert numbers(tmp_path / "minimal.tsv", "df") == list(range(1, 26))
    assert numbers(tmp_path / "minimal.tsv", "r2_out")[-1] >= least


@pytest.mark.parametrize("name", ["ParD3", "avGFP-binary", "avGFP-binary-order3"])
def test_predicts_from_the_r_scripts_models(name):
    expected = shared(f"expected/rfa/predictions-{name}.tsv")
    ours = rvkit("predict", "-m", shared(f"expected/rfa/model-{name}.txt"), "-g", "-", input=genotype_lines(expected))
    for column in ("score", "predicted"):
        assert numbers(ours, column) == pytest.approx(numbers(expected, column), abs=1e-9)


def genotype_lines(predictions):
    return "".join(row["genotype"] + "\n" for row in rows(predictions))


def test_an_r_model_needs_the_training_states_for_other_codes():
    model, genotypes = shared("expected/rfa/model-ParD3.txt"), pair("ParD3-ParE3")[1]
    assert "--states-from" in rvkit("predict", "-m", model, "-g", genotypes, status=1).message
    ours = numbers(rvkit("predict", "-m", model, "-g", genotypes, "--states-from", genotypes), "predicted")
    assert ours[:200] == pytest.approx(numbers(shared("expected/rfa/predictions-ParD3.tsv"), "predicted"), abs=1e-9)


@pytest.mark.parametrize("name", ["simulated", "ParD3-ParE3", "avGFP"])
@pytest.mark.parametrize("link", ["sigmoid", "none"])
def test_glmnet_engine_agrees(name, link, tmp_path):
    pytest.importorskip("glmnet")
    data = ("-i", TEST_DATA / "landscape.tsv") if name == "simulated" else pair(name)
    for engine in ("rvkit", "glmnet"):
        flags = "--lambda", 1e-3, "--no-refine", "--link", link, "--engine", engine
        rvkit("rfa-fast", *data, *flags, "-d", tmp_path / engine)
    assert summary(tmp_path / "glmnet")["r2"] == pytest.approx(summary(tmp_path / "rvkit")["r2"], abs=5e-4)


def test_gfp_mutation_lists_run_as_they_are(tmp_path):
    table = "-i", shared("data/rfa/amino_acid_genotypes_to_brightness.tsv"), "--first-position", 0
    assert "uniqueBarcodes, medianBrightness, std" in rvkit("rfa", *table, status=1).message
    table = *table, "--phenotype", "medianBrightness"
    assert "effects, and the limit is" in rvkit("rfa", *table, "--order", 2, "--penalty", "lasso", status=1).message
    (tmp_path / "terms").write_text("109\n109,163\n")
    effects = rows(rvkit("rfa", *table, "--site-combinations", tmp_path / "terms", "--lambda", 1))
    assert {row["sites"] for row in effects} == {"", "109", "163", "109,163"}
    assert {"A", "D"} <= {row["states"] for row in effects if row["sites"] == "109"}


def test_dimsum_output_runs_as_it_is(tmp_path):
    done = rvkit("rfa", "-i", shared("data/rfa/fitness_abundance.txt"), "--order", 1, "-d", tmp_path)
    assert "84 sites (1 constant left out)" in done.message
    assert summary(tmp_path)["n_genotypes"] == 7241 and summary(tmp_path)["cv_r2"] > 0.5
