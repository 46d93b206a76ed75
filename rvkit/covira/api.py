"""From votes to a consensus."""

from typing import Any

from rvkit import notes
from rvkit.covira.agreement import Agreement
from rvkit.covira.dawid_skene import DawidSkene
from rvkit.covira.parameters import ConsensusParameters
from rvkit.covira.related import find_related
from rvkit.covira.results import Consensus
from rvkit.errors import UsageError, concerning
from rvkit.files.frames import Input, input_name
from rvkit.files.votes.ballot import read_votes
from rvkit.files.votes.classes import Classes
from rvkit.files.votes.labels import Labels
from rvkit.files.votes.truth import read_truth
from rvkit.files.votes.vocabulary import Vocabulary
from rvkit.files.votes.weights import Model, StoredWeights


def consensus(votes: Input, *, weights: Input = None, truth: Input = None, **options: Any) -> Consensus:
    """Weigh predictors by their votes alone, and score each item (CoVIRA).

    Parameters
    ----------
    votes : DataFrame, array or path
        An item on each row and a predictor in each column. The items are named by the first column or
        the index, or else numbered from 0.
    weights : DataFrame, Series, mapping or path, optional
        From an earlier result, instead of weighing these votes.
    truth : DataFrame, Series, mapping or path, optional
        Each item's true class, to measure accuracy.
    **options
        The flags of `rvkit covira score`, with underscores: `method`, `threshold`, `ranking`, `long`,
        `id`, `predictors`, `classes`, `positive`, `negative` and `separator`.

    Returns
    -------
    Consensus
        With the DataFrames `weights` and `scores`.

    Examples
    --------
    >>> consensus([[1, 1, 0], [0, 0, 1], [1, 0, 1]]).scores["call"].tolist()
    [1, 0, 1]
    """
    parameters = ConsensusParameters.of(options)
    labels, classes = Labels(parameters.positive or (), parameters.negative or ()), Classes(parameters.classes or ())
    with notes.collecting() as reading_notes:
        stored = None if weights is None else StoredWeights.read(weights)
        if stored and stored.classes:
            parameters.refuse("makes the votes yes and no, and the weights have more classes", "positive", "negative")
            classes = classes.with_names(stored.classes, are_all=True)
        vocabulary = Vocabulary(labels, classes)
        ballot = read_votes(votes, parameters, vocabulary)
        known = None if truth is None else read_truth(truth, ballot, vocabulary, parameters.id or ())
        model: Model
        related = None
        if stored:
            model = stored.model(ballot)
            if "method" in parameters.given and model.name != parameters.method:
                raise UsageError(f"{input_name(weights, 'the table')} holds {model.name} weights; leave out `method`.")
        else:
            with concerning(input_name(votes, "the votes")):
                if parameters.method == Agreement.name:
                    model = Agreement.fit(ballot.votes)
                else:
                    related = find_related(ballot)
                    model = DawidSkene.fit(ballot.votes, related.say)
    return Consensus(
        parameters=parameters, ballot=ballot, model=model, truth=known, found=related, reading_notes=reading_notes
    )
