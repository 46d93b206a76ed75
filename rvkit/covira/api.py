"""From votes to a consensus."""

from typing import Any

from rvkit import notes
from rvkit.covira.methods import METHODS
from rvkit.covira.parameters import ConsensusParameters
from rvkit.covira.results import Consensus
from rvkit.errors import UsageError, concerning
from rvkit.files.frames import Input, input_name
from rvkit.files.votes.ballot import read_votes
from rvkit.files.votes.labels import Labels
from rvkit.files.votes.truth import read_truth
from rvkit.files.votes.weights import read_weights


def consensus(votes: Input, *, weights: Input = None, truth: Input = None, **options: Any) -> Consensus:
    """Weigh yes/no predictors by their votes alone, and score each item (CoVIRA).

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
        `positive`, `negative` and `separator`.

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
    named_labels = parameters.positive or (), parameters.negative or ()
    with notes.collecting() as reading_notes:
        ballot = read_votes(votes, parameters.separator, Labels(*named_labels), parameters.long)
        classes = None if truth is None else read_truth(truth, ballot.items, Labels(*named_labels))
        if weights is None:
            with concerning(input_name(votes, "the votes")):
                model = METHODS[parameters.method].fit(ballot.votes)
        else:
            model = read_weights(weights, ballot)
            if "method" in parameters.given and model.name != parameters.method:
                raise UsageError(f"{input_name(weights, 'the table')} holds {model.name} weights; leave out `method`.")
    return Consensus(parameters=parameters, ballot=ballot, model=model, truth=classes, reading_notes=reading_notes)
