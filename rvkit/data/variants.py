"""The variants of a genotype file: their names, their alleles, and which of them a name refers to."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rvkit.data import arrow
from rvkit.data.arrow import Texts
from rvkit.data.loci import Loci
from rvkit.data.places import Places
from rvkit.notes import note
from rvkit.wording import plural

NO_ID = "."
MINOR = -1  # in place of a flip: count whichever allele is the minor one here
TABLE_ALLELES = ("ref", "alt")  # what a 0 and a 2 are called where a file does not name alleles
OTHER_THAN = "non-"  # before the allele that a .raw counts, for the one that it does not name
Pairs = tuple[np.ndarray, np.ndarray]  # indices of names, and the column that each refers to


@dataclass(frozen=True)
class Variants:
    """One for each column of a file's calls."""

    ids: Texts  # several may be joined by semicolons
    refs: Texts  # empty where unknown
    alts: Texts  # the alleles that the file counts
    loci: Loci | None = None
    sites: np.ndarray | None = None  # a number that the ALTs of one site share
    usable: np.ndarray | None = None  # False for what the file itself marks as no variant

    @classmethod
    def at_loci(
        cls,
        ids: Texts,
        chromosomes: Texts,
        positions: np.ndarray,
        refs: Texts,
        alts: Texts,
        ends: np.ndarray | None = None,
        usable: np.ndarray | None = None,
    ) -> "Variants":
        """From a file's records, in which those of one site are neighbours."""
        loci = Loci.of(chromosomes, positions, refs, alts, ends)
        same_text = [arrow.to_numpy(pc.equal(column[1:], column[:-1])) for column in (chromosomes, refs)]
        continues_site = (np.diff(positions) == 0) & (positions[1:] > 0) & same_text[0] & same_text[1]
        continues_site &= ~arrow.to_numpy(pc.equal(alts[1:], alts[:-1]))
        sites = np.concatenate([[0], np.cumsum(~continues_site)])[: len(positions)]
        return cls(_own_ids(ids, loci), loci.refs, loci.alts, loci, sites, usable)

    @classmethod
    def concatenate(cls, parts: Sequence["Variants"]) -> "Variants":
        """Of several files, each of which looks after its own sites."""
        ids, refs, alts = (pa.concat_arrays(own) for own in zip(*((p.ids, p.refs, p.alts) for p in parts)))
        loci = [part.loci for part in parts if part.loci is not None]
        usable = np.concatenate([np.ones(len(part), bool) if part.usable is None else part.usable for part in parts])
        return cls(ids, refs, alts, Loci.concatenate(loci) if len(loci) == len(parts) else None, None, usable)

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def distinct(self) -> np.ndarray:
        """The usable columns, without those that repeat an earlier one's ID and identity."""
        columns = np.arange(len(self)) if self.usable is None else np.flatnonzero(self.usable)
        if self.loci is None or not len(shared := columns[_is_shared(arrow.take(self.ids, columns))]):
            return columns
        records = arrow.join([arrow.take(self.ids, shared), self.loci.take(shared).keys()], " ")
        repeats = shared[arrow.positions(records, records) != np.arange(len(shared))]
        if len(repeats):
            note(f"Left out {plural(len(repeats), 'repeat')} of an earlier variant.")
        return np.setdiff1d(columns, repeats)

    @cached_property
    def names(self) -> Texts:
        """All different: the ID where it is unique, else chr:pos:ref:alt, or the ID and the counted allele."""
        ids = arrow.take(self.ids, self.distinct)
        unfit = self.distinct[_is_shared(ids) | arrow.to_numpy(pc.equal(ids, arrow.scalar(NO_ID)))]
        if not len(unfit):
            return self.ids
        if self.loci is None:
            spelt = arrow.take(arrow.join([self.ids, self.alts], "_"), unfit)
        else:
            spelt = self.loci.take(unfit).spelt()
        names = arrow.put(self.ids, unfit, spelt)
        twins = np.intersect1d(unfit, self.distinct[_is_shared(arrow.take(names, self.distinct))])
        return arrow.put(names, twins, list(_numbered(arrow.take(names, twins).to_pylist())))

    @cached_property
    def places(self) -> Places:
        """Of the distinct variants, from the file or else from their IDs."""
        return Places.of(len(self), *self._located)

    def names_of(self, columns: np.ndarray) -> list[str]:
        """These columns' names."""
        return arrow.take(self.names, np.asarray(columns, np.int64)).to_pylist()

    def alleles_of(self, columns: np.ndarray, flipped: np.ndarray) -> list[str]:
        """The allele that each of these columns counts."""
        refs, alts = (arrow.take(column, columns).to_pylist() for column in (self.refs, self.alts))
        return [
            (ref or (OTHER_THAN + alt if alt else TABLE_ALLELES[0])) if flip else alt or TABLE_ALLELES[1]
            for ref, alt, flip in zip(refs, alts, flipped)
        ]

    def flip_for(self, column: int, allele: str) -> int | None:
        """Whether counting this allele flips the variant; MINOR where that cannot be told; None if it lacks it."""
        ref, alt = self.refs[column].as_py().upper(), self.alts[column].as_py().upper()
        if not alt:
            return {"ref": 1, "alt": 0}.get(allele.lower(), MINOR)
        if allele.lower() in TABLE_ALLELES:
            return MINOR
        if allele.lower().startswith(OTHER_THAN):
            flip = self.flip_for(column, allele[len(OTHER_THAN) :])
            return None if flip is None else 1 - flip
        if allele.upper() == alt:
            return 0
        return 1 if allele.upper() == ref or not ref else None

    def match(self, names: Texts) -> Pairs:
        """Every variant that each name refers to.

        A name is tried as a variant's name, as one of its IDs, as its identity, as that of a SNP with
        the alleles exchanged, and last as a name in another letter case.
        """
        left, found = np.arange(len(names)), []
        for lookup in (self._by_name, self._by_id, self._by_identity, self._by_exchanged_alleles, self._by_any_case):
            which, columns = lookup(arrow.take(names, left))
            found.append((left[which], columns))
            if not len(left := np.delete(left, which)):
                break
        which, columns = map(np.concatenate, zip(*found))
        order = np.argsort(which, kind="stable")
        return which[order], columns[order]

    def find(self, names: Iterable[str]) -> dict[str, list[int]]:
        """`match` for a few names. One that refers to nothing has an empty list."""
        found: dict[str, list[int]] = {name: [] for name in names}
        listed = list(found)
        for which, column in zip(*self.match(arrow.texts(listed))):
            found[listed[which]].append(int(column))
        return found

    def _by_name(self, names: Texts) -> Pairs:
        rows = arrow.positions(names, arrow.take(self.names, self.distinct))
        return np.flatnonzero(rows >= 0), self.distinct[rows[rows >= 0]]

    def _by_id(self, names: Texts) -> Pairs:
        whole = arrow.take(self.ids, self.distinct)
        lists = pc.split_pattern(whole, ";")
        owners = np.concatenate([self.distinct, self.distinct[arrow.to_numpy(pc.list_parent_indices(lists))]])
        ids = pa.concat_arrays([whole, lists.flatten()])
        known = np.flatnonzero(~arrow.to_numpy(pc.equal(ids, arrow.scalar(NO_ID))))
        which, rows = arrow.equal_pairs(names, arrow.take(ids, known))
        pairs = np.unique(np.column_stack([which, owners[known[rows]]]), axis=0)
        return pairs[:, 0], pairs[:, 1]

    def _by_identity(self, names: Texts) -> Pairs:
        """A name without an END refers to every symbolic allele of that kind and start."""
        rows, loci = Loci.parse(names)
        with_end = self._among_loci(rows[loci.ends > 0], loci.take(np.flatnonzero(loci.ends > 0)), True)
        without = self._among_loci(rows[loci.ends == 0], loci.take(np.flatnonzero(loci.ends == 0)), False)
        return np.concatenate([with_end[0], without[0]]), np.concatenate([with_end[1], without[1]])

    def _by_exchanged_alleles(self, names: Texts) -> Pairs:
        rows, loci = Loci.parse(names)
        snps = np.flatnonzero(loci.are_snps())
        return self._among_loci(rows[snps], loci.take(snps).swapped(), False)

    def _by_any_case(self, names: Texts) -> Pairs:
        which, rows = arrow.equal_pairs(folded_names(names), folded_names(arrow.take(self.names, self.distinct)))
        return which, self.distinct[rows]

    def _among_loci(self, rows: np.ndarray, loci: Loci, with_end: bool) -> Pairs:
        if not len(rows):
            return rows, rows
        columns, own = self._located
        which, found = arrow.equal_pairs(loci.keys(with_end), own.keys(with_end))
        return rows[which], columns[found]

    @cached_property
    def _located(self) -> tuple[np.ndarray, Loci]:
        """The columns whose loci are known, from the file or else from their IDs; and those loci."""
        return Loci.parse(self.ids) if self.loci is None else (self.distinct, self.loci.take(self.distinct))


def _own_ids(ids: Texts, loci: Loci) -> Texts:
    """Without the IDs that spell another ALT, which joining and splitting records leave behind."""
    doubtful = np.flatnonzero(arrow.matches(ids, ";") | (_is_shared(ids) & (arrow.lengths(ids) > 1)))
    if not len(doubtful):
        return ids
    lists = pc.split_pattern(arrow.take(ids, doubtful), ";")
    owners, single_ids = arrow.to_numpy(pc.list_parent_indices(lists)), lists.flatten()
    rows, spelt = Loci.parse(single_ids)
    own = loci.take(doubtful[owners[rows]])
    same = arrow.to_numpy(pc.equal(spelt.alleles(), own.alleles()))
    exchanged = arrow.to_numpy(pc.equal(spelt.swapped().alleles(), own.alleles())) & own.are_snps()
    kept = np.ones(len(single_ids), bool)
    kept[rows] = same | exchanged
    own_ids: list[list[str]] = [[] for _ in doubtful]
    for owner, name in zip(owners[kept].tolist(), arrow.take(single_ids, np.flatnonzero(kept)).to_pylist()):
        own_ids[owner].append(name)
    return arrow.put(ids, doubtful, [";".join(names) or NO_ID for names in own_ids])


def _is_shared(texts: Texts) -> np.ndarray:
    first = arrow.positions(texts, texts)
    return np.bincount(first, minlength=len(first))[first] > 1


def _numbered(names: list[str]) -> Iterator[str]:
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        yield f"{name}#{seen[name]}"


def folded_names(names: Texts) -> Texts:
    """Without the differences of letter case, and of how an accent is encoded."""
    return pc.utf8_lower(pc.utf8_normalize(names, "NFKC"))
