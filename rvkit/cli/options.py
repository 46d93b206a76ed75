"""Options that several commands share, and a command that drops none and lists them in groups."""

import dataclasses
import math
import os
from collections import Counter
from collections.abc import Callable
from typing import Any

import click
from click.core import ParameterSource

from rvkit.cli.words import with_flags
from rvkit.errors import DataError, UsageError
from rvkit.parameters import Choices, Limits, Parameters

Decorator = Callable[[Any], Any]
INPUT = click.Path(exists=True, dir_okay=False, allow_dash=True)
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}


class Number(click.FloatRange):
    """A finite number within limits."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Refuse NaN and infinity too."""
        number = super().convert(value, param, ctx)
        return number if math.isfinite(number) else self.fail(f"{value} is not a finite number.", param, ctx)

    def _describe_range(self) -> str:
        return "" if self.min is None and self.max is None else super()._describe_range()


class ListOf(click.ParamType):
    """Values joined by commas."""

    name = "list"

    def __init__(self, item: click.ParamType = click.STRING) -> None:
        self.item = item

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """A tuple of one or more values."""
        if isinstance(value, tuple):
            return value
        items = [item.strip() for item in value.split(",") if item.strip()]
        return tuple(self.item.convert(item, param, ctx) for item in items) or self.fail("it is empty.")


class InputOrNames(click.Path):
    """A file; or, if there is none of that name, column names joined by commas."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """The path, or a tuple of the names."""
        are_names = isinstance(value, tuple) or ("," in value and not os.path.exists(value))
        return (ListOf() if are_names else INPUT).convert(value, param, ctx)


class Command(click.Command):
    """Lists options under the headings that `group` gave them, and ends with an example."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click would keep only the last of an option that is given twice."""
        if not ctx.resilient_parsing:
            for parameter, count in Counter(self.make_parser(ctx).parse_args(list(args))[2]).items():
                is_switch = getattr(parameter, "is_flag", False) and not parameter.secondary_opts
                if count > 1 and not parameter.multiple and not is_switch:
                    flags = "/".join(parameter.opts + parameter.secondary_opts)
                    raise click.UsageError(f"{flags} is given {count} times; give it once.", ctx)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        """The library's errors name keyword arguments, which are flags here."""
        try:
            return super().invoke(ctx)
        except (DataError, UsageError) as error:
            raise type(error)(with_flags(str(error), self)) from None

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """A section for each heading."""
        groups: dict[str, list[tuple[str, str]]] = {}
        for parameter in self.get_params(ctx):
            if record := parameter.get_help_record(ctx):
                groups.setdefault(getattr(parameter, "heading", "Running"), []).append(record)
        for heading, records in groups.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=24)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """The example is not wrapped, so that it can be pasted."""
        formatter.write(f"\nExample:\n  {self.epilog}\n")


def group(heading: str, *options: Decorator) -> Decorator:
    """These options, under a heading in the help."""

    def decorate(function: Any) -> Any:
        for option in reversed(options):
            function = option(function)
            function.__click_params__[-1].heading = heading
        return function

    return decorate


def parameter(owner: type[Parameters], flags: str, text: str, **settings: Any) -> Decorator:
    """The option for a field of `owner`, with that field's default and limits."""
    name = flags.split()[-1].split("/")[0].removeprefix("--").replace("-", "_")
    entry = next(entry for entry in dataclasses.fields(owner) if entry.name == name)
    domain = entry.metadata.get("domain")
    if isinstance(domain, Choices):
        settings["type"] = click.Choice(domain.names, case_sensitive=False)
    elif isinstance(domain, Limits) and domain.whole:
        settings = {"type": click.IntRange(domain.low, domain.high), "metavar": "N", **settings}  # type: ignore[arg-type]
    elif isinstance(domain, Limits):
        settings["type"] = Number(domain.low, domain.high, min_open=domain.low_excluded)
    elif entry.default is False:
        settings["is_flag"] = True
    default = ",".join(map(str, entry.default)) if isinstance(entry.default, tuple) else entry.default
    return click.option(*flags.split(), help=text, **{"default": default, **settings})


def names(flag: str, metavar: str, text: str) -> Decorator:
    """A list of names. Given twice, it has those of both."""

    def joined(context: click.Context, _: click.Parameter, lists: tuple[tuple[str, ...], ...]) -> Any:
        return sum(lists, ()) or None

    return click.option(flag, type=ListOf(), multiple=True, callback=joined, metavar=metavar, help=text)


def typed() -> dict[str, Any]:
    """The options that the user typed, by their keyword arguments' names. The library has the defaults."""
    context = click.get_current_context()
    sources = {name: context.get_parameter_source(name) for name in context.params}
    return {name: context.params[name] for name, source in sources.items() if source is ParameterSource.COMMANDLINE}


def input_file(text: str, required: bool = True, multiple: bool = False) -> Decorator:
    """The main input."""
    return click.option(
        "-i", "--input", type=INPUT, required=required, multiple=multiple, help=f"{text} - is standard input."
    )


def _separator(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    separator = value and SEPARATOR_NAMES.get(value.lower(), value)
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise click.BadParameter("give one character, or tab, comma, semicolon or space.")
    return separator


separator = click.option(
    "--separator", metavar="CHAR", callback=_separator, help="Of the input; found from its content if unset."
)
output = click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, allow_dash=True, readable=False),
    default="-",
    show_default="standard output",
    help="The main table: TSV, or CSV if named .csv; .gz, .bz2, .xz and .zst compress.",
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
seed = parameter(Parameters, "--seed", "The same seed gives the same bytes.")
jobs = parameter(
    Parameters, "-j --jobs", "Cores to use; never changes a result.", show_default="the allocation, or up to 8 cores"
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
quiet = click.option("-q", "--quiet", is_flag=True, help="Print errors only.")
analysis_outputs = group("Output", output, details, report)
