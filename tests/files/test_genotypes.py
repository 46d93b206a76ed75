"""The .bed reader against a library, and the lookup of variants against a slow, obvious twin."""

import numpy as np
import pytest
from bed_reader import to_bed
from hypothesis import given
from hypothesis import strategies as st

from rvkit.data import arrow
from rvkit.data.loci import trim
from rvkit.data.variants import Variants
from rvkit.data.wanted import Wanted
from rvkit.errors import DataError
from rvkit.files.cohort import bed

ALLELES = st.text("AC", min_size=1, max_size=3)
RECORDS = st.tuples(st.integers(1, 3), ALLELES, ALLELES).filter(lambda record: record[1] != record[2])


@given(st.integers(0, 10**6), st.integers(1, 300), st.sampled_from([8, 100, 1 << 19]))
def test_a_bed_gives_what_the_library_wrote(tmp_path_factory, seed, n, block_bytes):
    rng, path = np.random.default_rng(seed), tmp_path_factory.mktemp("bed") / "c.bed"
    counts = rng.binomial(2, rng.choice([0, 0.01, 0.5, 0.99, 1], (20, 1)), (20, n)).astype(np.int8)
    counts[rng.random(counts.shape) < 0.02] = -127
    to_bed(path, counts.T)
    columns = np.flatnonzero(rng.random(20) < 0.7)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bed, "BLOCK_BYTES", block_bytes)
        calls = bed.read_bed(str(path), n, columns)
    assert (calls.flip(calls.flipped).dense() == np.maximum(counts[columns], -1)).all()


def test_a_bed_that_is_cut_while_it_is_read_is_named(tmp_path):
    to_bed(tmp_path / "c.bed", np.zeros((40, 5), np.int8))
    (tmp_path / "c.bed").write_bytes((tmp_path / "c.bed").read_bytes()[:-1])
    with pytest.raises(DataError, match=r"c\.bed was cut short"):
        bed.read_bed(str(tmp_path / "c.bed"), 40, np.arange(5))


@given(st.lists(RECORDS, min_size=1, max_size=12), RECORDS)
def test_a_locus_finds_the_same_trimmed_alleles_and_a_reader_keeps_them(records, asked):
    positions, refs, alts = zip(*records)
    ids, chromosomes = arrow.texts([f"v{i}" for i in range(len(records))]), arrow.repeated("chrX", len(records))
    variants = Variants.at_loci(ids, chromosomes, np.array(positions), arrow.texts(refs), arrow.texts(alts))
    position, ref, alt = trim(*asked)
    expected = [i for i, record in enumerate(records) if trim(*record) == (position, ref, alt)]
    if not expected and len(ref) == len(alt) == 1:
        expected = [i for i, record in enumerate(records) if trim(*record) == (position, alt, ref)]
    name = "23:{}:{}:{}".format(*asked)
    assert variants.find([name])[name] == expected
    assert all(Wanted(arrow.texts([name]))(".", "chrX", *records[i][:2], [records[i][2]]) for i in expected)
