"""Files in which any variant can be read alone: its calls are read when they are needed, by whichever worker."""

import functools
import os
import secrets
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rvkit.data import arrow
from rvkit.data.calls import HETEROZYGOUS, MISSING, Calls
from rvkit.data.loci import PLACEHOLDERS
from rvkit.data.variants import Variants
from rvkit.files.cohort.source import Genotypes, Loader
from rvkit.files.table import Table
from rvkit.notes import note
from rvkit.wording import plural

MALE, FEMALE = "(?i)^(1|m|male)$", "(?i)^(2|f|female)$"
SEX_CHROMOSOMES = {"X": r"(?i)^(chr)?(X|23)$", "Y": r"(?i)^(chr)?(Y|24)$"}  # PAR1, PAR2 and XY are diploid
OPEN_FILES = 32
Reader = Callable[[], Calls]  # of some variants in all samples; small, and can be sent to a worker


@dataclass(frozen=True)
class Reopened(ABC):
    """A file whose library takes long to open it, and cannot share it. So each process and thread keeps its own."""

    path: str
    run: str = field(default_factory=secrets.token_hex, kw_only=True)  # a later run may find other content there

    @abstractmethod
    def open(self) -> Any:
        """The library's reader."""

    @property
    def reader(self) -> Any:
        """This thread's."""
        return _opened(self, os.getpid(), threading.get_ident())


@functools.lru_cache(OPEN_FILES)
def _opened(file: Reopened, process: int, thread: int) -> Any:
    return file.open()


def listed_variants(
    ids: arrow.Texts,
    chromosomes: arrow.Texts,
    positions: np.ndarray,
    refs: arrow.Texts,
    alts: arrow.Texts,
    left_out: dict[str, np.ndarray],
) -> Variants:
    """From a file's list of them. `left_out` marks those that its format excludes, by the reason."""
    placeholders = arrow.texts(PLACEHOLDERS)
    left_out = left_out | {
        "with a negative position, as PLINK does": positions < 0,
        "with an allele such as *": np.maximum(*(arrow.positions(own, placeholders) for own in (refs, alts))) >= 0,
    }
    for reason, marked in left_out.items():
        if marked.any():
            note(f"Left out {plural(marked.sum(), 'variant')} {reason}.")
    return Variants.at_loci(ids, chromosomes, positions, refs, alts, usable=~np.any(list(left_out.values()), axis=0))


def on_demand(variants: Variants, samples: Table, reader_of: Callable[[np.ndarray], Reader]) -> Genotypes:
    """The samples' column SEX, if they have one, says how many copies of X and Y each has."""
    assert variants.loci is not None
    sex = arrow.repeated("", len(samples)) if (column := samples.find("SEX")) is None else samples.column(column)
    ploidy = {"X": np.where(arrow.matches(sex, MALE), 1, 2), "Y": np.where(arrow.matches(sex, FEMALE), 0, 1)}
    codes, names = arrow.factorize(variants.loci.chromosomes)
    is_on = {which: arrow.matches(arrow.texts(names), pattern)[codes] for which, pattern in SEX_CHROMOSOMES.items()}

    def loader(columns: np.ndarray) -> Loader:
        groups = [(np.flatnonzero(is_on[which][columns]), ploidy[which]) for which in SEX_CHROMOSOMES]
        haploid = [(own, copies.astype(np.int8)) for own, copies in groups if len(own)]
        return functools.partial(_load, reader_of(columns), haploid)

    return Genotypes(variants, loader)


def _load(read: Reader, haploid: list[tuple[np.ndarray, np.ndarray]], rows: np.ndarray) -> Calls:
    """As in PLINK, a call with more different alleles than the sample has chromosomes is missing."""
    calls = read()
    matrix, ploidies = calls.matrix, dict(calls.ploidy)
    for own, by_sex in haploid:
        for column in own.tolist():
            ploidy = np.minimum(by_sex, ploidies[column]) if column in ploidies else by_sex
            entries = slice(*matrix.indptr[column : column + 2])
            values, copies = matrix.data[entries], ploidy[matrix.indices[entries]]
            values[(copies == 0) | ((copies == 1) & (values == HETEROZYGOUS))] = MISSING
            ploidies[column] = ploidy
    return replace(calls, ploidy=ploidies).samples(rows)
