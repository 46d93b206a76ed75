"""Genotypes from mutation lists, such as `A12G:C14T`, `p.[Ala12Gly;Cys14Thr]` or `c.34A>G`."""

import re
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from rvkit.data import arrow
from rvkit.data.landscape import Genotypes, Site, moved, place_of, site_named
from rvkit.errors import DataError, UsageError
from rvkit.files.landscape.sites import from_letters
from rvkit.files.table import Table
from rvkit.notes import note

_LONG_NAMES = "ALA CYS ASP GLU PHE GLY HIS ILE LYS LEU MET ASN PRO GLN ARG SER THR VAL TRP TYR TER STOP DEL"
LETTERS = dict(zip(_LONG_NAMES.split(), "ACDEFGHIKLMNPQRSTVWY**-"))
_STATE = f"({'|'.join(LETTERS)}|[A-Z*-])"
# Sarkisyan et al. put an S, for substitution, before each mutation.
MUTATION = re.compile(rf"(?:P\.)?S??{_STATE}(-?\d{{1,7}}(?:\^[A-Z])?)(?:{_STATE}|=)", re.ASCII)
# Only its small letter tells a site such as 214a from the new state, so it is marked before case is dropped.
INSERTED_SITE, MARKED = r"([A-Z*-]\d+)([a-z][A-Z*-])", r"\1^\2"
BASE_CHANGE = re.compile(r"(?:[CGN]\.)?(-?\d{1,7})([ACGT])>([ACGT])", re.ASCII)
HGVS = ("P.", "C.", "G.", "N.")
NO_CHANGE = {
    "",
    "WT",
    "WILDTYPE",
    "WILD-TYPE",
    "WILD",
    "TYPE",
    "SY",
    "=",
    *(kind + end for kind in HGVS for end in ("", "=")),
}
# Frameshifts, insertions, duplications, extensions, and deletions other than of one named residue.
CHANGES_LENGTH = r"(?i)\d[A-Z*]{0,3}(FS|EXT)|\d(DELINS|INS|DUP)|(\d_[A-Z]{0,3}|[.;\[])\d+DEL"
SEPARATORS = r"[\s:;,/+|_\[\]()]"
Change = tuple[str, Site, str]  # from, position, to


def _parse_mutation(word: str) -> Change | None:
    """Of a word in capitals; None if it is no mutation."""
    if match := BASE_CHANGE.fullmatch(word):
        return match[2], int(match[1]), match[3]
    if not (match := MUTATION.fullmatch(word)):
        return None
    before, after = match[1], match[3] or match[1]
    return LETTERS.get(before, before), site_named(match[2].replace("^", "").lower()), LETTERS.get(after, after)


def is_mutation_list(text: str) -> bool:
    """Whether the text is one or more mutations and nothing else."""
    changes = _parse_list(text)
    return bool(changes) and all(changes)


def mutated_states(text: str) -> set[tuple[Site, str]]:
    """The position and new state of each change in a list."""
    return {(position, after) for before, position, after in filter(None, _parse_list(text)) if after != before}


def _parse_list(text: str) -> list[Change | None]:
    words = re.split(SEPARATORS, re.sub(INSERTED_SITE, MARKED, text).upper())
    return [_parse_mutation(word) for word in words if word not in NO_CHANGE]


def from_mutations(table: Table, column: int, first_position: int | None, wild_type: str | None) -> Genotypes:
    """Sites are numbered from 1, however the file counts. Unset, the file counts from 1 unless it starts at 0.

    A row that `CHANGES_LENGTH` comes back as the wild type, and the caller must leave it out.
    """
    if wild_type is not None and not re.fullmatch(r"[A-Za-z*-]+", wild_type):
        raise UsageError("`wild_type` takes the sequence itself, a letter for each site.")
    cells = pc.if_else(
        pc.match_substring_regex(table.column(column), CHANGES_LENGTH), arrow.scalar(""), table.column(column)
    )
    cells = pc.replace_substring_regex(cells, INSERTED_SITE, MARKED)
    lists = pc.split_pattern(pc.replace_substring_regex(pc.ascii_upper(cells), SEPARATORS, ":"), ":")
    rows = arrow.to_numpy(pc.list_parent_indices(lists))
    found, words = arrow.factorize(lists.flatten())
    changes = {code: _parse_mutation(word) for code, word in enumerate(words) if word not in NO_CHANGE}
    if first_position is None:
        lowest = min((place_of(change[1])[0] for change in changes.values() if change), default=1)
        first_position = 0 if lowest == 0 and wild_type is None else 1
    if first_position == 0:
        note("The mutations' positions count from 0; sites are numbered from 1.")

    original: dict[Site, str] = dict(enumerate(wild_type.upper(), 1)) if wild_type else {}
    site_of, letter_of = {}, np.zeros(len(words), np.uint8)
    for code, change in changes.items():
        problem = _problem(words[code], change, first_position, original, wild_type)
        if problem or not change:
            raise table.error(rows[(found == code).argmax()], column, problem)
        site_of[code], letter_of[code] = moved(change[1], 1 - first_position), ord(change[2])
        original[site_of[code]] = change[0]
    if not original:
        raise DataError(f"{table.name}, {table.label(column)} has no mutation; add `wild_type` or check it.")

    sites = sorted(original, key=place_of)
    line_of_site, line_of = {site: line for line, site in enumerate(sites)}, np.zeros(len(words), np.int64)
    line_of[list(site_of)] = [line_of_site[site] for site in site_of.values()]
    letters = np.repeat(np.array([[ord(original[site])] for site in sites], np.uint8), len(table), axis=1)
    real = letter_of[found] > 0
    rows, found = rows[real], found[real]
    letters[line_of[found], rows] = letter_of[found]
    if (overwritten := letters[line_of[found], rows] != letter_of[found]).any():
        raise table.error(rows[overwritten.argmax()], column, "changes one position twice; keep one change")
    genotypes = from_letters(dict(zip(sites, letters)))
    return replace(
        genotypes,
        wild_type={site: original[site] for site in sites},
        complete=wild_type is not None,
        first_position=first_position,
    )


def _problem(word: str, change: Change | None, first: int, original: dict[Site, str], wild_type: str | None) -> str:
    """What is wrong with a mutation, given the wild type so far."""
    if change is None:
        return f"has '{word.replace('^', '')}', which is no mutation; write them as A12G:C14T, or WT"
    before, position, _ = change
    site, other = moved(position, 1 - first), f"if positions count from {1 - first}, give `first_position={1 - first}`"
    if wild_type and isinstance(site, str):
        return f"has the inserted site {position}, which a sequence cannot number; leave out `wild_type`"
    if wild_type and site not in original:
        return f"has position {position}, which is outside the wild type; {other}"
    if original.get(site, before) != before:
        where = f"; {other}" if wild_type else " in an earlier mutation; correct one of them"
        return f"changes {before} at position {position}, but position {position} is {original[site]}{where}"
    return ""
