"""The figures of a consensus."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from rvkit.covira.diagnostics import Pairs
from rvkit.covira.methods import Model, calls
from rvkit.data.votes import Votes
from rvkit.report.drawing import heat_map, name_ticks
from rvkit.report.page import BLUE, GREY, RED, Plot

MOST_PREDICTORS = 40


def plots(
    names: list[str], votes: Votes, model: Model, pairs: Pairs, scores: np.ndarray, threshold: float
) -> Iterator[Plot]:
    """The weights, the agreement between predictors, and the scores."""
    shown = np.argsort(-model.weight, kind="stable")[:MOST_PREDICTORS]
    labels, height = [names[i] for i in shown], max(3.6, 1 + 0.13 * len(shown))
    only = f" Only the {len(shown)} heaviest are shown." * (len(shown) < len(names))
    meaning = (
        "Mean agreement with the others, scaled." if model.name == "agreement" else "Log-odds between a yes and a no."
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
        "Scores against the threshold",
        "Items near the dashed line could as well be called the other way.",
        functools.partial(_scores, scores, votes.counts, threshold),
    )


def _weights(labels: list[str], weights: np.ndarray, axes: Any) -> None:
    axes.barh(range(len(labels)), weights, color=BLUE)
    name_ticks(axes.yaxis, labels)
    axes.set(xlabel="weight", ylim=(len(labels) - 0.4, -0.6))


def _agreement(labels: list[str], shown: np.ndarray, n_predictors: int, pairs: Pairs, axes: Any) -> None:
    place, grid = np.full(n_predictors, len(shown)), np.full((len(shown) + 1,) * 2, np.nan)
    place[shown] = np.arange(len(shown))
    first, second = place[pairs.first], place[pairs.second]
    grid[first, second] = grid[second, first] = pairs.agreement
    heat_map(axes, grid[:-1, :-1], "share of equal votes")
    name_ticks(axes.xaxis, labels, 20, rotation=90)
    name_ticks(axes.yaxis, labels)


def _scores(scores: np.ndarray, counts: np.ndarray, threshold: float, axes: Any) -> None:
    sides = [calls(scores, threshold) == call for call in (0, 1)]
    axes.hist(
        [scores[side] for side in sides],
        np.linspace(0, max(1, np.nanmax(scores, initial=1)), 41),
        weights=[counts[side] for side in sides],
        stacked=True,
        color=[GREY, BLUE],
        label=["called 0", "called 1"],
    )
    axes.axvline(threshold, color=RED, linestyle="--")
    axes.set(xlabel="score", ylabel="items")
    axes.legend()
