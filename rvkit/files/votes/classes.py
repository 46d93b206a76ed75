"""Votes for more than two classes, each spelt as the file spells it."""

import re
from collections.abc import Sequence

import numpy as np

from rvkit.data.votes import ABSENT
from rvkit.errors import DataError, UsageError
from rvkit.files import spelling
from rvkit.files.votes.spellings import Spellings, abstains, label_key
from rvkit.notes import note
from rvkit.wording import listing

FEWEST_CLASSES = 3
MOST_CLASSES = 100
STRAY_SHARE = 0.01  # of the votes; less than this beside yes and no is more likely a slip than a class
SHORTEST_STEM = 4  # letters that two spellings of one class would share


class Classes:
    """The classes that the user or stored weights name. `A=B` says that B is a spelling of A."""

    def __init__(self, named: Sequence[str] = ()) -> None:
        self.texts: list[str] = []
        self._names: dict[str, str] = {}  # by the key of each spelling
        self._are_all = False
        for entry in named:
            spellings = [text.strip() for text in entry.split("=")]
            for text in spellings:
                if not text or self._names.setdefault(label_key(text), spellings[0]) != spellings[0]:
                    raise UsageError(f"`classes` has '{entry}'; give each spelling once, as CLASS or CLASS=SPELLING.")
            self.texts += spellings

    def with_names(self, names: Sequence[str], are_all: bool) -> "Classes":
        """These classes instead, which keep their other spellings. With `are_all`, any further one is an error."""
        other, by_key = Classes(), {label_key(name): name for name in names}
        synonyms = {key: by_key[label_key(name)] for key, name in self._names.items() if label_key(name) in by_key}
        other.texts, other._names, other._are_all = [*self.texts, *names], synonyms | by_key, are_all
        return other

    def knows(self, text: str) -> bool:
        """Whether this is a spelling of a named class."""
        return label_key(text) in self._names

    def are_meant(self, spellings: Spellings) -> bool:
        """Whether the votes are for classes. -1, 0 and 1 may as well be no, abstain and yes."""
        labels = {label_key(label) for text in spellings.texts for label in self._labels(spellings, text)}
        are_two = all(spelling.truth(label) is not None for label in labels) or labels <= {"-1", "0", "1"}
        return bool(self._names) or (len(labels) >= FEWEST_CLASSES and not are_two)

    def number(self, name: str, spellings: Spellings) -> tuple[tuple[str, ...], np.ndarray]:
        """The classes in natural order, and each spelling's. A cell that lists different classes abstains."""
        names, found = dict(self._names), [self._labels(spellings, text) for text in spellings.texts]
        for label in sorted({label for labels in found for label in labels}):
            if self._are_all and not self.knows(label):
                raise DataError(f"{name} has the class '{label}', and the weights only {listing(set(names.values()))}.")
            names.setdefault(label_key(label), label)
        classes = tuple(sorted(set(names.values()), key=natural_key))
        if not FEWEST_CLASSES <= len(classes) <= MOST_CLASSES:
            remedy = (
                "name the yes with `positive`" if len(classes) < FEWEST_CLASSES else "choose columns with `predictors`"
            )
            raise DataError(
                f"{name} has {len(classes)} classes ({listing(classes)}), "
                f"not {FEWEST_CLASSES} to {MOST_CLASSES}; {remedy}."
            )
        numbers = [{classes.index(names[label_key(label)]) for label in labels} for labels in found]
        if mixed := [text for text, own in zip(spellings.texts, numbers) if len(own) > 1]:
            note(f"Cells that list several classes abstain: {listing(mixed)}.")
        return classes, np.array([min(own) if len(own) == 1 else ABSENT for own in numbers], np.uint8)

    def require_common_spelling(
        self, name: str, predictors: Sequence[str], classes: Sequence[str], uses: np.ndarray
    ) -> None:
        """Predictors with their own spellings would silently disagree with the rest. `uses` is predictors x classes."""
        labels, is_named = np.array(classes, object), np.array(list(map(self.knows, classes)))
        is_own, keys = (uses.sum(axis=0) == 1) & ~is_named, list(map(label_key, classes))
        suspects = ~_linked(uses, is_named) & uses.any(axis=0)
        for k in np.flatnonzero(is_own):
            unused = np.flatnonzero(~uses[uses[:, k].argmax()])
            suspects[k] |= any(_share_a_stem(keys[k], keys[other]) for other in unused)
        if suspects.any():
            theirs = uses[:, suspects].any(axis=1)
            raise DataError(
                f"in {name}, {listing(labels[suspects])} come only from {listing(np.array(predictors)[theirs])}, and "
                f"may be other spellings of {listing(labels[~suspects])}; match them with `classes` "
                "CLASS=SPELLING, list them there if they are classes, name the yes with `positive`, "
                "or choose columns with `predictors`."
            )
        own = f"; only one predictor gives {listing(labels[is_own])}" if is_own.any() else ""
        unused_names = labels[~uses.any(axis=0)]
        nobody = f"; nobody gives {listing(unused_names)}" if len(unused_names) else ""
        note(f"The classes are {listing(classes, 12)}{own}{nobody}.")

    def are_strays(self, classes: Sequence[str], given: np.ndarray) -> bool:
        """Whether yes and no are there, and the other labels are more likely slips, or a predictor's own yes and no."""
        truths = [spelling.truth(label) for label in classes]
        if self._names or not {True, False} <= set(truths):
            return False
        others = given[:, [truth is None for truth in truths]]
        is_rare = others.sum() < STRAY_SHARE * given.sum()
        are_codes = all(map(str.isdigit, classes)) and max(map(int, classes)) >= len(classes)  # as in 0, 1 and 9
        return bool(is_rare or are_codes or (np.count_nonzero(others, axis=0) == 1).mean() >= 0.5)

    def _labels(self, spellings: Spellings, text: str) -> list[str]:
        return [label for label in spellings.verdicts(text) if self.knows(label) or not abstains(label)]


def natural_key(name: str) -> tuple[str, str]:
    """Sorts p2 before p10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name


def _linked(uses: np.ndarray, is_named: np.ndarray) -> np.ndarray:
    """The classes that a chain of predictors links with the most widely used one, or with a named one."""
    linked = is_named | (np.arange(len(is_named)) == uses.sum(axis=0).argmax())
    for _ in is_named:
        linked = linked | uses[uses[:, linked].any(axis=1)].any(axis=0)
    return linked


def _share_a_stem(one: str, other: str) -> bool:
    return min(len(one), len(other)) >= SHORTEST_STEM and (one in other or other in one)
