"""The figures of a reference-free analysis."""

import functools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from rvkit.data.landscape import Landscape
from rvkit.report.drawing import heat_map, name_ticks, plain_log_ticks, whole_number_ticks
from rvkit.report.page import BLUE, GREY, ORANGE, RED, Plot
from rvkit.rfa.chemistry import alphabet_of
from rvkit.rfa.fitted import Fitted
from rvkit.rfa.model import Model
from rvkit.rfa.mutation_table import Mutations
from rvkit.rfa.variance import Shares

MOST_POINTS = 3000  # more are drawn as a density
STRIP_SITES, MOST_STRIPS = 150, 10
COLOURED_SHARE = 0.99


def plots(data: Landscape, result: Fitted) -> Iterator[Plot]:
    """The figures that this fit has the material for."""
    model, shares, bind = result.model, result.shares, functools.partial
    yield Plot(
        "fit",
        f"Observed against predicted, in sample (R² {result.r2:.3f})",
        "A cloud that bends away from the diagonal means that the link does not fit.",
        bind(_observed, data.phenotypes, model.phenotypes(result.scores)),
    )
    if result.held_out is not None:
        yield Plot(
            "held_out",
            f"Observed against predicted, out of sample (R² {result.cv_r2:.3f})",
            "Each genotype is predicted by a fit that did not see it. A much wider cloud means overfitting.",
            bind(_observed, *result.held_out),
        )
    yield Plot(
        "link",
        "Genetic scores under the link",
        "Genotypes where the curve is flat say little about the size of their effects.",
        bind(_link, result),
    )
    if result.curve and result.lam is not None:
        yield Plot(
            "cv", "Cross-validation", "The dashed line marks the lambda that was used.", bind(_validation, result)
        )
    if result.mutations:
        yield from _mutation_maps(model, result.mutations)
    elif (model.space.orders == 1).any():
        yield Plot(
            "first_order",
            "First-order effects",
            "Each state's effect on the score, against the mean of its site. Grey: absent or not determined.",
            bind(_first_order, result),
            wide=True,
            height=_map_height(len({state for site in model.sites for state in model.states[site]})),
        )
    if (shares.orders == 2).any():
        yield Plot(
            "epistasis",
            "Pairwise epistasis",
            "Each pair of sites' share of the score's variance.",
            bind(_pairs, model, shares),
        )
    over = "the measured" if shares.over_measured else "all"
    caption = f"Shares of the score's variance over {over} genotypes."
    yield Plot("variance", "Variance by order", caption, bind(_orders, shares))
    if result.minimal:
        yield Plot(
            "minimal", "Minimal models", "Effects are added by falling share of variance.", bind(_minimal, result)
        )


def _observed(observed: np.ndarray, predicted: np.ndarray, axes: Any) -> None:
    if len(observed) <= MOST_POINTS:
        axes.scatter(predicted, observed, 8, BLUE, alpha=0.5, linewidths=0, rasterized=True)
    else:
        image = axes.hist2d(predicted, observed, 90, norm="log", cmin=1, rasterized=True)[-1]
        plain_log_ticks(axes.figure.colorbar(image, ax=axes, label="genotypes", pad=0.02, aspect=30).ax.yaxis)
    axes.axline((observed.mean(), observed.mean()), slope=1, color=RED, linewidth=1)
    axes.set(xlabel="predicted", ylabel="observed")


def _link(result: Fitted, axes: Any) -> None:
    edges = axes.hist(result.scores, 60, color=GREY)[1]
    axes.set(xlabel="genetic score", ylabel="genotypes")
    curve, scores = axes.twinx(), np.linspace(edges[0], edges[-1], 300)
    curve.plot(scores, result.model.phenotypes(scores), color=BLUE, linewidth=2)
    curve.set_ylabel("predicted phenotype", color=BLUE)
    curve.spines.right.set_visible(True)


def _validation(result: Fitted, axes: Any) -> None:
    lambdas, r2_in, r2_out = np.transpose(result.curve)
    axes.plot(lambdas, r2_in, "s--", color=ORANGE, label="in sample")
    axes.plot(lambdas, r2_out, "o-", color=BLUE, label="out of sample")
    axes.axvline(result.lam, color=GREY, linestyle="--")
    if lambdas.min() > 0:
        axes.set_xscale("log", base=10 if np.ptp(np.log10(lambdas)) > 1.5 else 2)
        plain_log_ticks(axes.xaxis)
    axes.set(xlabel="lambda", ylabel="R²")
    axes.legend()


def _first_order(result: Fitted, axes: Any) -> None:
    model = result.model
    seen = {state for site in model.sites for state in model.states[site]}
    states = [state for state in alphabet_of(seen) if state in seen]
    grid = np.full((len(states), len(model.sites)), np.nan)
    for term, block in model.space.blocks(np.where(result.determined, model.effects, np.nan)):
        if len(term) == 1:
            rows = [states.index(state) for state in model.states[model.sites[term[0]]]]
            grid[rows, term[0]] = block * [-1, 1] if model.space.binary else block
    _effect_map(axes, grid, _colour_limit(grid), model.sites, states)


def _mutation_maps(model: Model, mutations: Mutations) -> Iterator[Plot]:
    """A long sequence takes several strips, on one scale of colours."""
    letters = np.flatnonzero(
        mutations.carriers.any(axis=0) | np.isin(range(len(mutations.alphabet)), mutations.wild_letters)
    )
    n_strips = min(math.ceil(len(model.sites) / STRIP_SITES), MOST_STRIPS)
    for number, rows in enumerate(np.array_split(np.arange(len(model.sites)), n_strips), 1):
        stretch = f", sites {model.sites[rows[0]]} to {model.sites[rows[-1]]}" if n_strips > 1 else ""
        yield Plot(
            "first_order" if number == 1 else f"first_order_{number}",
            f"Effects of mutations{stretch}",
            "Each mutation's effect on the wild type's score. A dot marks the wild type. Grey: not measured.",
            functools.partial(_mutation_map, model, mutations, rows, letters),
            wide=True,
            height=_map_height(len(letters)),
        )


def _mutation_map(model: Model, mutations: Mutations, rows: np.ndarray, letters: np.ndarray, axes: Any) -> None:
    grid, wild = mutations.effects[np.ix_(rows, letters)].T, np.searchsorted(letters, mutations.wild_letters[rows])
    grid[wild, np.arange(len(rows))] = 0
    sites, states = [model.sites[row] for row in rows], [mutations.alphabet[letter] for letter in letters]
    _effect_map(axes, grid, _colour_limit(mutations.effects), sites, states)
    axes.scatter(np.arange(len(rows)), wild, 7, "black", linewidths=0)


def _effect_map(axes: Any, grid: np.ndarray, limit: float, sites: Sequence[object], states: Sequence[str]) -> None:
    heat_map(axes, grid, "effect", "RdBu_r", (-limit, limit))
    name_ticks(axes.xaxis, sites, 25)
    name_ticks(axes.yaxis, states)
    axes.set(xlabel="site", ylabel="state")


def _colour_limit(effects: np.ndarray) -> float:
    """The largest few would leave all others pale."""
    known = np.abs(effects[~np.isnan(effects)])
    return float(np.quantile(known, COLOURED_SHARE) if len(known) else 0) or 1.0


def _map_height(n_states: int) -> float:
    return 1.6 + 0.13 * min(40, n_states)


def _pairs(model: Model, shares: Shares, axes: Any) -> None:
    sites, cells = np.unique([term for term in shares.terms if len(term) == 2], return_inverse=True)
    first, second = cells.reshape(-1, 2).T
    grid = np.full((len(sites), len(sites)), np.nan)
    grid[first, second] = grid[second, first] = 100 * shares.of_terms[shares.orders == 2]
    heat_map(axes, grid, "% of variance", limits=(0, None))
    for axis in (axes.xaxis, axes.yaxis):
        name_ticks(axis, [model.sites[site] for site in sites], 10)
    axes.set(xlabel="site", ylabel="site")


def _orders(shares: Shares, axes: Any) -> None:
    orders, percentages = list(shares.by_order), [100 * share for share in shares.by_order.values()]
    axes.bar_label(axes.bar(orders, percentages, 0.6, color=BLUE), fmt="%.1f%%")
    axes.set(xlabel="order", ylabel="% of variance", xticks=orders, xlim=(orders[0] - 1, orders[-1] + 1))


def _minimal(result: Fitted, axes: Any) -> None:
    axes.plot(range(1, len(result.minimal) + 1), [r2 for _, r2 in result.minimal], ".-", color=BLUE, label="minimal")
    axes.axhline(result.cv_r2, color=GREY, linestyle="--", label="whole model")
    axes.set(xlabel="effects", ylabel="R² out of sample")
    whole_number_ticks(axes.xaxis)
    axes.legend()
