"""Finding the genotypes in a landscape table, or in the R scripts' genotype file."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rvkit.data import arrow
from rvkit.data.landscape import Genotypes
from rvkit.errors import DataError, UsageError
from rvkit.files import spelling
from rvkit.files.columns import Role, candidates, say_used, the_only
from rvkit.files.frames import Input, as_path
from rvkit.files.header import find_header, named
from rvkit.files.landscape.mutations import CHANGES_LENGTH, NO_CHANGE, from_mutations, is_mutation_list, mutated_states
from rvkit.files.landscape.sites import from_sequences, from_site_columns
from rvkit.files.reader import read_table
from rvkit.files.table import Table
from rvkit.rfa.model import Model
from rvkit.rfa.parameters import GenotypeParameters
from rvkit.wording import listing

SEQUENCE_NAME = r"(.*_)?(seq|sequence|genotype|variant)s?"
MUTATION_NAME = r".*(mutation|mutant|substitution)s?"
SITE_NAME = r"(pos|position|site|locus|[psvx])_?\d+"
TAG_NAME = r"(.*_)?(barcode|bc|umi|tag|index|primer)s?(_seq|_sequence)?"
BOOKKEEPING_NAME = rf"(.*_)?(id|row|no|count|reads|rep|replicate|batch|plate|well)s?|{TAG_NAME}"
PHENOTYPE = Role("the phenotype", ("fitness", "phenotype"), ("score", "DMS_score"), option="phenotype")
SEQUENCES = Role("the sequences", option="sequence")
MUTATIONS = Role("the mutations", option="mutations")
SAMPLE_ROWS = 500
MOST_GUESSED_STATES = 24
ALIKE_SHARE = 0.75  # of a column's cells, for it to pass for sequences, or to match the mutation lists
FEWEST_GUESSED_SEQUENCES = 25  # different ones, or a quarter of the rows; fewer are more likely labels

Form = Literal["sequences", "sites", "mutations"]


@dataclass(frozen=True)
class GenotypeTable:
    """A table, and the columns that hold its genotypes."""

    table: Table
    form: Form
    columns: tuple[int, ...]

    @property
    def name(self) -> str:
        """For messages."""
        return self.table.name

    def genotypes(self, parameters: GenotypeParameters, model: Model | None = None) -> Genotypes:
        """A model says how its mutations are numbered, and by its own states, whether letter case matters."""
        first_position, offset = parameters.first_position, parameters.offset
        if model and offset is None and (self.form != "mutations" or model.first_position is not None):
            offset = model.offset
        if model and len(model.wild_type) > len("WT") and self._is_only_wild_type():
            site, state = next(iter(model.wild_type.items()))
            return Genotypes({site: (state,)}, np.zeros((1, len(self.table)), np.uint8), {site: state}, complete=False)
        if self.form == "mutations":
            if first_position is None and model:
                first_position = model.first_position
            found = from_mutations(self.table, self.columns[0], first_position, parameters.wild_type)
            return found.renumbered(offset or 0)
        if first_position is not None:
            raise UsageError("`first_position` goes with mutation lists; add `mutations`.")
        if self.form == "sites":
            found = from_site_columns(self.table, self.columns, fold_case=model is None)
        else:
            found = from_sequences(self.table, self.columns[0], fold_case=model is None)
        found = found.renumbered(offset or 0)
        return found.with_wild_type(parameters.wild_type, must_occur=model is None) if parameters.wild_type else found

    def _is_only_wild_type(self) -> bool:
        """Alone, `WT` would pass for a sequence. The first row spares a pass over all of them."""
        return self.table.row(0)[self.columns[0]] == "WT" and self.labels().unique().to_pylist() == ["WT"]

    def rows(self, rows: np.ndarray) -> "GenotypeTable":
        """Only these rows, and only the genotypes' columns."""
        return GenotypeTable(self.table.select(rows, self.columns), self.form, tuple(range(len(self.columns))))

    def change_length(self) -> np.ndarray:
        """Which rows have a frameshift, an insertion or the like, which no state of a site can stand for."""
        if self.form != "mutations":
            return np.zeros(len(self.table), bool)
        return arrow.matches(self.table.column(self.columns[0]), CHANGES_LENGTH)

    def labels(self) -> arrow.Texts:
        """The genotypes as they were typed."""
        return arrow.join([self.table.column(column) for column in self.columns], ",")


def read_genotype_table(
    source: Input,
    parameters: GenotypeParameters,
    other_names: Sequence[str | None] = (),
    has_phenotype: bool = False,
    model_columns: Sequence[str] = (),
) -> GenotypeTable:
    """`other_names` are the columns that the user named for other purposes; `model_columns` are a model's sites."""
    table = read_table(source, parameters.separator, "the genotypes")
    asked = [parameters.sequence, parameters.mutations, *(parameters.sites or ()), *other_names]
    names = [name for name in (*asked, *PHENOTYPE.all_names) if name and not name.isdigit()]
    if all(any(map(named([name]), table.row(0))) for name in model_columns):
        names += model_columns
    table = find_header(table, named(names, f"{SEQUENCE_NAME}|{MUTATION_NAME}|{SITE_NAME}"), _is_genotype)
    numbers = tuple(str(column + 1) for column in range(table.width))
    table = replace(table, header=table.header or numbers)

    is_bare_array = as_path(source) is None and table.header == numbers and table.width > 1 and not has_phenotype
    if parameters.sequence:
        found = GenotypeTable(table, "sequences", (table.index(parameters.sequence, "sequence"),))
    elif parameters.mutations:
        found = GenotypeTable(table, "mutations", (table.index(parameters.mutations, "mutations"),))
    elif parameters.sites:
        found = GenotypeTable(table, "sites", _asked_sites(table, parameters.sites, model_columns))
    elif model_columns and all(table.find(name) is not None for name in model_columns):
        found = GenotypeTable(table, "sites", tuple(table.index(name, "sites") for name in model_columns))
    else:
        found = (
            _all_columns(table)
            if parameters.all_sites or is_bare_array
            else _guess(table, parameters, other_names, has_phenotype)
        )
        if model_columns and found.form == "sites" and table.header != numbers:
            absent = listing(name for name in model_columns if table.find(name) is None)
            raise DataError(
                f"{table.name} lacks the model's site columns {absent}; name its columns so, "
                f"or give them with `sites` in the order {listing(model_columns)}."
            )
    say_used(table, [(found.form, found.columns)])
    return found


def _is_genotype(cell: str) -> bool:
    return is_mutation_list(cell) or (cell != "" and cell.upper() in NO_CHANGE)


def _asked_sites(table: Table, names: Sequence[str], model_columns: Sequence[str]) -> tuple[int, ...]:
    """A column that has the name of a model's site goes to that site, wherever the user listed it."""
    columns = [table.index(name, "sites") for name in names]
    if len(set(columns)) < len(columns):
        raise UsageError("`sites` names a column twice; name each once.")
    if len(model_columns) != len(columns):
        return tuple(columns)
    own = [column if (column := table.find(name)) in columns else None for name in model_columns]
    others = iter(column for column in columns if column not in own)
    return tuple(next(others) if column is None else column for column in own)


def _all_columns(table: Table) -> GenotypeTable:
    """Every column is a site, unless a single one holds sequences."""
    columns = tuple(range(table.has_row_names, table.width))
    holds_sequences = len(columns) == 1 and len(table.row(0)[columns[0]]) > 2
    return GenotypeTable(table, "sequences" if holds_sequences else "sites", columns)


def _guess(
    table: Table, parameters: GenotypeParameters, other_names: Sequence[str | None], has_phenotype: bool
) -> GenotypeTable:
    """Sequences go before mutation lists that say the same, and both before site columns."""
    sample = table.select(np.unique(np.linspace(0, len(table) - 1, SAMPLE_ROWS).astype(np.int64)))
    phenotypes = {*candidates(table, PHENOTYPE), *map(table.find, filter(None, other_names[:1]))}
    taken = phenotypes | set(map(table.find, filter(None, other_names)))
    values = {c: sample.strings(c) for c in range(table.has_row_names, table.width) if c not in taken}

    def with_name(pattern: str) -> list[int]:
        return [column for column in values if re.fullmatch(pattern, spelling.name_key(table.header[column]))]

    sites = sorted(with_name(SITE_NAME), key=lambda column: int(re.sub(r"\D", "", table.header[column])))
    announced, excluded = with_name(SEQUENCE_NAME), {*sites, *with_name(TAG_NAME)}
    sequences = [
        c for c in values if c not in excluded and _are_sequences(values[c], c in announced or table.width == 1)
    ]
    sequences = [column for column in sequences if column in announced] or sequences
    announced = with_name(MUTATION_NAME)
    mutations = [c for c in values if _are_mutation_lists(values[c], c in announced)]
    of_residues = [column for column in mutations if not any(">" in cell for cell in values[column])]
    mutations = of_residues or mutations
    if sequences and not (mutations and (parameters.wild_type or parameters.first_position is not None)):
        column = the_only(table, SEQUENCES, sequences)
        if mutations and not any(_say_the_same(values[column], values[other]) for other in mutations):
            raise DataError(
                f"in {table.name}, the sequences in {table.label(column)} do not match the mutations in "
                f"{table.label(mutations[0])}; choose one with `sequence` or `mutations`."
            )
        return GenotypeTable(table, "sequences", (column,))
    if mutations:
        return GenotypeTable(table, "mutations", (the_only(table, MUTATIONS, mutations),))

    if not sites:
        bookkeeping = set(with_name(BOOKKEEPING_NAME))
        free = [column for column in values if column not in bookkeeping]
        sites = [column for column in free if _are_states(values[column])]
        unnamed_phenotypes = 1 if has_phenotype and not phenotypes else 0
        if not sites or len(free) - len(sites) != unnamed_phenotypes:
            raise DataError(
                f"cannot tell which columns of {table.name} are the genotype ({listing(table.header, 12)}); "
                "give `sequence`, `sites` or `mutations`."
            )
    return GenotypeTable(table, "sites", tuple(sites))


def _are_sequences(values: list[str], announced: bool) -> bool:
    pattern = r"[A-Za-z*.-]+|\d+" if announced else r"[A-Za-z*.-]{2,}|[012]{3,}"
    lengths = [len(value) for value in values if re.fullmatch(pattern, value)]
    if announced:
        return 2 * len(lengths) > len(values)
    alike = np.bincount(lengths, minlength=1).max() >= ALIKE_SHARE * len(values)
    return bool(alike) and len(set(values)) > min(len(values) / 4, FEWEST_GUESSED_SEQUENCES)


def _are_mutation_lists(values: list[str], announced: bool) -> bool:
    count = sum(map(is_mutation_list, values))
    return count > 0 if announced else 2 * count >= len(values)


def _are_states(values: list[str]) -> bool:
    return len(set(values)) <= MOST_GUESSED_STATES and all(re.fullmatch(r"\w{1,3}|\d+[.,]0|[*-]", v) for v in values)


def _say_the_same(sequences: list[str], mutation_lists: list[str]) -> bool:
    """Whether neighbouring rows differ at as many sites under both readings, however positions are counted."""
    rows = [(sequence.upper(), mutated_states(cell)) for sequence, cell in zip(sequences, mutation_lists)]
    agreeing = [
        sum(a != b for a, b in zip(one, other)) == len({position for position, _ in changes ^ other_changes})
        for (one, changes), (other, other_changes) in itertools.pairwise(rows)
    ]
    return sum(agreeing) >= ALIKE_SHARE * len(agreeing)
