"""Pieces that several plots share."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rvkit.wording import clip


def name_ticks(axis: Any, names: Sequence[object], most: int = 40, rotation: int = 0) -> None:
    """Label cells 0, 1, ... with these names; of too many, only every so many."""
    shown = range(0, len(names), max(1, -(-len(names) // most)))
    axis.set_ticks(shown, [clip(str(names[i]), 24) for i in shown], rotation=rotation)


def heat_map(
    axes: Any, values: np.ndarray, label: str, colours: str = "viridis", limits: Sequence[float | None] = (None, None)
) -> None:
    """NaN is grey."""
    axes.set_facecolor("#cfcfcf")
    image = axes.imshow(values, colours, vmin=limits[0], vmax=limits[1], aspect="auto", interpolation="none")
    axes.figure.colorbar(image, ax=axes, label=label, pad=0.02, aspect=30)


def whole_number_ticks(axis: Any) -> None:
    """For an axis of counts."""
    axis.get_major_locator().set_params(integer=True)


def plain_log_ticks(axis: Any) -> None:
    """matplotlib's own labels for a logarithmic axis need the mathematical markup that is switched off."""
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(lambda *_: "")
