"""The figures of a scan as a whole."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.special import betaincinv

from rvkit.rare.parameters import SIGNIFICANT
from rvkit.rare.scan_results import Scan
from rvkit.rare.shadows import is_shadow
from rvkit.report.drawing import name_ticks
from rvkit.report.gene import gene_plots
from rvkit.report.page import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, Plot
from rvkit.results import Row
from rvkit.wording import clip

MOST_SETS, MOST_GENES, MOST_NAMED = 20, 8, 10
MOST_MANHATTANS = 6  # of more traits, one plot has them all
TRAIT_COLOURS = (BLUE, ORANGE, GREEN, RED, PURPLE, "black")
GAP = 0.01  # between chromosomes, of the genome's length
NARROWEST = 0.25  # chromosome, beside the widest; a panel of genes may have only one on it
NAME_ROOM = 0.07, 0.08  # of the axes' width and height
SEX_AND_MITOCHONDRIA = ("X", "Y", "XY", "MT")


def plots(scan: Scan) -> Iterator[Plot]:
    """All traits share the page."""
    tested = {label: [row for row in rows if row.get("p_value") is not None] for label, rows in scan.rows.items()}
    rows = sorted(itertools.chain(*tested.values()), key=lambda row: row["p_value"])
    significant = [row for row in rows if row["q_value"] < SIGNIFICANT]
    groups = tested if len(tested) <= MOST_MANHATTANS else {f"{len(tested)} traits": rows}
    for number, (label, own) in enumerate(groups.items(), 1):
        yield Plot(
            "manhattan" if len(groups) == 1 else f"manhattan_{number}",
            "Sets along the genome" + f": {label}" * (len(tested) > 1),
            "Orange sets have a q-value below 0.05, and a hollow one is only the shadow of another variant. "
            "The dashed line is Bonferroni's threshold for all the tests.",
            partial(_manhattan, scan, own, len(rows)),
            wide=True,
            height=2.8,
        )
    yield Plot(
        "qq",
        "Sets against the null",
        "Without signal, 95% of points stay in the band. If the bulk lies above it, the model has missed something.",
        partial(_quantiles, groups),
    )
    yield Plot(
        "top_sets",
        "Top sets",
        "Blue sets have a q-value below 0.05. A mark shows the conditional p-value, where there is one.",
        partial(_top_sets, scan, rows[:MOST_SETS]),
    )
    for rank, row in enumerate(significant[:MOST_GENES], 1):
        yield from gene_plots(scan, row, rank)


def _strengths(rows: list[Row], name: str = "p_value") -> np.ndarray:
    return -np.log10(np.array([row.get(name) for row in rows], float))


def _chromosome_order(name: str | None) -> tuple[int, int, str]:
    """Numbers first, and sets without a place last."""
    if name is None:
        return 3, 0, ""
    if name in SEX_AND_MITOCHONDRIA:
        return 1, SEX_AND_MITOCHONDRIA.index(name), name
    return (0, int(name), name) if name.isdecimal() else (2, 0, name)


def _genome_places(rows: list[Row]) -> tuple[np.ndarray, np.ndarray, dict[str, float]]:
    """Each row's place on the axis and its chromosome's number; and the middle of each chromosome."""
    chromosomes = sorted({row.get("chrom") for row in rows}, key=_chromosome_order)
    numbers = np.array([chromosomes.index(row.get("chrom")) for row in rows], int)
    places = np.array([row.get("pos") or index for index, row in enumerate(rows)], float)
    spans = np.array([np.ptp(places[numbers == number]) + 1 for number in range(len(chromosomes))])
    widths = np.maximum(spans, NARROWEST * spans.max()) + GAP * spans.sum()
    middles = dict(zip((name or "in the order of the sets" for name in chromosomes), widths.cumsum() - widths / 2))
    for number, middle in enumerate(middles.values()):
        places[numbers == number] += middle - spans[number] / 2 - places[numbers == number].min()
    return places, numbers, middles


def _manhattan(scan: Scan, rows: list[Row], n_tests: int, axes: Any) -> None:
    axes.set(xlabel="chromosome", ylabel="-log10 p")
    if not rows:
        return
    (places, numbers, middles), strengths = _genome_places(rows), _strengths(rows)
    for parity, colour in enumerate((BLUE, GREY)):
        own = numbers % 2 == parity
        axes.scatter(places[own], strengths[own], 9, colour, linewidths=0, rasterized=True)
    hits = [index for index in np.argsort(-strengths).tolist() if rows[index]["q_value"] < SIGNIFICANT]
    fills = ["white" if is_shadow(rows[index]) else ORANGE for index in hits]
    axes.scatter(places[hits], strengths[hits], 22, fills or ORANGE, edgecolors=ORANGE, rasterized=True)
    is_of_one_trait = len({row["trait"] for row in rows}) == 1
    points, named = np.column_stack([places / places.max(), strengths / max(strengths.max(), 1)]), list[int]()
    for index in hits:
        if len(named) < MOST_NAMED and (np.abs(points[named] - points[index]) > NAME_ROOM).any(axis=1).all():
            named.append(index)
    for index in named:
        name = clip(rows[index]["set"] if is_of_one_trait else scan.name_of(rows[index]), 24)
        axes.annotate(name, (places[index], strengths[index]), (0, 5), textcoords="offset points", ha="center", size=7)
    axes.axhline(-np.log10(SIGNIFICANT / n_tests), color=RED, linewidth=0.8, linestyle="--")
    axes.set_xticks(list(middles.values()), [clip(name, 24) for name in middles], size=7)
    axes.margins(x=0.03, y=0.15)
    axes.set_ylim(bottom=0)


def _quantiles(groups: dict[str, list[Row]], axes: Any) -> None:
    """The i-th least of n uniform p-values has the distribution Beta(i, n + 1 - i)."""
    n = max(1, *map(len, groups.values()))
    ranks = np.unique(np.geomspace(1, n, 200).round())
    low, high = (-np.log10(betaincinv(ranks, n + 1 - ranks, share)) for share in (0.975, 0.025))
    axes.fill_between(-np.log10((ranks - 0.5) / n), low, high, color="#dddddd", linewidth=0)
    axes.axline((0, 0), slope=1, color=GREY, linewidth=1)
    for (label, rows), colour in zip(groups.items(), TRAIT_COLOURS):
        expected = -np.log10((np.arange(len(rows)) + 0.5) / max(len(rows), 1))
        observed = np.sort(_strengths(rows))[::-1]
        axes.scatter(expected, observed, 10, colour, linewidths=0, rasterized=True, label=" " + clip(label, 24))
    axes.set(xlabel="expected -log10 p", ylabel="observed -log10 p")
    if len(groups) > 1:
        axes.legend(loc="upper left")


def _top_sets(scan: Scan, rows: list[Row], axes: Any) -> None:
    places = range(len(rows))
    axes.barh(places, _strengths(rows), color=[BLUE if row["q_value"] < SIGNIFICANT else GREY for row in rows])
    axes.plot(_strengths(rows, "p_conditional"), places, "D", color=ORANGE, markersize=4, clip_on=False)
    name_ticks(axes.yaxis, list(map(scan.name_of, rows)))
    axes.invert_yaxis()
    axes.set(xlabel="-log10 p")
