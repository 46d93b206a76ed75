"""The figures of a reference-free analysis."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from rvkit.data.landscape import Landscape
from rvkit.report.drawing import heat_map, name_ticks, plain_log_ticks, whole_number_ticks
from rvkit.report.page import BLUE, GREY, ORANGE, RED, Plot
from rvkit.rfa.fitted import Fitted
from rvkit.rfa.model import Model, term_shares

MOST_POINTS = 3000  # more are drawn as a density


def plots(data: Landscape, result: Fitted) -> Iterator[Plot]:
    """The figures that this fit has the material for."""
    model, bind = result.model, functools.partial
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
    if result.curve:
        yield Plot(
            "cv", "Cross-validation", "The dashed line marks the lambda that was used.", bind(_validation, result)
        )
    if (model.space.orders == 1).any():
        yield Plot(
            "first_order",
            "First-order effects",
            "Each state's effect on the score, against the mean of its site. Grey: absent or not determined.",
            bind(_first_order, result),
            wide=True,
            height=1.6 + 0.13 * min(40, len({state for site in model.sites for state in model.states[site]})),
        )
    if (model.space.orders == 2).any():
        yield Plot(
            "epistasis", "Pairwise epistasis", "Each pair of sites' share of the score's variance.", bind(_pairs, model)
        )
    yield Plot(
        "variance", "Variance by order", "Shares of the score's variance over all genotypes.", bind(_orders, model)
    )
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
    states = sorted({state for site in model.sites for state in model.states[site]}, key=lambda s: (len(s), s))
    grid = np.full((len(states), len(model.sites)), np.nan)
    for term, block in model.space.blocks(np.where(result.determined, model.effects, np.nan)):
        if len(term) == 1:
            rows = [states.index(state) for state in model.states[model.sites[term[0]]]]
            grid[rows, term[0]] = block * [-1, 1] if model.space.binary else block
    limit = np.quantile(np.abs(grid[~np.isnan(grid)]), 0.99) if not np.isnan(grid).all() else 1
    heat_map(axes, grid, "effect", "RdBu_r", (-limit or -1, limit or 1))
    name_ticks(axes.xaxis, model.sites, 30)
    name_ticks(axes.yaxis, states)
    axes.set(xlabel="site", ylabel="state")


def _pairs(model: Model, axes: Any) -> None:
    pairs = model.space.orders == 2
    sites, cells = np.unique(model.space.site_matrix[pairs, :2], return_inverse=True)
    first, second = cells.reshape(-1, 2).T
    grid = np.full((len(sites), len(sites)), np.nan)
    grid[first, second] = grid[second, first] = 100 * term_shares(model.space, model.effects)[pairs]
    heat_map(axes, grid, "% of variance", limits=(0, None))
    for axis in (axes.xaxis, axes.yaxis):
        name_ticks(axis, [model.sites[site] for site in sites], 16)
    axes.set(xlabel="site", ylabel="site")


def _orders(model: Model, axes: Any) -> None:
    orders = np.unique(model.space.orders)
    shares = np.bincount(model.space.orders, 100 * term_shares(model.space, model.effects))[orders]
    axes.bar_label(axes.bar(orders, shares, 0.6, color=BLUE), fmt="%.1f%%")
    axes.set(xlabel="order", ylabel="% of variance", xticks=orders, xlim=(orders[0] - 1, orders[-1] + 1))


def _minimal(result: Fitted, axes: Any) -> None:
    axes.plot(range(1, len(result.minimal) + 1), [r2 for _, r2 in result.minimal], ".-", color=BLUE, label="minimal")
    axes.axhline(result.cv_r2, color=GREY, linestyle="--", label="whole model")
    axes.set(xlabel="effects", ylabel="R² out of sample")
    whole_number_ticks(axes.xaxis)
    axes.legend()
