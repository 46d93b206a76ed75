"""No option is dropped: each is used, or it is a usage error."""

import pytest

from helpers import TEST_DATA, numbers, rows, rvkit, summary, write

UNIVARIATE, TRAITS, LANDSCAPE = (TEST_DATA / f"{name}.tsv" for name in ("univariate", "traits", "landscape"))
RARE, LEVEL = ("rare", "-i", UNIVARIATE), ("--phenotypes", TRAITS, "--label", "level", "--quantitative")
GIVEN = "--start-bins", TEST_DATA / "sets.tsv", "--iterations", 0
EXACT = "--link", "none", "--lambda", 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((*RARE, "-i", UNIVARIATE), "is given twice"),
        ((*RARE, "--common", "--no-common"), "given 2 times"),
        (("rfa", "-i", LANDSCAPE, "--order", 1, "--order=2"), "--order is given 2 times"),
        ((*RARE, "--sample-size", 100), "--sample-size cannot be used by --scoring evidence"),
        ((*RARE, "--max-bins-per-feature", 5), "--max-bins-per-feature cannot be used"),
        ((*RARE, "--sets", TEST_DATA / "sets.tsv", "--top", 3), "--top has no effect"),
        ((*RARE, *GIVEN, "--permutations", 10), "--permutations has no effect"),
        ((*RARE, *GIVEN, "--bin-size", 3), "--bin-size has no effect"),
        ((*RARE, "--annotations", "lof"), "--annotations needs --sets"),
        ((*RARE, *LEVEL, "--covariates", "age", "--covariate-file", UNIVARIATE), "none of the covariates is in"),
        (("rfa-fast", "-i", LANDSCAPE, "--link", "none", "--refine"), "--refine has no meaning"),
    ],
)
def test_usage_errors(arguments, cause):
    assert cause in rvkit(*arguments, status=2).message


def test_a_list_given_twice_has_both():
    twice = rvkit(*RARE, *LEVEL, "--covariates", "age", "--covariates", "site")
    assert twice.stdout == rvkit(*RARE, *LEVEL, "--covariates", "age,site").stdout and "for age, site" in twice.message


def test_id_names_the_identifiers(tmp_path):
    table = [[f"other{i}", row["sample"], row["level"]] for i, row in enumerate(rows(TRAITS))]
    flags = "--phenotypes", write(tmp_path / "p", ["IID", "tube", "level"], *table[::-1]), *LEVEL[2:]
    assert "no sample of" in rvkit(*RARE, *flags, status=1).message
    assert rvkit(*RARE, *flags, "--id", "tube").stdout == rvkit(*RARE, *LEVEL).stdout
    assert "no column 'tubes'" in rvkit(*RARE, *flags, "--id", "tubes", status=1).message


def test_two_columns_that_could_be_the_identifiers_are_both_named(tmp_path):
    table = rows(TRAITS)
    lines = ([row["sample"], other["sample"], row["level"]] for row, other in zip(table, table[::-1]))
    flags = "--phenotypes", write(tmp_path / "p", ["sample", "subject", "level"], *lines), *LEVEL[2:]
    assert "(sample, subject); choose one with --id" in rvkit(*RARE, *flags, status=1).message


def test_separator(tmp_path):
    piped = write(tmp_path / "in", LANDSCAPE.read_text().replace("\t", "|"))
    assert rvkit("rfa", "-i", piped, "--separator", "|", *EXACT).stdout == rvkit("rfa", "-i", LANDSCAPE, *EXACT).stdout
    rvkit("rfa", "-i", piped, *EXACT, status=1)


def test_patience(tmp_path):
    for patience, generations in ((3, 3), (0, 80)):
        rvkit(*RARE, "--iterations", 80, "--patience", patience, "-d", tmp_path)
        assert summary(tmp_path)["generations"] == generations


def test_replicates(tmp_path):
    values = numbers(LANDSCAPE, "phenotype")
    replicates = write(tmp_path / "r", ["a", "b"], *([value - 0.01, value + 0.03] for value in values))
    genotypes = write(tmp_path / "g", *(row["sequence"] for row in rows(LANDSCAPE)))
    assert (
        "(2 replicates of the same genotypes)"
        in rvkit("rfa", "-g", genotypes, "--replicates", replicates, "-d", tmp_path).message
    )
    assert numbers(tmp_path / "predictions.tsv", "observed") == pytest.approx([value + 0.01 for value in values])


def test_wild_type(tmp_path):
    table = write(tmp_path / "in", "mutations,fitness", "WT,1", "A2C,2", "D4E,4", "A2C:D4E,5")
    rvkit("rfa", "-i", table, "--wild-type", "MAKD", *EXACT, "-d", tmp_path)
    done = rvkit("predict", "-m", tmp_path / "model.json", "-i", "-", input="MCKE\n")
    assert numbers(done, "predicted") == pytest.approx([5])
    assert "position 2 is K" in rvkit("rfa", "-i", table, "--wild-type", "MKAD", status=1).message


def test_encoding(tmp_path):
    table = write(tmp_path / "in", "seq,fitness", "AA,0", "AC,1", "CA,2", "CC,3")
    for encoding, effects in (("binary", [1.5, 1, 0.5]), ("full", [1.5, -1, 1, -0.5, 0.5])):
        done = rvkit("rfa", "-i", table, "--encoding", encoding, "--order", 1, *EXACT)
        assert numbers(done, "effect") == pytest.approx(effects)
    assert "needs two states" in rvkit("rfa", "-i", LANDSCAPE, "--encoding", "binary", status=1).message


def test_max_missing(tmp_path):
    table = [row | {"P_1": "NA"} if i % 5 == 0 else row for i, row in enumerate(rows(UNIVARIATE))]
    flags = "rare", "-i", write(tmp_path / "in", list(table[0]), *(list(row.values()) for row in table))
    done = rvkit(*flags, "-d", tmp_path)
    assert "1 with more missing calls than --max-missing 0.1" in done.message
    assert rows(tmp_path / "variants.tsv")[0]["status"] == "dropped" and "P_1," not in done.stdout
    assert "P_1," in rows(rvkit(*flags, "--max-missing", 0.25))[0]["features"]
