"""`rvkit simulate`: its options."""

from types import SimpleNamespace
from typing import Any

import click
from click import option

from rvkit.cli import options
from rvkit.cli.options import COUNT, POSITIVE, SHARE, Command, ListOf, Number, choice, group

BINS = ("features", "bin_size", "maf_cutoff", "cutoff", "noise")
OWN_OPTIONS = {
    "univariate": BINS,
    "epistatic": (*BINS, "genotype_frequencies", "disease_genotypes", "summary"),
    "landscape": ("sites", "states", "order", "density", "link", "noise"),
    "votes": ("predictors", "prevalence", "missing", "header"),
}


@click.command(cls=Command, epilog="rvkit simulate --noise 0.05 --seed 1 -o cohort.tsv")
@group(
    "Every model",
    option("--model", type=choice(*OWN_OPTIONS), default="univariate", help="What to simulate."),
    option("--instances", type=POSITIVE, default=1000, metavar="N", help="Samples, genotypes or items."),
    option(
        "--noise",
        type=Number(0),
        default=0.0,
        help="Chance that a class flips; for landscape, the SD of measurement error.",
    ),
)
@group(
    "univariate and epistatic (for rare)",
    option("--features", type=POSITIVE, default=50, metavar="N", help="Rare features."),
    option("--bin-size", type=POSITIVE, default=10, metavar="N", help="Features in the planted bin."),
    option("--maf-cutoff", type=Number(0, 0.5, min_open=True), default=0.05, help="Every MAF is below it."),
    option("--cutoff", type=choice("mean", "median"), default="mean", help="Where bin values are divided."),
)
@group(
    "epistatic",
    option("--genotype-frequencies", type=ListOf(SHARE), default="0.25,0.5,0.25", help="Of BB, Bb and bb."),
    option(
        "--disease-genotypes",
        type=ListOf(),
        default="AABB,aaBB,AaBb,AAbb,aabb",
        help="The two-locus genotypes of cases.",
    ),
    option("--summary", is_flag=True, help="Print each genotype's frequency and penetrance."),
)
@group(
    "landscape (for rfa)",
    option("--sites", type=POSITIVE, default=5, metavar="N", help="Sites in a genotype."),
    option("--states", type=click.IntRange(2, 20), default=4, metavar="N", help="States at each site."),
    option("--order", type=POSITIVE, default=2, metavar="N", help="Highest order of planted effects."),
    option("--density", type=SHARE, default=0.3, help="Share of site-combinations that interact."),
    option("--link", type=choice("sigmoid", "none"), default="sigmoid", help="From score to phenotype."),
)
@group(
    "votes (for covira)",
    option("--predictors", type=POSITIVE, default=5, metavar="N", help="Voters."),
    option("--prevalence", type=SHARE, default=0.3, help="Share of items that are truly positive."),
    option("--missing", type=SHARE, default=0.0, help="Share of votes left out."),
    option("--header", is_flag=True, help="Name the predictors in a header row."),
)
@group("Output", options.output, options.details)
@group(
    "Running",
    option("--seed", type=COUNT, metavar="N", show_default="drawn and reported", help="Repeats a simulation."),
    options.jobs,
    options.quiet,
)
def simulate(**values: Any) -> None:
    """Write data with a planted truth; -d keeps the truth."""
    from rvkit.cli.run_simulate import run_simulate

    foreign = {name for names in OWN_OPTIONS.values() for name in names} - set(OWN_OPTIONS[values["model"]])
    options.refuse(f"does not apply to --model {values['model']}", *foreign)
    run_simulate(SimpleNamespace(**{name: value for name, value in values.items() if name not in foreign}))
