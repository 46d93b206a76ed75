"""The one safe writer: a run's files appear together and whole, or not at all."""

import contextlib
import gzip
import os
import secrets
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from rvkit.errors import DataError, UsageError

Chunks = Iterable[bytes | memoryview]


class Outputs:
    """Writes each file beside its target, and renames them all in `publish`."""

    def __init__(self, inputs: Iterable[str]) -> None:
        self._inputs = [Path("/dev/stdin" if path == "-" else path) for path in inputs]
        self._staged: dict[Path, Path] = {}

    def check(self, path: str) -> None:
        """Refuse, before the work starts, a file that cannot or must not be written."""
        target = Path(path)
        if _is_stream(path):
            return
        if target.is_dir() or path.endswith(os.sep):
            raise UsageError(f"{path} is a folder; name a file.")
        if target.suffix.lower() in (".xlsx", ".xls"):
            raise UsageError(f"{path} would not be a workbook; name it .csv, which spreadsheets open.")
        if target.exists():
            if any(source.exists() and target.samefile(source) for source in self._inputs):
                raise UsageError(f"{path} is also an input and would be lost; choose another name.")
            if not os.access(target, os.W_OK):
                raise UsageError(f"{path} is read-only; choose another name.")
        probe = _beside(target.resolve())
        try:
            probe.touch()
            probe.unlink()
        except OSError as error:
            raise UsageError(f"cannot write {path} ({error.strerror}); choose another folder.") from None

    def write(self, path: str, chunks: Chunks) -> None:
        self.check(path)
        destination = Path(path)
        if not _is_stream(path):
            target = destination.resolve()
            if target in self._staged:
                raise UsageError(f"two outputs would both be written to {path}; rename one.")
            destination = self._staged[target] = _beside(target)
        try:
            with contextlib.ExitStack() as stack:
                # Appending, so that `-o /dev/stdout >> log` keeps the log.
                opened = sys.stdout.fileno() if path == "-" else destination
                file: Any = stack.enter_context(open(opened, "ab", closefd=path != "-"))
                if path.lower().endswith(".gz"):  # without name and time, so that reruns give the same bytes
                    file = stack.enter_context(gzip.GzipFile("", "wb", 3, file, mtime=0))
                for chunk in chunks:
                    file.write(chunk)
        except BrokenPipeError:
            raise
        except OSError as error:
            name = "standard output" if path == "-" else path
            raise DataError(f"cannot write {name} ({error.strerror}); free space or write elsewhere.") from None

    def publish(self, replace: bool = True) -> None:
        for target, temporary in self._staged.items():
            if target.exists():
                shutil.copymode(target, temporary)
            if replace or not target.exists():
                os.replace(temporary, target)

    def discard(self) -> None:
        for temporary in self._staged.values():
            temporary.unlink(missing_ok=True)
        self._staged.clear()


def _is_stream(path: str) -> bool:
    """Standard output, a pipe or a device: these cannot be replaced by renaming."""
    if path in ("-", "/dev/stdout", "/dev/stderr") or path.startswith("/dev/fd/"):
        return True
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def _beside(target: Path) -> Path:
    return target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.tmp")
