"""The published MultiSURF score of one bin at a time."""

from rvkit.rare.scores.relief import Relief


class ReliefBin(Relief):
    """MultiSURF of a bin's value together with the common features, and without the other bins."""

    alone = True
