"""`rvkit covira`: its options."""

from types import SimpleNamespace
from typing import Any

import click
from click import option

from rvkit.cli import options
from rvkit.cli.options import INPUT, Command, ListOf, Number, choice, group

votes = group(
    "Input",
    options.input_file("An identifier, then one vote for each predictor."),
    option("--long", is_flag=True, help="The rows are item, predictor, vote."),
    option("--positive", type=ListOf(), metavar="LABELS", help="Labels that mean yes; alone, others mean no."),
    option("--negative", type=ListOf(), metavar="LABELS", help="Labels that mean no; with both, others abstain."),
    option("--truth", type=INPUT, help="Item and true class, to measure accuracy."),
    options.separator,
)
method = option(
    "--method", type=choice("agreement", "dawid-skene"), default="agreement", help="How to weigh predictors."
)
running = group("Running", options.seed, options.jobs, options.quiet)


@click.group(epilog="Example: rvkit covira score -i test_data/votes.tsv --ranking")
def covira() -> None:
    """Combine yes/no predictors by weighted voting (CoVIRA)."""


@covira.command(cls=Command, epilog="rvkit covira weights -i test_data/votes.tsv -o weights.tsv")
@votes
@group("Method", method, option("-w", "--weights", hidden=True, is_flag=False, flag_value=""))
@options.analysis_outputs
@running
def weights(**values: Any) -> None:
    """Weigh each predictor, without a truth to train on."""
    from rvkit.cli.run_covira import run_covira

    options.refuse("(-w) belongs to 'covira score'; here, name the file to write with -o", "weights")
    run_covira(SimpleNamespace(**values), scoring=False)


@covira.command(cls=Command, epilog="rvkit covira score -i test_data/votes.tsv --ranking")
@votes
@group(
    "Method",
    method,
    option("-w", "--weights", type=INPUT, help="From 'covira weights'; computed from the input if unset."),
    option("-t", "--threshold", type=Number(), default=0.5, help="The call is 1 strictly above it."),
    option("-r", "--ranking", is_flag=True, help="Sort by falling score."),
)
@options.analysis_outputs
@running
def score(**values: Any) -> None:
    """Score and call each item."""
    from rvkit.cli.run_covira import run_covira

    run_covira(SimpleNamespace(**values), scoring=True)
