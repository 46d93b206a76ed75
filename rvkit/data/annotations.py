"""What an annotation says of a variant's severity, in the words of VEP, SnpEff, regenie and SAIGE."""

import functools
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from rvkit.files.spelling import folded

LOF, DAMAGING, MISSENSE, UNKNOWN, SYNONYMOUS = range(5)  # the severest first
SEVERITY_NAMES = ("loss of function", "damaging", "missense", "unknown severity", "synonymous")
SEVERITY_WORDS = {"lof": LOF, "plof": LOF, "damaging": DAMAGING, "missense": MISSENSE, "synonymous": SYNONYMOUS}
# Matched against a label in lower case, whose words are joined by underscores. The first that matches counts.
PATTERNS = (
    (MISSENSE, r"(non|not)_?(damaging|deleterious|frameshift)|benign|tolerated"),
    (UNKNOWN, r"^(no|non|not)_(?!synonymous)|^non(lof|ptv)"),
    (LOF, r"(^|_)(p?lof|ptv|nonsense|stop_?gain(ed)?|frameshift|splice_(acceptor|donor)(?!_(5th|region)))($|_)"),
    (LOF, r"loss_of_function|truncating|transcript_ablation|^(hc|high|splicing)$"),
    (DAMAGING, r"damaging|deleterious|(^|_)dmis|missense_5_5|(start|stop)_?los[st]"),
    (MISSENSE, r"missense|non_?synonymous|inframe|protein_altering|(^|_)mis($|_)|^moderate$"),
    (SYNONYMOUS, r"synonymous|(^|_)(syn|silent)($|_)"),
)
ONE_CLASS_EACH = (LOF, DAMAGING, SYNONYMOUS)  # other labels, such as grades of missense, are classes of their own
MOST_OWN_CLASSES = 6  # in a set; rarer labels join the others of their severity


@functools.lru_cache(maxsize=4096)
def severity(label: str) -> int:
    """Of a label such as `stop_gained` or `missense(5/5)`."""
    words = re.sub(r"[^a-z0-9]+", "_", folded(label)).strip("_")
    return next((kind for kind, pattern in PATTERNS if re.search(pattern, words)), UNKNOWN)


def labels_named(name: str, labels: Sequence[str]) -> list[str]:
    """A label such as `missense&splice` is named by itself and by each of its parts.

    Where that finds none, a word such as `lof` names all the labels of its severity.
    """
    name = name.casefold()
    own = [label for label in labels if label and name in (label.casefold(), *re.split(r"[;&,|]", label.casefold()))]
    return own or [label for label in labels if severity(label) == SEVERITY_WORDS.get(name)]


def annotation_classes(labels: Sequence[str]) -> tuple[np.ndarray, tuple[int, ...]]:
    """Each variant's class, numbered from the severest, and each class's severity."""
    sizes: Counter[str] = Counter()
    for label, size in Counter(labels).items():
        sizes[folded(label)] += size
    separate = sorted((label for label in sizes if severity(label) not in ONE_CLASS_EACH), key=lambda k: (-sizes[k], k))
    keys = {label: (severity(label), label if label in separate[:MOST_OWN_CLASSES] else "") for label in sizes}
    classes = sorted(set(keys.values()))
    numbers = {label: classes.index(keys[folded(label)]) for label in set(labels)}
    return np.array([numbers[label] for label in labels]), tuple(kind for kind, _ in classes)
