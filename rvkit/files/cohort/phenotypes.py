"""The trait and the covariates of the samples that have both."""

import logging
import re
from dataclasses import dataclass

import numpy as np

from rvkit.errors import DataError, listing, plural
from rvkit.files import spelling
from rvkit.files.cohort.samples import Joined, join
from rvkit.files.cohort.source import Source
from rvkit.files.table import Table

DEFAULT_LABEL = "Class"
CASE_WORDS = {"case", "cases", "affected", "disease", "diseased", "patient"}
CONTROL_WORDS = {"control", "controls", "ctrl", "unaffected", "healthy", "normal"}
NUMERIC_CODINGS = (("0", "1"), ("1", "2"), ("-1", "1"))  # control, case
PLINK_MISSING = -9
FAR_SPREADS = 5  # from the middle, in distances between the 5th and 95th percentile
MOST_LEVELS = 200
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Flags:
    label: str | None = None
    id: str | None = None
    phenotypes: str | None = None
    quantitative: bool = False
    covariates: tuple[str, ...] | None = None
    covariate_file: str | None = None

    @property
    def columns(self) -> list[str]:
        """Names that are not genotypes, should the genotype table have them."""
        default = [DEFAULT_LABEL, "PHENOTYPE"] * (not self.label or bool(self.phenotypes))
        return [*filter(None, (self.label, self.id)), *default, *(self.covariates or ())]


@dataclass(frozen=True)
class Phenotypes:
    label: str
    rows: np.ndarray  # the analysed samples, rising
    y: np.ndarray
    covariates: np.ndarray | None


def read_phenotypes(source: Source, flags: Flags) -> Phenotypes:
    own = Joined(source.samples, np.arange(len(source.samples)), set())
    traits = join(flags.phenotypes, source.samples, flags.id, "PHENO", set(flags.columns)) if flags.phenotypes else own
    if flags.id and source.samples.find(flags.id) is None:
        traits.table.index(flags.id, "--id")
    column = _label_column(source, traits, flags)
    if flags.quantitative:
        y = traits.spread(_measurements(traits.table, column))
    else:
        y = traits.spread(_classes(traits.table, column, source.plink and traits is own))
    kept, covariates = ~np.isnan(y), None
    if without := int((~kept & (traits.rows >= 0)).sum()):
        log.info(f"Left out {plural(without, 'sample')} without a value of {traits.table.header[column]}.")
    if flags.covariates or flags.covariate_file:
        covariates = _covariates(source, traits, column, flags)
        complete = ~np.isnan(covariates).any(axis=1)
        if without := int((kept & ~complete).sum()):
            log.info(f"Left out {plural(without, 'sample')} without every covariate.")
        kept &= complete
        covariates = covariates[kept]
    if len(np.unique(y[kept])) < 2:
        raise DataError(
            f"{traits.table.name}, {traits.table.label(column)} does not vary among the "
            f"{plural(kept.sum(), 'sample')} that can be analysed; check the trait and the identifiers."
        )
    return Phenotypes(traits.table.header[column], np.flatnonzero(kept), y[kept], covariates)


def _label_column(source: Source, traits: Joined, flags: Flags) -> int:
    table = traits.table
    column = table.find(flags.label) if flags.label else table.find(DEFAULT_LABEL, "PHENOTYPE")
    if column is not None:
        return column
    if not flags.phenotypes:
        wanted = f"column '{flags.label or DEFAULT_LABEL}'"
        raise DataError(f"{source.name} has no {wanted}; name the trait with --label, and its file with --phenotypes.")
    others = {table.find(name) for name in flags.covariates or ()}
    candidates = [column for column in traits.value_columns if column not in others]
    return (
        candidates[0]
        if len(candidates) == 1 and not flags.label
        else table.index(flags.label or DEFAULT_LABEL, "--label")
    )


def _classes(table: Table, column: int, plink: bool) -> np.ndarray:
    codes, typed = table.codes(column)
    words = [spelling.canonical(text) for text in typed]
    absent = {*spelling.MISSING, str(PLINK_MISSING), *["0"] * plink}
    values = sorted(set(words) - absent)
    where = f"{table.name}, {table.label(column)}"
    if len(values) != 2:
        remedy = "it needs cases and controls; for a measurement, add --quantitative"
        if values == ["0", "1", "2"]:
            remedy = "if 0 means missing, as in PLINK, write NA for it; for a measurement, add --quantitative"
        if plink and len(values) < 2:
            remedy = "PLINK codes controls 1 and cases 2; give other traits with --phenotypes"
        raise DataError(f"{where} has the values {listing(values) or '(none)'}; {remedy}.")
    says = [(word in CASE_WORDS | spelling.YES) - (word in CONTROL_WORDS | spelling.NO) for word in values]
    if tuple(values) not in NUMERIC_CODINGS and says[0] == says[1]:
        raise DataError(f"{where} has the values {listing(values)}; write 1 for cases and 0 for controls.")
    control, case = values[::-1] if says[0] > says[1] else values
    spelt = dict(zip(words, typed))
    log.info(f"In {table.header[column]}, cases are '{spelt[case]}' and controls '{spelt[control]}'.")
    return np.array([{case: 1, control: 0}.get(word, np.nan) for word in words])[codes]


def _measurements(table: Table, column: int) -> np.ndarray:
    """PLINK's -9 is missing, unless other values are nearly as low."""
    values = table.numbers(column)
    coded = values == PLINK_MISSING
    if coded.any() and not (values[~coded] <= PLINK_MISSING + 1).any():
        log.info(f"In {table.header[column]}, {plural(coded.sum(), 'value')} of -9 were read as missing.")
        values[coded] = np.nan
    if not (known := values[~np.isnan(values)]).size:
        return values
    low, high = np.quantile(known, [0.05, 0.95], method="nearest")
    far = np.flatnonzero((np.abs(values - (low + high) / 2) > FAR_SPREADS * (high - low)) & (low < high))
    for row in far:
        if re.fullmatch(r"-?9{2,}", f"{values[row]:.15g}"):
            raise table.error(row, column, "is far from all other values, like a code for missing; write NA")
    if len(far):
        log.info(f"Warning: {table.header[column]} has extreme values ({listing(values[far], 3)}), which cost power.")
    return values


def _covariates(source: Source, traits: Joined, label: int, flags: Flags) -> np.ndarray:
    """Samples x columns. A covariate whose values are not numbers gets a column for each level."""
    files = [traits]
    if flags.covariate_file:
        files.insert(0, join(flags.covariate_file, source.samples, flags.id, "COV", set(flags.columns)))
    chosen = [(files[0], c) for c in files[0].value_columns if files[0].table.header[c] != traits.table.header[label]]
    if flags.covariates:
        holders = [next((f for f in files if f.table.find(name) is not None), files[0]) for name in flags.covariates]
        chosen = [(f, f.table.index(name, "--covariates")) for f, name in zip(holders, flags.covariates)]
    columns, described = [], []
    for file, column in chosen:
        table = file.table
        if table.is_numeric(column):
            columns.append(file.spread(_measurements(table, column)))
            described.append(table.header[column])
            continue
        codes, typed = table.codes(column)
        words = np.array([spelling.folded(text) for text in typed])
        missing = np.isin(words, [*spelling.MISSING - {"none"}, str(PLINK_MISSING)])  # "none" is often a level
        levels = np.unique(words[~missing])
        if not 0 < len(levels) <= MOST_LEVELS:
            has = f"{len(levels):,} levels, and the limit is {MOST_LEVELS}" if len(levels) else "no values"
            raise DataError(f"{table.name}, {table.label(column)} has {has}; leave it out of --covariates.")
        columns += [file.spread(np.where(missing, np.nan, words == level)[codes]) for level in levels]
        described.append(f"{table.header[column]} ({plural(len(levels), 'level')})")
    if not columns:
        raise DataError(f"{files[0].table.name} has no covariates, only identifiers; check its separator.")
    log.info(f"Adjusting for {listing(described, 12)}.")
    return np.column_stack(columns)
