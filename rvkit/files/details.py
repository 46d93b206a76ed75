"""A run's folder of further tables, which never mixes two runs of a command.

Each summary lists the files that its run wrote, with their checksums. The next run of that command
removes those that it does not write again, unless they were edited. A file that no summary lists is
not rvkit's, and is never touched. Another command's files stay, and so does its summary, as
`summary-COMMAND.json`.
"""

import contextlib
import json
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from rvkit.errors import UsageError
from rvkit.files.outputs import Chunks, Outputs

SUMMARY = "summary.json"
# What each command may have written where its summary, from version 0.1.0, has no list.
UNLISTED_FILES = {
    "rare": "variants.tsv matrix.tsv history.tsv absent.tsv members.svg rates.svg null.svg history.svg qq.svg "
    "top_sets.svg",
    "rfa": "model.json model.txt predictions.tsv cv.tsv variance.tsv selection.tsv minimal.tsv ablation.tsv fit.svg "
    "held_out.svg link.svg cv.svg first_order.svg epistasis.svg variance.svg minimal.svg",
    "covira": "predictors.tsv agreement.tsv weights.svg agreement.svg scores.svg",
    "simulate": "bin.txt penetrance.tsv truth.tsv predictors.tsv",
}
Summary = dict[str, Any]


class DetailsFolder:
    """Writes through `outputs`, so that its files appear together with the main table."""

    def __init__(self, path: str, outputs: Outputs, command: str, summary_name: str | None = None) -> None:
        """A run that is only a part, such as a shard, has a `summary_name` of its own and replaces nothing else."""
        self._folder, self._outputs, self._method = Path(path), outputs, _method(command)
        self._summaries = dict(self._read_summaries())
        self._checksums: dict[str, int] = {}
        self._is_part = summary_name is not None
        keeps_the_fits = self._method == "predict" and self._other_method() is not None
        self.summary_name = summary_name or (_summary_name(self._method) if keeps_the_fits else SUMMARY)

    def path(self, name: str) -> str:
        """Where this file goes. It is refused if somebody else's file is there."""
        path = self._folder / name
        listed = any(name in _files(summary) for summary in self._summaries.values())
        if path.exists() and not listed and name not in self._summaries:
            raise UsageError(f"{path} is not from an earlier run and would be lost; move it, or use another `details`.")
        return str(path)

    def write(self, name: str, chunks: Chunks) -> None:
        """One of this run's files."""

        def summed() -> Iterator[bytes | memoryview]:
            for chunk in chunks:
                self._checksums[name] = zlib.crc32(chunk, self._checksums.get(name, 0))
                yield chunk

        self._outputs.write(self.path(name), summed())

    def write_summary(self, summary: Summary) -> None:
        """This run's last file."""
        if self.summary_name == SUMMARY and (other := self._other_method()):
            self._outputs.write(self.path(_summary_name(other)), [(self._folder / SUMMARY).read_bytes()])
        text = json.dumps({**summary, "files": self._checksums}, indent=2) + "\n"
        self._outputs.write(self.path(self.summary_name), [text.encode()])

    def remove_stale(self, other_outputs: Iterable[str]) -> None:
        """Once this run's files are published, remove what is left of the command's last run."""
        kept = {Path(path).resolve() for path in other_outputs}
        for summary_name in () if self._is_part else (SUMMARY, _summary_name(self._method)):
            summary = self._summaries.get(summary_name)
            if summary is None or _method(summary["command"]) != self._method:
                continue
            for name, checksum in {**_files(summary), summary_name: None}.items():
                path = self._folder / Path(name).name
                is_current = name in self._checksums or name == self.summary_name or path.resolve() in kept
                if is_current or not path.is_file() or self._outputs.is_input(path):
                    continue
                if checksum is None or checksum == zlib.crc32(path.read_bytes()):
                    path.unlink()

    def _read_summaries(self) -> Iterator[tuple[str, Summary]]:
        for path in self._folder.glob("summary*.json"):
            with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
                summary = json.loads(path.read_bytes())
                if summary["command"].startswith("rvkit ") and "version" in summary:
                    yield path.name, summary

    def _other_method(self) -> str | None:
        """Whose summary.json is there, unless it is this command's."""
        method = _method(self._summaries[SUMMARY]["command"]) if SUMMARY in self._summaries else None
        return None if method == self._method else method


def _method(command: str) -> str:
    """From a command line. `rfa` and `rfa-fast` write the same files, and count as one."""
    return command.split()[1].removesuffix("-fast")


def _summary_name(method: str) -> str:
    return f"summary-{Path(method).name}.json"


def _files(summary: Summary) -> dict[str, int | None]:
    return summary.get("files", dict.fromkeys(UNLISTED_FILES.get(_method(summary["command"]), "").split()))
