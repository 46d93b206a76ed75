"""Inputs that are easy to misread, from tests/cases/. In the cohorts, the first 100 of 200 samples are cases."""

import json

import pytest

from helpers import CASES, TEST_DATA, numbers, rows, rvkit, summary, write

COHORTS, LANDSCAPES, VOTES = CASES / "cohorts", CASES / "landscapes", CASES / "votes"


def rare(genotypes, *flags, **options):
    return rvkit("rare", "-i", genotypes, "--phenotypes", "ph.tsv", *flags, cwd=COHORTS, **options)


def variants(genotypes, folder, *flags):
    rare(genotypes, "-d", folder, *flags)
    return {row["feature"]: row for row in rows(folder / "variants.tsv")}


def sets(genotypes, *flags):
    """With a score that lists each set's best bin, however weak."""
    return {row["set"]: row for row in rows(rare(genotypes, "--scoring", "univariate", "--iterations", 5, *flags))}


def test_a_symbolic_allele_gets_its_own_calls():
    found = sets("alu.vcf", "--sets", "alu.sets")
    assert found["G1"]["carriers"] == "2" and float(found["G1"]["p_value"]) > 0.05 and found["G2"]["carriers"] == "15"


def test_an_insertion_is_not_the_opposite_deletion(tmp_path):
    done = rare("indel_rep.vcf", "--start-bins", "indel_bins.tsv", "--iterations", 0)
    (row,) = rows(done)
    assert (row["carriers"], row["direction"], row["replicated"]) == ("16", "harmful", "1")
    assert "other alleles: 1:100:A:AT" in done.message

    named = write(tmp_path / "vcf", (COHORTS / "indel_rep.vcf").read_text().replace("100\t.\t", "100\trs1\t").strip())
    bins = write(tmp_path / "bins", (COHORTS / "indel_bins.tsv").read_text().replace("1:100:A:AT", "rs1"))
    assert rows(rare(named, "--start-bins", bins, "--iterations", 0))[0]["carriers"] == "16"


def test_each_alt_has_its_own_id(tmp_path):
    row = sets("multi.vcf", "--sets", "multi.sets", "--annotations", "lof")["G1"]
    assert (row["rare_variants"], row["features"], row["alleles"]) == ("1", "1_100_A_G", "G")
    numbered = write(tmp_path / "vcf", (COHORTS / "multi.vcf").read_text().replace("1_100_A_G;1_100_A_T", "rs1;rs2"))
    assert [variants(numbered, tmp_path)[name]["allele"] for name in ("rs1", "rs2")] == ["G", "T"]


@pytest.mark.parametrize("name", ["1:100:AC:TC", "chr1_99_GA_GT", "1:100:T:A"])
def test_alleles_match_after_trimming(name, tmp_path):
    assert sets("multi.vcf", "--sets", write(tmp_path / "sets", f"G1 {name}"))["G1"]["features"] == "1_100_A_T"


def test_placeholder_alleles_are_no_variants():
    row = sets("star.vcf", "--sets", "star.sets")["G1"]
    assert row["rare_variants"] == "3" and "*" not in row["alleles"] and float(row["p_value"]) > 0.05


@pytest.mark.parametrize("genotypes", ["ft.vcf", "blank.vcf"])
def test_calls_that_fail_ft_are_missing_and_blank_lines_are_skipped(genotypes, tmp_path):
    found = variants(genotypes, tmp_path)
    assert (found["v1"]["carriers"], found["v1"]["missing"]) == ("0", "15") and "bg" in found


def test_a_second_header_is_an_error_with_its_line():
    assert "line 13 is a header line" in rare("cat2.vcf", status=1).message


def test_half_calls_are_carriers(tmp_path):
    assert variants("half.vcf", tmp_path)["v1"]["carriers"] == "15"


def test_a_haploid_call_has_one_allele(tmp_path):
    found = variants("hap.vcf", tmp_path)
    assert [(found[name]["maf"], found[name]["status"]) for name in ("x1", "y1", "m1")] == [
        ("0.04", "rare"),
        ("0.02", "rare"),
        ("0.015", "rare"),
    ]


def test_heterozygous_males_on_x_are_missing(tmp_path):
    row = variants("hethap.bed", tmp_path)["x1"]
    assert row["carriers"] == "0" and int(row["missing"]) > 0


def test_deletions_with_other_ends_are_other_variants(tmp_path):
    found = variants("sv.vcf", tmp_path)
    assert found["1:100:A:<DEL>:90000"]["carriers"] == "15" and "1:100:A:<DEL>:500" in found
    assert sets("sv.vcf", "--sets", write(tmp_path / "s", "G 1:100:A:<DEL>:90000"))["G"]["rare_variants"] == "1"


@pytest.mark.parametrize(("genotypes", "names"), [("dot.raw", ["._A", "._C"]), ("dup.raw", ["rs1_A#1", "rs1_A#2"])])
def test_a_raw_file_has_distinct_names_and_true_alleles(genotypes, names, tmp_path):
    found = variants(genotypes, tmp_path)
    assert list(found) == [*names, "bg"] and found[names[0]]["allele"] == "non-A"


def test_the_other_alt_is_not_counted_as_the_reference(tmp_path):
    top = rows(rare("refminor.vcf"))[0]
    assert (top["alleles"], top["carriers"]) == ("T", "12")
    *header, record, _ = (COHORTS / "refminor.vcf").read_text().splitlines()
    first = record.replace("G,T", "G").replace("1/2", "1/0")
    second = record.replace("G,T", "T").replace("1/1", "0/0").replace("1/2", "0/1")
    assert rows(rare(write(tmp_path / "split", *header, first, second)))[0]["alleles"] == "T"


def test_a_negative_position_is_left_out(tmp_path):
    assert list(variants("neg.bed", tmp_path)) == ["bg"]


@pytest.mark.parametrize(
    ("genotypes", "file", "name"),
    [("full", "SET", "SET"), ("full", "hdr", "G1"), ("full", "semi", "G1")],
)
def test_sets_keep_both_their_variants(genotypes, file, name):
    assert {k: row["rare_variants"] for k, row in sets(f"{genotypes}.bed", "--sets", f"{file}.sets").items()} == {
        name: "2"
    }


def test_par1_is_on_x():
    assert sets("par.bed", "--sets", "par.sets")["G1"]["features"] == "PAR1:100000:A:G"
    assert "not in the genotypes" not in rare("par.bed", "--sets", "par.sets").message


def test_an_annotation_with_a_semicolon_has_both_meanings():
    assert sets("full.bed", "--sets", "semi.sets", "--annotations", "splice")["G1"]["features"] == "v1"


def test_sid_is_an_identifier():
    assert "Adjusting for PC1." in rare("full.bed", "--covariate-file", "cov_sid.tsv").message


def test_set_names_may_hold_spaces_and_numbers():
    done = rvkit("rare", "-i", TEST_DATA / "univariate.tsv", "--sets", COHORTS / "exons.tsv")
    assert [row["set"] for row in rows(done)] == ["BRCA1 exon 2", "BRCA1 exon 11"]


def test_numbered_batches_are_groups(tmp_path):
    flags = "rare", "-i", COHORTS / "batch.vcf.gz", "--label", "y"
    done = rvkit(*flags, "--phenotypes", COHORTS / "batch.tsv", "--covariates", "batch")
    assert "Nothing found" in done.message and "batch (3 levels)" in done.message
    halves = [[row["IID"], row["y"], int(row["batch"]) / 2] for row in rows(COHORTS / "batch.tsv")]
    flags = *flags, "--phenotypes", write(tmp_path / "p", ["IID", "y", "batch"], *halves)
    assert "Found a bin" in rvkit(*flags, "--covariates", "batch").message
    assert rvkit(*flags, "--categorical", "batch").stdout == done.stdout


def test_excels_files_are_read():
    flags = "rare", "-i", TEST_DATA / "univariate.tsv", "--label", "level", "--quantitative", "--covariates", "age,site"
    results = [rvkit(*flags, "--phenotypes", COHORTS / name) for name in ("utf16.txt", "cp1252.csv", "traits.xlsx")]
    assert len({done.stdout for done in results}) == 1 and rows(results[0])[0]["direction"] == "higher"


def test_a_model_remembers_how_positions_are_counted(tmp_path):
    rvkit("rfa", "-i", LANDSCAPES / "zero.tsv", "--order", 1, "--link", "none", "--lambda", 0, "-d", tmp_path)
    done = rvkit("predict", "-m", tmp_path / "model.json", "-i", LANDSCAPES / "zero_new.tsv")
    assert numbers(done, "predicted") == pytest.approx([-1.11, -1.57], abs=0.03)


def test_site_columns_go_by_name(tmp_path):
    rvkit("rfa", "-i", LANDSCAPES / "sites.csv", "--order", 1, "--link", "none", "--lambda", 0, "-d", tmp_path)
    predict = "predict", "-m", tmp_path / "model.json"
    for flags in (["-i"], ["-g"], ["--sites", "LOCC,LOCB,LOCA", "-i"]):
        done = rvkit(*predict, *flags, LANDSCAPES / "new_upper.csv")
        assert numbers(done, "predicted")[:3] == pytest.approx([0, 1, 2], abs=1e-6)
    other = write(tmp_path / "other", "pos1,pos2,locA", "G,A,A", "A,A,G")
    assert "lacks the model's site columns locB, locC" in rvkit(*predict, "-i", other, status=1).message


def test_barcodes_are_not_genotypes(tmp_path):
    done = rvkit("rfa", "-i", LANDSCAPES / "barcodes.csv", "--order", 1)
    assert "mutations from column aa_substitutions" in done.message
    renamed = write(tmp_path / "in", (LANDSCAPES / "barcodes.csv").read_text().replace("barcode", "x"))
    message = rvkit("rfa", "-i", renamed, status=1).message
    assert "column 'x'" in message and "column 'aa_substitutions'" in message


def test_sigmas_that_are_rounding_errors_count_as_zero(tmp_path):
    rvkit("rfa", "-i", LANDSCAPES / "sd3.tsv", "--sigma", "sd", "-d", tmp_path)
    assert summary(tmp_path)["cv_r2"] > 0.96


def test_a_code_for_missing_is_refused():
    assert "'-999.0' is far from all other values" in rvkit("rfa", "-i", LANDSCAPES / "m999.tsv", status=1).message


def test_a_header_of_unusual_names(tmp_path):
    body = [
        f"{row['sequence']},clone {i},{row['phenotype']}" for i, row in enumerate(rows(TEST_DATA / "landscape.tsv"))
    ]
    done = rvkit("rfa", "-i", write(tmp_path / "in", "x,name,y", *body))
    assert done.stdout == rvkit("rfa", "-i", TEST_DATA / "landscape.tsv").stdout and "column y." in done.message


def score(name, *flags, **options):
    return rvkit("covira", "score", "-i", name, *flags, cwd=VOTES, **options)


def test_score_columns_do_not_vote():
    message = score("dbnsfp_scores.tsv", "--positive", "D", status=1).message
    assert "SIFT_score, Polyphen2_HDIV_score, PROVEAN_score, MetaSVM_score never give" in message


def test_one_yes_among_transcripts_is_a_yes():
    typed, read = rows(VOTES / "dbnsfp_multi.tsv"), rows(score("dbnsfp_multi.tsv", "--positive", "D"))
    expected = ["1" if "D" in row["SIFT_pred"] else "0" if "T" in row["SIFT_pred"] else "NA" for row in typed]
    assert [row["SIFT_pred"] for row in read] == expected


def test_labels_match_in_any_spelling_and_each_predictor_must_have_one(tmp_path):
    assert "Gneg never gives" in score("loc.tsv", "--positive", "OuterMembrane", status=1).message
    flags = "--positive", "OuterMembrane", "--positive", "cell outer membrane", "--truth", "loc_truth.tsv"
    first = rows(score("loc.tsv", *flags, "-d", tmp_path))[0]
    assert [first[name] for name in ("PSORTb", "CELLO", "DeepLocPro", "Gneg")] == ["NA", "0", "1", "1"]
    assert summary(tmp_path)["accuracy"]["consensus"] > 0.9


def test_a_dash_is_the_no_where_there_is_no_other(tmp_path):
    assert [row["call"] for row in rows(score("dash.tsv", "--positive", "SP"))] == list("00110")
    blanks = write(tmp_path / "in", (VOTES / "dash.tsv").read_text().replace("-", "NA").replace("none", "NA"))
    assert "nobody" in score(blanks, "--positive", "SP", status=1).message


def test_the_prediction_votes_and_not_the_label(tmp_path):
    without = write(
        tmp_path / "in", *(line.rpartition(",")[0] for line in (VOTES / "long_label.csv").read_text().split())
    )
    assert score("long_label.csv", "--long").stdout == score(without, "--long").stdout


def test_a_commented_header_names_the_predictors():
    first = rows(score("signalp.tsv", "--positive", "SP,Y"))[1]
    assert [first[name] for name in ("ID", "SignalP6", "SignalP5", "Phobius")] == ["WP_000001.1", "0", "1", "1"]


def test_weights_are_scaled_and_a_first_column_may_be_called_truth(tmp_path):
    votes = write(tmp_path / "votes", "truth,a,b,c", "g1,1,0,0", "g2,1,1,0", "g3,0,0,0")
    done = score(votes, "-w", write(tmp_path / "weights", "a 1", "b 1", "c 1"))
    assert numbers(done, "score") == pytest.approx([1 / 3, 2 / 3, 0]) and numbers(done, "call") == [0, 1, 0]
    assert "first column" in score(write(votes, "truth,a,b", *["1,1,0", "0,0,0"] * 3), status=1).message


def test_a_stored_model_without_a_first_position_counts_from_one(tmp_path):
    table = write(tmp_path / "in", "mutations,fitness", "WT,1", "A2C,2", "D5E,4", "A2C:D5E,5")
    rvkit("rfa", "-i", table, "--link", "none", "--lambda", 0, "-d", tmp_path)
    stored = json.loads((tmp_path / "model.json").read_text())
    del stored["first_position"]
    done = rvkit("predict", "-m", write(tmp_path / "older.json", json.dumps(stored)), "-i", table)
    assert numbers(done, "predicted") == pytest.approx([1, 2, 4, 5])
