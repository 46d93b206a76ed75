"""PLINK 2's .pgen, .pvar and .psam. Most rare variants are stored as lists of carriers, and are read as such."""

import functools
import itertools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from rvkit.data import arrow
from rvkit.data.calls import MISSING, Calls
from rvkit.errors import DataError, import_reader
from rvkit.files.cohort.companions import PGEN, plink_files
from rvkit.files.cohort.counts import RAW_COLUMNS
from rvkit.files.cohort.on_demand import Reopened, on_demand
from rvkit.files.cohort.plink import BIM_COLUMNS, plink_variants, six_columns
from rvkit.files.cohort.source import Source
from rvkit.files.layout import ALIGNED
from rvkit.files.reader import concatenate, parse_blocks
from rvkit.files.table import Table
from rvkit.files.text import read_blocks, readable

PVAR_COLUMNS = ("CHROM", "POS", "ID", "REF", "ALT")  # those that it must have
PASSES = r"^(PASS|\.)$"


@dataclass(frozen=True)
class PgenFile(Reopened):
    """All that a worker needs to know of it."""

    n_samples: int
    n_records: int
    pvar: str | None  # only if a record has several ALTs

    def open(self) -> Any:
        """It checks the numbers of samples and records."""
        import pgenlib

        if self.pvar:
            return pgenlib.PgenReader(
                os.fsencode(self.path), self.n_samples, pvar=pgenlib.PvarReader(os.fsencode(self.pvar))
            )
        return pgenlib.PgenReader(os.fsencode(self.path), self.n_samples, self.n_records)


def open_pgen(path: str, name: str) -> Source:
    """Each ALT of a record is a variant. Of dosages, the hard calls that plink2 stored beside them are read."""
    import_reader("pgenlib", name)
    pgen_path, pvar_path, psam_path = plink_files(path, name, PGEN)
    pvar, psam = _read_list(pvar_path, BIM_COLUMNS, PVAR_COLUMNS), _read_list(psam_path, RAW_COLUMNS, ("IID",))
    table, records, alleles = _by_alt(pvar)
    several_alts = os.path.abspath(pvar_path) if len(table) > len(pvar) else None
    file = PgenFile(os.path.abspath(pgen_path), len(psam), len(pvar), several_alts)
    with readable(name):
        file.reader.read(len(pvar) - 1, np.empty(len(psam), np.int8))

    filters = table.find("FILTER")
    left_out = {} if filters is None else {"that failed FILTER": ~arrow.matches(table.column(filters), PASSES)}
    genotypes = on_demand(
        plink_variants(table, left_out),
        psam,
        lambda columns: functools.partial(_read, file, records[columns], alleles[columns]),
    )
    return Source(name, psam, lambda *_: genotypes, True, (pgen_path, pvar_path), ((pvar_path, pvar_path),))


def _read_list(path: str, old_columns: tuple[str, ...], required: tuple[str, ...]) -> Table:
    """Under a header that starts with #; or without one, as a .bim or a .fam."""
    blocks = filter(str.strip, (re.sub(r"(?m)^##.*", "", b) if b.startswith("##") else b for b in read_blocks(path)))
    first = next(blocks, "")
    has_header = first.lstrip().startswith("#")
    separator = "\t" if has_header and "\t" in first else ALIGNED
    text: Iterator[str] = itertools.chain([first.replace("#", "", has_header)], blocks)
    table = concatenate(parse_blocks(text, path, separator))
    table = table.with_header() if has_header else six_columns(table, old_columns)
    if lacking := [name for name in required if name not in table.header]:
        raise DataError(f"{path} has no column {lacking[0]}; write it again with plink2 --make-pgen.")
    return table


def _by_alt(pvar: Table) -> tuple[Table, np.ndarray, np.ndarray]:
    """A row for each ALT, with its record and its number there, from 1."""
    column = pvar.header.index("ALT")
    alts = pc.split_pattern(pvar.column(column), ",")
    records = arrow.to_numpy(pc.list_parent_indices(alts))
    alleles = np.arange(len(records)) - np.searchsorted(records, records) + 1
    if len(records) == len(pvar):
        return pvar, records, alleles
    table = pvar.select(records)
    cells = arrow.put(
        table.cells, np.arange(column, len(table.cells), table.width), alts.flatten().cast(pa.large_string())
    )
    return replace(table, cells=cells), records, alleles


def _read(file: PgenFile, records: np.ndarray, alleles: np.ndarray) -> Calls:
    with readable(file.path):
        reader, wanted = file.reader, list(zip(records.tolist(), alleles.tolist()))
        is_listed = np.array([reader.has_sparse(*own) for own in wanted], bool)
        lists = [reader.read_sparse8(*own) for own in itertools.compress(wanted, is_listed)]
        others = list(itertools.compress(wanted, ~is_listed))
        dense = Calls.from_each(others, lambda own, counts: reader.read(own[0], counts, own[1]), file.n_samples)
    if not lists:
        return dense
    rows, counts = map(np.concatenate, zip(*lists))
    indptr = np.cumsum([0, *(len(own) for own, _ in lists)], dtype=np.int32)
    values = np.where(counts < 0, MISSING, counts).astype(np.uint8)
    matrix = sparse.csc_array((values, rows.astype(np.int32), indptr), (file.n_samples, len(lists)))
    both = Calls.side_by_side([dense, Calls(matrix, np.zeros(len(lists), bool))])
    return both.variants(np.argsort(np.argsort(is_listed, kind="stable")))
