"""The figures of one significant set of a scan."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from rvkit.data.annotations import SEVERITY_NAMES, severity
from rvkit.rare.burden.table import masks_of
from rvkit.rare.scan_results import Scan
from rvkit.rare.scan_rows import listed_variants
from rvkit.rare.shadows import is_shadow
from rvkit.report.drawing import whole_number_ticks
from rvkit.report.page import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, Plot
from rvkit.results import Row
from rvkit.wording import clip

SEVERITY_MARKS = ((RED, "v"), (PURPLE, "D"), (ORANGE, "o"), (GREY, "o"), (GREEN, "s"))
LEAST_AREA, AREA_PER_ROOT = 8, 7  # of a mark, which grows with the root of its carriers
MOST_MASKS = 30


def gene_plots(scan: Scan, row: Row, rank: int) -> Iterator[Plot]:
    """Its variants, and its masks."""
    name, records = clip(scan.name_of(row), 60), masks_of(row)
    height = max(3.2, 0.6 + 0.16 * min(len(records), MOST_MASKS))
    if "variants" in row:
        shadow = f" It is only the shadow of {clip(row['conditioned_on'], 80)}." if is_shadow(row) else ""
        yield Plot(
            f"set_{rank}_variants",
            f"{name}: its variants",
            f"p = {row['p_value']:.2g}.{shadow} Each rare variant's probability of having an effect. "
            "Larger marks have more carriers.",
            partial(_variants, row),
            height=height,
        )
    if len(records):
        yield Plot(
            f"set_{rank}_masks",
            f"{name}: its masks",
            "The effect of one more allele, with its 95% interval; and at the right, the carriers. "
            "The colour changes from one mask to the next. "
            "The effects of a set that was picked for its p-value tend to be too large.",
            partial(_masks, scan, records[:MOST_MASKS]),
            height=height,
        )


def _variants(row: Row, axes: Any) -> None:
    listed = listed_variants(row)
    probabilities, has_positions = np.array(listed["probability"]), None not in listed["pos"]
    places = np.array(listed["pos"]) if has_positions else np.arange(len(probabilities)) + 1
    areas = LEAST_AREA + AREA_PER_ROOT * np.sqrt(listed["carriers"])
    kinds = np.array([severity(label) for label in listed["annotation"]])
    axes.vlines(places, 0, probabilities, "#dddddd", linewidth=0.7, zorder=0, rasterized=True)
    for kind in np.unique(kinds)[::-1].tolist():
        (colour, marker), own = SEVERITY_MARKS[kind], kinds == kind
        style = {"marker": marker, "alpha": 0.75, "linewidths": 0, "rasterized": True}
        axes.scatter(places[own], probabilities[own], areas[own], colour, **style)
        axes.plot([], [], marker, color=colour, label=SEVERITY_NAMES[kind])
    if any(listed["annotation"]):
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, fontsize=7, reverse=True)
    along = f"position on chromosome {clip(str(row['chrom']), 24)}" if has_positions else "variant, in the file's order"
    axes.set(xlabel=along, ylabel="probability", ylim=(-0.03, 1.06))
    whole_number_ticks(axes.xaxis)
    axes.locator_params("x", nbins=4)
    axes.xaxis.set_major_formatter("{x:,.0f}")


def _masks(scan: Scan, records: np.ndarray, axes: Any) -> None:
    places, numbers = np.arange(len(records)), records["mask"].astype(int)
    names = [scan.masks.names[number] for number in numbers.tolist()]
    turns = np.cumsum([index > 0 and name != names[index - 1][0] for index, (name, _) in enumerate(names)])
    colours = np.where(turns % 2, "black", BLUE)
    axes.axvline(0, color=GREY, linewidth=1)
    axes.hlines(places, records["ci_low"], records["ci_high"], colours, linewidth=1.2)
    axes.scatter(records["beta"], places, 14, colours)
    axes.set_yticks(places, [f"{clip(name, 20)}, {limit}" for name, limit in names], size=7)
    axes.secondary_yaxis("right").set_yticks(places, [f"{count:,.0f}" for count in records["carriers"]], size=7)
    unit = "change in the trait" if scan.parameters.quantitative else "log odds ratio"
    axes.set(xlabel=unit, ylim=(len(records) - 0.3, -0.7))
