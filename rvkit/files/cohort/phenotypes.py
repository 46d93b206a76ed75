"""The traits of the genotyped samples."""

from dataclasses import dataclass

import numpy as np

from rvkit.data.traits import Trait
from rvkit.errors import DataError
from rvkit.files import spelling
from rvkit.files.cohort.covariates import read_covariates
from rvkit.files.cohort.samples import Joined, join
from rvkit.files.cohort.source import Source
from rvkit.files.cohort.values import PLINK_MISSING, read_quantities
from rvkit.files.columns import Role, find_column, say_used, the_only
from rvkit.files.frames import Input
from rvkit.files.table import Table
from rvkit.notes import note
from rvkit.wording import listing, plural

TRAIT = Role("the trait", ("Class",), ("PHENOTYPE",), option="label")
PLINK_TRAIT = Role(TRAIT.noun, TRAIT.all_names, ("PHENO1",), TRAIT.option)  # as a .psam calls it
CASE_WORDS = {"case", "cases", "affected", "disease", "diseased", "patient"} | spelling.YES
CONTROL_WORDS = {"control", "controls", "ctrl", "unaffected", "healthy", "normal"} | spelling.NO
NUMERIC_CODINGS = (("0", "1"), ("1", "2"), ("-1", "1"))  # control, case


@dataclass(frozen=True)
class TraitInputs:
    """Where the traits and covariates are. The names are those of the options."""

    labels: tuple[str, ...] = ()
    id: str | None = None
    phenotypes: Input = None
    quantitative: bool = False
    covariates: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    covariate_file: Input = None
    every_column: bool = False  # without labels, each column of the phenotypes that serves nothing else is a trait

    @property
    def columns(self) -> list[str]:
        """Names that are not genotypes, should the genotype table have them."""
        return [*self.labels, *filter(None, [self.id]), *TRAIT.all_names, *self.covariates, *self.categorical]

    @property
    def own_label(self) -> str | None:
        """The trait that the genotype table itself must have, if any."""
        return None if self.phenotypes is not None else (self.labels or TRAIT.names)[0]


def read_traits(source: Source, inputs: TraitInputs) -> list[Trait]:
    """Each trait, for the samples that have it and every covariate."""
    own = values = Joined(source.samples, np.arange(len(source.samples)))
    if inputs.phenotypes is not None:
        values = join(inputs.phenotypes, "the phenotypes", source.samples, inputs.id, "PHENO", inputs.columns)
    files = [values] if values is own else [values, own]
    if inputs.covariate_file is not None:
        files.insert(0, join(inputs.covariate_file, "the covariates", source.samples, inputs.id, "COV", inputs.columns))
    if inputs.id and all(file.table.find(inputs.id) is None for file in files):
        files[0].table.index(inputs.id, "id")

    table, columns = values.table, _trait_columns(source, values, inputs)
    say_used(table, [(TRAIT.noun, columns)])
    if inputs.quantitative:
        traits = [values.spread(read_quantities(table, column)) for column in columns]
    else:
        traits = [values.spread(_classes(table, column, source.plink and values is own)) for column in columns]
    labels = [table.header[column] for column in columns]
    covariates = read_covariates(
        files, inputs.covariates, inputs.categorical, inputs.covariate_file is not None, labels
    )

    found = []
    for column, y in zip(columns, traits):
        kept = ~np.isnan(y)
        if without := int((~kept & (values.rows >= 0)).sum()):
            note(f"Left out {plural(without, 'sample')} without a value of {table.header[column]}.")
        if covariates is not None:
            complete = ~np.isnan(covariates.values).any(axis=1)
            if without := int((kept & ~complete).sum()):
                note(f"Left out {plural(without, 'sample')} without every covariate.")
            kept &= complete
        if not kept.any() or np.ptp(y[kept]) == 0:
            raise DataError(
                f"{table.name}, {table.label(column)} does not vary among the "
                f"{plural(kept.sum(), 'sample')} that can be analysed; check the trait and the identifiers."
            )
        if inputs.quantitative and len(np.unique(y[kept])) == 2:
            note(f"{table.header[column]} has only two values; without `quantitative`, its tests have more power.")
        found.append(Trait(table.header[column], np.flatnonzero(kept), y[kept], covariates))
    return found


def _trait_columns(source: Source, values: Joined, inputs: TraitInputs) -> list[int]:
    """By name; or in a table of phenotypes, the one column that serves nothing else."""
    table, role = values.table, PLINK_TRAIT if source.plink and inputs.phenotypes is None else TRAIT
    if inputs.phenotypes is None:
        for label in inputs.labels or [None]:
            if (table.find(label) if label else find_column(table, role)) is None:
                wanted = f"column '{label or TRAIT.names[0]}'"
                raise DataError(
                    f"{source.name} has no {wanted}; name the trait with `label`, and its file with `phenotypes`."
                )
    if inputs.labels:
        return [table.index(label, "label") for label in inputs.labels]
    if (column := find_column(table, role)) is not None:
        return [column]
    covariates = set(map(table.find, (*inputs.covariates, *inputs.categorical)))
    others = [column for column in values.value_columns if column not in covariates]
    return others if others and inputs.every_column else [the_only(table, TRAIT, others)]


def _classes(table: Table, column: int, plink: bool) -> np.ndarray:
    """1 for cases, 0 for controls and NaN for neither. In PLINK's coding, 0 is missing."""
    codes, typed = table.codes(column)
    words = [spelling.canonical(text) for text in typed]
    absent = {*spelling.MISSING, str(PLINK_MISSING), *(["0"] if plink else [])}
    values = sorted(set(words) - absent)
    where = f"{table.name}, {table.label(column)}"
    if len(values) != 2:
        remedy = "it needs cases and controls; for a measurement, add `quantitative=True`"
        if values == ["0", "1", "2"]:
            remedy = "if 0 means missing, as in PLINK, write NA for it; for a measurement, add `quantitative=True`"
        if plink and len(values) < 2:
            remedy = "PLINK codes controls 1 and cases 2; give other traits with `phenotypes`"
        raise DataError(f"{where} has the values {listing(values) or '(none)'}; {remedy}.")
    leanings = [1 if word in CASE_WORDS else -1 if word in CONTROL_WORDS else 0 for word in values]
    if tuple(values) not in NUMERIC_CODINGS and leanings[0] == leanings[1]:
        raise DataError(f"{where} has the values {listing(values)}; write 1 for cases and 0 for controls.")
    control, case = values[::-1] if leanings[0] > leanings[1] else values
    spelt = dict(zip(words, typed))
    note(f"In {table.header[column]}, cases are '{spelt[case]}' and controls '{spelt[control]}'.")
    return np.array([{case: 1, control: 0}.get(word, np.nan) for word in words])[codes]
