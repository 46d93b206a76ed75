"""`rvkit covira`."""

import functools
from typing import Any

import click

from rvkit.cli import options
from rvkit.cli.options import INPUT, Command, group, names
from rvkit.covira.parameters import ConsensusParameters

parameter = functools.partial(options.parameter, ConsensusParameters)
votes = group(
    "Input",
    options.input_file("An identifier, then one vote for each predictor."),
    parameter("--long", "The rows are item, predictor, vote."),
    names("--id", "A,B", "The columns that together name an item."),
    names("--predictors", "A,B", "Only these vote."),
    names("--positive", "LABELS", "Labels that mean yes; alone, others mean no. NAME=LABEL is one predictor's."),
    names("--negative", "LABELS", "Labels that mean no; with both, others abstain."),
    names("--classes", "A,B=C", "Three or more are found unasked. B=C says that C is a spelling of B."),
    click.option("--truth", type=INPUT, help="Item and true class, to measure accuracy."),
    options.separator,
)
method = parameter("--method", "How to weigh predictors.")
running = group("Running", options.seed, options.jobs, options.quiet)


@click.group(epilog="Example: rvkit covira score -i test_data/votes.tsv --ranking")
def covira() -> None:
    """Combine predictors by weighted voting (CoVIRA)."""


@covira.command(cls=Command, epilog="rvkit covira weights -i test_data/votes.tsv -o weights.tsv")
@votes
@group("Method", method, click.option("-w", "--weights", hidden=True, is_flag=False, flag_value=""))
@options.analysis_outputs
@running
def weights(**values: Any) -> None:
    """Weigh each predictor, without a truth to train on."""
    if values["weights"] is not None:
        raise click.UsageError("--weights (-w) belongs to 'covira score'; here, name the file to write with -o.")
    _run(encoder="encode_weights")


@covira.command(cls=Command, epilog="rvkit covira score -i test_data/votes.tsv --ranking")
@votes
@group(
    "Method",
    method,
    click.option("-w", "--weights", type=INPUT, help="From 'covira weights'; computed from the input if unset."),
    parameter(
        "-t --threshold",
        "The call is 1 strictly above it; with more classes, it is NA otherwise.",
        show_default="0.5 for yes and no",
    ),
    parameter("-r --ranking", "Sort by falling score."),
)
@options.analysis_outputs
@running
def score(**_: Any) -> None:
    """Score and call each item."""
    _run(encoder="encode")


def _run(encoder: str) -> None:
    from rvkit import consensus
    from rvkit.cli.run import keywords, run

    given = keywords()
    run(lambda _: consensus(given.pop("input"), **given), ["predictors.tsv", "agreement.tsv"], encoder=encoder)
