"""What every command does around its one call of the library: check the outputs, and write the result."""

import contextlib
import math
import os
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import click

from rvkit import __version__
from rvkit.cli import options
from rvkit.cli.terminal import Terminal
from rvkit.cli.words import with_flags
from rvkit.errors import UsageError
from rvkit.files.details import DetailsFolder
from rvkit.files.frames import as_paths
from rvkit.files.outputs import Outputs, require_page_name, table_separator
from rvkit.results import Result, Summary, encoded
from rvkit.runtime.parallel import Progress

OWN_OPTIONS = ("output", "details", "report", "quiet")  # of the command line; the library takes the others


def keywords() -> dict[str, Any]:
    """The typed options that go to the library."""
    return {name: value for name, value in options.typed().items() if name not in OWN_OPTIONS}


def run(
    call: Callable[[Progress], Result],
    details: Iterable[str] = (),
    more_inputs: Iterable[str] = (),
    summary_name: str | None = None,
    encoder: str = "encode",
) -> None:
    """Call the library and write what it returns.

    `details` names the files that the command always writes under -d, so that a clash shows before the work.
    `encoder` is the method of the result that gives the main table.
    """
    context = click.get_current_context()
    values, command = context.params, shlex.join(["rvkit", *sys.argv[1:]])
    inputs = {str(p.name): values[str(p.name)] for p in context.command.params if _is_input(p, values[str(p.name)])}
    paths = [path for given in inputs.values() for path in as_paths(given)]
    inputs = {
        name: given[0] if isinstance(given, tuple) and len(given) == 1 else given for name, given in inputs.items()
    }
    if paths.count("-") > 1:
        raise UsageError("only one input can come from standard input; use <(...) for the others.")
    output, report, terminal = values["output"], values.get("report"), Terminal(values["quiet"])
    named_outputs, separator = [output, *filter(None, [report])], table_separator(output)
    if report:
        require_page_name(report)

    with contextlib.ExitStack() as stack:
        stack.enter_context(terminal.listening())
        if values["details"]:
            stack.enter_context(_made_folder(values["details"], is_shared=summary_name is not None))
        files = stack.enter_context(contextlib.closing(Outputs([*paths, *more_inputs])))
        folder = DetailsFolder(values["details"], files, command, summary_name) if values["details"] else None
        _check(files, [*named_outputs, *(map(folder.path, [folder.summary_name, *details]) if folder else ())])

        with terminal.progress() as progress:
            result = call(progress)
        try:
            files.write(output, getattr(result, encoder)(separator))
        except BrokenPipeError:  # the reader has seen enough; the other files are still wanted
            terminal.quiet = True
        summary = _in_flags(result.summary, context.command) if folder or report or not terminal.quiet else Summary()
        typed = {name: values[name] for name in (*options.typed(), *OWN_OPTIONS) if name in values}
        settings = {name: value for name, value in (typed | result.settings()).items() if name not in inputs}
        if report:
            from rvkit.report.page import render_page

            page, figures = render_page(result.title, summary, result.plots(), command, settings["seed"])
            files.write(report, [page.encode(errors="replace")])
        if folder:
            for name, content in result.details():
                folder.write(name, encoded(content))
            for name, svg in figures.items() if report and not summary_name else ():
                folder.write(f"{name}.svg", [svg.encode()])
            folder.write_summary(_record(command, inputs, settings, summary))
        files.publish()
        if folder:
            folder.remove_stale(named_outputs)

    for note in summary.notes:
        terminal.say(note)
    terminal.say(summary.finding, bold=True)


def _is_input(parameter: click.Parameter, value: Any) -> bool:
    may_be_names = isinstance(parameter.type, options.InputOrNames)
    return parameter.type is options.INPUT or (may_be_names and not isinstance(value, tuple))


@contextlib.contextmanager
def _made_folder(path: str, is_shared: bool) -> Iterator[None]:
    """A new folder is removed again if nothing came of the run, unless other shards may need it."""
    is_new = not os.path.isdir(path)
    try:
        os.makedirs(path, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot make {path} ({error.strerror}); choose another folder.") from None
    try:
        yield
    finally:
        if is_new and not is_shared:
            with contextlib.suppress(OSError):
                os.rmdir(path)  # succeeds only while it is empty


def _check(files: Outputs, paths: list[str]) -> None:
    for index, path in enumerate(paths):
        if os.path.realpath(path) in map(os.path.realpath, paths[:index]):
            raise UsageError(f"two outputs would both be written to {path}; rename one.")
        files.check(path)


def _in_flags(summary: Summary, command: click.Command) -> Summary:
    notes = [with_flags(note, command) for note in summary.notes]
    return Summary(with_flags(summary.finding, command), notes, summary.figures)


def _record(command: str, inputs: dict[str, Any], settings: dict[str, Any], summary: Summary) -> dict[str, Any]:
    """The content of summary.json."""
    return _plain(
        {
            "version": __version__,
            "command": command,
            "seed": settings["seed"],
            "inputs": {name: path for name, path in inputs.items() if path},
            "settings": {name.rstrip("_"): value for name, value in settings.items()},
            "finding": summary.finding,
            **summary.figures,
            "notes": summary.notes,
        }
    )


def _plain(value: Any) -> Any:
    """Strict JSON: NumPy's numbers as Python's, and null for what is not finite."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
