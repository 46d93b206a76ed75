"""The list of site-combinations to model."""

from collections.abc import Iterator

from rvkit.data.landscape import Genotypes
from rvkit.errors import DataError
from rvkit.files.frames import Input, as_path, input_name
from rvkit.files.text import content_lines, read_text, words
from rvkit.notes import note
from rvkit.parameters import as_names
from rvkit.wording import listing


def read_site_combinations(source: Input, genotypes: Genotypes) -> tuple[tuple[int, ...], ...]:
    """By site number. Constant sites have no effects and drop out of their combinations."""
    name, varying = input_name(source, "`site_combinations`"), genotypes.varying
    known = list(genotypes.states)
    combinations: list[tuple[int, ...]] = []
    constant: set[int] = set()
    for number, items in _listed(source, name):
        if not items or not all(item.isdecimal() for item in items):
            raise DataError(f"{name}, line {number} is not a list of site numbers; write it as 1,3.")
        sites = set(map(int, items))
        if not sites <= set(genotypes.states) and (genotypes.complete or min(sites) <= genotypes.offset):
            raise DataError(f"{name}, line {number} has no such site; they run from {known[0]} to {known[-1]}.")
        constant |= sites - set(varying)
        combinations.append(tuple(sorted(sites & set(varying))))
    if constant:
        note(f"Left out of the site-combinations, since they never vary: sites {listing(sorted(constant))}.")
    if not any(combinations):
        raise DataError(f"{name} lists no site that varies; those that do are {listing(varying)}.")
    return tuple(filter(None, combinations))


def _listed(source: Input, name: str) -> Iterator[tuple[int, list[str]]]:
    """Each entry's number and items. In a file, lines of words above the list are titles."""
    if (path := as_path(source)) is None:
        yield from enumerate((list(as_names(entry)) for entry in source), 1)
        return
    started = False
    for number, line in content_lines(read_text(path), name):
        started = started or not line.lstrip('" ')[0].isalpha()
        if started:
            yield number, [item.removesuffix(".0") for item in words(line)]
