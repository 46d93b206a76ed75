"""Formats of inputs and outputs, and a folder of details that is used again."""

import json
import subprocess

import pandas as pd
import pytest
from xopen import xopen

from helpers import CASES, RVKIT, TEST_DATA, rows, rvkit, summary, write

LANDSCAPE, VOTES = TEST_DATA / "landscape.tsv", TEST_DATA / "votes.tsv"
FIT = "rfa", "-i", LANDSCAPE, "--order", 1
SCORE = "covira", "score", "-i", VOTES


def names(folder):
    return {path.name for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("ending", "magic"), [("gz", b"\x1f\x8b"), ("bz2", b"BZh"), ("xz", b"\xfd7z"), ("zst", b"\x28\xb5")]
)
def test_compression_both_ways(ending, magic, tmp_path):
    packed = tmp_path / f"out.csv.{ending}"
    rvkit(*SCORE, "-o", packed)
    first = packed.read_bytes()
    rvkit(*SCORE, "-o", packed)
    with xopen(packed) as text:
        assert first == packed.read_bytes() and first.startswith(magic)
        assert text.read() == rvkit(*SCORE).stdout.replace("\t", ",")

    cohorts = CASES / "cohorts"
    for source, command in ((VOTES, SCORE[:2]), (cohorts / "half.vcf", ("rare", "--phenotypes", cohorts / "ph.tsv"))):
        with xopen(tmp_path / "in", "wb", format=ending, threads=0) as file:
            file.write(source.read_bytes())
        assert rvkit(*command, "-i", tmp_path / "in").stdout == rvkit(*command, "-i", source).stdout
        (tmp_path / "in").write_bytes((tmp_path / "in").read_bytes()[:-15])
        assert "cut or damaged" in rvkit(*command, "-i", tmp_path / "in", status=1).message


@pytest.mark.parametrize(("source", "command"), [(VOTES, SCORE[:2]), (TEST_DATA / "univariate.tsv", ["rare"])])
def test_parquet(source, command, tmp_path):
    frame = pd.read_table(source)
    for saved in (frame, frame.set_index(frame.columns[0])):
        saved.to_parquet(tmp_path / "in.parquet")
        assert rvkit(*command, "-i", tmp_path / "in.parquet").stdout == rvkit(*command, "-i", source).stdout


@pytest.mark.parametrize("output", [("-o", "a.xlsx"), ("-o", "a.parquet"), ("-o", "a.json.gz"), ("--report", "a.pdf")])
def test_a_name_that_says_another_format_is_refused(output, tmp_path):
    assert "would not be a" in rvkit(*SCORE, *output, status=2, cwd=tmp_path).message and not names(tmp_path)


@pytest.mark.parametrize("output", ["/dev/stdout", "/proc/self/fd/1", "log"])
def test_a_redirected_standard_output_is_appended_to(output, tmp_path):
    line = f'echo kept > log; ("$0" covira weights -q -i "$1" -o {output}; echo after) >> log'
    subprocess.run(["bash", "-ec", line, RVKIT, VOTES], cwd=tmp_path, check=True)
    assert (tmp_path / "log").read_text() == f"kept\n{rvkit('covira', 'weights', '-i', VOTES).stdout}after\n"


@pytest.mark.parametrize("listed", [True, False], ids=["listed files", "a summary of version 0.1.0"])
def test_a_second_run_leaves_nothing_of_the_first(listed, tmp_path):
    rvkit(*FIT, "--minimal", 2, "-d", tmp_path, "--report", tmp_path / "page.html")
    if not listed:
        (tmp_path / "summary.json").write_text(json.dumps({k: v for k, v in summary(tmp_path).items() if k != "files"}))
    write(tmp_path / "notes.txt", "mine")
    rvkit(*FIT, "--link", "softplus", "-d", tmp_path)
    assert names(tmp_path) == {*summary(tmp_path)["files"], "summary.json", "notes.txt", "page.html"}
    assert "model.txt" not in names(tmp_path)


def test_other_peoples_files_are_left_alone(tmp_path):
    mine = write(tmp_path / "model.txt", "mine")
    rvkit(*FIT, "--link", "softplus", "-d", tmp_path)
    assert "not from an earlier run" in rvkit(*FIT, "-d", tmp_path, status=2).message and mine.read_text() == "mine\n"
    mine.unlink()
    rvkit(*FIT, "-d", tmp_path)
    write(mine, "edited")
    rvkit(*FIT, "--link", "softplus", "-d", tmp_path)
    assert mine.read_text() == "edited\n"


def test_each_command_keeps_its_own_summary(tmp_path):
    rvkit(*FIT, "-d", tmp_path)
    fit = (tmp_path / "summary.json").read_text()
    rvkit("predict", "-m", tmp_path / "model.json", "-i", LANDSCAPE, "-d", tmp_path)
    assert (tmp_path / "summary.json").read_text() == fit and "summary-predict.json" in names(tmp_path)
    rvkit(*SCORE, "-d", tmp_path)
    assert (tmp_path / "summary-rfa.json").read_text() == fit and rows(tmp_path / "cv.tsv")
    rvkit(*FIT, "--link", "softplus", "-d", tmp_path)
    assert not {"summary-rfa.json", "model.txt"} & names(tmp_path) and "summary-covira.json" in names(tmp_path)
