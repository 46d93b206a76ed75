"""The Oxford .sample file, whose second line gives each column's type."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rvkit.files.table import Table

IDENTIFIER, DISCRETE, CONTINUOUS, TRAITS = "0", "D", "C", ("P", "B")
TYPES = {IDENTIFIER, DISCRETE, CONTINUOUS, *TRAITS}
NAMES = {"ID_1": "FID", "ID_2": "IID"}


class Declared(NamedTuple):
    """The names of the columns that a file itself says to be of a kind."""

    groups: tuple[str, ...] = ()
    traits: tuple[str, ...] = ()


def is_oxford(table: Table) -> bool:
    """Of a table whose header is still its first row."""
    if table.header or len(table) < 3:
        return False
    names, types = ([cell.upper() for cell in table.row(index)] for index in (0, 1))
    return (
        names[0] in ("ID", "ID_1")
        and types[0] == IDENTIFIER
        and set(types) <= TYPES
        and (names[0] == "ID_1" or set(types) != {IDENTIFIER} or table.width == 1)
    )


def from_oxford(table: Table) -> tuple[Table, Declared]:
    """With PLINK's names for the identifiers, and without the share of missing calls."""
    names, types = table.row(0), [cell.upper() for cell in table.row(1)]
    has_family = "ID_2" in map(str.upper, names)
    header = [NAMES.get(name.upper(), name) for name in names] if has_family else ["IID", *names[1:]]
    kept = [column for column, name in enumerate(names) if name.lower() != "missing"]
    samples = replace(table, header=tuple(header)).select(np.arange(2, len(table)), kept)
    groups = tuple(name for name, kind in zip(header, types) if kind == DISCRETE)
    return samples, Declared(groups, tuple(name for name, kind in zip(header, types) if kind in TRAITS))
