"""The fits of several backgrounds or conditions, as one result."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from rvkit.files.outputs import Chunks
from rvkit.results import Content, Result, ResultTable, Summary
from rvkit.rfa.results import LandscapeFit

if TYPE_CHECKING:
    import pandas as pd

    from rvkit.report.page import Plot

LONGEST_LABEL = 80


@dataclass(kw_only=True, repr=False, eq=False)
class LandscapeFits(Result):
    """What `rvkit.fit_landscape` returns with `by`. Its tables are those of the fits, with a last column `group`."""

    title = LandscapeFit.title
    fits: dict[str, LandscapeFit]

    @cached_property
    def effects(self) -> "pd.DataFrame":
        """Of all the fits."""
        return self._effects().to_frame()

    def encode(self, separator: str) -> Chunks:
        """The effects."""
        return self._effects().encode(separator)

    def details(self) -> Iterator[tuple[str, Content]]:
        """The stacked tables, and a model file for each group."""
        tables: dict[str, dict[str, ResultTable]] = {}
        for group, fit in self.fits.items():
            for name, content in fit.details():
                if isinstance(content, ResultTable):
                    tables.setdefault(name, {})[group] = content
                else:
                    yield name.replace(".", f"-{self._labels[group]}.", 1), content
        yield from ((name, _stacked(own)) for name, own in tables.items())

    def plots(self) -> "Iterator[Plot]":
        """Those of each fit."""
        for group, fit in self.fits.items():
            for plot in fit.plots():
                yield replace(plot, name=f"{plot.name}-{self._labels[group]}", title=f"{group}: {plot.title}")

    def settings(self) -> dict[str, Any]:
        """The options, which are the same for all."""
        return next(iter(self.fits.values())).settings()

    def describe(self, summary: Summary) -> None:
        """Each fit's own summary, under its name."""
        summary.figures["groups"] = {
            group: {"model": f"model-{self._labels[group]}.json", **fit.summary.figures}
            for group, fit in self.fits.items()
        }
        summary.notes += [f"{group}: {note}" for group, fit in self.fits.items() for note in fit.summary.notes]
        summary.finding = "\n".join(f"{group}: {fit.summary.finding}" for group, fit in self.fits.items())

    def _effects(self) -> ResultTable:
        return _stacked({group: fit.effects_table() for group, fit in self.fits.items()})

    @cached_property
    def _labels(self) -> dict[str, str]:
        """Names for files. They are numbered if they would clash."""
        labels = [re.sub(r"[^\w.+-]", "_", group, flags=re.ASCII)[:LONGEST_LABEL] for group in self.fits]
        if len({label.lower() for label in labels}) < len(labels):
            labels = [f"{number}-{label}" for number, label in enumerate(labels, 1)]
        return dict(zip(self.fits, labels))


def _stacked(tables: dict[str, ResultTable]) -> ResultTable:
    first = next(iter(tables.values()))
    columns = {name: _joined([table.columns[name] for table in tables.values()]) for name in first.columns}
    lengths = [len(next(iter(table.columns.values()))) for table in tables.values()]
    return ResultTable({**columns, "group": np.repeat(list(tables), lengths).tolist()}, first.digits)


def _joined(parts: list[Any]) -> Any:
    if isinstance(parts[0], np.ndarray):
        return np.concatenate(parts)
    cells = [cell for part in parts for cell in (part if isinstance(part, list) else part.to_pylist())]
    return list(map(str, cells)) if any(isinstance(cell, str) for cell in cells) else cells
