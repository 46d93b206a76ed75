"""`rvkit rfa`, `rfa-fast` and `predict`."""

import functools
from typing import Any

import click
from click import option

from rvkit.cli import options
from rvkit.cli.options import INPUT, Command, InputOrNames, ListOf, Number, group, names
from rvkit.errors import UsageError
from rvkit.rfa.parameters import LandscapeParameters, PredictionParameters

DETAILS = ("model.json", "predictions.tsv", "cv.tsv", "variance.tsv")
parameter = functools.partial(options.parameter, LandscapeParameters)


def _lambdas(context: click.Context, option: click.Parameter, value: str) -> tuple[float, ...] | str:
    return "cv" if value.lower() == "cv" else ListOf(Number(0)).convert(value, option, context)


def _order(context: click.Context, option: click.Parameter, value: Any) -> int | str:
    return "auto" if value.lower() == "auto" else click.IntRange(1).convert(value, option, context)


genotype_options = (
    options.input_file("One table, with a genotype on each row.", required=False),
    parameter("--sequence", "The table's sequences, a letter for each site.", metavar="COLUMN"),
    names("--sites", "A,B,C", "The table's columns, one for each site."),
    parameter("--mutations", "The table's mutation lists, such as A12G:C14T.", metavar="COLUMN"),
    parameter(
        "--first-position",
        "The number that mutations give the first site.",
        metavar="0|1",
        show_default="the model's; else 1, unless they start at 0",
    ),
    parameter("--wild-type", "What the mutations change.", metavar="SEQUENCE"),
    parameter("--offset", "Added to the sites' numbers.", type=int),
    option("-g", "--genotypes", type=INPUT, help="The R scripts' genotype file, instead of -i."),
)
inputs = group(
    "Input",
    *genotype_options,
    option("-p", "--phenotypes", type=INPUT, help="One value for each row of -g."),
    parameter("--phenotype", "The table's phenotype.", metavar="COLUMN"),
    parameter("--sigma", "The table's standard errors; rows weigh 1/sigma^2.", metavar="COLUMN"),
    parameter("--split", "Rows marked test in it are held out and scored.", metavar="COLUMN"),
    parameter("--by", "One fit for each background or condition in it.", metavar="COLUMN"),
    option(
        "--replicates",
        type=InputOrNames(dir_okay=False),
        metavar="FILE|A,B,C",
        help="A column for each replicate, in a file or in the table; validate across these, not folds.",
    ),
    options.separator,
)
model = group(
    "Model",
    parameter(
        "--order",
        "Model combinations of up to N sites; auto keeps pairs if they clearly predict better.",
        metavar="auto|N",
        callback=_order,
    ),
    option("--site-combinations", type=INPUT, help="Model only these: one on each line, such as 1,3."),
    parameter("--link", "From genetic score to phenotype."),
    parameter("--encoding", "auto is binary when every site has two states."),
    parameter("--penalty", "auto takes the lasso for dense landscapes, and hierarchical for scans."),
    parameter(
        "--lambda lambda_",
        "The lasso penalty: cv or a list is cross-validated; 0 is none.",
        metavar="cv|X|X,Y,Z",
        callback=_lambdas,
    ),
    parameter("--folds", "Of cross-validation."),
    parameter("--repeats", "Of cross-validation."),
)
further = group(
    "Further analyses",
    parameter("--select", "Keep only the interactions that cross-validation supports."),
    parameter("--ablate", "Refit without each order and site-combination (needs -d)."),
    parameter("--minimal", "Validate models of 1 to N effects (needs -d)."),
    parameter("--bootstrap", "95% intervals from N resamples."),
)
running = group("Running", options.seed, options.jobs, options.scheduler, options.quiet)


@click.command(cls=Command, epilog="rvkit rfa -i test_data/landscape.tsv -d details --report rfa.html")
@inputs
@model
@group(
    "Link",
    parameter("--lower", "Hold the link's lower bound here."),
    parameter("--range", "Hold the distance from the lower to the upper bound."),
)
@further
@options.analysis_outputs
@running
def rfa(**values: Any) -> None:
    """Fit reference-free effects together with the link's bounds."""
    _fit(values, fast=False)


@click.command("rfa-fast", cls=Command, epilog="rvkit rfa-fast -i test_data/landscape.tsv --lower 0 --range 1")
@inputs
@model
@group(
    "Link",
    parameter("--lower", "The link's lower bound."),
    parameter("--range", "From the lower to the upper bound."),
    parameter("--refine/--no-refine", "Alternate between effects and bounds.", show_default="unless both are given"),
    parameter("--engine", "Who fits the effects."),
)
@further
@options.analysis_outputs
@running
def rfa_fast(**values: Any) -> None:
    """Fit reference-free effects for given bounds, on glmnet's scale."""
    _fit(values, fast=True)


@click.command(cls=Command, epilog="rvkit predict -m details/model.json -i test_data/landscape.tsv")
@group(
    "Input",
    option("-m", "--model", type=INPUT, required=True, help="model.json, or the R scripts' model file."),
    option("--states-from", type=INPUT, help="The training genotypes of an R model, for its state codes."),
    *genotype_options,
    options.separator,
)
@group(
    "Proposals",
    options.parameter(PredictionParameters, "--top", "The N highest unmeasured genotypes, instead of -i."),
    options.parameter(
        PredictionParameters, "--max-mutations", "From the wild type.", show_default="2, if there is a wild type"
    ),
)
@group("Output", options.output, options.details)
@group("Running", options.seed, options.jobs, options.quiet)
def predict(**values: Any) -> None:
    """Predict phenotypes from a fitted model. A bare list of genotypes will do."""
    import rvkit
    from rvkit.cli.run import run

    given = _keywords(needs_genotypes=values["top"] is None)
    run(lambda _: rvkit.predict(**given))


def _fit(values: dict[str, Any], fast: bool) -> None:
    from rvkit import fit_landscape
    from rvkit.cli.run import run

    given = _keywords()
    for name in ("ablate", "minimal"):
        if name in given and not values["details"] and not values["report"]:
            raise UsageError(f"`{name}` writes a further table; add -d DIR.")
    run(lambda progress: fit_landscape(**given, fast=fast, progress=progress), DETAILS[bool(values["by"]) :])


def _keywords(needs_genotypes: bool = True) -> dict[str, Any]:
    """-i and -g are one argument of the library."""
    from rvkit.cli.run import keywords

    given = keywords()
    if not needs_genotypes and not {"input", "genotypes"} & set(given):
        return given
    if ("input" in given) == ("genotypes" in given):
        raise UsageError("give the genotypes with either -i (a table) or -g (the R scripts' file).")
    if "input" in given:
        given["genotypes"] = given.pop("input")
        return given
    return given | {"all_sites": True}
