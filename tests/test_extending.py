"""A new score, set test, link or penalty is one class in one file, as docs/code.md shows."""

import os
import re
import shutil

import numpy as np
import pytest

import rvkit as package
from rvkit.rfa.design.base import make_design
from rvkit.rfa.design.space import up_to_order
from rvkit.rfa.links.base import link_named
from rvkit.rfa.penalties.lasso import Lasso
from rvkit.rfa.solver.gauss_newton import solve
from rvkit.rfa.solver.problem import EXACT, Fit, Problem

from helpers import ROOT, TEST_DATA, rows, rvkit, summary


def test_the_manuals_score_set_test_and_link(tmp_path):
    shutil.copytree(package.__path__[0], tmp_path / "rvkit")
    examples = re.findall(r"```python\n# (rvkit/\S+)\n(.*?)```", (ROOT / "docs/code.md").read_text(), re.DOTALL)
    for path, code in examples:
        (tmp_path / path).write_text(code)
    env = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = rvkit("rare", "-i", TEST_DATA / "univariate.tsv", "--scoring", "excess", "--iterations", 300, env=env)
    assert {f"P_{i}" for i in range(1, 6)} <= set(rows(done)[0]["features"].split(","))
    done = rvkit("rare", "-i", TEST_DATA / "univariate.tsv", "--sets", TEST_DATA / "sets.tsv", env=env)
    assert [float(row["p_carriers"]) < 1e-3 for row in rows(done)] == [True, False, False, False, False]
    rvkit("rfa", "-i", TEST_DATA / "landscape.tsv", "--link", "arctan", "-d", tmp_path, env=env)
    assert summary(tmp_path)["cv_r2"] > 0.95
    assert rows(rvkit("predict", "-m", tmp_path / "model.json", "-i", "-", input="ACDEA\n", env=env))[0]["note"] == ""


def test_a_squared_penalty_gives_ridge_regression():
    class Ridge(Lasso):
        def coefficients(self):
            return super().coefficients()[::-1]

    rng = np.random.default_rng(0)
    genotypes, y, weights = rng.integers(3, size=(4, 200), dtype=np.uint8), rng.normal(size=200), np.ones(200)
    space = up_to_order([3] * 4, 1, False)
    design = make_design(space, genotypes)
    problem = Problem(design, link_named("none"), y, weights, Ridge.of(design, weights, np.ones(12, bool), 0))
    X = np.column_stack([design.scores(effect) for effect in np.eye(12)])
    X -= X.mean(axis=0)
    expected = np.linalg.solve(X.T @ X + 20 * np.eye(12), X.T @ y)
    assert solve(problem, Fit(np.zeros(12)), 20, EXACT, False).effects == pytest.approx(expected, abs=1e-6)
