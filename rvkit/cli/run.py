"""What every command does around its work: check and write outputs, show progress, summarise."""

import contextlib
import json
import logging
import math
import os
import re
import shlex
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import click
from rich.console import Console

from rvkit import __version__, machine, parallel
from rvkit.cli.options import INPUT
from rvkit.errors import UsageError, clip
from rvkit.files.outputs import Chunks, Outputs

if TYPE_CHECKING:
    from rvkit.files.writer import Columns
    from rvkit.report.page import Plot

Options = SimpleNamespace  # a command's parameters, by name


class Run(logging.Handler):
    """One run of a command. It also collects what the readers log, for the summary."""

    def __init__(self, options: Options, details: Iterable[str] = (), more_inputs: Iterable[str] = ()) -> None:
        """`details` names the files that this command may write under `-d`."""
        super().__init__()
        self.options = options
        self.notes: list[str] = []
        self.finding = ""
        self.results: dict[str, Any] = {}
        self.summary_name = "summary.json"
        self.command = shlex.join(["rvkit", *sys.argv[1:]])
        parameters = click.get_current_context().command.params
        self._inputs = {
            str(p.name): path for p in parameters if p.type is INPUT and (path := vars(options)[str(p.name)])
        }
        if list(self._inputs.values()).count("-") > 1:
            raise UsageError("only one input can come from standard input; use <(...) for the others.")
        self._files = Outputs([*self._inputs.values(), *more_inputs])
        self._details = list(details)
        self._made_folder = False
        self._console = Console(stderr=True, quiet=options.quiet, markup=False, highlight=False, emoji=False)
        self._ending = contextlib.ExitStack()

    def __enter__(self) -> "Run":
        logger = logging.getLogger("rvkit")
        logger.setLevel(logging.INFO)
        logger.addHandler(self)
        logger.propagate = False  # some libraries give the root logger a handler
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self._clean_up)
            self._check_outputs()
            on_failure.pop_all()
        return self

    def __exit__(self, kind: type[BaseException] | None, *error: Any) -> None:
        try:
            self._ending.__exit__(kind, *error)
            if kind is None:
                self._finish()
        finally:
            self._clean_up()

    def _check_outputs(self) -> None:
        if (folder := self.options.details) and not os.path.isdir(folder):
            try:
                os.makedirs(folder, exist_ok=True)
            except OSError as error:
                raise UsageError(f"cannot make {folder} ({error.strerror}); choose another folder.") from None
            self._made_folder = True
        paths = [self.options.output, *filter(None, [getattr(self.options, "report", None)])]
        if folder:
            paths += [self.detail_path(name) for name in [self.summary_name, *self._details]]
        for index, path in enumerate(paths):
            if os.path.realpath(path) in map(os.path.realpath, paths[:index]):
                raise UsageError(f"two outputs would both be written to {path}; rename one.")
            self._files.check(path)

    def _clean_up(self) -> None:
        logging.getLogger("rvkit").removeHandler(self)
        self._files.discard()
        if self._made_folder and not getattr(self.options, "shard", None):  # other shards may need it
            with contextlib.suppress(OSError):
                os.rmdir(self.options.details)  # succeeds only while it is empty

    def _finish(self) -> None:
        if self.options.details:
            settings = {
                name.rstrip("_"): value for name, value in vars(self.options).items() if name not in self._inputs
            }
            summary = {
                "version": __version__,
                "command": self.command,
                "seed": self.options.seed,
                "inputs": self._inputs,
                "settings": settings,
                "finding": self.finding,
                **self.results,
                "notes": self.notes,
            }
            self.detail_text(self.summary_name, json.dumps(_plain(summary), indent=2) + "\n")
        self._files.publish()
        for note in self.notes:
            self._say(note)
        self._say(self.finding, "bold")

    def _say(self, text: str, style: str | None = None) -> None:
        if text:
            width = self._console.width if sys.stderr.isatty() else 80
            lines = textwrap.fill(printable(text), width, break_long_words=False, break_on_hyphens=False)
            self._console.print(lines, style=style, soft_wrap=True)

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:  # explains a wait, so it cannot be held for the summary
            self._say(record.getMessage())
        else:
            self.note(record.getMessage())

    def note(self, sentence: str) -> None:
        self.notes.append(sentence)

    def note_table(self, header: list[str], rows: list[list[str]]) -> None:
        """A few aligned rows: a name, then figures."""
        table = [[clip(row[0], 17), *(cell.replace("nan", "NA") for cell in row[1:])] for row in [header, *rows]]
        widths = [max(map(len, column)) for column in zip(*table)]
        for name, *figures in table:
            self.note("  " + " ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])]))

    def workers(self, many_short: bool = False) -> parallel.Map:
        jobs = self.options.jobs or machine.default_jobs()
        return self._ending.enter_context(parallel.workers(jobs, getattr(self.options, "scheduler", None), many_short))

    @contextlib.contextmanager
    def progress(self) -> Iterator[parallel.Progress]:
        """Draws a bar, on a terminal only."""
        if self.options.quiet or not sys.stderr.isatty():
            yield lambda stage, done, total: None
            return
        from rich.progress import Progress

        with Progress(console=self._console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("Reading", total=None)
            yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)

    def main_bytes(self, encode: Callable[[str], Chunks]) -> None:
        """Write the main output, given a function from the separator to its bytes."""
        from rvkit.files.writer import separator_for

        try:
            self._files.write(self.options.output, encode(separator_for(self.options.output)))
        except BrokenPipeError:  # the reader has seen enough; the other files are still wanted
            self._console.quiet = True

    def main_table(self, columns: "Columns", header: bool = True) -> None:
        from rvkit.files.writer import encode_table

        self.main_bytes(lambda separator: encode_table(columns, separator, header))

    def detail_path(self, name: str) -> str:
        return str(Path(self.options.details, name))

    def detail_bytes(self, name: str, chunks: Chunks) -> None:
        if self.options.details:
            self._files.write(self.detail_path(name), chunks)

    def detail_text(self, name: str, text: str) -> None:
        self.detail_bytes(name, [text.encode()])

    def detail_table(self, name: str, columns: "Columns") -> None:
        from rvkit.files.writer import encode_table

        self.detail_bytes(name, encode_table(columns, "\t"))

    def report(self, title: str, plots: "Iterable[Plot]") -> None:
        from rvkit.report.page import render_page

        page, figures = render_page(title, self.finding, self.notes, plots, self.command, self.options.seed)
        self._files.write(self.options.report, [page.encode(errors="replace")])
        for name, svg in figures.items():
            self.detail_text(f"{name}.svg", svg)


def printable(text: str) -> str:
    """Names from users' files must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\N{REPLACEMENT CHARACTER}", text)


def _plain(value: Any) -> Any:
    """Strict JSON: NumPy's numbers as Python's, and null for what is not finite."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
