"""A simulation: its data, and the truth that was planted in it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rvkit.files.outputs import Chunks
from rvkit.results import Result, ResultTable, Summary
from rvkit.simulate.parameters import SimulationParameters

if TYPE_CHECKING:
    import pandas as pd


@dataclass(kw_only=True, repr=False, eq=False)
class Simulation(Result):
    """What `rvkit.simulate_data` returns. The truth is in `tables`."""

    parameters: SimulationParameters
    table: ResultTable
    truth: Callable[[], dict[str, ResultTable | str]]  # by file name; made only when asked for
    what: str  # was simulated
    figures: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def data(self) -> "pd.DataFrame":
        """The input for the method that the model is made for."""
        return self.table.to_frame()

    def encode(self, separator: str) -> Chunks:
        """The data."""
        return self.table.encode(separator)

    def details(self) -> Iterator[tuple[str, ResultTable | str]]:
        """The truth."""
        return iter(self.truth().items())

    def settings(self) -> dict[str, Any]:
        """With the seed that was drawn."""
        return self.parameters.settings()

    def describe(self, summary: Summary) -> None:
        """What was made, and how to make it again."""
        summary.figures |= self.figures
        summary.finding = f"Simulated {self.what} with `seed={self.parameters.seed}`."
