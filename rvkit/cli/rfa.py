"""`rvkit rfa`, `rfa-fast` and `predict`: their options."""

from types import SimpleNamespace
from typing import Any

import click
from click import option

from rvkit.cli import options
from rvkit.cli.options import INPUT, POSITIVE, Command, ListOf, Number, choice, group, refuse
from rvkit.errors import UsageError


def _lambdas(context: click.Context, parameter: click.Parameter, value: str) -> tuple[float, ...] | str:
    return "cv" if value.lower() == "cv" else ListOf(Number(0)).convert(value, parameter, context)


genotype_options = (
    options.input_file("One table, with a genotype on each row.", required=False),
    option("--sequence", metavar="COLUMN", help="The table's sequences, a letter for each site."),
    option("--sites", type=ListOf(), metavar="A,B,C", help="The table's columns, one for each site."),
    option("--mutations", metavar="COLUMN", help="The table's mutation lists, such as A12G:C14T."),
    option(
        "--first-position",
        type=click.IntRange(0, 1),
        default=1,
        metavar="0|1",
        help="The number that mutations give the first site.",
    ),
    option("--wild-type", metavar="SEQUENCE", help="What the mutations change."),
    option("-g", "--genotypes", type=INPUT, help="The R scripts' genotype file, instead of -i."),
)
inputs = group(
    "Input",
    *genotype_options,
    option("-p", "--phenotypes", type=INPUT, help="One value for each row of -g."),
    option("--phenotype", metavar="COLUMN", help="The table's phenotype."),
    option("--sigma", metavar="COLUMN", help="The table's standard errors; rows weigh 1/sigma^2."),
    option("--replicates", type=INPUT, help="A column for each replicate; validate across these, not folds."),
    options.separator,
)
model = group(
    "Model",
    option("--order", type=POSITIVE, default=2, metavar="N", help="Model all combinations of up to N sites."),
    option("--site-combinations", type=INPUT, help="Model only these: one on each line, such as 1,3."),
    option(
        "--link",
        type=choice("sigmoid", "none", "softplus", "spline"),
        default="sigmoid",
        help="From genetic score to phenotype.",
    ),
    option(
        "--encoding",
        type=choice("auto", "full", "binary"),
        default="auto",
        help="auto is binary when every site has two states.",
    ),
    option(
        "--lambda",
        "lambda_",
        default="cv",
        metavar="cv|X|X,Y,Z",
        callback=_lambdas,
        help="The lasso penalty: cv or a list is cross-validated; 0 is none.",
    ),
    option("--folds", type=click.IntRange(2, 1000), default=5, metavar="N", help="Of cross-validation."),
    option("--repeats", type=click.IntRange(1, 100), default=1, metavar="N", help="Of cross-validation."),
)
further = group(
    "Further analyses",
    option("--select", is_flag=True, help="Keep only the interactions that cross-validation supports."),
    option("--ablate", is_flag=True, help="Refit without each order and site-combination (needs -d)."),
    option("--minimal", type=POSITIVE, metavar="N", help="Validate models of 1 to N effects (needs -d)."),
    option("--bootstrap", type=click.IntRange(10), metavar="N", help="95% intervals from N resamples."),
)
running = group("Running", options.seed, options.jobs, options.scheduler, options.quiet)


@click.command(cls=Command, epilog="rvkit rfa -i test_data/landscape.tsv -d details --report rfa.html")
@inputs
@model
@further
@options.analysis_outputs
@running
def rfa(**values: Any) -> None:
    """Fit reference-free effects together with the link's bounds."""
    _analyse(SimpleNamespace(**values), joint=True)


@click.command("rfa-fast", cls=Command, epilog="rvkit rfa-fast -i test_data/landscape.tsv --lower 0 --range 1")
@inputs
@model
@group(
    "Link",
    option("--lower", type=Number(), help="The link's lower bound."),
    option("--range", type=Number(0, min_open=True), help="From the lower to the upper bound."),
    option(
        "--refine/--no-refine",
        default=None,
        show_default="unless both are given",
        help="Alternate between effects and bounds.",
    ),
    option("--engine", type=choice("rvkit", "glmnet"), default="rvkit", help="Who fits the effects."),
)
@further
@options.analysis_outputs
@running
def rfa_fast(**values: Any) -> None:
    """Fit reference-free effects for given bounds, on glmnet's scale."""
    chosen = SimpleNamespace(**values)
    if chosen.link == "none":
        refuse("has no meaning with --link none", "lower", "range")
    if chosen.engine == "glmnet" and chosen.link not in ("none", "sigmoid"):
        raise UsageError("--engine glmnet fits only --link sigmoid and none.")
    if chosen.refine is None:
        chosen.refine = chosen.lower is None or chosen.range is None
    _analyse(chosen, joint=False)


@click.command(cls=Command, epilog="rvkit predict -m details/model.json -i test_data/landscape.tsv")
@group(
    "Input",
    option("-m", "--model", type=INPUT, required=True, help="model.json, or the R scripts' model file."),
    option("--states-from", type=INPUT, help="The training genotypes of an R model, for its state codes."),
    *genotype_options,
    options.separator,
)
@group("Output", options.output, options.details)
@group("Running", options.seed, options.jobs, options.quiet)
def predict(**values: Any) -> None:
    """Predict phenotypes from a fitted model. A bare list of genotypes will do."""
    _check_genotype_options()

    from rvkit.cli.run_predict import run_predict

    run_predict(SimpleNamespace(**values))


def _check_genotype_options() -> None:
    if len(options.given("input", "genotypes")) != 1:
        raise UsageError("give the genotypes with either -i (a table) or -g (the R scripts' file).")
    if len(flags := options.given("sequence", "sites", "mutations")) > 1:
        raise UsageError(f"{flags[0]} and {flags[1]} both name the genotype; give one of them.")
    if options.given("genotypes"):
        refuse("names a column of -i, not of -g", "sequence", "sites", "mutations", "phenotype", "sigma")


def _analyse(chosen: SimpleNamespace, joint: bool) -> None:
    _check_genotype_options()
    if chosen.genotypes and not chosen.phenotypes and not chosen.replicates:
        raise UsageError("-g needs the phenotypes: add -p or --replicates.")
    if chosen.phenotypes:
        refuse("contradicts -p; give one of them", "phenotype")
    if chosen.site_combinations:
        refuse("contradicts --site-combinations; give one of them", "order")
    if chosen.replicates:
        refuse("does not apply: --replicates leaves out one replicate at a time", "folds", "repeats")
    if not chosen.details and not chosen.report:
        refuse("writes a further table; add -d DIR", "ablate", "minimal")

    from rvkit.cli.run_rfa import run_rfa

    run_rfa(chosen, joint)
