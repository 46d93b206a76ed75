"""Standard error: the summary, a progress bar, and the reason for a wait."""

import contextlib
import logging
import shutil
import sys
import textwrap
import warnings
from collections.abc import Iterator

import click

from rvkit.cli.words import printable
from rvkit.runtime.parallel import Progress, no_progress

PIPED_WIDTH = 80


class Terminal(logging.Handler):
    """The library logs only why the user has to wait, which is shown at once."""

    def __init__(self, quiet: bool) -> None:
        super().__init__()
        self.quiet = quiet

    def say(self, text: str, bold: bool = False) -> None:
        """Print a sentence, wrapped to the terminal."""
        if text and not self.quiet:
            width = shutil.get_terminal_size().columns if sys.stderr.isatty() else PIPED_WIDTH
            lines = textwrap.fill(printable(text), width, break_long_words=False, break_on_hyphens=False)
            click.echo(click.style(lines, bold=True) if bold else lines, sys.stderr)

    def emit(self, record: logging.LogRecord) -> None:
        """Show what the library logged."""
        self.say(record.getMessage())

    @contextlib.contextmanager
    def listening(self) -> Iterator[None]:
        """Show rvkit's log, and keep other libraries' remarks off standard error."""
        logger = logging.getLogger("rvkit")
        logger.setLevel(logging.INFO)
        logger.propagate = False  # some libraries give the root logger a handler
        for library in ("distributed", "matplotlib", "tornado", "asyncio"):
            logging.getLogger(library).setLevel(logging.CRITICAL)
        for part in ("client", "core", "batched", "comm"):  # Dask resets its levels when it is imported
            logging.getLogger(f"distributed.{part}").addFilter(lambda _: False)
        warnings.filterwarnings("ignore", "Sending large graph")
        logger.addHandler(self)
        try:
            yield
        finally:
            logger.removeHandler(self)

    @contextlib.contextmanager
    def progress(self) -> Iterator[Progress]:
        """Draws a bar, on a terminal only."""
        if self.quiet or not sys.stderr.isatty():
            yield no_progress
            return
        from rich.console import Console
        from rich.progress import Progress as Bars

        with Bars(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("Reading", total=None)
            yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)
