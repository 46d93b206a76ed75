"""regenie's mask file: a mask's name, and then its annotations."""

from collections.abc import Mapping, Sequence

from rvkit.data.annotations import labels_named
from rvkit.data.masks import Masks
from rvkit.errors import DataError
from rvkit.files.frames import Input, as_frame, as_path, input_name
from rvkit.files.text import content_lines, read_text, words
from rvkit.notes import note
from rvkit.parameters import as_names
from rvkit.wording import listing


def read_masks(source: Input, labels: Sequence[str], frequencies: tuple[float, ...]) -> Masks:
    """For sets with these annotations. Without a source, the usual masks."""
    if source is None:
        return Masks.usual(labels, frequencies)
    name, listed = input_name(source, "the masks"), _listed(source)
    found = {word: labels_named(word, labels) for _, own in listed for word in own}
    first_known = next((index for index, (_, own) in enumerate(listed) if any(map(found.get, own))), None)
    if first_known is None:
        has = f"the sets have {listing(sorted(known), 12)}" if (known := set(labels) - {""}) else "the sets have none"
        raise DataError(f"no annotation of {name} ({listing(found)}) is a variant's; {has}.")

    masks: dict[str, list[str]] = {}
    for index, (mask, own) in enumerate(listed):
        if index >= first_known and (mask in masks or not own):
            problem = "twice" if own else "without annotations"
            raise DataError(
                f"{name} has the mask '{mask}' {problem}; give each one line: its name, then its annotations."
            )
        if members := [label for word in own for label in found[word]]:
            masks[mask] = members
    if unknown := [word for word, own in found.items() if not own]:
        note(f"No variant has these annotations of {name}: {listing(unknown)}.")
    return Masks(masks, frequencies)


def _listed(source: Input) -> list[tuple[str, tuple[str, ...]]]:
    if isinstance(source, Mapping):
        return [(str(mask), as_names(own)) for mask, own in source.items()]
    if (path := as_path(source)) is None:
        return [(str(mask), as_names(own)) for mask, own, *_ in as_frame(source, "the masks").to_numpy()]
    lines = (words(line) for _, line in content_lines(read_text(path), input_name(path, "")))
    return [(mask, tuple(own)) for mask, *own in lines]
