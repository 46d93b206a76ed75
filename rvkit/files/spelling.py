"""The ways people spell missing values, numbers, yes and no."""

import re
import unicodedata

MISSING = frozenset({"", ".", "-", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "missing"})
YES = frozenset({"true", "t", "yes", "y", "positive", "pos", "+"})
NO = frozenset({"false", "f", "no", "n", "negative", "neg"})
NUMBER = r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?"
FORMULA_START = r"[=+@-]"  # what makes a spreadsheet run a cell
_number = re.compile(NUMBER, re.ASCII)


def is_missing(text: str) -> bool:
    """Whether the text stands for no value."""
    return text.lower() in MISSING


def is_number(text: str) -> bool:
    """Whether the text is a number, with a decimal point or comma."""
    return _number.fullmatch(text) is not None


def folded(text: str) -> str:
    """Without the differences of letter case, and of how an accent is encoded."""
    return unicodedata.normalize("NFKC", text).casefold()


def canonical(text: str) -> str:
    """One spelling for a label: `1.0`, `1,0` and `1` are the same, as are `Case` and `case`."""
    return f"{float(text.replace(',', '.')) + 0.0:.15g}" if is_number(text) else folded(text)


def truth(text: str) -> bool | None:
    """Yes or no, or None where the text is neither."""
    word = canonical(text)
    return True if word == "1" or word in YES else False if word == "0" or word in NO else None


def name_key(name: str) -> str:
    """What two spellings of a column's name have in common."""
    return re.sub(r"[\s_.-]+", "_", folded(name).lstrip("#").strip())
