"""The `rvkit` command, and the one place that turns errors into messages and exit statuses."""

import gc
import os
import signal
import sys
import threading
from types import FrameType
from typing import Any, NoReturn

import click

from rvkit import __version__
from rvkit.cli.covira import covira
from rvkit.cli.rare import rare
from rvkit.cli.rfa import predict, rfa, rfa_fast
from rvkit.cli.simulate import simulate
from rvkit.cli.words import printable
from rvkit.errors import DataError, UsageError

OBJECTS_PER_COLLECTION = 200_000  # at the default of 700, the collector takes a fifth of the time of the imports
BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


@click.group(
    commands=[simulate, rare, rfa, rfa_fast, predict, covira],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    epilog="Example: rvkit simulate --seed 1 | rvkit rare -i -",
)
@click.version_option(__version__, prog_name="rvkit")
def cli() -> None:
    """Rare-variant bins, reference-free analysis and consensus voting.

    Tables go to standard output, and a short summary to standard error.
    """


class Stopped(BaseException):
    """A signal. Unlike KeyboardInterrupt, Click lets it through."""


_signals: list[int] = []


def _stop(number: int, _: FrameType | None) -> None:
    _signals.append(number)
    raise Stopped


def _stop_again(swallowed: Any) -> None:
    """Python drops an exception that is raised within a finaliser or a callback, such as the compiler's."""
    if isinstance(swallowed.exc_value, Stopped):
        threading.Timer(0.05, os.kill, (os.getpid(), _signals[0])).start()
    elif not _signals:  # after a signal, an object that it left half built may fail in its finaliser
        sys.__unraisablehook__(swallowed)


def main() -> NoReturn:
    """Run the command that the arguments name, and exit."""
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    os.environ.update(dict.fromkeys(BLAS_THREADS, "1"))  # --jobs supplies the threads
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # the others reserve gigabytes of ulimit -v
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    sys.unraisablehook = _stop_again
    try:
        status = _run()
    except BaseException:  # a library may have turned Stopped into an error of its own
        if not _signals:
            raise
        status = 128 + _signals[0]
    if sys.stderr:
        sys.stderr.flush()
    os._exit(status)  # neither waits for tasks in other threads nor spends 0.2 s unloading modules


def _run() -> int:
    try:
        cli.main(prog_name="rvkit", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except SystemExit as error:  # Click's, after printing completions
        return int(error.code or 0)
    except UsageError as error:
        return _fail(str(error), 2)
    except DataError as error:
        return _fail(str(error), 1)
    except MemoryError:
        return _fail("out of memory; ask for more, or use fewer --jobs or a smaller input.", 1)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.", 1)
    return 0


def _fail(message: str, status: int) -> int:
    if _signals:
        raise Stopped
    click.echo(f"Error: {printable(message)}", err=True)
    return status
