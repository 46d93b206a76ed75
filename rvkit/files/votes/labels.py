"""Which labels mean yes, no and no vote."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rvkit.data.votes import ABSENT, NO, YES
from rvkit.errors import DataError, UsageError
from rvkit.files import spelling
from rvkit.files.votes.spellings import Spellings, abstains, label_key
from rvkit.notes import note
from rvkit.wording import listing

UNKNOWN = 254  # beside NO, YES and ABSENT
NEGATIONS = {"-", "none"}  # no vote where a predictor has another way to say no, and otherwise its no
OF_PREDICTOR = re.compile(r"([^=]*[^=<>!\s])\s*=\s*(.+)")  # NAME=LABEL, but not >=0.5


class Labels:
    """Those that the user named: for all predictors, and for single ones."""

    def __init__(self, positive: Sequence[str] = (), negative: Sequence[str] = ()) -> None:
        self.texts: list[str] = []
        self._named: dict[str | None, dict[str, int]] = {None: {}}
        for side, entries in (YES, positive), (NO, negative):
            for entry in entries:
                owner, text = match.groups() if (match := OF_PREDICTOR.fullmatch(entry)) else (None, entry)
                if (
                    self._named.setdefault(owner and spelling.name_key(owner), {}).setdefault(label_key(text), side)
                    != side
                ):
                    raise UsageError(f"'{entry}' is in both `positive` and `negative`; keep it in one.")
                self.texts.append(text)

    def meanings(self, name: str, spellings: Spellings) -> np.ndarray:
        """NO, YES or ABSENT for each spelling, by the labels of all predictors."""
        reading = _Reading(self._named[None], spellings, np.ones((1, len(spellings.texts)), bool))
        if reading.named and not reading.has_named_label().any():
            raise DataError(
                f"{name} has none of the labels given with `positive` or `negative`; it has {listing(reading.texts)}."
            )
        return reading.meanings(name)

    def by_predictor(
        self, name: str, spellings: Spellings, predictors: Sequence[str], used: np.ndarray, is_crowd: bool
    ) -> np.ndarray:
        """Predictors x spellings, where `used` marks what each says. Its own labels overrule the common ones."""
        keys = [spelling.name_key(predictor) for predictor in predictors]
        if strangers := set(self._named) - {None, *keys}:
            raise DataError(
                f"{name} has no predictor '{min(map(str, strangers))}' to give labels to, "
                f"only {listing(predictors, 12)}."
            )
        owners = np.array([key if key in self._named else None for key in keys], object)
        meanings = np.empty(used.shape, np.uint8)
        for owner in dict.fromkeys(owners):
            rows = np.flatnonzero(owners == owner).tolist()
            reading = _Reading(self._named[None] | self._named[owner], spellings, used[rows])
            meanings[rows] = reading.by_predictor(name, [predictors[row] for row in rows], is_crowd)
            reading.say(meanings[rows], "" if owner is None else f" in {predictors[rows[0]]}")
        only_yes_named = not any(NO in named.values() for named in self._named.values())
        if only_yes_named and not (used & (meanings == NO)).any():
            raise DataError(
                f"nobody in {name} votes no, so every item would be called; "
                "if a missing value is the no here, name it with `negative`."
            )
        return meanings


@dataclass(frozen=True)
class _Reading:
    """Of the predictors that have the same labels."""

    named: dict[str, int]
    spellings: Spellings
    used: np.ndarray  # predictors x spellings

    @property
    def sides(self) -> set[int]:
        return set(self.named.values())

    @property
    def texts(self) -> list[str]:
        return [self.spellings.texts[number] for number in np.flatnonzero(self.used.any(axis=0))]

    def meanings(self, name: str) -> np.ndarray:
        keys, is_used = set(map(label_key, self.texts)), self.used.any(axis=0)
        if "-1" in keys and len(self.sides) < 2 and ("0" in keys or not self.sides):
            raise DataError(
                f"{name} has votes of -1, which means 'no' in some tools and 'abstain' in others; give "
                "`positive=1` and either `negative=-1` or `negative=0`."
            )
        meanings = np.array([self._meaning(text) for text in self.spellings.texts], np.uint8)
        if (is_unknown := is_used & (meanings == UNKNOWN)).any():
            raise self.spellings.complaints[int(is_unknown.argmax())]
        return meanings

    def by_predictor(self, name: str, predictors: Sequence[str], is_crowd: bool) -> np.ndarray:
        """A member of a crowd votes on so few items that it may well never give the label."""
        meanings = np.tile(self.meanings(name), (len(predictors), 1))
        if self.named:
            self._require_the_label(name, predictors, meanings[0], is_crowd)
        if self.sides == {YES}:
            says_no = (self.used & (meanings == NO)).any(axis=None if is_crowd else 1)
            negations = np.array(
                [text.lower() in NEGATIONS and not self._is_named(text) for text in self.spellings.texts]
            )
            meanings[np.reshape(~says_no, (-1, 1)) & negations & self.used] = NO
        return meanings

    def say(self, meanings: np.ndarray, whose: str) -> None:
        texts = np.array(self.spellings.texts, object)
        groups = [listing(texts[(self.used & (meanings == side)).any(axis=0)]) for side in (YES, NO, ABSENT)]
        said = {label_key(label) for text in self.texts for label in self.spellings.verdicts(text)}
        if unsaid := sorted(set(self.named) - said):
            note(f"Warning: no vote has the label {listing(unsaid)}{whose}; check its spelling.")
        note("Read{} as yes: {}. As no: {}. As missing: {}.".format(whose, *(group or "nothing" for group in groups)))

    def _require_the_label(self, name: str, predictors: Sequence[str], meanings: np.ndarray, is_crowd: bool) -> None:
        """A predictor that spells the label in its own way would silently vote no on everything."""
        named, used, texts = self.has_named_label(), self.used, self.spellings.texts
        has_label = (used & named & (meanings == (YES if YES in self.sides else NO))).any(axis=1)
        unexplained = ~named & np.array([not all(map(abstains, self.spellings.verdicts(text))) for text in texts])
        if is_crowd:
            unexplained &= ~used[has_label].any(axis=0)
        if (suspect := ~has_label & (used & unexplained).any(axis=1)).any():
            names = listing((predictor for predictor, bad in zip(predictors, suspect) if bad), 12)
            own = listing(text for text, found in zip(texts, used[suspect].any(axis=0)) if found)
            raise DataError(
                f"in {name}, {names} never {'gives' if suspect.sum() == 1 else 'give'} the label, only {own}; add "
                "their spelling of yes to `positive` or of no to `negative`, or choose columns with `predictors`."
            )

    def has_named_label(self) -> np.ndarray:
        return np.array([any(map(self._is_named, self.spellings.verdicts(text))) for text in self.spellings.texts])

    def _is_named(self, text: str) -> bool:
        return label_key(text) in self.named

    def _meaning(self, text: str) -> int:
        """Of several verdicts, one yes is enough."""
        found = {self._meaning_of_one(part) for part in self.spellings.verdicts(text)}
        return next(meaning for meaning in (UNKNOWN, YES, NO, ABSENT) if meaning in found)

    def _meaning_of_one(self, text: str) -> int:
        if self._is_named(text):
            return self.named[label_key(text)]
        if text == "-" and "+" in self.texts and NO not in self.sides:
            return NO
        if abstains(text) or len(self.sides) == 2:
            return ABSENT
        if self.sides:
            return NO if YES in self.sides else YES
        return {True: YES, False: NO, None: UNKNOWN}[spelling.truth(text)]
