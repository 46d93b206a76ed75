"""PLINK's .bed, .bim and .fam. Variants are read when they are needed, by whichever worker needs them."""

import functools
import os
from dataclasses import replace

import numpy as np

from rvkit.errors import DataError
from rvkit.files.cohort.counts import RAW_COLUMNS
from rvkit.files.cohort.source import BLOCK_CALLS, Genotypes, Source
from rvkit.files.cohort.variants import Variants
from rvkit.files.layout import ALIGNED
from rvkit.files.reader import read_table
from rvkit.files.table import Table
from rvkit.rare.calls import Calls

BED_MAGIC = b"\x6c\x1b\x01"


def companions(path: str) -> list[str]:
    """The .bed, .bim and .fam of this name."""
    return [os.path.splitext(path)[0] + ending for ending in (".bed", ".bim", ".fam")]


def open_bed(path: str, name: str) -> Source:
    bed, bim_path, fam_path = companions(path)
    if absent := [os.path.splitext(other)[1] for other in companions(path) if not os.path.isfile(other)]:
        raise DataError(f"{name} has no {' and '.join(absent)} beside it; PLINK's three files share one name.")
    bim, fam = _six_columns(bim_path), replace(_six_columns(fam_path), header=RAW_COLUMNS)
    with open(bed, "rb") as file:
        if file.read(3) != BED_MAGIC:
            raise DataError(f"{bed} is not a PLINK genotype file; write it again with plink2 --make-bed.")
    if os.path.getsize(bed) != 3 + len(bim) * -(-len(fam) // 4):
        raise DataError(
            f"{bed} does not hold the {len(bim):,} variants and {len(fam):,} samples of its .bim and .fam; "
            "copy all three again."
        )
    variants = Variants(*(bim.strings(column) for column in (1, 5, 4, 0, 3)))  # the file counts column 5
    shape, whole_path = (len(fam), len(bim)), os.path.abspath(bed)
    genotypes = Genotypes(variants, lambda columns: functools.partial(_read, whole_path, shape, columns))
    return Source(name, fam, lambda *_: genotypes, True, (bed, bim_path))


def _six_columns(path: str) -> Table:
    table = read_table(path, ALIGNED)
    if table.width != 6:
        raise DataError(f"{path} has {table.width} columns where PLINK writes 6; write it again.")
    return table


def _read(path: str, shape: tuple[int, int], columns: np.ndarray, rows: np.ndarray) -> Calls:
    from bed_reader import open_bed as open_library

    step, samples = max(1, BLOCK_CALLS // 4 // shape[0]), slice(None) if len(rows) == shape[0] else rows
    with open_library(path, iid_count=shape[0], sid_count=shape[1], num_threads=1) as bed:
        blocks = (bed.read((samples, columns[i : i + step]), "int8", "F") for i in range(0, len(columns), step))
        return Calls.side_by_side([Calls.from_dense(block.T) for block in blocks])
