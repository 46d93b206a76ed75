"""Which column plays which role: the one rule, for every kind of file.

- A column that the user names must exist.
- A name is never replaced by a position: only columns without a known name go by their order.
- Where two columns could play a role, the file is refused and both are named.
- The summary says which columns were used.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rvkit.errors import DataError
from rvkit.files.table import Table
from rvkit.notes import note
from rvkit.wording import clip, listing


@dataclass(frozen=True)
class Role:
    """A purpose that a column serves, and its usual names."""

    noun: str  # such as "the phenotype"
    names: tuple[str, ...] = ()  # equally good
    weaker_names: tuple[str, ...] = ()  # these count only where no column has one of `names`
    option: str | None = None  # the keyword argument that names the column

    @property
    def all_names(self) -> tuple[str, ...]:
        """Every name by which a header may announce it."""
        return self.names + self.weaker_names


def candidates(table: Table, role: Role) -> list[int]:
    """The columns that have one of the role's best names."""
    for names in (role.names, role.weaker_names):
        if found := {column for name in names if (column := table.find(name)) is not None}:
            return sorted(found)
    return []


def the_only(table: Table, role: Role, columns: Sequence[int]) -> int:
    """The one column of these; none, or several, are an error."""
    if len(columns) == 1:
        return columns[0]
    if columns:
        remedy = f"choose one with `{role.option}`" if role.option else "keep one, or rename the others"
        names = listing((table.header[column] for column in columns), 12)
        raise DataError(f"{table.name} has several columns that could be {role.noun} ({names}); {remedy}.")
    remedy = f"give `{role.option}`" if role.option else f"name it '{role.names[0]}'"
    raise DataError(f"none of the columns of {table.name} ({listing(table.header, 12)}) is {role.noun}; {remedy}.")


def find_column(table: Table, role: Role, asked: str | None = None) -> int | None:
    """The column that the user asked for; else the one with a usual name, if there is one."""
    if asked is not None:
        return table.index(asked, str(role.option))
    found = candidates(table, role)
    return the_only(table, role, found) if found else None


def assign_columns(table: Table, roles: Sequence[Role]) -> list[int]:
    """A column for each role of a file whose columns are documented in this order.

    Roles that no name announces take the remaining columns, if that leaves no choice or follows the order.
    """
    named = [find_column(table, role) for role in roles]
    columns = list(range(int(table.has_row_names and table.width > len(roles)), table.width))
    remaining = [column for column in columns if column not in named]
    unnamed = [role for role, column in zip(roles, named) if column is None]
    in_order = all(column in (None, place) for column, place in zip(named, columns))
    if not table.header and len(columns) != len(roles):
        wanted = ", ".join(role.noun for role in roles)
        raise DataError(f"{table.name} has {table.width} columns and no header; it needs {len(roles)}: {wanted}.")
    if unnamed and not (len(remaining) == len(unnamed) and (in_order or len(unnamed) == 1)):
        the_only(table, unnamed[0], remaining if len(remaining) > 1 else [])
    chosen = [remaining.pop(0) if column is None else column for column in named]
    say_used(table, [(role.noun, [column]) for role, column in zip(roles, chosen)])
    return chosen


def assign_other_columns(table: Table, taken: Sequence[int], roles: Sequence[Role]) -> list[int]:
    """As `assign_columns`, among those that are not taken."""
    rest = [column for column in range(table.width) if column not in taken]
    return [rest[place] for place in assign_columns(table.select(columns=rest), roles)]


def say_used(table: Table, uses: Iterable[tuple[str, Sequence[int]]]) -> None:
    """Note which columns gave what."""
    parts = []
    for noun, columns in uses:
        names = listing((clip(table.header[c]) or "1" if table.header else c + 1 for c in columns), 12)
        parts.append(f"{noun} from column{'s' if len(columns) > 1 else ''} {names}")
    note(f"In {table.name}, read {'; '.join(parts)}.")
