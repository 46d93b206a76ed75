"""The figures of a RARE search, and of a scan."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np

from rvkit.errors import clip
from rvkit.rare.analysis import Analysis
from rvkit.rare.cohort import Cohort
from rvkit.rare.evidence import CAP, NO_CONTEXT
from rvkit.report.drawing import name_ticks, whole_number_ticks
from rvkit.report.page import BLUE, GREEN, GREY, ORANGE, RED, Plot

MOST_BINS, MOST_FEATURES, MOST_SETS = 15, 60, 20


def plots(analysis: Analysis, names: list[str], y: np.ndarray) -> Iterator[Plot]:
    bind = functools.partial
    if analysis.bins and len(analysis.bins[0].members):
        yield Plot(
            "members",
            "Features of the top bins",
            f"Features that stay in every bin are the surest. At most {MOST_FEATURES} are shown.",
            bind(_members, analysis, names),
            wide=True,
        )
        yield Plot(
            "rates",
            "The trait by the top bin's value",
            "With 95% intervals and the number of samples; not adjusted for covariates.",
            bind(_rates, analysis, names, y),
        )
    if len(analysis.null):
        yield Plot(
            "null",
            "The best chi-square by chance",
            "The best of all possible bins in each resample of the trait. A purely epistatic bin does not "
            "stand out here; its p-value comes from the union bound.",
            bind(_null, analysis),
        )
    if analysis.history:
        yield Plot(
            "history", "Score by generation", "The best and the mean bin of the population.", bind(_history, analysis)
        )


def scan_plots(names: list[str], p_values: np.ndarray, q_values: np.ndarray) -> Iterator[Plot]:
    order = np.argsort(p_values, kind="stable")[: np.count_nonzero(~np.isnan(p_values))]
    strengths, top = -np.log10(p_values[order]), order[:MOST_SETS]
    yield Plot(
        "qq",
        "Sets against the null",
        "Without signal, points stay on or below the line: the test errs on the safe side.",
        functools.partial(_quantiles, strengths),
    )
    yield Plot(
        "top_sets",
        "Top sets",
        "Blue sets have a q-value below 0.05.",
        functools.partial(_top_sets, [names[i] for i in top], strengths[: len(top)], q_values[top]),
    )


def _members(analysis: Analysis, names: list[str], axes: Any) -> None:
    bins = analysis.bins[:MOST_BINS]
    features = list(dict.fromkeys(member for found in bins for member in found.members))[:MOST_FEATURES]
    rank, place = np.nonzero([np.isin(features, found.members) for found in bins])
    axes.scatter(place, rank, 70, BLUE, marker="s")
    name_ticks(axes.xaxis, [names[feature] for feature in features], MOST_FEATURES, rotation=90)
    name_ticks(axes.yaxis, range(1, len(bins) + 1))
    axes.set(ylabel="rank", ylim=(len(bins) - 0.3, -0.7), xlim=(-0.7, len(features) - 0.3), axisbelow=True)
    axes.grid(color="#e8e8e8")


def _rates(analysis: Analysis, names: list[str], y: np.ndarray, axes: Any) -> None:
    top, binary = analysis.bins[0], set(np.unique(y)) == {0, 1}
    values, strata = np.minimum(analysis.values(top), CAP), np.zeros(len(y), int)
    if top.context != NO_CONTEXT:
        strata = Cohort.of(analysis.calls, top.members[:0], np.array([top.context])).common[0]
    for genotype in np.unique(strata):
        levels = np.unique(values[strata == genotype])
        groups = [y[(strata == genotype) & (values == level)] for level in levels]
        means, sizes = np.array([[group.mean(), len(group)] for group in groups]).T
        centres, halves = means, 1.96 * y.std() / np.sqrt(sizes)
        if binary:  # Wilson's interval
            centres = (means * sizes + 1.92) / (sizes + 3.84)
            halves = 1.96 * np.sqrt(sizes * means * (1 - means) + 0.96) / (sizes + 3.84)
        places, colour = levels + 0.22 * (int(genotype) - strata.max() / 2), (BLUE, ORANGE, GREEN)[genotype]
        axes.vlines(places, centres - halves, centres + halves, colour)
        axes.plot(places, means, "os^"[genotype], color=colour, label=str(genotype))
        for place, end, size in zip(places, centres + halves, sizes):
            axes.annotate(f"{size:,.0f}", (place, end), (0, 5), textcoords="offset points", ha="center", fontsize=7)
    axes.margins(y=0.1)
    axes.set(xlabel="minor alleles in the bin", ylabel="share of cases" if binary else "mean of the trait")
    name_ticks(axes.xaxis, [*range(CAP), f"{CAP} or more"])
    if top.context != NO_CONTEXT:
        axes.legend(title=clip(names[top.context], 16), loc="center left", bbox_to_anchor=(1, 0.5))


def _null(analysis: Analysis, axes: Any) -> None:
    axes.hist(analysis.null, 40, color=GREY, label=f"{len(analysis.null):,} resamples")
    axes.axvline(analysis.best_chi2, color=ORANGE, linestyle="--", linewidth=2, label="best of all bins, observed")
    if analysis.bins:
        axes.axvline(analysis.bins[0].chi2, color=BLUE, label="top bin")
    axes.set(xlabel="chi-square", ylabel="resamples")
    axes.legend()


def _history(analysis: Analysis, axes: Any) -> None:
    best, mean = np.transpose(analysis.history)
    marker = "o" if len(best) == 1 else ""
    axes.plot(best, marker=marker, color=BLUE, linewidth=1, label="best", rasterized=len(best) > 5000)
    axes.plot(mean, marker=marker, color=ORANGE, linewidth=1, linestyle="--", label="mean", rasterized=len(best) > 5000)
    axes.set(xlabel="generation", ylabel="score")
    whole_number_ticks(axes.xaxis)
    axes.legend()


def _quantiles(strengths: np.ndarray, axes: Any) -> None:
    expected = -np.log10((np.arange(len(strengths)) + 0.5) / max(len(strengths), 1))
    axes.scatter(expected, strengths, 10, BLUE, linewidths=0, rasterized=True)
    axes.axline((0, 0), slope=1, color=RED, linewidth=1)
    axes.set(xlabel="expected -log10 p", ylabel="observed -log10 p")


def _top_sets(names: list[str], strengths: np.ndarray, q_values: np.ndarray, axes: Any) -> None:
    axes.barh(range(len(names)), strengths, color=[BLUE if q < 0.05 else GREY for q in q_values])
    name_ticks(axes.yaxis, names)
    axes.invert_yaxis()
    axes.set(xlabel="-log10 p")
