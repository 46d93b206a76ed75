"""Finding the genotypes in a landscape table, or in the R scripts' genotype file."""

import logging
import re
from dataclasses import dataclass, replace

import numpy as np

from rvkit.errors import DataError, UsageError, listing
from rvkit.files import arrow, spelling, writer
from rvkit.files.landscape.mutations import from_mutations, is_mutation_list
from rvkit.files.landscape.sites import from_sequences, from_site_columns
from rvkit.files.reader import read_table
from rvkit.files.table import Table
from rvkit.rfa.model import Genotypes

SEQUENCE_NAME = r"(.*_)?(seq|sequence|genotype|variant)s?"
MUTATION_NAME = r".*(mutation|mutant|substitution)s?"
SITE_NAME = r"(pos|position|site|locus|[psvx])_?\d+"
BOOKKEEPING_NAME = r"(.*_)?(id|index|row|no|count|reads|rep|replicate|batch|plate|well|barcode)s?"
PHENOTYPE_NAMES = ("fitness", "phenotype")
SAMPLE_ROWS = 500
MOST_GUESSED_STATES = 24
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Flags:
    sequence: str | None = None
    sites: tuple[str, ...] | None = None
    mutations: str | None = None
    first_position: int | None = None
    wild_type: str | None = None
    phenotype: str | None = None
    sigma: str | None = None
    known_sites: tuple[str, ...] = ()  # a model's site columns, which serve as --sites if the table has them all


@dataclass(frozen=True)
class GenotypeColumns:
    kind: str  # sequences, sites or mutations
    columns: tuple[int, ...]

    def read(self, table: Table, flags: Flags, fold_case: bool = True) -> Genotypes:
        """A model's own states say whether letter case matters, so `predict` does not fold it."""
        if self.kind == "mutations":
            return from_mutations(table, self.columns[0], flags.first_position, flags.wild_type)
        if flags.wild_type or flags.first_position is not None:
            raise UsageError("--wild-type and --first-position go with mutation lists; add --mutations COLUMN.")
        if self.kind == "sites":
            return from_site_columns(table, self.columns, fold_case)
        return from_sequences(table, self.columns[0], fold_case)

    def labels(self, table: Table) -> arrow.Texts:
        """The genotypes as they were typed."""
        return writer.join_cells([table.column(column) for column in self.columns], ",")


def read_genotype_file(path: str, separator: str | None) -> tuple[Table, GenotypeColumns]:
    """Every column is a site, unless a single one holds sequences."""
    table = read_table(path, separator)
    if _has_header(table, Flags()):
        table = table.with_header().without_row_names()
    single = table.width == 1 and len(table.row(0)[0]) > 2
    return table, GenotypeColumns("sequences" if single else "sites", tuple(range(table.width)))


def read_genotype_table(
    path: str, separator: str | None, flags: Flags, has_phenotype: bool
) -> tuple[Table, GenotypeColumns]:
    table = read_table(path, separator)
    if flags.known_sites and not flags.sites and set(flags.known_sites) <= set(table.row(0)):
        flags = replace(flags, sites=flags.known_sites)
    if _has_header(table, flags):
        table = table.with_header()
    else:
        table = replace(table, header=tuple(str(column + 1) for column in range(table.width)))
    if flags.sequence:
        return table, GenotypeColumns("sequences", (table.index(flags.sequence, "--sequence"),))
    if flags.mutations:
        return table, GenotypeColumns("mutations", (table.index(flags.mutations, "--mutations"),))
    if flags.sites:
        columns = tuple(table.index(name, "--sites") for name in flags.sites)
        if len(set(columns)) < len(columns):
            raise UsageError("--sites names a column twice; name each once.")
        return table, GenotypeColumns("sites", columns)
    found = _guess(table, flags, has_phenotype)
    names = listing(table.header[column] for column in found.columns)
    log.info(f"Read {found.kind} from column{'s' * (len(found.columns) > 1)} {names}.")
    return table, found


def _sample(table: Table) -> Table:
    return table.select(np.unique(np.linspace(0, len(table) - 1, SAMPLE_ROWS).astype(np.int64)))


def _has_header(table: Table, flags: Flags) -> bool:
    first = table.row(0)
    keys = [spelling.name_key(cell) for cell in first]
    named = {flags.sequence, flags.mutations, flags.phenotype, *(flags.sites or ()), *PHENOTYPE_NAMES}
    names = {spelling.name_key(name) for name in named if name and not name.isdigit()}
    if names & set(keys) or any(re.fullmatch(f"{SEQUENCE_NAME}|{MUTATION_NAME}|{SITE_NAME}", k) for k in keys):
        return True
    if len(table) == 1:
        return False
    below = _sample(table.select(np.arange(1, min(len(table), 100_000 // table.width + 2))))
    strangers = [
        cell not in (values := below.codes(column)[1])
        and (below.is_numeric(column) != spelling.is_number(cell) or len(cell) > max(map(len, values)) + 1)
        and not spelling.is_missing(cell)
        and not is_mutation_list(cell)
        for column, cell in enumerate(first)
    ]
    numbered = table.width > 2 and first == ["", *map(str, range(table.width - 1))]  # pandas' own names
    examples = below.strings(0)
    a_sequence = (
        len(first[0]) > 1 and {len(first[0])} == set(map(len, examples)) and set(first[0]) <= set("".join(examples))
    )
    return numbered or (2 * sum(strangers) >= table.width and not a_sequence)


def _guess(table: Table, flags: Flags, has_phenotype: bool) -> GenotypeColumns:
    """Sequences win over mutation lists, and those over site columns."""
    sample = _sample(table)
    taken = {table.find(name) for name in (flags.phenotype, flags.sigma, *PHENOTYPE_NAMES) if name}
    free = [column for column in range(table.has_row_names, table.width) if column not in taken]
    keys = {column: spelling.name_key(table.header[column]) for column in free}
    values = {column: sample.strings(column) for column in free}
    sites = [column for column in free if re.fullmatch(SITE_NAME, keys[column])]
    sites.sort(key=lambda column: int(re.sub(r"\D", "", keys[column])))
    named = [column for column in free if re.fullmatch(SEQUENCE_NAME, keys[column])]
    sequences = [c for c in free if c not in sites and _are_sequences(values[c], c in named or table.width == 1)]
    mutations = [
        column
        for column in free
        if 2 * sum(map(is_mutation_list, values[column])) >= len(sample)
        or (re.fullmatch(MUTATION_NAME, keys[column]) and any(map(is_mutation_list, values[column])))
    ]
    sequences = [column for column in sequences if column in named] or sequences
    if mutations and (flags.wild_type or flags.first_position is not None):
        sequences = []
    for kind, flag, columns in (("sequences", "--sequence", sequences), ("mutations", "--mutations", mutations)):
        if len(columns) > 1:
            names = listing(table.header[column] for column in columns)
            remedy = f"choose one with {flag}, or give --sites if each is a site"
            raise DataError(f"{table.name} has several columns of {kind} ({names}); {remedy}.")
        if columns:
            return GenotypeColumns(kind, tuple(columns))
    if not sites:
        free = [column for column in free if not re.fullmatch(BOOKKEEPING_NAME, keys[column])]
        sites = [column for column in free if _are_states(values[column])]
        spare = has_phenotype and not flags.phenotype and table.find(*PHENOTYPE_NAMES) is None
        sites = sites if len(free) - len(sites) == spare else []
    if not sites:
        raise DataError(
            f"cannot tell which columns of {table.name} are the genotype ({listing(table.header, 12)}); "
            "give --sequence, --sites or --mutations."
        )
    return GenotypeColumns("sites", tuple(sites))


def _are_sequences(values: list[str], named: bool) -> bool:
    pattern = r"[A-Za-z*.-]+|\d+" if named else r"[A-Za-z*.-]{2,}|[012]{3,}"
    lengths = [len(value) for value in values if re.fullmatch(pattern, value)]
    if named:
        return 2 * len(lengths) > len(values)
    alike = np.bincount(lengths, minlength=1).max() >= 0.75 * len(values)
    return bool(alike) and 4 * len(set(values)) > min(len(values), 100)


def _are_states(values: list[str]) -> bool:
    return len(set(values)) <= MOST_GUESSED_STATES and all(re.fullmatch(r"\w{1,3}|\d+[.,]0|[*-]", v) for v in values)
