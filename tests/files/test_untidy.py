"""Every kind of input, as people save it, gives the clean file's result."""

import itertools
import re

import numpy as np
import pytest

from rvkit.cli.main import cli

RNG = np.random.default_rng(0)
COUNTS = (RNG.random((60, 4)) < 0.07).astype(int).tolist()
SAMPLES, FEATURES = [f"Zoë{i}" for i in range(60)], ["va", "vb", "vc", "vd"]
GENOTYPES = list(itertools.product((1, 2, 3), repeat=3))
VALUES = RNG.normal(3, 1, 60).round(4).tolist()
VOTES = [[f"é{i}", *row] for i, row in enumerate(RNG.integers(2, size=(12, 3)).tolist())]
# Each file: its header, if it has one, and its rows.
FILES = {
    "cohort": (["sample", *FEATURES, "Class"], [[s, *c, int(sum(c[:2]) > 0)] for s, c in zip(SAMPLES, COUNTS)]),
    "traits": (
        ["IID", "status", "age"],
        [[s, ["control", "case"][sum(c[:2]) > 0], v] for s, c, v in zip(SAMPLES, COUNTS, VALUES)],
    ),
    "sets": (["set", "variant"], [[f"G{i // 2}", name] for i, name in enumerate(FEATURES)]),
    "kinship": (["ID1", "ID2", "Kinship"], [[SAMPLES[i], SAMPLES[i + 1], 0.25] for i in range(0, 40, 2)]),
    "findings": (["set", "p_value", "direction"], [["G0", 0.001, "harmful"], ["G1", 0.5, "NA"]]),
    "genotypes": (None, GENOTYPES),
    "phenotypes": (None, [[value] for value in VALUES[:27]]),
    "landscape": (["sequence", "fitness"], [["".join(" ACD"[s] for s in g), v] for g, v in zip(GENOTYPES, VALUES)]),
    "votes": (["item", "psort", "cello", "gneg"], VOTES),
    "weights": (None, [["psort", 0.25], ["cello", 0.4], ["gneg", 0.35]]),
}
RARE, RFA = "rare -i cohort --maf-cutoff 0.2 --iterations 2", "rfa --link none --lambda 0"
COMMANDS = {
    "cohort": RARE,
    "traits": f"{RARE} --phenotypes traits --label status --covariates age",
    "sets": f"{RARE} --sets sets --permutations 200",
    "kinship": "rare -i cohort --maf-cutoff 0.2 --sets sets --kinship kinship",
    "findings": "rare -i cohort --maf-cutoff 0.2 --sets sets --replicate findings",
    "genotypes": f"{RFA} -g genotypes -p phenotypes",
    "phenotypes": f"{RFA} -g genotypes -p phenotypes",
    "landscape": f"{RFA} -i landscape",
    "votes": "covira score -i votes -w weights",
    "weights": "covira score -i votes -w weights",
}


def spelt(header, rows, separator="\t", cell=str):
    return "".join(separator.join(map(cell, row)) + "\n" for row in [*filter(None, [header]), *rows])


def quoted(cell):
    return f'"{cell}"' if isinstance(cell, str) else str(cell)


def numbered(rows, first, cell=str):
    return [[cell(first + i), *row] for i, row in enumerate(rows)]


def r_names(header, rows):
    return header or [f"V{i + 1}" for i in range(len(rows[0]))]


FORMS = {
    "byte-order mark": lambda *table: "\ufeff" + spelt(*table),
    "CRLF": lambda *table: spelt(*table).replace("\n", "\r\n"),
    "CR": lambda *table: spelt(*table).replace("\n", "\r"),
    "commas": lambda *table: spelt(*table, ","),
    "semicolons and decimal commas": lambda *table: spelt(*table, ";").replace(".", ","),
    "spaces": lambda *table: spelt(*table, " "),
    "aligned": lambda *table: spelt(*table, " ", lambda cell: f"{cell:>9}"),
    "quotes": lambda *table: spelt(*table, ",", lambda cell: f'"{cell}"'),
    "trailing separators": lambda *table: spelt(*table, ",").replace("\n", ",\n"),
    "blank rows": lambda *table: "\n" + spelt(*table).replace("\n", "\n\n", 2) + "\n\n",
    "comment": lambda *table: "# exported 2024, by hand\n" + spelt(*table),
    "title": lambda *table: "Table S2: all data\n\n" + spelt(*table),
    "upper case": lambda *table: spelt(*table).upper(),
    "1.0 for 1": lambda *table: spelt(*table, cell=lambda cell: str(float(cell) if isinstance(cell, int) else cell)),
    "R's write.csv": lambda header, rows: spelt(["", *r_names(header, rows)], numbered(rows, 1), ",", quoted),
    "R's write.table": lambda header, rows: spelt(r_names(header, rows), numbered(rows, 1), " ", quoted),
    "pandas' index": lambda header, rows: spelt(["", *(header or range(len(rows[0])))], numbered(rows, 0), ","),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("kind", FILES)
def test_untidy_files_give_the_clean_result(kind, form, tmp_path, monkeypatch):
    def result():
        cli.main([*COMMANDS[kind].split(), "-q", "-j", "1", "-o", "out"], standalone_mode=False)
        return (tmp_path / "out").read_text(encoding="utf-8")

    monkeypatch.chdir(tmp_path)
    for name, table in FILES.items():
        (tmp_path / name).write_text(spelt(*table), encoding="utf-8")
    if form == "upper case" and kind in ("traits", "kinship"):  # identifiers are matched as typed
        (tmp_path / "cohort").write_text(FORMS[form](*FILES["cohort"]), encoding="utf-8")
        (tmp_path / kind).write_text(re.sub("Zoë", "ZOË", spelt(*FILES[kind])), encoding="utf-8")
    clean = result()
    (tmp_path / kind).write_bytes(FORMS[form](*FILES[kind]).encode())
    assert len(clean.splitlines()) > 1 and result().lower() == clean.lower()
