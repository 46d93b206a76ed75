"""Joining phenotype and covariate files to the genotyped samples, by identifier."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from rvkit.errors import DataError, listing, plural
from rvkit.files import arrow, spelling, writer
from rvkit.files.reader import read_table
from rvkit.files.table import Table

FAMILY = "FID"
ID_NAMES = ("IID", "ID", "sample", "sample_id", "sampleid", "eid", "subject", "subject_id", "person_id", "individual")
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Joined:
    """A table of values, and each genotyped sample's row in it, or -1."""

    table: Table
    rows: np.ndarray
    identifiers: set[int]  # its columns that are not values

    @property
    def value_columns(self) -> list[int]:
        return [column for column in range(self.table.width) if column not in self.identifiers]

    def spread(self, values: np.ndarray) -> np.ndarray:
        """By genotyped sample, from by row of the table."""
        return np.where(self.rows >= 0, values[self.rows], np.nan)


def id_column(table: Table, name: str | None) -> int | None:
    """The column named by --id or by a usual name, else the first that is not row numbers."""
    column = table.find(*filter(None, [name]), *ID_NAMES)
    if column is None and table.width:
        second = table.has_row_names and table.strings(0)[:2] in (["0", "1"], ["1", "2"])
        column = int(second and len(table.codes(1)[1]) == len(table) and not table.is_numeric(1))
    return column


def require_distinct(table: Table, ids: arrow.Texts, among: np.ndarray | bool = True) -> None:
    if (repeated := (arrow.positions(ids, ids) != np.arange(len(ids))) & among).any():
        row = int(repeated.argmax())
        raise DataError(f"{table.name}, line {table.lines[row]} repeats the sample '{ids[row]}'; keep one.")


def _with_names(table: Table, genotyped: set[str], prefix: str, named: set[str]) -> Table:
    """A file without a header is FID, IID and values; or IID and values, if only its first column holds samples."""
    first = table.row(0)
    known = {spelling.name_key(name) for name in (FAMILY, *ID_NAMES, *named)}
    is_data = not genotyped.isdisjoint(first[:2]) or any(map(spelling.is_number, first[1:]))
    if not is_data or not first[0] or known & set(map(spelling.name_key, first)):
        return table.with_header()
    matches = [len(genotyped.intersection(table.strings(column))) for column in range(min(table.width - 1, 2))]
    ids = (FAMILY, "IID") if len(matches) == 2 and matches[1] >= matches[0] else ("IID",)
    return replace(table, header=(*ids, *(f"{prefix}{i + 1}" for i in range(table.width - len(ids)))))


def join(path: str, samples: Table, id_name: str | None, prefix: str, named: set[str]) -> Joined:
    """`prefix` names the columns of a headerless file; `named` has columns that the user asked for."""
    table, own = read_table(path), id_column(samples, id_name)
    if own is None:
        raise DataError(f"{samples.name} has no sample identifiers to join {table.name} on; name them with --id.")
    table = _with_names(table, set(samples.strings(own)), prefix, named)
    theirs = id_column(table, id_name) or 0
    own_family, family = samples.find(FAMILY), table.find(FAMILY)
    left, right = samples.column(own), table.column(theirs)
    if family is not None and not id_name:
        if own_family is not None:
            left = writer.join_cells([samples.column(own_family), left], " ")
            right = writer.join_cells([table.column(family), right], " ")
        elif (arrow.positions(left, right) < 0).all():  # PLINK writes FID_IID into VCF files
            both = writer.join_cells([table.column(family), right], "_")
            right = both if (arrow.positions(left, both) >= 0).any() else right
    rows = arrow.positions(left, right)
    if (rows < 0).all():
        raise DataError(
            f"no sample of {samples.name} ({listing(left[:2].to_pylist())}, ...) is in {table.name} "
            f"({listing(right[:2].to_pylist())}, ...); check the identifiers, or name their column with --id."
        )
    for side, ids, others in ((samples, left, right), (table, right, left)):
        require_distinct(side, ids, arrow.positions(ids, others) >= 0)
    matched = int((rows >= 0).sum())
    log.info(
        f"Matched {plural(matched, 'sample')} in {table.name}; left out {len(rows) - matched:,} with only genotypes "
        f"and {len(table) - matched:,} without genotypes."
    )
    identifiers = {theirs, family, table.find("IID"), 0 if table.has_row_names else None}
    return Joined(table, rows, {column for column in identifiers if column is not None})
