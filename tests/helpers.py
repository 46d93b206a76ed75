"""What many tests need: the installed command, the shared data, and tables as lists of dicts."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
TEST_DATA = ROOT / "test_data"
CASES = ROOT / "tests/cases"
SHARED = Path(os.environ.get("RVKIT_SHARED", ROOT.parent / "shared")).resolve()
RVKIT = shutil.which("rvkit", path=Path(sys.executable).parent)


def shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"{path} is outside data; set RVKIT_SHARED to the folder that holds it")
    return SHARED / path


def rvkit(*arguments, status=0, **options):
    """Run the installed command. `.message` is its standard error on one line."""
    done = subprocess.run([RVKIT, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr and "Warning:  " not in done.stderr and ".py:" not in done.stderr
    done.message = " ".join(done.stderr.split())
    return done


def rows(source):
    """The rows of a TSV file, or of a finished command's output."""
    text = source.read_text() if isinstance(source, Path) else source.stdout
    return list(csv.DictReader(text.splitlines(), delimiter="\t"))


def numbers(source, name):
    return [float(row[name].replace("NA", "nan")) for row in rows(source)]


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


def write(path, *lines):
    """Lines as given; a list or tuple becomes a tab-separated line."""
    text = "".join((line if isinstance(line, str) else "\t".join(map(str, line))) + "\n" for line in lines)
    path.write_text(text, encoding="utf-8")
    return path


def edited(source, path, **columns):
    """A copy with some columns replaced by functions of the row."""
    table = [row | {name: change(row) for name, change in columns.items()} for row in rows(source)]
    return write(path, list(table[0]), *(list(row.values()) for row in table))


def pair(name):
    """The flags for one of the R scripts' example data sets."""
    folder = shared(f"data/rfa/{name}")
    return "-g", folder / "Genotypes.txt", "-p", folder / "Phenotypes.txt"
