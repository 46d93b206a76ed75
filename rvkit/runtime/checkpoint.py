"""A scan's finished sets, on disk: what lets shards be joined and a killed scan be resumed.

`scan/settings.json` says what was scanned. Each process appends a line of JSON for each row to a
`part-*.jsonl` of its own, so nothing needs a lock, and a line torn by a kill is simply done again.
"""

import contextlib
import hashlib
import json
import os
import secrets
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from rvkit.errors import DataError, UsageError, writing
from rvkit.files.outputs import write_whole
from rvkit.wording import listing

FORMAT_VERSION = 2
DIGEST_BLOCKS, DIGEST_BLOCK_BYTES = 256, 1 << 20
Row = dict[str, Any]


class Checkpoint:
    """The folder `scan` within a folder of details, for a scan with these settings."""

    def __init__(self, details: str, settings: dict[str, Any], additions: dict[str, Any]) -> None:
        """`additions` are further settings, which a checkpoint that lacks them is taken to have as None."""
        self._folder = Path(details, "scan")
        self._settings = json.loads(json.dumps(settings | additions))
        self._unset = dict.fromkeys(additions)

    def finished(self) -> list[Row]:
        """The rows so far, as they were stored. A scan with other settings or inputs is refused."""
        if self._stored_version() is None:
            return []
        rows = []
        for part in sorted(self._folder.glob("part-*.jsonl")):
            for line in part.read_bytes().splitlines():
                with contextlib.suppress(ValueError, LookupError, TypeError):
                    if isinstance((row := json.loads(line))["set"], str):
                        rows.append(row)
        return rows

    @contextlib.contextmanager
    def recording(self) -> Iterator[Callable[[Row], None]]:
        """A function that stores a row."""
        with writing(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
        content = json.dumps({"format_version": FORMAT_VERSION, "settings": self._settings}).encode()
        is_older = (self._stored_version() or FORMAT_VERSION) < FORMAT_VERSION
        write_whole(str(self._folder / "settings.json"), [content], replace=is_older)
        self._stored_version()  # another shard may have come first, with other settings
        path = self._folder / f"part-{secrets.token_hex(6)}.jsonl"

        def record(row: Row) -> None:
            with writing(path), open(path, "ab") as part:
                part.write(json.dumps(row).encode() + b"\n")

        yield record

    def _stored_version(self) -> int | None:
        """None if nothing is stored. Of the plain settings, only those that the stored version knew are compared."""
        path = self._folder / "settings.json"
        if not path.exists():
            return None
        try:
            stored = json.loads(path.read_bytes())
            version, settings = int(stored["format_version"]), self._unset | dict(stored["settings"])
        except (ValueError, LookupError, TypeError):
            raise DataError(f"{path} is damaged; remove {self._folder} to start again.") from None
        if version > FORMAT_VERSION:
            raise DataError(f"{path} is in a newer format than this rvkit reads; upgrade rvkit.")
        if changed := [name for name, value in settings.items() if self._settings.get(name) != value]:
            raise UsageError(
                f"{self._folder} holds a scan with other settings ({listing(changed)} changed); "
                "use the same ones, or another `details`."
            )
        return version


def digest(pieces: Iterable[bytes]) -> str:
    """A short hash of all these bytes."""
    state = hashlib.sha256()
    for piece in pieces:
        state.update(piece)
    return state.hexdigest()[:32]


def file_samples(path: str, n_files: int) -> Iterator[bytes]:
    """A file's size and content; of a very large file, blocks at even distances, which so many files share."""
    size = os.path.getsize(path)
    yield str(size).encode()
    with open(path, "rb") as file:
        for start in range(0, size, max(DIGEST_BLOCK_BYTES, size * n_files // DIGEST_BLOCKS)):
            file.seek(start)
            yield file.read(DIGEST_BLOCK_BYTES)
