"""Reading a genotype-phenotype map, and the list of site-combinations to model."""

import logging

import numpy as np

from rvkit.errors import DataError, UsageError, listing, plural
from rvkit.files import arrow, spelling
from rvkit.files.landscape.genotype_table import PHENOTYPE_NAMES, Flags, GenotypeColumns
from rvkit.files.reader import concatenate, parse_blocks
from rvkit.files.table import Table
from rvkit.files.text import content_lines, display_name, read_blocks, words
from rvkit.rfa.analysis import Landscape
from rvkit.rfa.model import Genotypes

log = logging.getLogger(__name__)


def read_landscape(
    table: Table, layout: GenotypeColumns, flags: Flags, phenotype_file: str | None, replicate_file: str | None
) -> tuple[Landscape, arrow.Texts]:
    """The rows that have a phenotype, and their genotypes as typed."""
    genotypes = layout.read(table, flags)
    sigma = table.index(flags.sigma, "--sigma") if flags.sigma else None
    replicates = _read_beside(replicate_file, table, one_column=False) if replicate_file else None
    if phenotype_file:
        phenotypes = _read_beside(phenotype_file, table, one_column=True)[0]
    elif replicates is None or flags.phenotype or table.find(*PHENOTYPE_NAMES) is not None:
        column = _phenotype_column(table, flags, {*layout.columns, sigma})
        if column in layout.columns:
            raise UsageError(f"{table.label(column)} cannot be both genotype and phenotype; check --phenotype.")
        phenotypes = table.numbers(column)
    else:
        measured = (~np.isnan(replicates)).sum(axis=0)
        phenotypes = np.nansum(replicates, axis=0) / np.where(measured, measured, np.nan)
        log.info(f"The phenotype is the mean of {len(replicates)} replicates.")
    rows = np.flatnonzero(~np.isnan(phenotypes))
    if len(rows) < len(table):
        log.info(f"Left out {plural(len(table) - len(rows), 'row')} without a phenotype.")
        genotypes = genotypes.rows(rows)
    weights = None if sigma is None else _weights(table, sigma, rows)
    landscape = Landscape(genotypes, phenotypes[rows], weights, None if replicates is None else replicates[:, rows])
    return landscape, arrow.take(layout.labels(table), rows)


def _phenotype_column(table: Table, flags: Flags, taken: set[int | None]) -> int:
    if flags.phenotype:
        return table.index(flags.phenotype, "--phenotype")
    columns = [column for name in PHENOTYPE_NAMES if (column := table.find(name)) is not None] or [
        column for column in range(table.has_row_names, table.width) if column not in taken and table.is_numeric(column)
    ]
    if len(columns) != 1:
        found = f"several ({listing((table.header[c] for c in columns), 12)})" if columns else "no"
        raise DataError(f"{table.name} has {found} columns that could be the phenotype; give --phenotype.")
    log.info(f"Read the phenotype from column {table.header[columns[0]]}.")
    return columns[0]


def _weights(table: Table, column: int, rows: np.ndarray) -> np.ndarray:
    sigma = table.numbers(column)[rows]
    if (sigma < 0).any():
        raise table.error(rows[(sigma < 0).argmax()], column, "is a negative standard error; correct it")
    positive = sigma[sigma > 0]
    if not len(positive):
        raise DataError(f"{table.name}, {table.label(column)} has no standard error above 0; leave out --sigma.")
    if (zero := sigma == 0).any():
        log.info(f"{plural(zero.sum(), 'row')} with a sigma of 0 got the smallest other, {positive.min():.3g}.")
    if (blank := np.isnan(sigma)).any():
        log.info(f"{plural(blank.sum(), 'row')} without a sigma got the median, {np.median(positive):.3g}.")
    return (positive.min() / np.where(blank, np.median(positive), np.where(zero, positive.min(), sigma))) ** 2


def _read_beside(path: str, genotypes: Table, one_column: bool) -> np.ndarray:
    """Columns x rows of numbers, from a file that has a line for each genotype."""
    text = "".join(read_blocks(path))
    table = concatenate(parse_blocks([text], display_name(path), one_column=one_column))
    first_line = 1
    while len(table) > 1 and _is_heading(table, len(genotypes)):
        first_line = table.lines[0] + 1
        table = table.with_header()
    table = table.without_row_names()
    if (table.width == 1) != one_column:
        wanted = "one phenotype on each line" if one_column else "a column for each of two or more replicates"
        raise DataError(f"{table.name} has {plural(table.width, 'column')}; it needs {wanted}.")
    rows = np.arange(len(table))
    if len(table) != len(genotypes):  # then its blank lines must be the missing values
        rows, n_lines = table.lines - first_line, text.removesuffix("\n").count("\n") + 2 - first_line
        if not rows[-1] < len(genotypes) <= n_lines or np.ptp(genotypes.lines) >= len(genotypes):
            raise DataError(
                f"{table.name} has {plural(len(table), 'row')} but {genotypes.name} has "
                f"{len(genotypes):,}; give one for each genotype, with NA where none was measured."
            )
    values = np.full((table.width, len(genotypes)), np.nan)
    values[:, rows] = [table.numbers(column) for column in range(table.width)]
    return values


def _is_heading(table: Table, n_rows: int) -> bool:
    row = table.row(0)
    if len(table) > n_rows and table.width > 1 and row == ["", *map(str, range(table.width - 1))]:
        return True
    names = [cell for cell in row if not spelling.is_missing(cell)]
    typo = len(table) == n_rows and table.width == 1 and row[0][:1] in "-.0123456789"
    return bool(names) and not any(map(spelling.is_number, names)) and not typo


def read_site_combinations(path: str, genotypes: Genotypes) -> tuple[tuple[int, ...], ...]:
    """By site number. Constant sites have no effects and drop out of their combinations."""
    name, varying = display_name(path), genotypes.varying
    combinations: list[tuple[int, ...]] = []
    constant: set[int] = set()
    for number, line in content_lines("".join(read_blocks(path)), name):
        items = [item.removesuffix(".0") for item in words(line)]
        if not all(item.isdecimal() for item in items):
            if not combinations and line.lstrip('" ')[0].isalpha():
                continue
            raise DataError(f"{name}, line {number} is not a list of site numbers; write it as 1,3.")
        sites = {int(item) for item in items}
        if min(sites) < 1 or (genotypes.complete and max(sites) > max(genotypes.states)):
            raise DataError(f"{name}, line {number} has no such site; they run from 1 to {max(genotypes.states)}.")
        constant |= sites - set(varying)
        combinations.append(tuple(sorted(sites & set(varying))))
    if constant:
        log.info(f"Left out of the site-combinations, since they never vary: sites {listing(sorted(constant))}.")
    if not any(combinations):
        raise DataError(f"{name} lists no site that varies; those that do are {listing(varying)}.")
    return tuple(filter(None, combinations))
