"""`rvkit rare`: its options."""

import re
from types import SimpleNamespace
from typing import Any

import click
from click import option

from rvkit.cli import options
from rvkit.cli.options import COUNT, INPUT, POSITIVE, SHARE, Command, ListOf, Number, choice, group, refuse
from rvkit.errors import UsageError


def _shard(context: click.Context, parameter: click.Parameter, value: str | None) -> tuple[int, int] | None:
    if value is None:
        return None
    if not (match := re.fullmatch(r"(\d+)/(\d+)", value)) or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter("give K/N with K from 1 to N, such as 3/20.")
    return int(match[1]), int(match[2])


@click.command(cls=Command, epilog="rvkit rare -i test_data/univariate.tsv -d details --report rare.html")
@group(
    "Input",
    options.input_file("A 0/1/2 table, VCF, BCF, PLINK .bed or .raw."),
    option("--label", metavar="COLUMN", show_default="Class, or PLINK's phenotype", help="The trait."),
    option("--id", metavar="COLUMN", show_default="found by name", help="The samples' identifiers."),
    option("--phenotypes", type=INPUT, help="Traits and covariates, joined by sample ID."),
    option("--quantitative", is_flag=True, help="The trait is a measurement, not case and control."),
    option("--covariates", type=ListOf(), metavar="A,B", help="Columns to adjust for."),
    option("--covariate-file", type=INPUT, help="Where they are; without --covariates, all its columns."),
    option("--maf-cutoff", type=Number(0, 1, min_open=True), default=0.05, help="Rare below it, else common."),
    options.separator,
)
@group(
    "Scoring",
    option(
        "--scoring",
        type=choice("evidence", "univariate", "relief", "relief-bin"),
        default="evidence",
        help="The last three are the published ones.",
    ),
    option("--common/--no-common", default=True, help="Use common features as context."),
    option("--sample-size", type=COUNT, default=500, metavar="N", help="Samples per Relief score; 0 is all."),
    option("--engine", type=choice("rvkit", "skrebate"), default="rvkit", help="Who computes MultiSURF."),
    option(
        "--permutations",
        type=click.IntRange(0, 1_000_000_000),
        metavar="N",
        show_default="10,000; 2,000,000 with --sets",
        help="Most resamples for p_value.",
    ),
    option("--top", type=POSITIVE, default=10, metavar="N", help="Bins to list."),
)
@group(
    "Search",
    option(
        "--iterations",
        type=COUNT,
        default=3000,
        metavar="N",
        help="Most generations; 0 tests --start-bins as they are.",
    ),
    option(
        "--patience",
        type=COUNT,
        metavar="N",
        show_default="for evidence 50, or 10 with --sets; else 0",
        help="Stop after N generations without gain; 0 never stops early.",
    ),
    option("--population", type=click.IntRange(2, 10_000), default=50, metavar="N", help="Bins at a time."),
    option("--crossover", type=SHARE, default=0.8, help="Chance that a feature moves to the other child."),
    option("--mutation", type=SHARE, default=0.1, help="Chance that a feature leaves its bin."),
    option("--elitism", type=SHARE, default=0.4, help="Share of bins that survive."),
    option("--min-bin-size", type=POSITIVE, default=1, metavar="N", help="Fewest features in a bin."),
    option("--max-bin-size", type=POSITIVE, metavar="N", help="Most features in a bin."),
    option("--bin-size", type=POSITIVE, metavar="N", help="Every bin has exactly N features."),
    option("--max-bins-per-feature", type=POSITIVE, default=25, metavar="N", help="In the first population."),
    option("--features", type=INPUT, help="Bin only these features, one on each line."),
    option("--start-bins", type=INPUT, help="One bin on each line, or an earlier run's output."),
)
@group(
    "Gene sets",
    option("--sets", type=INPUT, help="Search each set: set/variant pairs, or regenie's or SAIGE's file."),
    option("--annotations", type=ListOf(), metavar="A,B", help="Keep variants with these annotations."),
    option("--shard", metavar="K/N", callback=_shard, help="Do one part, in -d; rerun without it to join."),
)
@options.analysis_outputs
@group("Running", options.seed, options.jobs, options.scheduler, options.quiet)
def rare(**values: Any) -> None:
    """Find the bin of rare variants that associates with a trait (RARE)."""
    chosen = SimpleNamespace(**values)
    if chosen.bin_size:
        refuse("contradicts --bin-size; give one of them", "min_bin_size", "max_bin_size")
    if chosen.max_bin_size and chosen.max_bin_size < chosen.min_bin_size:
        raise UsageError("--max-bin-size is below --min-bin-size; swap them.")
    if chosen.scoring != "evidence":
        reason = f"cannot be used by --scoring {chosen.scoring}; use --scoring evidence"
        refuse(reason, "quantitative", "covariates", "covariate_file")
    if chosen.engine == "skrebate" and not chosen.scoring.startswith("relief"):
        raise UsageError("--engine skrebate computes MultiSURF; add --scoring relief or relief-bin.")
    if 0 < chosen.sample_size < 4:
        raise UsageError("--sample-size must be at least 4, or 0 for all samples.")
    if chosen.start_bins and chosen.iterations == 0:
        reason = "has no effect where given bins are only tested; leave it out"
        refuse(reason, "features", "shard", "scheduler")
    if not chosen.sets:
        refuse("needs --sets", "annotations", "shard", "scheduler")
    if chosen.shard and not chosen.details:
        raise UsageError("--shard needs -d, the folder that all shards share.")

    from rvkit.cli.run_rare import run_rare

    run_rare(chosen)
