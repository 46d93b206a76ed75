"""The one table reader, and the writer that it must read back."""

import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rvkit.errors import DataError
from rvkit.files import reader, text
from rvkit.files.layout import split
from rvkit.files.reader import concatenate, parse_blocks, read_table
from rvkit.files.writer import encode_table

NAMES = st.text("abcXYZéß画_- ", min_size=2, max_size=8).map(lambda name: f"n{name.strip()}q")
IDENTIFIERS = st.sampled_from(
    ["007", "00101", "NAN", "INF", "NA", "1e5", "é", "=1+1", "@x", "-AC", "a,b", 'say "hi"', "#7"]
)
NUMBERS = st.floats(-1e6, 1e6).map(lambda number: round(number, 4))


def parse(content):
    return concatenate(parse_blocks([content], "table"))


def cells(table):
    return [table.row(index) for index in range(len(table))]


@given(
    header=st.lists(NAMES, min_size=2, max_size=5, unique=True),
    values=st.lists(NUMBERS, min_size=30, max_size=30),
    separator=st.sampled_from("\t,; "),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    preamble=st.sampled_from(["", "\ufeff", "# made by hand, twice\n", "Table S1: the data\n\n"]),
    trailing=st.booleans(),
    blank=st.booleans(),
)
def test_any_way_of_saving_gives_the_same_table(
    tmp_path_factory, header, values, separator, quoting, line_end, preamble, trailing, blank
):
    body = [[f"id{row}", *values[5 * row : 5 * row + len(header) - 1]] for row in range(6)]
    typed = [[str(cell).replace(".", "," if separator == ";" else ".") for cell in row] for row in body]
    content = io.StringIO()
    lines = [header, *typed[:3], *[[]] * blank, *typed[3:]]
    csv.writer(content, delimiter=separator, quoting=quoting).writerows(line + [""] * trailing for line in lines)
    path = tmp_path_factory.mktemp("table") / "any.name"
    path.write_bytes((preamble + content.getvalue().replace("\r\n", "\n")).replace("\n", line_end).encode())
    table = read_table(str(path)).with_header()
    assert list(table.header) == header
    assert table.strings(0) == [row[0] for row in body]
    for column in range(1, table.width):
        assert table.numbers(column).tolist() == [row[column] for row in body]


@given(names=st.lists(IDENTIFIERS, min_size=1, max_size=8), separator=st.sampled_from("\t,"))
def test_text_survives_writing_and_reading(names, separator):
    content = b"".join(encode_table({"name": names, "size": [len(name) for name in names]}, separator)).decode()
    assert parse(content).with_header().strings(0) == names


def test_csv_cells_cannot_become_formulas():
    content = b"".join(encode_table({"name": ["=1+1", "@a", "+x", "-0.5", "a=b"]}, ",")).decode()
    assert content.split() == ["name", "'=1+1", "'@a", "'+x", "-0.5", "a=b"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a b c\n1  3\n 5 6\n", [["a", "b", "c"], ["1", "", "3"], ["", "5", "6"]]),
        ("  a   b\n  1  22\n333   4\n", [["a", "b"], ["1", "22"], ["333", "4"]]),
        ('"a" "b"\n"1" 5 6\n"2" 7 8\n', [["", "a", "b"], ["1", "5", "6"], ["2", "7", "8"]]),
        ("#FID\tIID\n1\t2\n", [["#FID", "IID"], ["1", "2"]]),
        ("m,y\nA1C;D2E,1\nA1D;D2F,2\n", [["m", "y"], ["A1C;D2E", "1"], ["A1D;D2F", "2"]]),
        ("a, b\n1, 2\n# note\n3, 4\n", [["a", "b"], ["1", "2"], ["3", "4"]]),
        ("Title;;\n;;\na;b;c\n1;2;3\n", [["a", "b", "c"], ["1", "2", "3"]]),
    ],
)
def test_layouts(content, expected):
    assert cells(parse(content)) == expected


@pytest.mark.parametrize(
    ("content", "line"),
    [("a,b,c\n1,2,3\n\n4,5\n6,7,8\n", 4), ("a,b\n1,2,3\n4,5\n6,7\n", 2), ("x\t1\ny\t0\t1\nz\t1\t1\n", 1)],
)
def test_a_row_of_another_length_is_an_error_with_its_line(content, line):
    with pytest.raises(DataError, match=f"line {line} has"):
        parse(content)


@pytest.mark.parametrize("values", [("1,234", "12,500"), ("1,5", "2.5")])
def test_ambiguous_commas_are_not_guessed(values):
    with pytest.raises(DataError, match="decimal comma or a thousands mark"):
        parse(f"a\t{values[0]}\nb\t{values[1]}\n").numbers(1)


def test_blocks_and_gzip_change_nothing(tmp_path, monkeypatch):
    content = "name,value\n" + "".join(f"r{i},{i}\n" for i in range(500))
    monkeypatch.setattr(text, "BLOCK_BYTES", 100)
    (tmp_path / "t").write_bytes(gzip.compress(content.encode()))
    table = read_table(str(tmp_path / "t"))
    assert cells(table) == cells(parse(content)) and table.lines.tolist() == list(range(1, 502))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(b"a,b\n" * 999, mtime=0)[:-9], "cut or damaged"),
        (b"a,\x81\xff\n", "not text in one encoding"),
        (b"PK\x03\x04 and no more", "cut or damaged"),
        (b"\n\n", "is empty"),
    ],
)
def test_unreadable_files_name_the_cause(tmp_path, content, cause):
    (tmp_path / "t").write_bytes(content)
    with pytest.raises(DataError, match=cause):
        read_table(str(tmp_path / "t"))


@given(
    st.lists(
        st.lists(
            st.sampled_from(["°C", "Zoë", "µ", "Orléans", "€", "--", "a;;b", "0.5", "AC*D"]), min_size=3, max_size=3
        ),
        min_size=1,
    ),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from([64, 8_000_000]),
)
def test_excels_encodings_give_the_same_text(tmp_path_factory, table, encoding, block_bytes):
    content, path = (
        "".join("\t".join(row) + "\n" for row in [["é", "b", "c"], *table]),
        tmp_path_factory.mktemp("t") / "t",
    )
    path.write_bytes(content.replace("\n", "\r\n").encode(encoding))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_BYTES", block_bytes)
        assert text.read_text(str(path)) == content


@given(st.lists(st.text('ab ",;', max_size=5).map(str.strip), min_size=2, max_size=5), st.sampled_from("\t,;"))
def test_quoted_cells_split_as_the_csv_module_wrote_them(row, separator):
    line = io.StringIO()
    csv.writer(line, delimiter=separator, lineterminator="").writerow(row)
    assert split(line.getvalue(), separator) == row


def test_too_many_columns_are_refused():
    with pytest.raises(DataError, match="limit of 1,000,000 columns"):
        parse("0," * reader.MOST_COLUMNS + "0\n")
