"""Reading only some regions of an indexed VCF or BCF."""

import itertools
import os
import warnings
from collections.abc import Iterator
from typing import Any

from rvkit.data.loci import usual_chromosome
from rvkit.data.variants import Variants
from rvkit.data.wanted import Spans, Wanted
from rvkit.notes import note

INDEX_ENDINGS = (".csi", ".tbi")
LEAST_FOUND = 0.1  # of the wanted places on the file's chromosomes


def has_index(path: str, name: str) -> bool:
    """An index that is older than its file could point anywhere, so it does not count."""
    indexes = [path + ending for ending in INDEX_ENDINGS if os.path.isfile(path + ending)]
    if is_stale := any(os.path.getmtime(index) < os.path.getmtime(path) for index in indexes):
        note(f"The index of {name} is older than the file, so all of it was read; make the index again.")
    return bool(indexes) and not is_stale


def records_within(reader: Any, spans: Spans) -> Iterator[Any]:
    """Each record that starts in one of these spans, which do not overlap."""
    for contig in reader.seqnames:
        for first, last in spans.get(usual_chromosome(contig), ()):
            with warnings.catch_warnings(action="ignore"):  # of a region or a chromosome without records
                found = reader(f"{contig}:{first}-{last}")
                start = list(itertools.islice(found, 1))
            yield from (record for record in itertools.chain(start, found) if first <= record.POS <= last)


def were_found(reader: Any, wanted: Wanted, variants: Variants) -> bool:
    """Whether the named variants lie where their names say. IDs that were kept from another genome build do not."""
    own = set(map(usual_chromosome, reader.seqnames))
    expected, places = {place for place in wanted.places if place[0] in own}, variants.places
    found = ((places.chromosomes[code], at) for code, at in zip(places.codes.tolist(), places.positions.tolist()))
    return len(expected.intersection(found)) >= LEAST_FOUND * len(expected)
