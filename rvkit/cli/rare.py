"""`rvkit rare`."""

import functools
from typing import Any

import click
from click import option

from rvkit.cli import options
from rvkit.cli.options import INPUT, Command, group, names
from rvkit.rare.parameters import PERMUTATIONS, SCAN_PERMUTATIONS, RareParameters

DETAILS = ("variants.tsv", "matrix.tsv", "history.tsv")
SCAN_DETAILS = ("burden.tsv", "variants.tsv", "absent.tsv")
parameter = functools.partial(options.parameter, RareParameters)


@click.command(cls=Command, epilog="rvkit rare -i test_data/univariate.tsv -d details --report rare.html")
@group(
    "Input",
    options.input_file(
        "A 0/1/2 table, VCF, BCF, .bed, .pgen, .bgen or .raw; repeat it for each chromosome.", multiple=True
    ),
    names("--label", "COLUMN", "The trait; by default Class, or PLINK's phenotype. A scan takes several."),
    parameter("--id", "The samples' identifiers.", metavar="COLUMN", show_default="found by name"),
    option("--phenotypes", type=INPUT, help="Traits and covariates, joined by sample ID."),
    parameter("--quantitative", "The trait is a measurement, not case and control."),
    names("--covariates", "A,B", "Columns to adjust for; PC{1:10} counts up."),
    names("--categorical", "A,B", "Numbered covariates that are groups."),
    option("--covariate-file", type=INPUT, help="Where they are; without --covariates, all its columns."),
    option("--kinship", type=INPUT, help="Allow for relatives: KING's or plink2's .kin0, or a sparse GRM."),
    option("--offsets", type=INPUT, help="Adjust for regenie's step 1: its _pred.list."),
    names("--condition", "ID,ID", "Variants to adjust for, or a file of them; a scan gives p_conditional."),
    parameter("--maf-cutoff", "Rare below it, else common."),
    parameter("--max-missing", "Leave out variants with a larger share of missing calls."),
    options.separator,
)
@group(
    "Scoring",
    parameter("--scoring", "univariate, relief and relief-bin are the published ones."),
    parameter("--common/--no-common", "Let bins interact with common features."),
    parameter("--sample-size", "Samples per Relief score; 0 is all."),
    parameter("--engine", "Who computes MultiSURF."),
    parameter(
        "--permutations",
        "Most resamples for a p-value.",
        show_default=f"{PERMUTATIONS:,}; {SCAN_PERMUTATIONS:,} with --sets",
    ),
    parameter("--top", "Bins to list."),
)
@group(
    "Search",
    parameter("--iterations", "Most generations; 0 tests --start-bins as they are."),
    parameter(
        "--patience",
        "Stop after N generations without gain; 0 never stops early.",
        show_default="for evidence 50, or 10 with --sets; else 0",
    ),
    parameter("--population", "Bins at a time."),
    parameter("--crossover", "Chance that a feature moves to the other child."),
    parameter("--mutation", "Chance that a feature leaves its bin."),
    parameter("--elitism", "Share of bins that survive."),
    parameter("--min-bin-size", "Fewest features in a bin."),
    parameter("--max-bin-size", "Most features in a bin."),
    parameter("--bin-size", "Every bin has exactly N features."),
    parameter("--max-bins-per-feature", "In the first population of a published scoring."),
    option("--features", type=INPUT, help="Bin only these features, one on each line."),
    option("--start-bins", type=INPUT, help="One bin on each line, or an earlier run's output."),
)
@group(
    "Gene sets",
    option("--sets", type=INPUT, help="Test each set: set/variant pairs, BED regions, or regenie's or SAIGE's file."),
    option("--annotation-file", type=INPUT, help="regenie's: variant, set, annotation. It can stand for --sets."),
    parameter("--annotated", "Take genes and annotations from the input's VEP or SnpEff field."),
    names("--annotations", "A,B", "Keep variants with these annotations."),
    option("--masks", type=INPUT, help="regenie's mask file, for burden.tsv under -d; by default, by severity."),
    parameter("--maf-bins", "Its frequency bins, besides the cutoff and singletons.", metavar="A,B"),
    option("--replicate", type=INPUT, help="Test the sets of an earlier scan's table, or the masks of its burden.tsv."),
    parameter("--shard", "Do one part, in -d; rerun without it to join.", metavar="K/N"),
)
@options.analysis_outputs
@group("Running", options.seed, options.jobs, options.scheduler, options.quiet)
def rare(**values: Any) -> None:
    """Find the bin of rare variants that associates with a trait (RARE)."""
    from rvkit import find_bins, scan_sets
    from rvkit.cli.run import keywords, run
    from rvkit.files.cohort.companions import companions

    given = keywords()
    genotypes = given.pop("input")
    beside = [path for own in genotypes for path in companions(own)] + list(values["condition"] or ())
    only_tests = values["start_bins"] and values["iterations"] == 0
    if not (values["sets"] or values["annotation_file"] or values["annotated"]) or only_tests:
        run(lambda progress: find_bins(genotypes, **given, progress=progress), DETAILS, beside)
        return
    if {"masks", "maf_bins"} & set(given) and not (values["details"] or values["report"] or values["replicate"]):
        raise click.UsageError("the masks' burdens go to burden.tsv; add -d DIR.")
    shard = RareParameters.of({"shard": values["shard"]}).shard
    run(
        lambda progress: scan_sets(genotypes, **given, details=values["details"], progress=progress),
        () if shard else SCAN_DETAILS,
        beside,
        summary_name="summary-{}-of-{}.json".format(*shard) if shard else None,
    )
