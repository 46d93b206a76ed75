"""Pieces of messages and summaries."""

from collections.abc import Iterable, Sequence

NAME_WIDTH = 17  # of the first column of a table in a summary


def clip(text: str, most: int = 40) -> str:
    """The text, cut to at most this many characters."""
    return text if len(text) <= most else text[: most - 3] + "..."


def listing(items: Iterable[object], most: int = 6) -> str:
    """The first few items, and how many more there are."""
    names = [clip(str(item)) for item in items]
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def plural(count: float, noun: str) -> str:
    """Such as '1 row' and '1,200 rows'."""
    return f"{int(count):,} {noun}{'' if count == 1 else 's'}"


def aligned_rows(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """A small table as indented lines: a name on the left, then figures."""
    table = [[clip(row[0], NAME_WIDTH), *(cell.replace("nan", "NA") for cell in row[1:])] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*table)]
    return ["  " + " ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]) for name, *figures in table]
