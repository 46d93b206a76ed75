"""The phenotypes of a landscape, with their standard errors and replicates."""

import re
from dataclasses import replace

import numpy as np

from rvkit.data import arrow
from rvkit.data.landscape import Genotypes, Landscape
from rvkit.errors import DataError, UsageError
from rvkit.files import spelling
from rvkit.files.columns import find_column, say_used, the_only
from rvkit.files.frames import Input, as_path
from rvkit.files.header import find_header
from rvkit.files.landscape.genotype_table import PHENOTYPE, GenotypeTable
from rvkit.files.measurements import read_measurements
from rvkit.files.names import number_names
from rvkit.files.reader import parse_table, read_table
from rvkit.files.table import Table
from rvkit.files.text import display_name, read_text
from rvkit.notes import note
from rvkit.rfa.parameters import LandscapeParameters
from rvkit.wording import listing, plural

MOST_GROUPS = 1000
ROUNDING_ERROR = 1e-9  # of the largest sigma: what is left of equal replicates' difference
NEGLIGIBLE_SIGMA = 0.01  # of the median: such a row would outweigh ten thousand others


def read_landscapes(
    found: GenotypeTable, parameters: LandscapeParameters, phenotypes: Input, replicates: Input
) -> dict[str, tuple[Landscape, arrow.Texts]]:
    """For each group of `by`, or else under "": the rows that have a phenotype, and their genotypes as typed.

    `replicates` may be a tuple of the table's own columns.
    """
    table = found.table
    groups = _groups(table, parameters.by)
    genotypes = _genotypes(found, parameters, groups)
    sigma = table.index(parameters.sigma, "sigma") if parameters.sigma else None
    repeats = _replicates(table, replicates)
    if phenotypes is not None:
        values = _read_beside(phenotypes, table, "the phenotypes", one_column=True)[0]
    elif repeats is None or parameters.phenotype or any(table.find(name) is not None for name in PHENOTYPE.names):
        values = read_measurements(table, _phenotype_column(found, parameters))
    else:
        measured = (~np.isnan(repeats)).sum(axis=0)
        values = np.nansum(repeats, axis=0) / np.where(measured, measured, np.nan)
        note(f"The phenotype is the mean of {len(repeats)} replicates.")
    left_out = {"without a phenotype": np.isnan(values)}
    left_out["with a frameshift, an insertion or the like"] = found.change_length() & ~np.isnan(values)
    for reason, marked in left_out.items():
        if marked.any():
            note(f"Left out {plural(marked.sum(), 'row')} {reason}.")
    is_kept = ~np.any(list(left_out.values()), axis=0)

    landscapes, labels = {}, found.labels()
    for (group, members), own in zip(groups.items(), genotypes):
        rows = members[is_kept[members]]
        if len(rows) < len(members):
            own = own.rows(np.flatnonzero(is_kept[members]))
        weights = None if sigma is None else _weights(table, sigma, rows)
        is_test = _test_rows(table, parameters.split, rows) if parameters.split else None
        landscape = Landscape(own, values[rows], weights, None if repeats is None else repeats[:, rows], is_test)
        landscapes[group] = landscape, arrow.take(labels, rows)
    return landscapes


def _groups(table: Table, name: str | None) -> dict[str, np.ndarray]:
    """Each one's rows. Letter case does not part them."""
    if name is None:
        return {"": np.arange(len(table))}
    column = table.index(name, "by")
    codes, groups = number_names(table.column(column), spelling.canonical)
    if "" in groups:
        raise table.error((codes == groups.index("")).argmax(), column, "names no group; fill it in or remove the row")
    if len(groups) > MOST_GROUPS:
        raise DataError(
            f"{table.name}, {table.label(column)} has more than the limit of {MOST_GROUPS} groups; check `by`."
        )
    return {group: np.flatnonzero(codes == number) for number, group in enumerate(groups)}


def _genotypes(found: GenotypeTable, parameters: LandscapeParameters, groups: dict[str, np.ndarray]) -> list[Genotypes]:
    """Each group is read by itself, since backgrounds differ in their wild type. All count positions alike."""
    if parameters.by is None:
        return [found.genotypes(parameters)]
    genotypes = [found.rows(rows).genotypes(parameters) for rows in groups.values()]
    if len({own.first_position for own in genotypes}) > 1:
        return _genotypes(found, replace(parameters, first_position=0), groups)
    return genotypes


def _replicates(table: Table, source: Input) -> np.ndarray | None:
    """Replicates x rows."""
    if not is_column_list(source):
        return None if source is None else _read_beside(source, table, "the replicates", one_column=False)
    columns = [table.index(name, "replicates") for name in source]
    if len(set(columns)) < max(len(columns), 2):
        raise UsageError("`replicates` takes two or more different columns.")
    say_used(table, [("the replicates", columns)])
    return np.array([read_measurements(table, column) for column in columns])


def is_column_list(source: Input) -> bool:
    """Whether this input is the names of columns, and not their values."""
    return isinstance(source, list | tuple) and all(isinstance(name, str) for name in source)


def _phenotype_column(found: GenotypeTable, parameters: LandscapeParameters) -> int:
    """By name, or else the one numeric column that serves nothing else."""
    table, column = found.table, find_column(found.table, PHENOTYPE, parameters.phenotype)
    if column is None:
        taken = {*found.columns, *map(table.find, filter(None, (parameters.sigma, parameters.by, parameters.split)))}
        free = (c for c in range(table.has_row_names, table.width) if c not in taken)
        column = the_only(table, PHENOTYPE, list(filter(table.is_numeric, free)))
    if column in found.columns:
        raise UsageError(f"{table.label(column)} cannot be both genotype and phenotype; check `phenotype`.")
    say_used(table, [(PHENOTYPE.noun, [column])])
    return column


def _test_rows(table: Table, name: str, rows: np.ndarray) -> np.ndarray:
    codes, marks = table.codes(table.index(name, "split"))
    is_test = np.array([mark.casefold() == "test" for mark in marks])[codes[rows]]
    if is_test.all() or not is_test.any():
        raise DataError(f"{table.name}, column '{name}' has {listing(marks)}; mark some rows, but not all, as test.")
    return is_test


def _weights(table: Table, column: int, rows: np.ndarray) -> np.ndarray:
    """1 / sigma^2, scaled so that the largest is 1."""
    sigma = read_measurements(table, column)[rows]
    if (sigma < 0).any():
        raise table.error(rows[(sigma < 0).argmax()], column, "is a negative standard error; correct it")
    positive = sigma[sigma > ROUNDING_ERROR * np.nanmax(sigma, initial=0)]
    if not len(positive):
        raise DataError(f"{table.name}, {table.label(column)} has no standard error above 0; leave out `sigma`.")
    median = np.median(positive)
    smallest = positive[positive >= NEGLIGIBLE_SIGMA * median].min()
    say_used(table, [("the standard errors", [column])])
    if (zero := sigma < smallest).any():
        note(f"{plural(zero.sum(), 'row')} with a sigma of 0 got the smallest other, {smallest:.3g}.")
    if (blank := np.isnan(sigma)).any():
        note(f"{plural(blank.sum(), 'row')} without a sigma got the median, {median:.3g}.")
    return (smallest / np.where(blank, median, np.maximum(sigma, smallest))) ** 2


def _read_beside(source: Input, genotypes: Table, name: str, one_column: bool) -> np.ndarray:
    """Columns x rows of numbers, from an input that has a line for each genotype."""
    if (path := as_path(source)) is None:
        table = read_table(source, name=name)
        first_line, n_lines = 1, len(table)
    else:
        text = read_text(path)
        table, first_line = _below_headings(parse_table(text, display_name(path), one_column), len(genotypes))
        n_lines = text.removesuffix("\n").count("\n") + 2 - first_line
    rows = _rows_by_name(table, genotypes)
    table = table.without_row_names()
    if (table.width == 1) != one_column:
        wanted = "one phenotype on each line" if one_column else "a column for each of two or more replicates"
        raise DataError(f"{table.name} has {plural(table.width, 'column')}; it needs {wanted}.")
    if len(table) != len(genotypes):  # then its blank lines must be the missing values
        rows = table.lines - first_line
        genotypes_have_gaps = np.ptp(genotypes.lines) >= len(genotypes)
        if not rows[-1] < len(genotypes) <= n_lines or genotypes_have_gaps:
            raise DataError(
                f"{table.name} has {plural(len(table), 'row')} but {genotypes.name} has "
                f"{len(genotypes):,}; give one for each genotype, with NA where none was measured."
            )
    values = np.full((table.width, len(genotypes)), np.nan)
    values[:, rows] = [read_measurements(table, column) for column in range(table.width)]
    return values


def _below_headings(table: Table, n_rows: int) -> tuple[Table, int]:
    """The table without its header, and the line that follows it. Above one column, a title looks like a header."""
    first_line = 1
    while len(table) > 1:
        is_typo = len(table) == n_rows and table.width == 1 and re.match(r"[-.\d]", table.row(0)[0])
        below = find_header(replace(table, header=(), comment=()))
        if is_typo or not below.header:
            break
        table, first_line = below, int(table.lines[0]) + 1
    return table, first_line


def _rows_by_name(table: Table, genotypes: Table) -> np.ndarray:
    """Each row's genotype: the one of the same row name, where both tables have the same names."""
    if table.has_row_names and genotypes.has_row_names and len(table) == len(genotypes):
        rows = arrow.positions(table.column(0), genotypes.column(0))
        if np.array_equal(np.sort(rows), np.arange(len(rows))):
            return rows
    return np.arange(len(table))
