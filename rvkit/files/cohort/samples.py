"""Joining phenotypes and covariates to the genotyped samples, by identifier."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow.compute as pc

from rvkit.data import arrow
from rvkit.errors import DataError
from rvkit.files.cohort.oxford import Declared, from_oxford, is_oxford
from rvkit.files.columns import Role, candidates, say_used, the_only
from rvkit.files.frames import Input, as_path
from rvkit.files.header import find_header, named
from rvkit.files.reader import read_table
from rvkit.files.table import Table
from rvkit.notes import note
from rvkit.wording import listing, plural

FAMILY = "FID"
NO_FAMILY = "0"  # as plink2 writes it for all samples, where it knows none
SAMPLE = Role(
    "the samples' identifiers",
    ("IID",),
    ("ID", "sample", "sample_id", "sampleid", "eid", "subject", "subject_id", "person_id", "individual"),
    option="id",
)
IDENTIFIER_NAMES = (FAMILY, *SAMPLE.all_names, "SID", "PAT", "MAT")  # such columns are never values


@dataclass(frozen=True)
class Joined:
    """A table of values, and each genotyped sample's row in it, or -1."""

    table: Table
    rows: np.ndarray
    id_column: int | None = None
    declared: Declared = field(default_factory=Declared)

    @property
    def value_columns(self) -> list[int]:
        """Those that do not identify a sample or its parents."""
        identifiers = {self.id_column, *map(self.table.find, IDENTIFIER_NAMES)}
        return [column for column in range(self.table.has_row_names, self.table.width) if column not in identifiers]

    def spread(self, values: np.ndarray) -> np.ndarray:
        """By genotyped sample, from by row of the table."""
        return np.where(self.rows >= 0, values[self.rows], np.nan)


def require_distinct_samples(samples: Table) -> None:
    """Of a genotype table that names its identifiers."""
    if columns := candidates(samples, SAMPLE):
        identifying = [column for column in (samples.find(FAMILY), *columns) if column is not None]
        _require_distinct(samples, arrow.join(list(map(samples.column, identifying)), " "))


def join(source: Input, what: str, samples: Table, id_name: str | None, prefix: str, asked: Sequence[str]) -> Joined:
    """`prefix` names the columns of a headerless file, and `asked` has the columns that the user named.

    Values in memory that name no samples go row by row with the genotypes.
    """
    table = read_table(source, name=what)
    table, declared = from_oxford(table) if is_oxford(table) else (table, Declared())
    names_samples = table.has_row_names or candidates(table, SAMPLE) or (id_name and table.find(id_name) is not None)
    if as_path(source) is None and not (names_samples and samples.width):
        if len(table) != len(samples):
            raise DataError(f"{what} have {len(table):,} rows and {samples.name} {len(samples):,}; give one for each.")
        return Joined(table, np.arange(len(table)))

    own = _own_id_column(samples, id_name, table.name)
    genotyped = set(samples.strings(own))
    table = find_header(table, named([*IDENTIFIER_NAMES, *asked]), genotyped.__contains__)
    if not table.header:
        table = _with_plink_names(table, genotyped, prefix)
    column = _their_id_column(table, id_name, samples.column(own))
    ours, theirs, used = _keys(samples, own, table, column, with_family=not id_name)
    rows = arrow.positions(ours, theirs)
    if (rows < 0).all():
        if id_name and samples.find(id_name) is None:
            table.index(id_name, "id")
        raise DataError(
            f"no sample of {samples.name} ({listing(ours[:2].to_pylist())}, ...) is in {table.name} "
            f"({listing(theirs[:2].to_pylist())}, ...); check the identifiers, or name their column with `id`."
        )
    _require_distinct(samples, ours, rows >= 0)
    _require_distinct(table, theirs, arrow.positions(theirs, ours) >= 0)
    matched = int((rows >= 0).sum())
    say_used(table, [(SAMPLE.noun, used)])
    note(
        f"Matched {plural(matched, 'sample')} in {table.name}; left out {len(rows) - matched:,} with only genotypes "
        f"and {len(table) - matched:,} without genotypes."
    )
    return Joined(table, rows, column, declared)


def named_samples(name: str, names: Sequence[str]) -> Table:
    """Of a file that has only a name for each."""
    return Table(name, arrow.texts(names), 1, np.arange(len(names)) + 1, "\t", ("IID",))


def identifiers(samples: Table, id_name: str | None, other: str) -> tuple[arrow.Texts, arrow.Texts | None]:
    """The genotyped samples' own, and their families' if they have any, to join the file `other` on."""
    own, family = _own_id_column(samples, id_name, other), samples.find(FAMILY)
    return samples.column(own), None if family is None or family == own else samples.column(family)


def locate(
    samples: Table, id_name: str | None, people: arrow.Texts, families: arrow.Texts | None, other: str
) -> np.ndarray:
    """Each of these people's row among the genotyped samples, or -1. Either side may have pasted FID_IID."""
    own, own_families = identifiers(samples, id_name, other)
    pasted = own if own_families is None else arrow.join([own_families, own], "_")
    readings = [(people if families is None else arrow.join([families, people], "_"), pasted)]
    if len(own.unique()) == len(own):
        readings += [(people, own), (pc.replace_substring_regex(people, "^[^_]*_", "", max_replacements=1), own)]
    rows = (arrow.positions(*reading) for reading in readings)
    return next((found for found in rows if (found >= 0).any()), np.full(len(people), -1))


def _own_id_column(samples: Table, id_name: str | None, other: str) -> int:
    """A genotype table's identifiers are named, or they are its first column after any row numbers."""
    if id_name and (column := samples.find(id_name)) is not None:
        return column
    if by_name := candidates(samples, SAMPLE):
        return the_only(samples, SAMPLE, by_name)
    leading = [c for c in range(min(samples.width, 1 + samples.has_row_names)) if _all_differ(samples, c)]
    if not leading:
        raise DataError(f"{samples.name} has no sample identifiers to join {other} on; name them with `id`.")
    return leading[-1] if _counts_rows(samples) else leading[0]


def _their_id_column(table: Table, id_name: str | None, genotyped: arrow.Texts) -> int:
    """By name, or else a leading column. Of several, those count that hold genotyped samples, and they must agree."""
    if id_name and (table.find(id_name) is not None or not candidates(table, SAMPLE)):
        return table.index(id_name, "id")
    columns = candidates(table, SAMPLE)
    if not columns:
        follows_other = table.width > 1 and (table.has_row_names or table.find(FAMILY) == 0)
        columns = [0, 1] if follows_other and _all_differ(table, 1) else [0]
    joins = {column: arrow.positions(genotyped, table.column(column)) for column in columns}
    different = {rows.tobytes(): column for column, rows in joins.items() if (rows >= 0).any()}
    return the_only(table, SAMPLE, list(different.values())) if different else columns[-1]


def _keys(
    samples: Table, own: int, table: Table, column: int, with_family: bool
) -> tuple[arrow.Texts, arrow.Texts, list[int]]:
    """What is compared on each side, and the table's columns that went into it."""
    ours, theirs = samples.column(own), table.column(column)
    our_family, family = samples.find(FAMILY), table.find(FAMILY)
    if family is None or family == column or not with_family:
        return ours, theirs, [column]
    if our_family is not None:
        families = samples.column(our_family), table.column(family)
        if any(side.unique().to_pylist() == [NO_FAMILY] for side in families):
            return ours, theirs, [column]
        return arrow.join([families[0], ours], " "), arrow.join([families[1], theirs], " "), [family, column]
    pasted = arrow.join([table.column(family), theirs], "_")  # as PLINK writes them into VCF files
    if (arrow.positions(ours, theirs) < 0).all() and (arrow.positions(ours, pasted) >= 0).any():
        return ours, pasted, [family, column]
    return ours, theirs, [column]


def _with_plink_names(table: Table, genotyped: set[str], prefix: str) -> Table:
    """A file without a header is FID, IID and values; or IID and values, if only its first column holds samples."""
    matches = [len(genotyped.intersection(table.strings(column))) for column in range(min(table.width - 1, 2))]
    ids = (FAMILY, "IID") if len(matches) == 2 and matches[1] >= matches[0] else ("IID",)
    return replace(table, header=(*ids, *(f"{prefix}{i + 1}" for i in range(table.width - len(ids)))))


def _all_differ(table: Table, column: int) -> bool:
    return len(table.column(column).unique()) == len(table)


def _counts_rows(table: Table) -> bool:
    return table.has_row_names and table.column(0)[:2].to_pylist() in (["0", "1"], ["1", "2"])


def _require_distinct(table: Table, ids: arrow.Texts, among: np.ndarray | bool = True) -> None:
    if (repeated := (arrow.positions(ids, ids) != np.arange(len(ids))) & among).any():
        row = int(repeated.argmax())
        raise DataError(f"{table.name}, line {table.lines[row]} repeats the sample '{ids[row]}'; keep one.")
