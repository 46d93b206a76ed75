"""Simulated exome studies, and the commands with which rvkit and regenie scan them. regenie comes from PATH."""

import pandas as pd

import rvkit

from harness import WORK, command, process

MASKS = """M1 LoF
M2 LoF,damaging_missense
M3 LoF,damaging_missense,missense
M4 LoF,damaging_missense,missense,synonymous
"""
KINDS = {"level": "measurements", "disease": "diseases"}
BURDEN = ("--aaf-bins", "0.01,0.001,0.0001")
MASK_OPTIONS = ("--maf-bins", BURDEN[1])
GENE_P = (*BURDEN, "--vc-tests", "skato,acato-full", "--vc-maxAAF", "0.01", "--rgc-gene-p")


def study(**options):
    """The folder of a study with these options of `simulate`."""
    folder = WORK / "_".join(["exome", *(f"{name}{value}" for name, value in options.items())])
    if not (folder / "summary.json").exists():
        flags = (word for name, value in options.items() for word in ("--" + name.replace("_", "-"), value))
        command("simulate", "--model", "exome", *flags, "-d", folder, repeats=1)
    return folder


def labels(kind, count):
    return ",".join(f"{kind}_{number}" for number in range(1, count + 1))


def masks_file(folder):
    (folder / "masks.txt").write_text(MASKS)
    return folder / "masks.txt"


def scan_arguments(folder, kind, count=1, traits="traits.tsv", genotypes="exome.bed"):
    sets = "--annotation-file", folder / "annotations.txt"
    traits = "--phenotypes", folder / traits, "--label", labels(kind, count)
    covariates = "--covariate-file", folder / "covariates.tsv"
    return "rare", "-i", folder / genotypes, *sets, *traits, *covariates, *["--quantitative"] * (kind == "level")


def run_regenie(folder, kind, count=1, tests=GENE_P, sets="sets.txt", rank_normal=True):
    """Its cost, on one core."""
    return process(
        *("regenie", "--step", 2, "--ignore-pred", "--threads", 1, "--bsize", 1000, "--bed", folder / "exome"),
        *("--phenoFile", folder / "traits.tsv", "--phenoColList", labels(kind, count)),
        *("--covarFile", folder / "covariates.tsv", "--anno-file", folder / "annotations.txt"),
        *("--set-list", folder / sets, "--mask-def", masks_file(folder), *tests),
        *(("--qt", *["--apply-rint"] * rank_normal) if kind == "level" else ("--bt", "--firth", "--approx")),
        *("--out", folder / ("gene_p" if tests == GENE_P else "burden")),
        repeats=1,
    )


def regenie_p_values(folder, kind, count):
    """GENE_P for each trait and set. An earlier run's files are used again."""
    paths = {trait: folder / f"gene_p_{trait}.regenie" for trait in labels(kind, count).split(",")}
    if not (done := folder / f"gene_p_{kind}.done").exists():
        run_regenie(folder, kind, count)
        done.touch()
    tables = (pd.read_csv(path, sep=" ", comment="#").assign(trait=trait) for trait, path in paths.items())
    table = pd.concat(tables).query("TEST == 'GENE_P'")
    return pd.DataFrame({"trait": table.trait, "set": table.ID, "regenie": 10.0**-table.LOG10P})


def scan(folder, kind, numbers, annotated=True, **options):
    """Through the Python API, for the traits with these numbers."""
    sets = {"annotation_file": folder / "annotations.txt"} if annotated else {"sets": folder / "sets.txt"}
    return rvkit.scan_sets(
        folder / "exome.bed",
        label=[f"{kind}_{number}" for number in numbers],
        phenotypes=folder / "traits.tsv",
        covariate_file=folder / "covariates.tsv",
        quantitative=kind == "level",
        **{"jobs": 1} | sets | options,
    )
