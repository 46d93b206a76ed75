"""Genotypes from mutation lists, such as `A12G:C14T` or `p.[Ala12Gly;Cys14Thr]`."""

import logging
import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from rvkit.errors import DataError, UsageError
from rvkit.files import arrow
from rvkit.files.landscape.sites import from_letters
from rvkit.files.table import Table
from rvkit.rfa.model import Genotypes

_LONG_NAMES = "ALA CYS ASP GLU PHE GLY HIS ILE LYS LEU MET ASN PRO GLN ARG SER THR VAL TRP TYR TER STOP DEL"
LETTERS = dict(zip(_LONG_NAMES.split(), "ACDEFGHIKLMNPQRSTVWY**-"))
_STATE = f"({'|'.join(LETTERS)}|[A-Z*-])"
# Sarkisyan et al. put an S, for substitution, before each mutation.
MUTATION = re.compile(rf"(?:P\.)?S??{_STATE}(\d{{1,7}})(?:{_STATE}|=)", re.ASCII)
NO_CHANGE = {"", "WT", "WILDTYPE", "WILD-TYPE", "WILD", "TYPE", "P.", "P.=", "="}
SEPARATORS = r"[\s:;,/+|_\[\]()]"
log = logging.getLogger(__name__)


def parse_mutation(text: str) -> tuple[str, int, str] | None:
    """(from, position, to), or None if the text is no mutation."""
    if not (match := MUTATION.fullmatch(text.upper())):
        return None
    before, after = match[1], match[3] or match[1]
    return LETTERS.get(before, before), int(match[2]), LETTERS.get(after, after)


def is_mutation_list(text: str) -> bool:
    changes = [word for word in re.split(SEPARATORS, text.upper()) if word not in NO_CHANGE]
    return bool(changes) and all(map(parse_mutation, changes))


def from_mutations(table: Table, column: int, first_position: int | None, wild_type: str | None) -> Genotypes:
    """Sites are numbered from 1, however the file counts. Unset, the file counts from 1 unless it has a 0."""
    if wild_type is not None and not re.fullmatch(r"[A-Za-z*-]+", wild_type):
        raise UsageError("--wild-type takes the sequence itself, a letter for each site.")
    lists = pc.split_pattern(pc.replace_substring_regex(pc.ascii_upper(table.column(column)), SEPARATORS, ":"), ":")
    rows = arrow.to_numpy(pc.list_parent_indices(lists))
    found, words = arrow.factorize(lists.flatten())
    changes = {code: parse_mutation(word) for code, word in enumerate(words) if word not in NO_CHANGE}
    if first_position is None:
        first_position = int(wild_type is not None or all(not c or c[1] > 0 for c in changes.values()))
        if not first_position:
            log.info("A mutation is at position 0, so positions count from 0; sites are numbered from 1.")

    original = dict(enumerate(wild_type.upper(), 1)) if wild_type else {}
    site_of, letter_of = np.zeros(len(words), np.int64), np.zeros(len(words), np.uint8)
    for code, change in changes.items():
        problem = _problem(words[code], change, first_position, original, wild_type is not None)
        if problem or not change:
            raise table.error(rows[(found == code).argmax()], column, problem)
        site_of[code], letter_of[code] = change[1] - first_position + 1, ord(change[2])
        original[int(site_of[code])] = change[0]
    if not original:
        raise DataError(f"{table.name}, {table.label(column)} has no mutation; add --wild-type or check it.")

    sites = sorted(original)
    letters = np.repeat(np.array([[ord(original[site])] for site in sites], np.uint8), len(table), axis=1)
    real = site_of[found] > 0
    place, rows, found = np.searchsorted(sites, site_of[found[real]]), rows[real], found[real]
    letters[place, rows] = letter_of[found]
    if (overwritten := letters[place, rows] != letter_of[found]).any():
        raise table.error(rows[overwritten.argmax()], column, "changes one position twice; keep one change")
    genotypes = from_letters(dict(zip(sites, letters)))
    return replace(genotypes, wild_type={site: original[site] for site in sites}, complete=wild_type is not None)


def _problem(word: str, change: tuple[str, int, str] | None, first: int, original: dict[int, str], whole: bool) -> str:
    if change is None:
        return f"has '{word}', which is no mutation; write them as A12G:C14T, or WT"
    before, position, _ = change
    site, other = (position - first + 1, f"if positions count from {1 - first}, give --first-position {1 - first}")
    if site < 1 or (whole and site not in original):
        return f"has position {position}, which is outside the wild type; {other}"
    if original.get(site, before) != before:
        where = f"; {other}" if whole else " in an earlier mutation; correct one of them"
        return f"changes {before} at position {position}, but position {position} is {original[site]}{where}"
    return ""
