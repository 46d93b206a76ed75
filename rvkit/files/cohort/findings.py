"""The sets or masks that an earlier scan found: its table, or its burden.tsv, or some of their rows."""

from dataclasses import dataclass

import numpy as np

from rvkit.errors import DataError
from rvkit.files import spelling
from rvkit.files.frames import Input
from rvkit.files.header import find_header, named
from rvkit.files.reader import read_table


@dataclass(frozen=True)
class ListedSet:
    """None stands for what its table does not say."""

    set: str
    trait: str | None
    mask: tuple[str, str] | None  # and its frequency bin
    direction: str | None
    p_value: float


def read_findings(source: Input) -> list[ListedSet]:
    """Every row."""
    table = find_header(read_table(source, name="the findings"), named(["set"]))
    if table.find("set") is None or (table.find("mask") is None) != (table.find("maf_bin") is None):
        raise DataError(f"{table.name} is neither a scan's table nor its burden.tsv; keep the header with the rows.")

    def cells(name: str) -> list[str]:
        return [""] * len(table) if (column := table.find(name)) is None else table.strings(column)

    p_values = np.zeros(len(table)) if (column := table.find("p_value")) is None else table.numbers(column)
    return [
        ListedSet(name, trait or None, (mask, spelling.canonical(limit)) if mask else None, _direction(word), p)
        for name, trait, mask, limit, word, p in zip(
            *map(cells, ("set", "trait", "mask", "maf_bin", "direction")), p_values.tolist()
        )
    ]


def _direction(word: str) -> str | None:
    return None if spelling.is_missing(word) else word.lower()
