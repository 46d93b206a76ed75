"""PLINK's .bed, .bim and .fam."""

import functools
import os
from dataclasses import replace

import numpy as np

from rvkit.data.variants import Variants
from rvkit.errors import DataError
from rvkit.files.cohort.bed import read_bed
from rvkit.files.cohort.bed_format import BED_MAGIC, bed_size
from rvkit.files.cohort.companions import BED, plink_files
from rvkit.files.cohort.counts import RAW_COLUMNS
from rvkit.files.cohort.on_demand import listed_variants, on_demand
from rvkit.files.cohort.source import Source
from rvkit.files.layout import ALIGNED
from rvkit.files.reader import read_table
from rvkit.files.table import Table

BIM_COLUMNS = ("CHROM", "ID", "CM", "POS", "ALT", "REF")  # ALT is the counted allele


def open_bed(path: str, name: str) -> Source:
    """From any of the three files' names."""
    bed_path, bim_path, fam_path = plink_files(path, name, BED)
    bim, fam = six_columns(read_table(bim_path, ALIGNED), BIM_COLUMNS), read_table(fam_path, ALIGNED)
    fam = six_columns(fam, RAW_COLUMNS)
    with open(bed_path, "rb") as file:
        if file.read(len(BED_MAGIC)) != BED_MAGIC:
            raise DataError(f"{bed_path} is not a PLINK genotype file; write it again with plink2 --make-bed.")
    if os.path.getsize(bed_path) != bed_size(len(fam), len(bim)):
        raise DataError(
            f"{bed_path} does not hold the {len(bim):,} variants and {len(fam):,} samples of its .bim and .fam; "
            "copy all three again."
        )
    whole_path, n_samples = os.path.abspath(bed_path), len(fam)
    genotypes = on_demand(
        plink_variants(bim, {}), fam, lambda columns: functools.partial(read_bed, whole_path, n_samples, columns)
    )
    return Source(name, fam, lambda *_: genotypes, True, (bed_path, bim_path))


def six_columns(table: Table, header: tuple[str, ...]) -> Table:
    """A .bim or a .fam with these names for its columns."""
    if table.width != len(header):
        raise DataError(f"{table.name} has {table.width} columns where PLINK writes 6; write it again.")
    return replace(table, header=header)


def plink_variants(table: Table, left_out: dict[str, np.ndarray]) -> Variants:
    """From a row for each variant, with the columns of a .bim in any order."""
    ids, chromosomes, refs, alts = (table.column(table.header.index(name)) for name in ("ID", "CHROM", "REF", "ALT"))
    positions = np.nan_to_num(table.numbers(table.header.index("POS"))).astype(np.int64)
    return listed_variants(ids, chromosomes, positions, refs, alts, left_out)
