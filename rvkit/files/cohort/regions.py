"""A BED file of regions: a chromosome, a start counted from 0, an end, and the name of the set."""

import math
import re
from collections.abc import Sequence

from rvkit.data.loci import usual_chromosome
from rvkit.data.regions import RegionSets
from rvkit.data.wanted import Span
from rvkit.errors import DataError
from rvkit.files.text import words

PLAIN_CHROMOSOME = re.compile(r"chr\w+|\d{1,2}|[xy]|mt?", re.IGNORECASE)
NUMBERED_CHROMOSOMES = 26
POSITION, FARTHEST = re.compile(r"\d+(\.\d*)?(e\+?\d+)?", re.ASCII | re.IGNORECASE), 1e11
NAMED_BED = re.compile(r"\.bed(\.(gz|bz2|xz|zst))?$", re.IGNORECASE)


def are_regions(lines: Sequence[str], name: str) -> bool:
    """regenie's set list also has two numbers and then names, but the first of those numbers is a chromosome."""
    regions = [cells for cells in map(_cells, lines) if _is_region(cells)]
    if not regions or 2 * len(regions) < sum(not line.startswith(("track", "browser")) for line in lines):
        return False
    on_chromosomes = 2 * sum(bool(PLAIN_CHROMOSOME.fullmatch(cells[0])) for cells in regions) > len(regions)
    could_be_set_list = all(cells[0].isdigit() and 0 < float(cells[1]) <= NUMBERED_CHROMOSOMES for cells in regions)
    return bool(NAMED_BED.search(name)) or (on_chromosomes and not could_be_set_list)


def read_regions(name: str, lines: Sequence[tuple[int, str]]) -> RegionSets:
    """Lines with the same name, such as a gene's exons, are one set. A region without a name is its own."""
    sets: dict[str, list[Span]] = {}
    for number, line in lines:
        cells = _cells(line)
        start, last = map(_position, [*cells, "", ""][1:3])
        if start is not None and last is not None and start <= last:
            first = start + 1
            set_name = cells[3] if cells[3:] and cells[3] not in ("", ".") else f"{cells[0]}:{first}-{last}"
            sets.setdefault(set_name, []).append((usual_chromosome(cells[0]), first, last))
        elif (sets or _has_a_place(cells)) and cells[0].split()[0] not in ("track", "browser"):
            raise DataError(f"{name}, line {number} is not a chromosome, a start and a later end; correct it.")
    return RegionSets(list(sets), list(sets.values()))


def _cells(line: str) -> list[str]:
    """Between tabs, a name may hold spaces."""
    cells = [cell.strip('" ') for cell in line.strip().split("\t")]
    return cells if len(cells) >= 3 else words(line)


def _is_region(cells: list[str]) -> bool:
    return len(cells) >= 3 and None not in map(_position, cells[1:3])


def _has_a_place(cells: list[str]) -> bool:
    """Above the first region, such a line is a damaged one rather than a title."""
    return bool(PLAIN_CHROMOSOME.fullmatch(cells[0])) and any(map(_position, cells[1:3]))


def _position(cell: str) -> int | None:
    """R writes 100000 as 1e+05."""
    value = float(cell) if POSITION.fullmatch(cell) else math.nan
    return int(value) if value.is_integer() and value < FARTHEST else None
