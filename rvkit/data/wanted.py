"""What a reader that streams through a file must keep of it, and where in the genome that lies."""

import bisect
from collections.abc import Iterable

from rvkit.data import arrow
from rvkit.data.arrow import Texts
from rvkit.data.loci import Loci, trim, usual_chromosome
from rvkit.data.variants import folded_names

MARGIN = 1000  # bases, since an indel may be named at another place than its record has
Span = tuple[str, int, int]  # a chromosome under its usual name, and the first and last position
Spans = dict[str, list[tuple[int, int]]]  # by chromosome, rising and apart


class Wanted:
    """The records that `Variants.match` may find for some names, and those in some regions."""

    def __init__(self, names: Texts, regions: Iterable[Span] = ()) -> None:
        rows, loci = Loci.parse(names)
        self._names = {name.lower() for name in folded_names(names).to_pylist()}
        self._all_located = len(rows) == len(names)
        self._regions = merged(regions)
        self.places = set(zip(map(usual_chromosome, loci.chromosomes.to_pylist()), loci.positions.tolist()))

    def __call__(self, identifier: str, chromosome: str, position: int, ref: str, alts: list[str]) -> bool:
        """Whether any ALT of this record may be one of them."""
        ids = [identifier] if identifier.isascii() else folded_names(arrow.texts([identifier])).to_pylist()
        if not self._names.isdisjoint([ids[0].lower(), *ids[0].lower().split(";")]):
            return True
        chromosome, positions = usual_chromosome(chromosome), [trim(position, ref, alt)[0] for alt in alts]
        return any((chromosome, own) in self.places or self._is_in_a_region(chromosome, own) for own in positions)

    def spans(self) -> Spans | None:
        """Around all that is wanted. None if a name does not say where it lies, or if nothing is wanted."""
        if not self._all_located:
            return None
        own = [(chromosome, *span) for chromosome, spans in self._regions.items() for span in spans]
        own += [(chromosome, position, position) for chromosome, position in self.places]
        return merged((chromosome, max(first - MARGIN, 1), last + MARGIN) for chromosome, first, last in own) or None

    def _is_in_a_region(self, chromosome: str, position: int) -> bool:
        spans = self._regions.get(chromosome, [])
        place = bisect.bisect_left(spans, position, key=lambda span: span[1])
        return place < len(spans) and spans[place][0] <= position


def merged(spans: Iterable[Span]) -> Spans:
    """Those that overlap become one."""
    by_chromosome: Spans = {}
    for chromosome, first, last in sorted(spans):
        own = by_chromosome.setdefault(chromosome, [])
        if own and first <= own[-1][1]:
            own[-1] = own[-1][0], max(own[-1][1], last)
        else:
            own.append((first, last))
    return by_chromosome
