"""Options that several commands share, and help that shows options in groups."""

import math
from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from rvkit.errors import UsageError

Decorator = Callable[[Any], Any]
INPUT = click.Path(exists=True, dir_okay=False, allow_dash=True)
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
COUNT = click.IntRange(0)
POSITIVE = click.IntRange(1)


class Number(click.FloatRange):
    """A finite number within limits."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return number if math.isfinite(number) else self.fail(f"{value} is not a finite number.", param, ctx)

    def _describe_range(self) -> str:
        return "" if self.min is None and self.max is None else super()._describe_range()


SHARE = Number(0, 1)


class ListOf(click.ParamType):
    """Values joined by commas."""

    name = "list"

    def __init__(self, item: click.ParamType = click.STRING) -> None:
        self.item = item

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isinstance(value, tuple):
            return value
        items = [item.strip() for item in value.split(",") if item.strip()]
        return tuple(self.item.convert(item, param, ctx) for item in items) or self.fail("it is empty.")


def choice(*names: str) -> click.Choice:
    return click.Choice(names, case_sensitive=False)


class Command(click.Command):
    """Lists options under the headings that `group` gave them, and ends with an example."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        groups: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                groups.setdefault(getattr(parameter, "heading", "Running"), []).append(record)
        for heading, records in groups.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=24)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        formatter.write(f"\nExample:\n  {self.epilog}\n")


def group(heading: str, *options: Decorator) -> Decorator:
    def decorate(function: Any) -> Any:
        for option in reversed(options):
            function = option(function)
            function.__click_params__[-1].heading = heading
        return function

    return decorate


def given(*names: str) -> list[str]:
    """The flags, among these parameters, that the user typed."""
    context = click.get_current_context()
    return [
        max(parameter.opts, key=len)
        for parameter in context.command.params
        if parameter.name in names and context.get_parameter_source(parameter.name) is ParameterSource.COMMANDLINE
    ]


def refuse(reason: str, *names: str) -> None:
    """An option that would have no effect is an error, never silently ignored."""
    if flags := given(*names):
        raise UsageError(f"{flags[0]} {reason}.")


def _separator(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    separator = value and SEPARATOR_NAMES.get(value.lower(), value)
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise click.BadParameter("give one character, or tab, comma, semicolon or space.")
    return separator


def input_file(text: str, required: bool = True) -> Decorator:
    return click.option("-i", "--input", type=INPUT, required=required, help=f"{text} - is standard input.")


separator = click.option(
    "--separator", metavar="CHAR", callback=_separator, help="Of the input; found from its content if unset."
)
output = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, readable=False),
    default="-",
    show_default="standard output",
    help="The main table: TSV, or CSV if named .csv; .gz compresses.",
)
details = click.option(
    "-d",
    "--details",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="Folder for every further table and summary.json.",
)
report = click.option(
    "--report",
    type=click.Path(dir_okay=False, readable=False),
    metavar="FILE.html",
    help="One self-contained page of plots.",
)
seed = click.option("--seed", type=COUNT, default=0, metavar="N", help="The same seed gives the same bytes.")
jobs = click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1, 1024),
    metavar="N",
    show_default="the allocation, or up to 8 cores",
    help="Cores to use; never changes a result.",
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
quiet = click.option("-q", "--quiet", is_flag=True, help="Print errors only.")
analysis_outputs = group("Output", output, details, report)
