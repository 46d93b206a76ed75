"""A variant's identity, the same for every reader and every lookup.

It is the chromosome under its usual name, the position and the two alleles without the bases that they
share, and for a symbolic allele such as <DEL>, the END.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rvkit.data import arrow
from rvkit.data.arrow import Texts

# PLINK's numbers, and its names for the parts of X that pair with Y.
SAME_CHROMOSOME = {"23": "X", "24": "Y", "25": "X", "XY": "X", "PAR1": "X", "PAR2": "X", "26": "MT", "M": "MT"}
PLACEHOLDERS = ("*", "<*>", "<NON_REF>")  # stand for an allele of another record, or for any at all
_ALT = r"<[^>]+>|.*[\[\]].*|[^:_/]+"  # symbolic, a breakend, or bases
SPELLING = (
    r"^(?P<chromosome>[^:]+?)[:_-](?P<position>\d{1,18})[:_-](?P<ref>[^:_/>-]+|-)[:_/>-]"
    rf"(?P<alt>{_ALT})(?::(?P<end>\d{{1,18}}))?$"
)
_BASES = re.compile("[ACGTN]+", re.IGNORECASE)


def usual_chromosome(name: str) -> str:
    """Such as X for chrX and for 23."""
    name = name.upper().removeprefix("CHR")
    return SAME_CHROMOSOME.get(name, name)


def trim(position: int, ref: str, alt: str) -> tuple[int, str, str]:
    """Drop the bases that both alleles end with, and then those that both start with, down to one base."""
    if _BASES.fullmatch(ref) and _BASES.fullmatch(alt):
        while min(len(ref), len(alt)) > 1 and ref[-1] == alt[-1]:
            ref, alt = ref[:-1], alt[:-1]
        while min(len(ref), len(alt)) > 1 and ref[0] == alt[0]:
            position, ref, alt = position + 1, ref[1:], alt[1:]
    return position, ref, alt


@dataclass(frozen=True)
class Loci:
    """Where some variants lie and what they change, with trimmed alleles."""

    chromosomes: Texts  # as their file spells them
    positions: np.ndarray
    refs: Texts
    alts: Texts
    ends: np.ndarray  # 0 unless the ALT is symbolic and the file has its END

    @classmethod
    def of(
        cls, chromosomes: Texts, positions: np.ndarray, refs: Texts, alts: Texts, ends: np.ndarray | None = None
    ) -> "Loci":
        """From alleles as a file has them."""
        positions = np.array(positions, np.int64)
        long = (arrow.lengths(refs) > 1) & (arrow.lengths(alts) > 1)
        if long.any():
            rows = np.flatnonzero(long)
            alleles = (arrow.take(column, rows).to_pylist() for column in (refs, alts))
            positions[rows], *trimmed = zip(*map(trim, positions[rows].tolist(), *alleles))
            refs, alts = (arrow.put(column, rows, new) for column, new in zip((refs, alts), trimmed))
        return cls(chromosomes, positions, refs, alts, np.zeros(len(positions), np.int64) if ends is None else ends)

    @classmethod
    def parse(cls, names: Texts) -> tuple[np.ndarray, "Loci"]:
        """The rows of the names that spell a locus, as chr1:100:A:G or 1_100_A_G does; and those loci."""
        parts = pc.extract_regex(names, SPELLING)
        rows = np.flatnonzero(arrow.to_numpy(parts.is_valid()))
        chromosomes, positions, refs, alts, ends = arrow.take(parts, rows).flatten()
        positions, ends = (arrow.to_numpy(pc.ascii_lpad(text, 1, "0").cast(pa.int64())) for text in (positions, ends))
        return rows, cls.of(chromosomes, positions, pc.ascii_upper(refs), pc.ascii_upper(alts), ends)

    @classmethod
    def concatenate(cls, parts: Sequence["Loci"]) -> "Loci":
        """One after the other."""
        columns = ([getattr(part, entry.name) for part in parts] for entry in fields(cls))
        return cls(
            *(np.concatenate(own) if isinstance(own[0], np.ndarray) else pa.concat_arrays(own) for own in columns)
        )

    def take(self, rows: np.ndarray) -> "Loci":
        """These rows."""
        columns = (getattr(self, entry.name) for entry in fields(self))
        return Loci(
            *(column[rows] if isinstance(column, np.ndarray) else arrow.take(column, rows) for column in columns)
        )

    def swapped(self) -> "Loci":
        """With REF and ALT exchanged."""
        return replace(self, refs=self.alts, alts=self.refs)

    def are_snps(self) -> np.ndarray:
        """Only these are the same variant with their alleles exchanged: AT>A and A>AT are not."""
        return (arrow.lengths(self.refs) == 1) & (arrow.lengths(self.alts) == 1) & ~arrow.matches(self.alleles(), "-")

    def alleles(self) -> Texts:
        """Such as A:G."""
        return pc.ascii_upper(arrow.join([self.refs, self.alts], ":"))

    def spelt(self) -> Texts:
        """chr:pos:ref:alt, and :END where there is one."""
        return self._joined(self.chromosomes, arrow.join([self.refs, self.alts], ":"), with_end=True)

    def keys(self, with_end: bool = True) -> Texts:
        """Equal for the same variant, however it was spelt."""
        codes, names = arrow.factorize(self.chromosomes)
        return self._joined(
            arrow.take(arrow.texts(list(map(usual_chromosome, names))), codes), self.alleles(), with_end
        )

    def _joined(self, chromosomes: Texts, alleles: Texts, with_end: bool) -> Texts:
        text = arrow.join([chromosomes, arrow.from_integers(self.positions), alleles], ":")
        if with_end and self.ends.any():
            return arrow.where(self.ends > 0, arrow.join([text, arrow.from_integers(self.ends)], ":"), text)
        return text
