"""Lists of features and of bins: typed, or the table of an earlier run."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rvkit.errors import DataError
from rvkit.files import spelling
from rvkit.files.frames import Input, as_path, input_name
from rvkit.files.header import find_header, named
from rvkit.files.reader import parse_table, read_table
from rvkit.files.table import Table
from rvkit.files.text import content_lines, read_text, words
from rvkit.parameters import as_names

OTHER_COLUMNS = {"size", "set", "direction", "alleles", "p_value"}  # one of these beside `features` makes a header
HEADER_LINES = 5


@dataclass(frozen=True)
class ListedBin:
    """A bin by its variants' names. None stands for what its file does not say."""

    features: list[str]
    line: str = ""  # as typed, should it be one name with spaces
    alleles: list[str] | None = None
    interacts_with: str | None = None  # empty for no partner
    set: str | None = None
    direction: str | None = None
    partner_allele: str | None = None
    partner_directions: str | None = None
    trait: str | None = None

    @property
    def readings(self) -> list[list[str]]:
        """The ways to divide it into names, from the longest names to the shortest."""
        cells = [cell.strip() for cell in self.line.replace("\t", ",").split(",")]
        return [[self.line], cells, self.features] if self.line else [self.features]

    @property
    def names(self) -> list[str]:
        """All that may have to be looked up."""
        return [name for reading in self.readings for name in reading] + list(filter(None, [self.interacts_with]))


def read_bins(source: Input) -> list[ListedBin]:
    """One bin, or one feature, for each line or list entry; or the table that `rare` wrote."""
    name = input_name(source, "the bins")
    if (path := as_path(source)) is None:
        if hasattr(source, "columns"):
            return _from_table(read_table(source, name=name)) if len(source) else []
        return [ListedBin(list(as_names(entry)), entry if isinstance(entry, str) else "") for entry in source]
    text = read_text(path)
    lines = [line.strip() for _, line in content_lines(text, name)]
    keys = [set(map(spelling.name_key, words(line))) for line in lines[:HEADER_LINES]]
    if any({"set", "mask", spelling.name_key("maf_bin")} <= line for line in keys):
        raise DataError(f"{name} lists masks, not bins; test them with `replicate`.")
    if not any("features" in line and line & OTHER_COLUMNS for line in keys):
        return [ListedBin(words(line), line.strip('"')) for line in lines]
    return _from_table(find_header(parse_table(text, name), named(["features"]))) if len(lines) > 1 else []


def joined(names: Iterable[str]) -> str:
    """By commas; a name that holds one is quoted."""
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(names)
    return text.getvalue()


def split(cell: str) -> list[str]:
    """The names that `joined` joined."""
    return next(csv.reader([cell], skipinitialspace=True), [])


def _from_table(table: Table) -> list[ListedBin]:
    def cells(name: str) -> Sequence[str | None]:
        return [None] * len(table) if (column := table.find(name)) is None else table.strings(column)

    others = map(
        cells, ("alleles", "interacts_with", "set", "direction", "partner_allele", "partner_directions", "trait")
    )
    bins = []
    for line, features, alleles, partner, *rest in zip(
        table.lines, table.strings(table.index("features", "start_bins")), *others
    ):
        if spelling.is_missing(features):
            continue
        partner = "" if partner and spelling.is_missing(partner) else partner
        known = (None if cell in ("", "NA") else cell for cell in rest)
        listed = ListedBin(split(features), "", split(alleles) if alleles else None, partner, *known)
        if listed.alleles and len(listed.alleles) != len(listed.features):
            raise DataError(f"{table.name}, line {line} does not have an allele for each feature; correct it.")
        bins.append(listed)
    return bins
