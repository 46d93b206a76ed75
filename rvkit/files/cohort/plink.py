"""PLINK's .bed, .bim and .fam. Variants are read when they are needed, by whichever worker needs them."""

import functools
import os
from dataclasses import dataclass, replace

import numpy as np

from rvkit.data import arrow
from rvkit.data.calls import HETEROZYGOUS, MISSING, Calls
from rvkit.data.loci import PLACEHOLDERS
from rvkit.data.variants import Variants
from rvkit.errors import DataError
from rvkit.files.cohort.bed import read_bed
from rvkit.files.cohort.bed_format import BED_MAGIC, bed_size
from rvkit.files.cohort.counts import RAW_COLUMNS
from rvkit.files.cohort.source import Genotypes, Loader, Source
from rvkit.files.layout import ALIGNED
from rvkit.files.reader import read_table
from rvkit.files.table import Table
from rvkit.notes import note
from rvkit.wording import plural

BIM_COLUMNS = ("chromosome", "ID", "centimorgans", "position", "counted allele", "other allele")
CHROMOSOME, ID, _, POSITION, COUNTED, OTHER = range(len(BIM_COLUMNS))
MALE, FEMALE = "1", "2"
SEX_CHROMOSOMES = {"X": r"(?i)^(chr)?(X|23)$", "Y": r"(?i)^(chr)?(Y|24)$"}  # PAR1, PAR2 and XY are diploid


@dataclass(frozen=True)
class BedFile:
    """All that a worker needs to know of it."""

    path: str
    n_samples: int
    n_variants: int


def companions(path: str) -> list[str]:
    """The .bed, .bim and .fam of this name."""
    return [os.path.splitext(path)[0] + ending for ending in (".bed", ".bim", ".fam")]


def open_bed(path: str, name: str) -> Source:
    """From any of the three files' names."""
    bed_path, bim_path, fam_path = companions(path)
    if absent := [os.path.splitext(other)[1] for other in companions(path) if not os.path.isfile(other)]:
        raise DataError(f"{name} has no {' and '.join(absent)} beside it; PLINK's three files share one name.")
    bim, fam = _six_columns(bim_path, BIM_COLUMNS), _six_columns(fam_path, RAW_COLUMNS)
    with open(bed_path, "rb") as file:
        if file.read(len(BED_MAGIC)) != BED_MAGIC:
            raise DataError(f"{bed_path} is not a PLINK genotype file; write it again with plink2 --make-bed.")
    if os.path.getsize(bed_path) != bed_size(len(fam), len(bim)):
        raise DataError(
            f"{bed_path} does not hold the {len(bim):,} variants and {len(fam):,} samples of its .bim and .fam; "
            "copy all three again."
        )
    bed, variants = BedFile(os.path.abspath(bed_path), len(fam), len(bim)), _variants(bim)
    sex = np.array(fam.strings(RAW_COLUMNS.index("SEX")))
    ploidy = {"X": np.where(sex == MALE, 1, 2), "Y": np.where(sex == FEMALE, 0, 1)}
    on_chromosome = {
        which: arrow.matches(bim.column(CHROMOSOME), pattern) for which, pattern in SEX_CHROMOSOMES.items()
    }

    def loader(columns: np.ndarray) -> Loader:
        groups = [(np.flatnonzero(on_chromosome[which][columns]), ploidy[which]) for which in SEX_CHROMOSOMES]
        return functools.partial(
            _load, bed, columns, [(own, copies.astype(np.int8)) for own, copies in groups if len(own)]
        )

    genotypes = Genotypes(variants, loader)
    return Source(name, fam, lambda *_: genotypes, True, (bed_path, bim_path))


def _six_columns(path: str, header: tuple[str, ...]) -> Table:
    table = read_table(path, ALIGNED)
    if table.width != len(header):
        raise DataError(f"{path} has {table.width} columns where PLINK writes 6; write it again.")
    return replace(table, header=header)


def _variants(bim: Table) -> Variants:
    positions = np.nan_to_num(bim.numbers(POSITION)).astype(np.int64)
    ids, chromosomes, refs, alts = map(bim.column, (ID, CHROMOSOME, OTHER, COUNTED))
    placeholders = arrow.texts(PLACEHOLDERS)
    is_placeholder = (arrow.positions(alts, placeholders) >= 0) | (arrow.positions(refs, placeholders) >= 0)
    for left_out, reason in (
        (positions < 0, "a negative position, as PLINK does"),
        (is_placeholder, "an allele such as *"),
    ):
        if left_out.any():
            note(f"Left out {plural(left_out.sum(), 'variant')} with {reason}.")
    return Variants.at_loci(ids, chromosomes, positions, refs, alts, usable=(positions >= 0) & ~is_placeholder)


def _load(bed: BedFile, columns: np.ndarray, haploid: list[tuple[np.ndarray, np.ndarray]], rows: np.ndarray) -> Calls:
    """As in PLINK, a call with more different alleles than the sample has chromosomes is missing."""
    calls = read_bed(bed.path, bed.n_samples, columns)
    matrix, ploidies = calls.matrix, {}
    for own, ploidy in haploid:
        for column in own.tolist():
            entries = slice(*matrix.indptr[column : column + 2])
            values, copies = matrix.data[entries], ploidy[matrix.indices[entries]]
            values[(copies == 0) | ((copies == 1) & (values == HETEROZYGOUS))] = MISSING
            ploidies[column] = ploidy
    return replace(calls, ploidy=ploidies).samples(rows)
