"""Genotypes from a column of sequences, or from a column for each site."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from rvkit.data import arrow
from rvkit.data.landscape import MOST_STATES, Genotypes, Site
from rvkit.errors import DataError
from rvkit.files import spelling
from rvkit.files.table import Table
from rvkit.notes import note


def from_sequences(table: Table, column: int, fold_case: bool) -> Genotypes:
    """A letter for each site. With `fold_case`, letter case counts only where a sequence mixes both."""
    sequences = table.column(column)
    lengths = arrow.to_numpy(pc.utf8_length(sequences))
    counts = np.bincount(lengths)
    usual = int(lengths[0] if counts[lengths[0]] == counts.max() else counts.argmax())
    if (wrong := lengths != usual).any() or not usual:
        row = wrong.argmax()
        raise table.error(row, column, f"has {lengths[row]} sites where the others have {usual}; align or remove it")
    if not (plain := arrow.to_numpy(pc.string_is_ascii(sequences))).all():
        raise table.error(plain.argmin(), column, "has a letter outside ASCII; correct it")
    letters = np.frombuffer(arrow.joined_bytes(sequences), np.uint8).reshape(len(table), usual)
    if (lower := (letters >= ord("a")) & (letters <= ord("z"))).any() and usual > 1 and fold_case:
        upper = (letters >= ord("A")) & (letters <= ord("Z"))
        if not (lower.any(axis=1) & upper.any(axis=1)).any():  # else case tells alleles apart, as in aBc
            if len(pc.ascii_upper(sequences).unique()) < len(sequences.unique()):
                problem = "may be an allele or a slip, as some sequences differ only in case; use one case, or `sites`"
                raise table.error(lower.any(axis=1).argmax(), column, problem)
            letters = letters - lower * np.uint8(ord("a") - ord("A"))
    return from_letters(dict(enumerate(np.ascontiguousarray(letters.T), 1)))


def from_letters(sites: dict[Site, np.ndarray]) -> Genotypes:
    """From each site's ASCII codes."""
    codes, states = np.empty((len(sites), len(next(iter(sites.values())))), np.uint8), {}
    for line, (site, letters) in zip(codes, sites.items()):
        present = np.bincount(letters, minlength=128) > 0
        states[site] = tuple(map(chr, np.flatnonzero(present)))
        (np.cumsum(present) - 1).astype(np.uint8).take(letters, out=line)
    return Genotypes(states, codes)


def from_site_columns(table: Table, columns: Sequence[int], fold_case: bool) -> Genotypes:
    """States are sorted as numbers where all are numbers, and otherwise as text."""
    codes = np.empty((len(columns), len(table)), np.uint8)
    states: dict[Site, tuple[str, ...]] = {}
    for site, column in enumerate(columns):
        found, typed = table.codes(column)
        names = [re.sub(r"^(-?\d+)[.,]0+$", r"\1", name) for name in typed]
        if fold_case and 1 < len({name.upper() for name in names}) < len(set(names)):  # A and a alone are alleles
            note(f"In {table.label(column)}, letter case is ignored.")
            names = [name.upper() for name in names]
        numbers = [name for name in names if spelling.is_number(name)]
        for code, name in enumerate(names):
            stray = 2 * len(numbers) > len(names) and not re.fullmatch(
                rf"[A-Za-z*.-]|{spelling.NUMBER}", name, re.ASCII
            )
            if not name or "," in name or stray:
                raise table.error((found == code).argmax(), column, "is not a state; correct or remove the row")
        states[site + 1] = tuple(sorted(set(names), key=float if len(numbers) == len(names) else str))
        if len(states[site + 1]) > MOST_STATES:
            raise DataError(
                f"{table.name}, {table.label(column)} has more than the limit of {MOST_STATES} states; "
                "check that it is a site."
            )
        codes[site] = np.array([states[site + 1].index(name) for name in names], np.uint8)[found]
    header = tuple(table.header[column] for column in columns) if table.header else ()
    return Genotypes(states, codes, columns=() if all(map(str.isdigit, header)) else header)
