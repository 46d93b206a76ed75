"""Which columns are covariates, and which of those are groups rather than measurements."""

from collections.abc import Sequence

import numpy as np

from rvkit.data.traits import Covariates
from rvkit.errors import DataError, UsageError
from rvkit.files import spelling
from rvkit.files.cohort.samples import Joined
from rvkit.files.cohort.values import PLINK_MISSING, read_quantities
from rvkit.files.table import Table
from rvkit.notes import note
from rvkit.wording import listing, plural

MOST_LEVELS = 200
# Whole numbers are groups, such as batches, if there are at most this many and each has this many samples on average.
MOST_NUMBERED_GROUPS, SAMPLES_PER_GROUP = 20, 10


def read_covariates(
    files: Sequence[Joined], names: Sequence[str], categorical: Sequence[str], has_own_file: bool, traits: Sequence[str]
) -> Covariates | None:
    """Each name is taken from the first file that has it. With a file of their own and no names, all its columns."""
    chosen = [_locate(files, name, "covariates") for name in names]
    if has_own_file and not names:
        trait_columns = set(map(files[0].table.find, (*traits, *files[0].declared.traits)))
        chosen = [(0, column) for column in files[0].value_columns if column not in trait_columns]
        if not chosen:
            raise DataError(f"{files[0].table.name} has no covariates, only identifiers; check its separator.")
    groups = [_locate(files, name, "categorical") for name in categorical]
    if not (chosen := list(dict.fromkeys(chosen + groups))):
        return None
    if has_own_file and all(index > 0 for index, _ in chosen):
        raise UsageError(f"none of the covariates is in {files[0].table.name}; check their names, or leave it out.")

    columns: list[np.ndarray] = []
    are_groups, described = [], []
    for index, column in chosen:
        file, table = files[index], files[index].table
        if table.is_numeric(column):
            is_declared = (index, column) in groups or table.header[column] in file.declared.groups
            values = file.spread(_numbered_groups(table, column) if is_declared else read_quantities(table, column))
            levels = np.unique(values[~np.isnan(values)])
            own, is_groups = [values], is_declared or _look_like_groups(levels, int((~np.isnan(values)).sum()))
            n_levels = len(levels) if is_groups else 0
        else:
            own, is_groups = [file.spread(indicator) for indicator in _indicators(table, column)], False
            n_levels = len(own)
        columns += own
        are_groups += [is_groups] * len(own)
        described.append(table.header[column] + (f" ({plural(n_levels, 'level')})" if n_levels else ""))
    note(f"Adjusting for {listing(described, 40)}.")
    return Covariates(np.column_stack(columns), np.array(are_groups))


def _locate(files: Sequence[Joined], name: str, option: str) -> tuple[int, int]:
    index = next((index for index, file in enumerate(files) if file.table.find(name) is not None), 0)
    return index, files[index].table.index(name, option)


def _look_like_groups(levels: np.ndarray, n_samples: int) -> bool:
    """Two groups are a slope anyway."""
    few = 2 < len(levels) <= min(MOST_NUMBERED_GROUPS, n_samples / SAMPLES_PER_GROUP)
    return few and bool((levels == levels.round()).all())


def _numbered_groups(table: Table, column: int) -> np.ndarray:
    values = table.numbers(column)
    values[values == PLINK_MISSING] = np.nan
    _require_few_levels(table, column, len(np.unique(values[~np.isnan(values)])))
    return values


def _indicators(table: Table, column: int) -> list[np.ndarray]:
    """For each level of a column of words, which rows have it. "none" is often a level."""
    codes, typed = table.codes(column)
    words = np.array([spelling.folded(text) for text in typed])
    missing = np.isin(words, [*spelling.MISSING - {"none"}, str(PLINK_MISSING)])
    levels = np.unique(words[~missing])
    _require_few_levels(table, column, len(levels))
    return [np.where(missing, np.nan, words == level)[codes] for level in levels]


def _require_few_levels(table: Table, column: int, count: int) -> None:
    if not 0 < count <= MOST_LEVELS:
        has = f"{count:,} levels, and the limit is {MOST_LEVELS}" if count else "no values"
        raise DataError(f"{table.name}, {table.label(column)} has {has}; leave it out of `covariates`.")
