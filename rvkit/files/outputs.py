"""The one safe writer: a run's files appear together and whole, or not at all."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from xopen import xopen

from rvkit.errors import UsageError, writing

Chunks = Iterable[bytes | memoryview]
STANDARD_OUTPUT, STANDARD_ERROR = 1, 2
COMPRESSIONS = {".gz": "gz", ".bz2": "bz2", ".xz": "xz", ".zst": "zst"}
PAGE_ENDINGS = {".html", ".htm"}
TABLE_ENDINGS = {".tsv", ".csv", ".tab"}
# Names that promise a format which no output has.
OTHER_ENDINGS = {
    *(".xlsx", ".xls", ".xlsm", ".xlsb", ".ods", ".parquet", ".pq", ".feather", ".arrow", ".json", ".jsonl", ".xml"),
    *(".h5", ".hdf5", ".npy", ".npz", ".pkl", ".rds", ".rdata", ".sqlite", ".db", ".pdf", ".png", ".svg", ".jpg"),
    *(".docx", ".vcf", ".bcf", ".bed", ".pgen", ".bgen", ".zip", ".tar", ".tgz", ".7z", ".bgz", ".lz4", ".zstd"),
}


def table_separator(path: str) -> str:
    """The separator that a table's name asks for. A name that asks for another format is refused."""
    if (ending := _format_ending(path)) in OTHER_ENDINGS | PAGE_ENDINGS:
        raise UsageError(f"{path} would not be a {ending} file; name it .tsv, or .csv for a spreadsheet.")
    return "," if ending == ".csv" else "\t"


def require_page_name(path: str) -> None:
    """Refuse a name that asks for another format than HTML."""
    if (ending := _format_ending(path)) in OTHER_ENDINGS | TABLE_ENDINGS:
        raise UsageError(f"{path} would not be a {ending} file; name it .html.")


def write_whole(path: str, chunks: Chunks, replace: bool = True) -> None:
    """Write one file, which appears whole or not at all."""
    with contextlib.closing(Outputs([])) as outputs:
        outputs.write(path, chunks)
        outputs.publish(replace)


class Outputs:
    """Writes each file beside its target, and renames them all in `publish`."""

    def __init__(self, inputs: Iterable[str]) -> None:
        self._inputs = [Path("/dev/stdin" if path == "-" else path) for path in inputs]
        self._staged: dict[Path, Path] = {}

    def is_input(self, path: Path) -> bool:
        """Whether this run reads the file, under whatever name."""
        return path.is_file() and any(source.exists() and path.samefile(source) for source in self._inputs)

    def check(self, path: str) -> None:
        """Refuse, before the work starts, a file that cannot or must not be written."""
        target = Path(path)
        if path != "-" and self.is_input(target):
            raise UsageError(f"{path} is also an input and would be lost; choose another name.")
        if _stream(path) is not None:
            return
        if target.is_dir() or path.endswith(os.sep):
            raise UsageError(f"{path} is a folder; name a file.")
        if target.exists() and not os.access(target, os.W_OK):
            raise UsageError(f"{path} is read-only; choose another name.")
        probe = _beside(target.resolve())
        try:
            probe.touch()
            probe.unlink()
        except OSError as error:
            raise UsageError(f"cannot write {path} ({error.strerror}); choose another folder.") from None

    def write(self, path: str, chunks: Chunks) -> None:
        """Compressed as its name says. A stream is appended to at once, and a file waits for `publish`."""
        self.check(path)
        destination: int | Path | None = _stream(path)
        if destination is None:
            target = Path(path).resolve()
            if target in self._staged:
                raise UsageError(f"two outputs would both be written to {path}; rename one.")
            destination = self._staged[target] = _beside(target)
        compression: Any = COMPRESSIONS.get(Path(path).suffix.lower())
        with writing("standard output" if path == "-" else path), contextlib.ExitStack() as stack:
            file: Any = stack.enter_context(open(destination, "ab", closefd=not isinstance(destination, int)))
            if compression:
                file = stack.enter_context(xopen(file, "wb", threads=0, format=compression))
            for chunk in chunks:
                file.write(chunk)

    def publish(self, replace: bool = True) -> None:
        """Give each written file its name; without `replace`, only if no file has that name."""
        for target, temporary in self._staged.items():
            if target.exists():
                shutil.copymode(target, temporary)
            if replace or not target.exists():
                os.replace(temporary, target)

    def close(self) -> None:
        """Remove what was not published."""
        for temporary in self._staged.values():
            temporary.unlink(missing_ok=True)
        self._staged.clear()


def _format_ending(path: str) -> str:
    name = Path(path.lower())
    return (name.with_suffix("") if name.suffix in COMPRESSIONS else name).suffix


def _stream(path: str) -> int | Path | None:
    """What to append to, where renaming would destroy it: a pipe, a device, or a file that the shell holds open."""
    if path == "-":
        return STANDARD_OUTPUT
    for descriptor in (STANDARD_OUTPUT, STANDARD_ERROR):
        with contextlib.suppress(OSError):
            if os.path.samestat(os.stat(path), os.fstat(descriptor)):
                return descriptor
    is_special = os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)
    return Path(path) if is_special or path.startswith(("/dev/fd/", "/proc/self/fd/")) else None


def _beside(target: Path) -> Path:
    return target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.tmp")
