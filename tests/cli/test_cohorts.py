"""`rvkit rare` on VCF and PLINK files, with phenotype files and gene sets."""

import gzip
import shutil
import subprocess

import numpy as np
import pytest
from bed_reader import open_bed, to_bed

from helpers import CASES, TEST_DATA, numbers, rows, rvkit, shared, summary, write

VCF_HEADER = (
    "##fileformat=VCFv4.2",
    "##contig=<ID=chr1>",
    '##FILTER=<ID=q10,Description="low">',
    '##FORMAT=<ID=GT,Number=1,Type=String,Description="genotype">',
    '##FORMAT=<ID=DS,Number=1,Type=Float,Description="dosage">',
    ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", "a", "b", "c", "d", "e", "f"],
)
RECORDS = (
    "chr1 5 . A C . PASS . GT 0/1 0/0 0/0 0|0 0/0 0/0",
    "chr1 6 rs6 A C,G . . . GT 1/2 0/2 0/0 0/0 0/0 0/0",
    "chr1 7 rs7 A C . . . GT 1 0 . ./1 0/0 0",
    "chr1 8 rs8 A C . q10 . GT 0/1 0/0 0/0 0/0 0/0 0/0",
    "chr1 9 rs9 A C . . . GT 1/1 1/1 0/1 1/1 1/1 1/1",
)


@pytest.fixture
def small(tmp_path):
    """A function from VCF records to the command's arguments."""
    traits = write(tmp_path / "traits", ["y", "IID"], *zip((1, 0, 0, 0, 1, 1, 1), "fedcbaz"))

    def arguments(*records):
        vcf = write(tmp_path / "in.vcf", *VCF_HEADER, *(record.split() for record in records or RECORDS))
        return "rare", "-i", vcf, "--phenotypes", traits, "--maf-cutoff", 0.4, "--max-missing", 0.2

    return arguments


def program(name):
    return shutil.which(name) or pytest.skip(f"needs {name}")


def saige(ending):
    folder = shared("data/cohorts/saige")
    traits = folder / "pheno_1000samples.txt_withdosages_withBothTraitTypes.txt"
    return "rare", "-i", folder / f"genotype_100markers.{ending}", "--phenotypes", traits


def test_vcf_calls_follow_the_stated_rules(small, tmp_path):
    done = rvkit(*small(), "-d", tmp_path)
    found = {
        row["feature"]: (row["allele"], row["allele_count"], row["missing"]) for row in rows(tmp_path / "variants.tsv")
    }
    assert found == {
        "chr1:5:A:C": ("C", "1", "0"),
        "chr1:6:A:C": ("C", "1", "0"),
        "chr1:6:A:G": ("G", "2", "0"),
        "rs7": ("C", "2", "1"),
        "rs9": ("A", "1", "0"),
    }
    assert "1 record that failed FILTER" in done.message and "1 without genotypes" in done.message


def test_vcf_comes_as_bcf_and_through_pipes(small, tmp_path):
    flags = *small()[3:], "--scoring", "univariate"
    expected = rvkit("rare", "-i", tmp_path / "in.vcf", *flags).stdout
    assert rvkit("rare", "-i", "-", *flags, input=(tmp_path / "in.vcf").read_text()).stdout == expected
    for kind in ("b", "z"):
        subprocess.run(
            [program("bcftools"), "view", f"-O{kind}", "-o", tmp_path / kind, tmp_path / "in.vcf"], check=True
        )
        assert rvkit("rare", "-i", tmp_path / kind, *flags).stdout == expected
        (tmp_path / "cut").write_bytes((tmp_path / kind).read_bytes()[:-28])
        assert "cut short" in rvkit("rare", "-i", tmp_path / "cut", *flags, status=1).message


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        (RECORDS[0][:-4], "line 8 has 5 samples"),
        (RECORDS[0] + " 0/1", "line 8 has 7 samples"),
        ("chr1 5 . A C . . . DP 0 1 0 0 0 0", "it needs GT, or DS"),
        (RECORDS[0].replace("0/1", "0/0/1"), "more than two alleles"),
        (RECORDS[0].replace("0/1", "0/3"), "ALT does not list"),
    ],
)
def test_bad_vcf_records(small, record, cause, tmp_path):
    assert cause in rvkit(*small(RECORDS[1], record, RECORDS[2]), "-o", tmp_path / "out", status=1).message
    assert not (tmp_path / "out").exists()


def test_a_cut_gzip_is_an_error(small, tmp_path):
    flags = small(*RECORDS * 300)[3:]
    (tmp_path / "cut.vcf.gz").write_bytes(gzip.compress((tmp_path / "in.vcf").read_bytes())[:-20])
    assert "cut.vcf.gz" in rvkit("rare", "-i", tmp_path / "cut.vcf.gz", *flags, status=1).message


def test_sets_match_by_id_or_by_position(small, tmp_path):
    sets = write(tmp_path / "sets", "A 1:5:A:C", "A 1:9:C:A", "B rs6", "C 2:5:A:C")
    done = rvkit(*small(), "--sets", sets)
    assert [(row["set"], row["rare_variants"]) for row in rows(done)] == [("A", "2"), ("B", "2"), ("C", "0")]
    assert "not tested (no variant matches): C" in done.message and rows(done)[2]["p_value"] == "NA"
    message = rvkit(*small(), "--sets", write(sets, "A 7:55:A:C"), status=1).message
    assert "7:55:A:C" in message and "chr1:5:A:C" in message


def test_fam_phenotypes_and_joins_on_both_identifiers(tmp_path):
    properties = {"pheno": ["1", "2", "2", "-9", "0"], "fid": list("vwxyz"), "iid": ["1"] * 5}
    to_bed(tmp_path / "c.bed", np.array([[0], [1], [0], [0], [0]], np.int8), properties)
    flags = "rare", "-i", tmp_path / "c.bed", "--maf-cutoff", 0.3, "-d", tmp_path
    rvkit(*flags)
    assert [summary(tmp_path)[key] for key in ("n_samples", "n_cases", "n_left_out")] == [3, 2, 2]
    rvkit(*flags, "--phenotypes", write(tmp_path / "p", "FID IID y", "z 1 0", "w 1 1", "v 1 0"))
    assert [(row["FID"], row["y"]) for row in rows(tmp_path / "matrix.tsv")] == [("v", "0"), ("w", "1"), ("z", "0")]
    assert (
        "repeats the sample" in rvkit(*flags, "--phenotypes", write(tmp_path / "p", "IID y", "1 0"), status=1).message
    )
    assert "also an input" in rvkit(*flags, "-o", tmp_path / "c.fam", status=2).message


def test_vcf_bed_and_table_give_the_same_bins(tmp_path):
    with open_bed(saige("bed")[2]) as bed:
        table = write(
            tmp_path / "table", ["IID", *bed.sid], *([i, *row] for i, row in zip(bed.iid, bed.read(dtype="int8")))
        )
    flags = *saige("bed")[3:], "--label", "y_binary", "--scoring", "univariate"
    results = [rows(rvkit("rare", "-i", path, *flags)) for path in (saige("bed")[2], saige("vcf.gz")[2], table)]
    assert results[0] == results[1] and len(results[0]) == 10
    assert [row | {"alleles": ""} for row in results[0]] == [row | {"alleles": ""} for row in results[2]]


def test_allele_counts_equal_plink2s(tmp_path):
    stem = shared("data/cohorts/plink-raw") / "example"
    subprocess.run(
        [program("plink2"), "--bfile", stem, "--freq", "counts", "--out", tmp_path / "p", "--silent"], check=True
    )
    theirs = {
        row["ID"]: min(int(row["ALT_CTS"]), int(row["OBS_CT"]) - int(row["ALT_CTS"]))
        for row in rows(tmp_path / "p.acount")
    }
    for ending in (".bed", ".raw"):
        rvkit("rare", "-i", stem.with_suffix(ending), "--maf-cutoff", 0.4, "--no-common", "-d", tmp_path)
        assert {row["feature"]: int(row["allele_count"]) for row in rows(tmp_path / "variants.tsv")} == theirs


@pytest.mark.parametrize(
    "lines",
    [
        [
            "G1 var P_1 P_2 R_1 R_2",
            "G1 anno lof missense lof synonymous",
            "G1 weight 1 1 1 1",
            "G2 var R_3",
            "G2 anno lof",
        ],
        ["G1 P_1 lof", "G1 P_2 missense", "G1 R_1 LoF", "G1 R_2 synonymous", "G2 R_3 lof"],
    ],
    ids=["SAIGE", "third column"],
)
def test_annotations_choose_the_variants(lines, tmp_path):
    flags = "rare", "-i", TEST_DATA / "univariate.tsv", "--sets", write(tmp_path / "sets", *lines), "--annotations"
    for wanted, counts, top in (
        ("lof", [2, 1], "P_1"),
        ("missense", [1, 0], "P_2"),
        ("lof,missense", [3, 1], "P_1,P_2"),
    ):
        done = rvkit(*flags, wanted)
        assert numbers(done, "rare_variants") == counts and rows(done)[0]["features"] == top
    assert "no annotation splice" in rvkit(*flags, "splice", status=1).message


def test_regenies_set_list_equals_pairs(tmp_path):
    members = [row["variant"] for row in rows(TEST_DATA / "sets.tsv")]
    listed = write(
        tmp_path / "sets", *(f"GENE{i + 1} chr2 {i}00 {','.join(members[10 * i : 10 * i + 10])}" for i in range(5))
    )
    first, second = (
        rvkit("rare", "-i", TEST_DATA / "univariate.tsv", "--sets", path) for path in (listed, TEST_DATA / "sets.tsv")
    )
    assert first.stdout == second.stdout and numbers(first, "rare_variants") == [10] * 5


@pytest.mark.parametrize("header", [["FID", "IID", "age", "site"], None])
def test_a_covariate_file_gives_all_its_columns(header, tmp_path):
    traits = TEST_DATA / "traits.tsv"
    lines = [[0, row["sample"], row["age"], row["site"]] for row in rows(traits)[::-1]]
    flags = "rare", "-i", TEST_DATA / "univariate.tsv", "--phenotypes", traits, "--label", "level", "--quantitative"
    done = rvkit(*flags, "--covariate-file", write(tmp_path / "covariates", *filter(None, [header]), *lines))
    assert done.stdout == rvkit(*flags, "--covariates", "age,site").stdout != rvkit(*flags).stdout


@pytest.mark.parametrize(("modifiers", "allele"), [((), "non-A"), (("include-alt",), "G")])
def test_plink2s_raw_file_gives_the_beds_bins(modifiers, allele, tmp_path):
    stem = CASES / "cohorts/full"
    export = ["--bfile", stem, "--export", "A", *modifiers, "--out", tmp_path / "c", "--silent"]
    subprocess.run([program("plink2"), *export], check=True)
    flags = "--phenotypes", CASES / "cohorts/ph.tsv", "--top", 1
    (raw,), (bed,) = (rows(rvkit("rare", "-i", path, *flags)) for path in (tmp_path / "c.raw", f"{stem}.bed"))
    assert raw == bed | {"alleles": allele}
    bins = write(tmp_path / "bins", list(raw), list(raw.values()))
    again = rvkit("rare", "-i", f"{stem}.bed", *flags[:2], "--start-bins", bins, "--iterations", 0)
    assert rows(again)[0]["carriers"] == bed["carriers"]


def test_saiges_example_as_bed_and_as_vcf():
    flags = ("--label", "y_quantitative", "--quantitative", "--covariates", "x1,x2", "--annotations", "lof,missense")
    flags = *flags, "--sets", shared("data/cohorts/saige/group_new_chrposa1a2.txt")
    done = rvkit(*saige("bed"), *flags)
    assert done.stdout == rvkit(*saige("vcf.gz"), *flags).stdout
    assert [row["set"] for row in rows(done)] == ["GENE1", "GENE3", "GENE2"]


def test_skats_and_regenies_examples():
    stem = shared("data/cohorts/skat") / "SKATBinary.example"
    done = rvkit("rare", "-i", f"{stem}.bed", "--sets", f"{stem}.SetID", "--covariate-file", f"{stem}.cov")
    assert len(rows(done)) == 30 and "COV1, COV2" in done.message
    folder = shared("data/cohorts/regenie")
    files = ("--phenotypes", folder / "phenotype_bin_wNA.txt", "--covariate-file", folder / "covariates_wBin.txt")
    done = rvkit(
        "rare", "-i", folder / "example_3chr.bed", *files, "--label", "Y1", "--sets", folder / "example_3chr.setlist"
    )
    assert "V5 (3 levels)" in done.message and "no variant matches): SET4" in done.message


def test_repeated_records_count_once_and_any_of_their_ids_matches(small, tmp_path):
    record = RECORDS[0].replace(" . A", " rs5;other A")
    done = rvkit(*small(record, record, RECORDS[2]), "--sets", write(tmp_path / "sets", "A rs5", "B 1:5:A:C"))
    assert numbers(done, "rare_variants") == [1, 1] and "1 repeat" in done.message
    assert (
        "one variant on each line" in rvkit(*small(), "--sets", write(tmp_path / "sets", "A rs6 x y"), status=1).message
    )


def test_a_headerless_file_with_one_identifier_keeps_its_first_sample(small, tmp_path):
    arguments = small()
    write(tmp_path / "traits", *zip("abcdef", (1, 1, 0, 0, 0, 1)))
    assert "Matched 6 samples" in rvkit(*arguments).message


def test_bins_replicate_from_a_vcf_into_a_table(small, tmp_path):
    rvkit(*small(RECORDS[4]), "--scoring", "univariate", "-o", tmp_path / "bins")
    table = write(tmp_path / "table", "rs9,Class", "2,0", "1,1", "2,0", "2,1")
    done = rvkit("rare", "-i", table, "--start-bins", tmp_path / "bins", "--iterations", 0)
    assert numbers(done, "carriers") == [1] and "minor alleles" in done.message
