"""`rvkit covira`: from files to weights, scores and diagnostics."""

import numpy as np

from rvkit.cli.options import given
from rvkit.cli.run import Options, Run
from rvkit.covira import diagnostics
from rvkit.covira.methods import TIE, Agreement, DawidSkene, Model, calls
from rvkit.errors import DataError, UsageError, listing, plural
from rvkit.files import spelling
from rvkit.files.text import display_name
from rvkit.files.votes import consensus
from rvkit.files.votes.ballot import Ballot, read_truth, read_votes
from rvkit.files.votes.labels import Labels
from rvkit.files.writer import rounded


def run_covira(options: Options, scoring: bool) -> None:
    named = options.positive or (), options.negative or ()
    if both := set(map(spelling.canonical, named[0])) & set(map(spelling.canonical, named[1])):
        raise UsageError(f"'{min(both)}' is in both --positive and --negative; keep it in one.")
    threshold = options.threshold if scoring else 0.5
    with Run(options, ["predictors.tsv", "agreement.tsv"]) as run:
        ballot = read_votes(options.input, options.separator, Labels(*named), options.long)
        truth = read_truth(options.truth, ballot.items, Labels(*named)) if options.truth else None
        model = _model(options, ballot)
        scores = model.scores(ballot.votes)
        if scoring:
            run.main_bytes(lambda sep: consensus.encode_scores(ballot, scores, threshold, options.ranking, sep))
        else:
            run.main_table(consensus.weight_columns(ballot.predictors, model), isinstance(model, DawidSkene))
        if options.quiet and not options.details and not options.report:
            return
        accuracy = None if truth is None else diagnostics.accuracy(ballot.votes, calls(scores, threshold), truth)
        pairs = diagnostics.pairs(ballot.votes)
        _describe_predictors(run, ballot, model, accuracy)
        _describe_pairs(run, ballot.predictors, pairs)
        _describe_calls(run, ballot, model, scores, threshold, accuracy)
        if options.report:
            from rvkit.report.covira import plots

            run.report("CoVIRA consensus", plots(ballot.predictors, ballot.votes, model, pairs, scores, threshold))


def _model(options: Options, ballot: Ballot) -> Model:
    if options.weights:
        model = consensus.read_weights(options.weights, ballot)
        if given("method") and model.name != options.method:
            raise UsageError(f"{options.weights} holds {model.name} weights; leave out --method.")
        options.method = model.name
        return model
    try:
        return Agreement.fit(ballot.votes) if options.method == Agreement.name else DawidSkene.fit(ballot.votes)
    except DataError as error:
        raise DataError(f"{display_name(options.input)}: {error}") from None


def _describe_predictors(run: Run, ballot: Ballot, model: Model, accuracy: diagnostics.Accuracy | None) -> None:
    coverage, positives = diagnostics.coverage(ballot.votes)
    columns = {"weight": model.weight, "coverage": coverage, "positives": positives}
    if isinstance(model, DawidSkene):
        columns |= {"sensitivity": model.sensitivity, "specificity": model.specificity}
    if accuracy:
        columns["accuracy"] = accuracy.predictors
    run.detail_table("predictors.tsv", {"predictor": ballot.predictors, **{k: rounded(v) for k, v in columns.items()}})
    run.note(f"{plural(len(ballot.items), 'item')}, {plural(len(coverage), 'predictor')}.")
    heaviest = np.sort(np.argsort(-model.weight, kind="stable")[:10])
    run.note_table(
        ["predictor", *columns],
        [[ballot.predictors[i], *(f"{column[i]:.3f}" for column in columns.values())] for i in heaviest],
    )
    if len(heaviest) < len(coverage):
        run.note(f"The table has the {len(heaviest)} heaviest predictors; -d lists all.")
    if isinstance(model, DawidSkene):
        run.results |= {"class_share": model.class_share, "converged": model.converged}
        run.note(f"The estimated share of positives is {model.class_share:.3f}.")
        if not model.converged:
            run.note("Warning: the estimates did not settle; these votes hardly tell who errs.")
    elif unheard := [name for name, weight in zip(ballot.predictors, model.weight) if not weight]:
        run.note(f"Weight 0, so without a say: {listing(unheard)}.")


def _describe_pairs(run: Run, names: list[str], pairs: diagnostics.Pairs) -> None:
    if run.options.details:
        run.detail_table(
            "agreement.tsv",
            {
                "first": [names[i] for i in pairs.first],
                "second": [names[i] for i in pairs.second],
                "shared": pairs.shared,
                "agreement": rounded(pairs.agreement),
                "kappa": rounded(pairs.kappa),
            },
        )
    if len(pairs.first):
        run.note(f"Pairs agree on {pairs.agreement.min():.0%} to {pairs.agreement.max():.0%} of shared items.")
    copies = [(names[pairs.first[i]], names[pairs.second[i]]) for i in np.flatnonzero(pairs.near_copies)]
    run.results["near_copies"] = copies
    if copies:
        run.note(
            f"Warning: these predictors nearly copy each other and may outvote better ones: "
            f"{listing(' and '.join(pair) for pair in copies)}."
        )


def _describe_calls(
    run: Run, ballot: Ballot, model: Model, scores: np.ndarray, threshold: float, accuracy: diagnostics.Accuracy | None
) -> None:
    groups = calls(scores, threshold) == 1, np.abs(scores - threshold) <= TIE, np.isnan(scores)
    positive, ties, unscored = (int(ballot.votes.counts @ group) for group in groups)
    items = len(ballot.items)
    run.results |= {"n_items": items, "n_positive": positive, "n_ties": ties, "n_unscored": unscored}
    if unscored:
        run.note(f"{plural(unscored, 'item')} without a vote that counts: score and call are NA.")
    if accuracy:
        run.results["accuracy"] = {
            "items": accuracy.items,
            "majority": accuracy.majority,
            "consensus": accuracy.consensus,
            "predictors": dict(zip(ballot.predictors, accuracy.predictors)),
        }
        run.note(
            f"Accuracy on {plural(accuracy.items, 'item')} with a truth: "
            f"majority {accuracy.majority:.3f}, consensus {accuracy.consensus:.3f}."
        )
    run.finding = (
        f"By {model.name}, {positive:,} of {plural(items, 'item')} score above {threshold:g}, "
        f"with {plural(ties, 'tie')} called 0."
    )
