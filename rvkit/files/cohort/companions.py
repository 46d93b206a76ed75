"""The files that belong with a genotype file, and share its name."""

import os

from rvkit.errors import DataError

BED, PGEN, BGEN = (".bed", ".bim", ".fam"), (".pgen", ".pvar", ".psam"), (".bgen", ".sample")
STAND_INS = {".pvar": (".pvar.zst", ".bim"), ".psam": (".fam",)}  # as plink2 also writes them
INDEXES = (".tbi", ".csi", ".bgi")


def companions(path: str) -> list[str]:
    """All that may be read beside it, which no output may replace."""
    return [beside(path, ending) for ending in (*BED, *PGEN, *BGEN)] + [path + ending for ending in INDEXES]


def beside(path: str, ending: str) -> str:
    """The file of the same name with this ending, or with one that stands in for it if only that exists."""
    paths = [os.path.splitext(path)[0] + own for own in (ending, *STAND_INS.get(ending, ()))]
    return next(filter(os.path.isfile, paths), paths[0])


def plink_files(path: str, name: str, endings: tuple[str, ...]) -> list[str]:
    """The genotypes, the variants and the samples, which must all exist."""
    if absent := [ending for ending in endings if not os.path.isfile(beside(path, ending))]:
        raise DataError(f"{name} has no {' and '.join(absent)} beside it; PLINK's three files share one name.")
    return [beside(path, ending) for ending in endings]
