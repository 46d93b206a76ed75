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


def join(path: str, samples: Table, id_name: str | None, prefix: str, named: set[str]) -> Joined:
    """`prefix` names the columns of a headerless file; `named` has columns that the user asked for."""
    table = read_table(path)
    first = table.row(0)
    known = {spelling.name_key(name) for name in (FAMILY, *ID_NAMES, "", *named)} - {""}
    values = first[2:]
    if known & set(map(spelling.name_key, first)) or not (values and any(map(spelling.is_number, values))):
        table = table.with_header()
    else:
        table = replace(table, header=(FAMILY, "IID", *(f"{prefix}{i + 1}" for i in range(len(values)))))

    own, theirs = id_column(samples, id_name), id_column(table, id_name)
    if own is None or theirs is None:
        raise DataError(f"{samples.name} has no sample identifiers to join {table.name} on; name them with --id.")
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
        repeated = (arrow.positions(ids, ids) != np.arange(len(ids))) & (arrow.positions(ids, others) >= 0)
        if repeated.any():
            row = int(repeated.argmax())
            raise DataError(f"{side.name}, line {side.lines[row]} repeats the sample '{ids[row]}'; keep one.")
    matched = int((rows >= 0).sum())
    log.info(
        f"Matched {plural(matched, 'sample')} in {table.name}; {len(rows) - matched:,} genotyped are not in it, "
        f"and {len(table) - matched:,} in it are not genotyped."
    )
    identifiers = {theirs, family, table.find("IID"), 0 if table.has_row_names else None}
    return Joined(table, rows, {column for column in identifiers if column is not None})
