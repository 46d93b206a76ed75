"""Workbooks and Parquet files as TSV, so that titles, headers and missing values follow the same rules."""

import re
from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc

from rvkit.data import arrow
from rvkit.errors import DataError
from rvkit.files import writer
from rvkit.wording import listing

PANDAS_INDEX = "__index_level_0__"


def workbook_text(file: IO[bytes], name: str) -> Iterator[str]:
    """The one sheet that has content, with a line for each of its rows."""
    from python_calamine import CalamineWorkbook

    workbook = CalamineWorkbook.from_filelike(file)
    sheets = [sheet for sheet in map(workbook.get_sheet_by_name, workbook.sheet_names) if sheet.start is not None]
    if len(sheets) > 1:
        raise DataError(f"{name} has several sheets ({listing(s.name for s in sheets)}); save one of them on its own.")
    for sheet in sheets:
        lines = ("\t".join(map(_cell, row)) + "\n" for row in sheet.to_python())
        yield "\n" * (sheet.start or (0, 0))[0] + "".join(lines)


def parquet_text(file: IO[bytes], name: str) -> Iterator[str]:
    """The columns under their names. An index that pandas saved comes first, as it does in a CSV file."""
    from pyarrow.parquet import ParquetFile

    parquet = ParquetFile(file)
    index = (parquet.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    names = sorted(parquet.schema_arrow.names, key=lambda column: column not in index)
    header = True
    for batch in parquet.iter_batches(max(1, writer.BLOCK_CELLS // len(names)), use_threads=False):
        texts = (pc.coalesce(batch[column].cast(pa.large_string()), arrow.scalar("NA")) for column in names)
        columns = dict(zip(("" if column == PANDAS_INDEX else column for column in names), texts))
        yield b"".join(writer.encode_table(columns, "\t", header)).decode()
        header = False


def _cell(value: object) -> str:
    """A workbook has no whole numbers, and its cells may hold line breaks."""
    text = str(int(value) if isinstance(value, float) and value.is_integer() else value)
    text = re.sub(r"[\t\r\n]+", " ", text)
    return '"' + text.replace('"', '""') + '"' if '"' in text else text
