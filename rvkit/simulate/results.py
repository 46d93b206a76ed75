"""A simulation: its data, and the truth that was planted in it."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rvkit.files.outputs import Chunks, write_whole
from rvkit.results import Content, Result, ResultTable, Summary, encoded
from rvkit.simulate.parameters import SimulationParameters

if TYPE_CHECKING:
    import pandas as pd


@dataclass(kw_only=True, repr=False, eq=False)
class Simulation(Result):
    """What `rvkit.simulate_data` returns. The truth is in `tables`."""

    parameters: SimulationParameters
    table: ResultTable
    truth: Callable[[], dict[str, Content]]  # by file name; made only when asked for
    what: str  # was simulated
    figures: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def data(self) -> "pd.DataFrame":
        """The input for the method that the model is made for; of an exome study, the causal genes."""
        return self.table.to_frame()

    def encode(self, separator: str) -> Chunks:
        """The data."""
        return self.table.encode(separator)

    def details(self) -> Iterator[tuple[str, Content]]:
        """The truth."""
        return iter(self.truth().items())

    def save(self, folder: str | os.PathLike) -> None:
        """Write the files that the command writes under `details`, such as an exome study's."""
        os.makedirs(folder, exist_ok=True)
        for name, content in self.details():
            write_whole(os.path.join(folder, name), encoded(content))

    def settings(self) -> dict[str, Any]:
        """With the seed that was drawn."""
        return self.parameters.settings()

    def describe(self, summary: Summary) -> None:
        """What was made, and how to make it again."""
        summary.figures |= self.figures
        summary.finding = f"Simulated {self.what} with `seed={self.parameters.seed}`."
