"""One cohort in each kind of genotype file, and sets from regions and from annotated VCFs."""

import shutil
import subprocess

import pandas as pd
import pytest

from helpers import rows, rvkit, summary, write

pytestmark = pytest.mark.skipif(not (shutil.which("plink2") and shutil.which("bcftools")), reason="needs converters")
STUDY = ("--model", "exome", "--instances", 1500, "--genes", 6, "--variants", 25, "--causal-genes", 2, "--seed", 2)
TERMS = {"LoF": "stop_gained", "damaging_missense": "missense_variant", "missense": "missense_variant"}
VEP = 'CSQ,Number=.,Type=String,Description="Consequence annotations. Format: Allele|Consequence|IMPACT|SYMBOL|Gene"'
SNPEFF = "ANN,Number=.,Type=String,Description=\"Functional annotations: 'Allele | Annotation | Impact | Gene_Name' \""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    rvkit("simulate", *STUDY, "--missing", 0.01, "-d", folder)
    exports = {
        "p": "--make-pgen",
        "b": "--export bgen-1.2 bits=8 ref-first",
        "z": "--export bgen-1.3",
        "v": "--export vcf id-paste=iid",
        "d": "--export vcf id-paste=iid vcf-dosage=DS-only",
        **{f"chr{number}": f"--make-bed --chr {number}" for number in range(1, 7)},
    }
    commands = [f"plink2 --bfile exome {flags} --out {name}" for name, flags in exports.items()]
    for command in (*commands, "bcftools view v.vcf -Oz -o i.vcf.gz", "bcftools index i.vcf.gz"):
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder


def scan(study, *flags, **options):
    return rvkit("rare", "--phenotypes", "traits.tsv", "--label", "disease_1", *flags, cwd=study, **options)


@pytest.fixture(scope="module")
def expected(study):
    return scan(study, "-i", "exome.bed", "--annotation-file", "annotations.txt").stdout


@pytest.fixture(scope="module")
def annotations(study):
    return pd.read_table(study / "annotations.txt", header=None, names=["variant", "set", "label"])


@pytest.mark.parametrize(
    "names", ["p.pgen", "b.bgen", "z.bgen", "v.vcf", "d.vcf", "i.vcf.gz", " ".join(f"chr{n}.bed" for n in "321456")]
)
def test_each_format_gives_the_same_table(study, expected, names):
    inputs = (f"--input={name}" for name in names.split())
    assert scan(study, *inputs, "--annotation-file", "annotations.txt").stdout == expected


def test_files_may_order_their_samples_differently_but_not_have_others(study, expected, tmp_path):
    people = [line.split()[:2] for line in (study / "exome.fam").read_text().splitlines()]
    rest = ["plink2", "--bfile", study / "exome", "--not-chr", "1", "--make-pgen", "--out", tmp_path / "rest"]
    flags = "-i", "chr1.bed", "-i", tmp_path / "rest.pgen", "--annotation-file", "annotations.txt"
    subprocess.run([*rest, "--indiv-sort", "f", write(tmp_path / "order", *people[::-1])], capture_output=True)
    assert scan(study, *flags).stdout == expected
    subprocess.run([*rest, "--keep", write(tmp_path / "some", *people[5:])], capture_output=True)
    assert "give files of the same samples" in scan(study, *flags, status=1).message


def test_an_uncertain_dosage_is_a_missing_call(tmp_path):
    dosages = ["0", "0.1", "0.11", "0.89", "0.9", "1.1", "1.5", "1.95", "."] + ["0"] * 31
    names = [f"s{number}" for number in range(len(dosages))]
    vcf = write(
        tmp_path / "d.vcf",
        "##fileformat=VCFv4.2",
        '##FORMAT=<ID=DS,Number=A,Type=Float,Description="">',
        ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT", *names],
        [1, 5, "v", "A", "C", ".", ".", ".", "DS", *dosages],
    )
    traits = write(tmp_path / "y.tsv", ["IID", "Class"], *([name, row % 2] for row, name in enumerate(names)))
    rvkit("rare", "-i", vcf, "--phenotypes", traits, "--maf-cutoff", 0.2, "--max-missing", 0.5, "-d", tmp_path / "d")
    (variant,) = rows(tmp_path / "d/variants.tsv")
    assert (variant["allele_count"], variant["carriers"], variant["missing"]) == ("4", "3", "4")


def test_a_shard_reads_only_its_part_of_an_indexed_vcf(study, expected, tmp_path):
    flags = "-i", "i.vcf.gz", "--annotation-file", "annotations.txt", "-d", tmp_path
    assert "through the index" in scan(study, *flags, "--shard", "2/3").message
    assert scan(study, *flags).stdout == expected


@pytest.mark.parametrize("genotypes", ["exome.bed", "i.vcf.gz"])
def test_regions_are_sets(study, expected, annotations, genotypes, tmp_path):
    lines = []
    for gene, variants in annotations.groupby("set").variant:
        (chromosome, first, *_), last = variants.iloc[0].split(":"), int(variants.iloc[-1].split(":")[1])
        lines += [
            ["chr" + chromosome, int(first) - 1, last - 3, gene],
            ["chr" + chromosome, last - 3, f"{last:e}", gene],
        ]
    flags = "-i", genotypes, "--sets", write(tmp_path / "genes.bed", "track name=genes", *lines)
    assert scan(study, *flags).stdout == scan(study, "-i", "exome.bed", "--sets", "sets.txt").stdout
    assert scan(study, *flags, "--annotation-file", "annotations.txt").stdout == expected
    elsewhere = write(tmp_path / "other.bed", ["chr9", 5, 90, "G"])
    assert "same genome build" in scan(study, "-i", genotypes, "--sets", elsewhere, status=1).message


@pytest.mark.parametrize("declaration", [VEP, SNPEFF], ids=["vep", "snpeff"])
def test_an_annotated_vcf_defines_the_genes(study, annotations, declaration, tmp_path):
    labelled = annotations.assign(label=annotations.label.map(TERMS).fillna("synonymous_variant"))
    labelled.to_csv(tmp_path / "terms.txt", sep="\t", header=False, index=False)
    lines, variants = [], labelled.itertuples()
    for line in (study / "v.vcf").read_text().splitlines():
        cells = line.split("\t")
        if line.startswith("#CHROM"):
            lines.append(f"##INFO=<ID={declaration}>")
        elif not line.startswith("#"):
            own = next(variants)
            others = f"A|intron_variant|MODIFIER|{own.set}|x,A|upstream_gene_variant|MODIFIER|NEIGHBOUR|y"
            cells[7] = f"{declaration[:3]}={others},A|{own.label}|HIGH|{own.set}|x"
        lines.append(cells)
    vcf = write(tmp_path / "annotated.vcf", *lines)
    subprocess.run(["bcftools", "view", vcf, "-Ob", "-o", tmp_path / "annotated.bcf"], check=True, capture_output=True)

    expected = scan(study, "-i", "exome.bed", "--annotation-file", tmp_path / "terms.txt").stdout
    assert scan(study, "-i", vcf, "--annotated").stdout == expected
    assert scan(study, "-i", tmp_path / "annotated.bcf", "--annotated", "--sets", "sets.txt").stdout == expected
    assert scan(study, "-i", "p.pgen", "--annotation-file", vcf).stdout == expected
    assert "VEP" in scan(study, "-i", "v.vcf", "--annotated", status=1).message


def test_saiges_old_group_file(study, annotations, tmp_path):
    spelt = annotations.variant.str.replace(r":(\w):(\w)$", r"_\1/\2", regex=True)
    groups = write(tmp_path / "groups.txt", *([gene, *own] for gene, own in spelt.groupby(annotations.set)))
    done = scan(study, "-i", "exome.bed", "--sets", groups)
    assert done.stdout == scan(study, "-i", "exome.bed", "--sets", "sets.txt").stdout


def test_an_oxford_sample_file_has_traits(study, expected, tmp_path):
    people = ([row["FID"], row["IID"], "0", row["disease_1"]] for row in rows(study / "traits.tsv"))
    sample = write(tmp_path / "t.sample", "ID_1 ID_2 missing disease_1", "0 0 0 B", *map(" ".join, people))
    flags = "--phenotypes", sample, "--label", "disease_1", "--annotation-file", "annotations.txt", "-d", tmp_path / "d"
    assert rvkit("rare", "-i", "b.bgen", *flags, cwd=study).stdout == expected
    assert summary(tmp_path / "d")["inputs"]["input"] == "b.bgen"


def test_a_sample_file_must_not_reorder_a_bgens_own_names(study, tmp_path):
    names, types, *people = (study / "b.sample").read_text().splitlines()
    shutil.copy(study / "b.bgen", tmp_path)
    write(tmp_path / "b.sample", names, types, *sorted(people))
    assert "another order" in scan(study, "-i", tmp_path / "b.bgen", status=1).message


def test_families_that_are_all_0_are_not_compared(study, expected, tmp_path):
    people = (["0", row["IID"], row["disease_1"]] for row in rows(study / "traits.tsv"))
    traits = write(tmp_path / "t.tsv", ["FID", "IID", "disease_1"], *people)
    flags = "--phenotypes", traits, "--label", "disease_1", "--annotation-file", "annotations.txt"
    assert rvkit("rare", "-i", "exome.bed", *flags, cwd=study).stdout == expected
