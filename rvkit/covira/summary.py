"""A consensus in plain words, and in summary.json."""

from typing import TYPE_CHECKING

import numpy as np

from rvkit.covira.calls import USUAL_THRESHOLD
from rvkit.covira.dawid_skene import NOTHING, DawidSkene, abstentions
from rvkit.data.votes import YES
from rvkit.results import Summary
from rvkit.wording import aligned_rows, listing, plural

if TYPE_CHECKING:
    from rvkit.covira.results import Consensus

SHOWN_PREDICTORS = 10


def describe_predictors(summary: Summary, result: "Consensus") -> None:
    """The heaviest, and what the method made of them."""
    ballot, figures, model, say = result.ballot, result.predictor_figures, result.model, summary.notes.append
    names = ballot.predictors
    say(f"{plural(len(ballot.items), 'item')}, {plural(len(names), 'predictor')}.")
    heaviest = np.sort(np.argsort(-model.weight, kind="stable")[:SHOWN_PREDICTORS])
    rows = [[names[i], *(f"{column[i]:.3f}" for column in figures.values())] for i in heaviest]
    summary.notes += aligned_rows(["predictor", *figures], rows)
    if len(heaviest) < len(names):
        say(f"The table has the {len(heaviest)} heaviest predictors; predictors.tsv lists all.")
    if n_repeats := round(ballot.votes.given.sum() - ballot.votes.once_each.given.sum()):
        say(f"Counted {plural(n_repeats, 'further vote')} of a predictor on the same item.")
    if not isinstance(model, DawidSkene):
        if one_sided := [name for name, vote in zip(names, abstentions(ballot.votes)) if vote != NOTHING]:
            say(
                f"Warning: {listing(one_sided)} give only one class; `method='dawid-skene'` hears their abstaining too."
            )
        if unheard := [name for name, weight in zip(names, model.weight) if not weight]:
            say(f"Weight 0, so without a say: {listing(unheard)}.")
        return
    shares = dict(zip(ballot.classes, model.class_share))
    summary.figures |= {"class_share": shares or model.class_share[YES], "converged": model.converged}
    if shares:
        say(f"The estimated shares are {listing(f'{name} {share:.3f}' for name, share in shares.items())}.")
    else:
        say(f"The estimated share of positives is {model.class_share[YES]:.3f}.")
    if one_sided := [name for name, vote in zip(names, model.abstention) if vote != NOTHING]:
        say(f"These give only one class, so their abstaining counts too: {listing(one_sided)}.")
    if not model.converged:
        say("Warning: the estimates did not settle; these votes hardly tell who errs.")


def describe_relations(summary: Summary, result: "Consensus") -> None:
    """How pairs agree, and who is related to whom."""
    names, pairs, model, say = result.ballot.predictors, result.busiest_pairs, result.model, summary.notes.append
    if len(pairs.first):
        whose = "Pairs" if len(names) <= result.MOST_PAIRED else "Pairs of the busiest predictors"
        say(f"{whose} agree on {pairs.agreement.min():.0%} to {pairs.agreement.max():.0%} of shared items.")
    groups = result.related.groups
    summary.figures["related"] = [[names[j] for j in group] for group in groups]
    for group in groups:
        members = listing((names[j] for j in group), 12)
        if isinstance(model, DawidSkene) and (model.say[group] < 1).all():
            say(f"These predictors share their errors, and together count as {model.say[group].sum():.1f}: {members}.")
        else:
            say(
                f"Warning: these predictors share their errors and may outvote better ones: {members}. "
                "Weighing them by `method='dawid-skene'` counts them as about one."
            )
    copies = [(pairs.first[i], pairs.second[i]) for i in np.flatnonzero(pairs.near_copies)]
    summary.figures["near_copies"] = [(names[first], names[second]) for first, second in copies]
    if others := [pair for pair in copies if not any(set(pair) <= set(group) for group in groups)]:
        say(
            "Warning: these predictors nearly copy each other and may outvote better ones: "
            f"{listing(f'{names[first]} and {names[second]}' for first, second in others)}."
        )


def describe_calls(summary: Summary, result: "Consensus") -> None:
    """How many items got each call, and how many of those are right."""
    ballot, calls, accuracy, threshold = result.ballot, result.calls, result.accuracy, result.parameters.threshold
    n_items, counts = len(ballot.items), ballot.votes.counts
    n_ties, n_unscored = int(counts @ calls.is_tie), int(counts @ np.isnan(calls.score))
    called = [int(counts @ (calls.call == k)) for k in range(ballot.votes.n_classes)]
    summary.figures |= {"n_items": n_items, "n_ties": n_ties, "n_unscored": n_unscored}
    if n_unscored:
        summary.notes.append(f"{plural(n_unscored, 'item')} without a vote that counts: score and call are NA.")
    if accuracy:
        summary.figures["accuracy"] = {
            "items": accuracy.items,
            "majority": accuracy.majority,
            "consensus": accuracy.consensus,
            "predictors": dict(zip(ballot.predictors, accuracy.predictors)),
        }
        summary.notes.append(
            f"Accuracy on {plural(accuracy.items, 'item')} with a truth and a call: "
            f"majority {accuracy.majority:.3f}, consensus {accuracy.consensus:.3f}."
        )
    if not ballot.classes:
        summary.figures["n_positive"] = called[YES]
        summary.finding = (
            f"By {result.model.name}, {called[YES]:,} of {plural(n_items, 'item')} score above "
            f"{USUAL_THRESHOLD if threshold is None else threshold:g}, with {plural(n_ties, 'tie')} called 0."
        )
        return
    summary.figures["n_called"] = dict(zip(ballot.classes, called))
    if n_unsure := n_items - n_unscored - sum(called):
        summary.notes.append(f"{plural(n_unsure, 'item')} with no class above {threshold:g}: the call is NA.")
    summary.finding = (
        f"By {result.model.name}, of {plural(n_items, 'item')}: "
        f"{listing(f'{count:,} called {name}' for name, count in zip(ballot.classes, called))}; "
        f"{plural(n_ties, 'tie')} went to the first class."
    )
