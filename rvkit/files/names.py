"""Columns of names, in which several spellings may be one name."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rvkit.data import arrow


def number_names(
    cells: arrow.Texts, key: Callable[[str], str], order: Callable[[str], Any] = str
) -> tuple[np.ndarray, list[str]]:
    """Each row's index into the sorted names. Of spellings with one `key`, the least stands for all."""
    codes, typed = arrow.factorize(cells)
    least = {key(name): name for name in sorted(typed, reverse=True)}
    names = sorted(least.values(), key=order)
    return arrow.positions(arrow.texts([least[key(name)] for name in typed]), arrow.texts(names))[codes], names
