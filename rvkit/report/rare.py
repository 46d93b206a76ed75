"""The figures of a RARE search."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import ndtri

from rvkit.rare.cohort import NO_PARTNER, common_genotypes
from rvkit.rare.resampling import Resampler
from rvkit.rare.results import Bins, FoundBins
from rvkit.rare.search.climb import CAP
from rvkit.report.drawing import name_ticks, whole_number_ticks
from rvkit.report.page import BLUE, GREEN, GREY, ORANGE, Plot
from rvkit.wording import clip

MOST_BINS, MOST_FEATURES = 15, 60
SHOWN_DRAWS = 1024
Z_95 = ndtri(0.975)


def plots(result: Bins) -> Iterator[Plot]:
    """The figures of a search; a replication has only the first two."""
    bind, names, y = functools.partial, result.variants.names_of(result.columns), result.study.traits[0].y
    if result.found and len(result.found[0].members):
        yield Plot(
            "members",
            "Features of the top bins",
            f"Features that stay in every bin are the surest. At most {MOST_FEATURES} are shown.",
            bind(_members, result, names),
            wide=True,
        )
        yield Plot(
            "rates",
            "The trait by the top bin's value",
            "With 95% intervals and the number of samples; not adjusted for covariates.",
            bind(_rates, result, names, y),
        )
    if isinstance(result, FoundBins):
        yield Plot(
            "null",
            "The best chi-square by chance",
            "The best of all possible bins in each resample of the trait. A purely epistatic bin does not "
            "stand out here; its p-value comes from the union bound.",
            bind(_null, result),
        )
    if result.history:
        yield Plot(
            "history", "Score by generation", "The best and the mean bin of the population.", bind(_history, result)
        )


def _members(result: Bins, names: list[str], axes: Any) -> None:
    bins = result.found[:MOST_BINS]
    features = list(dict.fromkeys(member for found in bins for member in found.members))[:MOST_FEATURES]
    rank, place = np.nonzero([np.isin(features, found.members) for found in bins])
    axes.scatter(place, rank, 70, BLUE, marker="s")
    name_ticks(axes.xaxis, [names[feature] for feature in features], MOST_FEATURES, rotation=90)
    name_ticks(axes.yaxis, range(1, len(bins) + 1))
    axes.set(ylabel="rank", ylim=(len(bins) - 0.3, -0.7), xlim=(-0.7, len(features) - 0.3), axisbelow=True)
    axes.grid(color="#e8e8e8")


def _rates(result: Bins, names: list[str], y: np.ndarray, axes: Any) -> None:
    top, binary = result.found[0], set(np.unique(y)) == {0, 1}
    partner = top.interaction.partner
    values, strata = np.minimum(result.values(top), CAP), np.zeros(len(y), int)
    if partner != NO_PARTNER:
        strata = common_genotypes(result.classified.calls, np.array([partner]))[0]
    for genotype in np.unique(strata):
        levels = np.unique(values[strata == genotype])
        groups = [y[(strata == genotype) & (values == level)] for level in levels]
        means, sizes = np.array([[group.mean(), len(group)] for group in groups]).T
        centres, halves = means, Z_95 * y.std() / np.sqrt(sizes)
        if binary:  # Wilson's interval
            centres = (means * sizes + Z_95**2 / 2) / (sizes + Z_95**2)
            halves = Z_95 * np.sqrt(sizes * means * (1 - means) + Z_95**2 / 4) / (sizes + Z_95**2)
        places, colour = levels + 0.22 * (int(genotype) - strata.max() / 2), (BLUE, ORANGE, GREEN)[genotype]
        axes.vlines(places, centres - halves, centres + halves, colour)
        axes.plot(places, means, "os^"[genotype], color=colour, label=str(genotype))
        for place, end, size in zip(places, centres + halves, sizes):
            axes.annotate(f"{size:,.0f}", (place, end), (0, 5), textcoords="offset points", ha="center", fontsize=7)
    axes.margins(y=0.1)
    axes.set(xlabel="minor alleles in the bin", ylabel="share of cases" if binary else "mean of the trait")
    name_ticks(axes.xaxis, [*range(CAP), f"{CAP} or more"])
    if partner != NO_PARTNER:
        axes.legend(title=clip(names[partner], 16), loc="center left", bbox_to_anchor=(1, 0.5))


def _null(result: FoundBins, axes: Any) -> None:
    score, statistic = result.score, result.score.chi_square
    resampler = Resampler(score.cohort, score.null, statistic, np.random.default_rng(score.parameters.seed))
    axes.hist(resampler.draw(SHOWN_DRAWS, 0), 40, color=GREY, label=f"{SHOWN_DRAWS:,} resamples")
    axes.axvline(
        statistic.of_bin(statistic.best_bins()[0]),
        color=ORANGE,
        linestyle="--",
        linewidth=2,
        label="best of all bins, observed",
    )
    if result.found:
        axes.axvline(result.found[0].chi2, color=BLUE, label="top bin")
    axes.set(xlabel="chi-square", ylabel="resamples")
    axes.legend()


def _history(result: Bins, axes: Any) -> None:
    best, mean = np.transpose(result.history)
    marker = "o" if len(best) == 1 else ""
    axes.plot(best, marker=marker, color=BLUE, linewidth=1, label="best", rasterized=len(best) > 5000)
    axes.plot(mean, marker=marker, color=ORANGE, linewidth=1, linestyle="--", label="mean", rasterized=len(best) > 5000)
    axes.set(xlabel="generation", ylabel="score")
    whole_number_ticks(axes.xaxis)
    axes.legend()
