"""Given bins replicate only in the direction in which they were found, and within their sets."""

import pytest

from helpers import TEST_DATA, edited, numbers, rows, rvkit, summary, write

UNIVARIATE, EPISTATIC, SETS = (TEST_DATA / f"{name}.tsv" for name in ("univariate", "epistatic", "sets"))


def replicate(genotypes, bins, *flags):
    return rvkit("rare", "-i", genotypes, "--start-bins", bins, "--iterations", 0, *flags)


@pytest.mark.parametrize(("source", "direction"), [(UNIVARIATE, "harmful"), (EPISTATIC, "depends")])
def test_a_reversed_trait_does_not_replicate(source, direction, tmp_path):
    rvkit("rare", "-i", source, "-o", tmp_path / "bins")
    same = replicate(source, tmp_path / "bins")
    assert {(row["replicated"], row["discovery_direction"]) for row in rows(same)} == {("1", direction)}
    assert "10 of 10 given bins replicated" in same.message
    reversed_ = edited(source, tmp_path / "in", Class=lambda row: 1 - int(row["Class"]))
    done = replicate(reversed_, tmp_path / "bins", "-d", tmp_path)
    assert numbers(done, "replicated") == [0] * 10 and max(numbers(done, "p_value")) < 1e-6
    assert "0 of 10 given bins replicated" in done.message and not summary(tmp_path)["found"]


def test_without_a_known_direction_nothing_is_said_to_replicate(tmp_path):
    done = replicate(UNIVARIATE, write(tmp_path / "bins", "P_1 P_2"))
    assert rows(done)[0]["replicated"] == "NA" and "replicated" not in done.message


def test_replication_keeps_to_the_sets(tmp_path):
    rvkit("rare", "-i", UNIVARIATE, "--sets", SETS, "-o", tmp_path / "scan")
    fewer = write(tmp_path / "sets", "GENE1 P_1", "GENE1 P_2", "OTHER P_3")
    assert [row["features"] for row in rows(replicate(UNIVARIATE, tmp_path / "scan", "--sets", fewer))] == ["P_1,P_2"]
    typed = rows(replicate(UNIVARIATE, write(tmp_path / "bins", "P_1 P_3 P_4"), "--sets", fewer))
    assert [(row["set"], row["features"]) for row in typed] == [("GENE1", "P_1"), ("OTHER", "P_3")]


def test_the_direction_is_that_of_the_test_that_gave_the_p_value(tmp_path):
    """Homozygous cases outweigh the controls in alleles, but the carriers' test counts each sample once."""
    carriers = [[2, 1]] * 30 + [[1, 0]] * 55
    table = write(tmp_path / "in", ["v", "Class"], *carriers, *[[0, 1]] * 970, *[[0, 0]] * 945)
    (row,) = rows(replicate(table, write(tmp_path / "bins", "v")))
    assert row["direction"] == "protective" and float(row["p_value"]) < 0.05
