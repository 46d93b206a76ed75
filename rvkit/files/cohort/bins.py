"""Bins as rows of the main table; and lists of features and bins, typed or from an earlier run."""

import csv
import io
from dataclasses import dataclass

import numpy as np

from rvkit.errors import DataError
from rvkit.files import spelling
from rvkit.files.cohort.variants import Variants
from rvkit.files.reader import concatenate, parse_blocks
from rvkit.files.text import content_lines, display_name, read_blocks, words
from rvkit.files.writer import rounded
from rvkit.rare.analysis import MINOR, UNNAMED, Bin, GivenBin
from rvkit.rare.evidence import NO_CONTEXT

COLUMNS = (
    *("rank", "score", "size", "features", "carriers", "chi2", "p_value"),
    *("interacts_with", "direction", "case_carriers", "control_carriers", "alleles"),
)
NO_BIN = dict.fromkeys(COLUMNS, "NA") | {"size": "0", "features": "", "interacts_with": "", "alleles": ""}
DIRECTIONS = {False: ("depends", "harmful", "protective"), True: ("depends", "higher", "lower")}


@dataclass(frozen=True)
class ListedBin:
    features: list[str]
    line: str = ""  # as typed, should it be one name with spaces
    alleles: list[str] | None = None
    interacts_with: str | None = None  # None where the file does not say, empty for none
    set: str | None = None

    @property
    def names(self) -> list[str]:
        return [*self.features, *filter(None, [self.interacts_with])]

    def resolve(self, variants: Variants) -> tuple[GivenBin, list[str]]:
        """The bin among these variants, and the names that are absent or have other alleles."""
        features = self.features
        for typed in ([self.line], [cell.strip() for cell in self.line.replace("\t", ",").split(",")]):
            features = typed if self.line and all(map(variants.find, typed)) else features
        found: dict[int, int] = {}
        absent = []
        for index, name in enumerate(features):
            flips = {c: variants.flips(c, self.alleles[index]) if self.alleles else MINOR for c in variants.find(name)}
            found |= (usable := {column: flip for column, flip in flips.items() if flip is not None})
            absent += [name] * (not usable)
        context = UNNAMED if self.interacts_with is None else NO_CONTEXT
        if self.interacts_with:
            context = next(iter(variants.find(self.interacts_with)), NO_CONTEXT)
            absent += [self.interacts_with] * (context == NO_CONTEXT)
        members = sorted(found)
        flipped = np.array([found[column] for column in members], np.int8)
        return GivenBin(np.array(members, np.int64), flipped, context), absent


def bin_row(rank: int, found: Bin, variants: Variants, columns: np.ndarray, quantitative: bool) -> dict[str, str]:
    """`columns` has the variant of each column of the calls that the bin was found in."""
    members = columns[found.members].tolist()
    if not members:
        return NO_BIN | {"rank": str(rank)}
    counts = ("NA", "NA") if quantitative else (found.case_carriers, found.carriers - found.case_carriers)
    score, chi2 = rounded([found.score, found.chi2], 9)
    cells = (
        *(rank, score, len(members), _joined([variants.names[member] for member in members]), found.carriers, chi2),
        *rounded([found.p_value]),
        "" if found.context == NO_CONTEXT else variants.names[columns[found.context]],
        DIRECTIONS[quantitative][found.direction] if found.carriers else "NA",
        *counts,
        _joined([variants.allele(member, flipped) for member, flipped in zip(members, found.flipped)]),
    )
    return dict(zip(COLUMNS, map(str, cells)))


def read_bins(path: str) -> list[ListedBin]:
    """One bin, or one feature, on each line; or the table that `rare` wrote."""
    name, text = display_name(path), "".join(read_blocks(path))
    lines = [line.strip() for _, line in content_lines(text, name)]
    if not any({"features", "size"} <= {spelling.name_key(word) for word in words(line)} for line in lines[:5]):
        return [ListedBin(words(line), line.strip('"')) for line in lines]
    if len(lines) == 1:
        return []
    table = concatenate(parse_blocks([text], name)).with_header()
    columns = [table.find(column) for column in ("features", "alleles", "interacts_with", "set")]
    bins = []
    for row in range(len(table)):
        features, alleles, context, set_name = (None if c is None else table.row(row)[c] for c in columns)
        if features:
            listed = ListedBin(_split(features), "", _split(alleles) if alleles else None, context, set_name)
            if listed.alleles and len(listed.alleles) != len(listed.features):
                raise DataError(
                    f"{name}, line {table.lines[row]} does not have an allele for each feature; correct it."
                )
            bins.append(listed)
    return bins


def _joined(names: list[str]) -> str:
    """By commas; a name that holds one is quoted."""
    text = io.StringIO()
    csv.writer(text, lineterminator="").writerow(names)
    return text.getvalue()


def _split(cell: str) -> list[str]:
    return next(csv.reader([cell], skipinitialspace=True))
