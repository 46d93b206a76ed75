"""A scan's finished sets, on disk: what lets shards be joined and a killed scan be resumed.

`scan/settings.json` says what was scanned. Each process appends a line of JSON for each set to a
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

from rvkit.errors import DataError, UsageError, listing
from rvkit.files.outputs import Outputs

FORMAT_VERSION = 1
DIGEST_BLOCKS, DIGEST_BLOCK_BYTES = 256, 1 << 20
Row = dict[str, str]


class Checkpoint:
    def __init__(self, details: str, settings: dict[str, Any]) -> None:
        self._folder = Path(details, "scan")
        self._settings = json.loads(json.dumps(settings))

    def finished(self) -> dict[str, Row]:
        """The rows so far, by set. A scan with other settings or inputs is refused."""
        path = self._folder / "settings.json"
        if not path.exists():
            return {}
        try:
            stored = json.loads(path.read_bytes())
            version, settings = int(stored["format_version"]), dict(stored["settings"])
        except (ValueError, LookupError, TypeError):
            raise DataError(f"{path} is damaged; remove {self._folder} to start again.") from None
        if version > FORMAT_VERSION:
            raise DataError(f"{path} is in a newer format than this rvkit reads; upgrade rvkit.")
        if changed := [name for name, value in settings.items() if self._settings.get(name) != value]:
            raise UsageError(
                f"{self._folder} holds a scan with other settings ({listing(changed)} changed); "
                "use the same ones, or another -d."
            )
        rows = {}
        for part in sorted(self._folder.glob("part-*.jsonl")):
            for line in part.read_bytes().splitlines():
                with contextlib.suppress(ValueError, LookupError, TypeError):
                    row = json.loads(line)
                    rows[row["set"]] = row
        return rows

    @contextlib.contextmanager
    def recording(self) -> Iterator[Callable[[Row], object]]:
        self._folder.mkdir(exist_ok=True)
        files, path = Outputs([]), self._folder / "settings.json"
        try:
            files.write(
                str(path), [json.dumps({"format_version": FORMAT_VERSION, "settings": self._settings}).encode()]
            )
            files.publish(replace=False)
        finally:
            files.discard()
        self.finished()  # another shard may have come first, with other settings
        with open(self._folder / f"part-{secrets.token_hex(6)}.jsonl", "xb", buffering=0) as part:
            yield lambda row: part.write(json.dumps(row).encode() + b"\n")


def digest(pieces: Iterable[bytes]) -> str:
    state = hashlib.sha256()
    for piece in pieces:
        state.update(piece)
    return state.hexdigest()[:32]


def file_samples(path: str) -> Iterator[bytes]:
    """A file's size and content; of a very large file, blocks at even distances."""
    size = os.path.getsize(path)
    yield str(size).encode()
    with open(path, "rb") as file:
        for start in range(0, size, max(DIGEST_BLOCK_BYTES, size // DIGEST_BLOCKS)):
            file.seek(start)
            yield file.read(DIGEST_BLOCK_BYTES)
