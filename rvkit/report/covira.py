"""The figures of a consensus."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from rvkit.covira import diagnostics
from rvkit.covira.calls import Calls
from rvkit.data.votes import Ballot
from rvkit.files.votes.weights import Model
from rvkit.report.drawing import heat_map, name_ticks
from rvkit.report.page import BLUE, GREY, RED, Plot
from rvkit.wording import clip

MOST_PREDICTORS = 40
MOST_COLOURS = 10


def plots(ballot: Ballot, model: Model, calls: Calls, threshold: float | None) -> Iterator[Plot]:
    """The weights, the agreement between predictors, and the scores."""
    names, shown = ballot.predictors, np.argsort(-model.weight, kind="stable")[:MOST_PREDICTORS]
    pairs = diagnostics.pairs(ballot.votes, shown)
    labels, height = [names[i] for i in shown], max(3.6, 1 + 0.13 * len(shown))
    only = f" Only the {len(shown)} heaviest are shown." * (len(shown) < len(names))
    meaning = (
        "Mean agreement with the others, scaled."
        if model.name == "agreement"
        else "Log-odds between a vote for a class and one against it."
    )
    yield Plot(
        "weights", "Weights", meaning + only, functools.partial(_weights, labels, model.weight[shown]), height=height
    )
    yield Plot(
        "agreement",
        "Agreement between predictors",
        "On the items that both voted on; grey where there are none. Near copies outvote better predictors." + only,
        functools.partial(_agreement, labels, shown, len(names), pairs),
        height=height,
    )
    yield Plot(
        "scores",
        "Scores of the calls" if ballot.classes else "Scores against the threshold",
        f"Items {'with low scores' if ballot.classes else 'near the dashed line'} could as well be called otherwise.",
        functools.partial(_scores, ballot, calls, threshold),
    )


def _weights(labels: list[str], weights: np.ndarray, axes: Any) -> None:
    axes.barh(range(len(labels)), weights, color=BLUE)
    name_ticks(axes.yaxis, labels)
    axes.set(xlabel="weight", ylim=(len(labels) - 0.4, -0.6))


def _agreement(labels: list[str], shown: np.ndarray, n_predictors: int, pairs: diagnostics.Pairs, axes: Any) -> None:
    place, grid = np.full(n_predictors, len(shown)), np.full((len(shown) + 1,) * 2, np.nan)
    place[shown] = np.arange(len(shown))
    first, second = place[pairs.first], place[pairs.second]
    grid[first, second] = grid[second, first] = pairs.agreement
    heat_map(axes, grid[:-1, :-1], "share of equal votes")
    name_ticks(axes.xaxis, labels, 20, rotation=90)
    name_ticks(axes.yaxis, labels)


def _scores(ballot: Ballot, calls: Calls, threshold: float | None, axes: Any) -> None:
    sides = {f"called {clip(name, 24)}": calls.call == k for k, name in enumerate(ballot.labels)}
    if len(sides) > MOST_COLOURS:
        sides = {"called": ~np.isnan(calls.call)}
    axes.hist(
        [calls.score[side] for side in sides.values()],
        np.linspace(0, max(1, np.nanmax(calls.score, initial=1)), 41),
        weights=[ballot.votes.counts[side] for side in sides.values()],
        stacked=True,
        color=None if ballot.classes else [GREY, BLUE],
        label=list(sides),
    )
    if threshold is not None:
        axes.axvline(threshold, color=RED, linestyle="--")
    axes.set(xlabel="score", ylabel="items")
    axes.legend()
