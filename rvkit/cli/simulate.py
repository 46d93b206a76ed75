"""`rvkit simulate`."""

import functools
from typing import Any

import click

from rvkit.cli import options
from rvkit.cli.options import Command, ListOf, Number, group
from rvkit.errors import UsageError
from rvkit.simulate.parameters import CAUSAL_SHARE, SimulationParameters

parameter = functools.partial(options.parameter, SimulationParameters)


@click.command(cls=Command, epilog="rvkit simulate --noise 0.05 --seed 1 -o cohort.tsv")
@group(
    "Every model",
    parameter("--model", "What to simulate."),
    parameter("--instances", "Samples, genotypes or items."),
    parameter("--noise", "Chance that a class flips; for landscape, the SD of measurement error."),
)
@group(
    "univariate and epistatic (for rare)",
    parameter("--features", "Rare features."),
    parameter("--bin-size", "Features in the planted bin."),
    parameter("--maf-cutoff", "Every MAF is below it."),
    parameter("--cutoff", "Where bin values are divided."),
)
@group(
    "epistatic",
    parameter("--genotype-frequencies", "Of BB, Bb and bb.", type=ListOf(Number(0, 1))),
    parameter("--disease-genotypes", "The two-locus genotypes of cases.", type=ListOf()),
    parameter("--summary", "Print each genotype's frequency and penetrance."),
)
@group(
    "exome (for rare --sets; its files go in -d)",
    parameter("--genes", "Genes."),
    parameter("--variants", "Rare variants in the average gene."),
    parameter("--common-variants", "Common variants in each gene."),
    parameter("--traits", "Measurements, and as many diseases."),
    parameter("--causal-genes", "For each trait.", show_default=f"{CAUSAL_SHARE:.0%} of the genes"),
    parameter("--architectures", "Of the causal genes, in turn.", type=ListOf(), show_default="all eleven"),
    parameter("--populations", "They differ in their variants and traits."),
    parameter("--ld", "Chance that a variant arose on another's haplotype."),
    parameter("--family-size", "Siblings in each family."),
    parameter("--skew", "Of a measurement's noise."),
)
@group(
    "landscape (for rfa)",
    parameter("--sites", "Sites in a genotype."),
    parameter("--states", "States at each site."),
    parameter("--order", "Highest order of planted effects."),
    parameter("--density", "Share of site-combinations that interact."),
    parameter("--link", "From score to phenotype."),
)
@group(
    "votes (for covira)",
    parameter("--predictors", "Voters."),
    parameter("--header", "Name the predictors in a header row."),
)
@group(
    "votes and exome",
    parameter("--prevalence", "Share of items that are truly positive, or of samples that are cases."),
    parameter("--missing", "Share of votes or calls left out."),
)
@group("Output", options.output, options.details)
@group(
    "Running",
    parameter("--seed", "Repeats a simulation.", default=None, show_default="drawn and reported"),
    options.jobs,
    options.quiet,
)
def simulate(**values: Any) -> None:
    """Write data with a planted truth; -d keeps the truth."""
    from rvkit import simulate_data
    from rvkit.cli.run import keywords, run

    if values["model"] == "exome" and not values["details"]:
        raise UsageError("an exome study is several files; name their folder with `details`.")
    run(lambda _: simulate_data(**keywords()))
