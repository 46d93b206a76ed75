"""Sets and annotations from the INFO field that VEP or SnpEff adds to a VCF."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from rvkit.data import arrow
from rvkit.data.annotated import Consequences
from rvkit.data.annotations import severity
from rvkit.data.loci import PLACEHOLDERS
from rvkit.data.sets import VariantSets
from rvkit.errors import DataError
from rvkit.notes import note
from rvkit.wording import plural

DECLARATION = re.compile(r"""##INFO=<ID=(CSQ|ANN|vep),.*(?:Format|annotations): *'?([^'"]*\|[^'"]*)""")
GENE_FIELDS, CONSEQUENCE_FIELDS = ("SYMBOL", "Gene_Name", "Gene", "Gene_ID"), ("Consequence", "Annotation")
# Sequence Ontology terms that change neither a protein nor a splice site: VEP's impact MODIFIER.
NON_CODING = re.compile(
    r"(up|down)stream_|inter(genic)|intragenic|intron_variant|[35]_prime_UTR|non_coding|NMD_transcript|miRNA"
    r"|regulatory_region|TF_binding|TFBS|feature_(elongation|truncation)|sequence_feature|^(exon|gene|transcript)_variant"
)
SITE_COLUMNS = ("CHROM", "POS", "REF", "ALT", "INFO")


@dataclass(frozen=True)
class _Format:
    """Which INFO field has the consequences, and where each of its entries has what."""

    key: str
    fields: list[str]

    def entries(self, info: str) -> list[list[str]]:
        """One for each allele and transcript."""
        found = re.search(rf"(?:^|;){self.key}=([^;]*)", info)
        entries = (entry.split("|") for entry in found[1].split(",")) if found else ()
        return [entry for entry in entries if len(entry) > self._last_used]

    def places(self, names: Sequence[str]) -> list[int]:
        """Of those of these fields that it has."""
        return [self.fields.index(name) for name in names if name in self.fields]

    @cached_property
    def _last_used(self) -> int:
        return max(self.places((*GENE_FIELDS, *CONSEQUENCE_FIELDS, "Allele", "ALLELE_NUM")))


def read_consequences(files: Iterable[tuple[str, Iterable[str]]], asked: Sequence[str]) -> VariantSets:
    """From each file's name and lines. A variant has its severest consequence in each gene.

    Non-coding consequences are left out, unless they are among those that were asked for.
    """
    entries: list[tuple[str, str, str]] = []
    wanted, n_left_out, names = {label.casefold() for label in asked}, 0, []
    for name, lines in files:
        names.append(name)
        for variant, consequences in _variants(name, iter(lines)):
            severest: dict[str, str] = {}
            for gene, label in sorted(consequences, key=lambda pair: severity(pair[1])):
                if _is_coding(label) or not wanted.isdisjoint([label.casefold(), *label.casefold().split("&")]):
                    severest.setdefault(gene, label)
            entries += [(gene, variant, label) for gene, label in severest.items()]
            n_left_out += not severest
    if not entries:
        raise DataError(
            f"{names[0]} has no variant with a coding consequence; name the wanted ones with `annotations`."
        )
    if n_left_out:
        note(f"Left out {plural(n_left_out, 'variant')} without a coding or splicing consequence in a gene.")
    return Consequences.of(*map(arrow.texts, zip(*entries)))


def _is_coding(label: str) -> bool:
    return any(term and not NON_CODING.search(term) for term in label.split("&"))


def _variants(name: str, lines: Iterator[str]) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    """Each ALT that passes FILTER as chr:pos:ref:alt, with the gene and the consequence in each transcript."""
    layout, header = _read_header(name, lines)
    columns, filters = [header.index(column) for column in SITE_COLUMNS], "FILTER" in header and header.index("FILTER")
    genes, (consequence, *_) = layout.places(GENE_FIELDS), layout.places(CONSEQUENCE_FIELDS)
    for line in lines:
        cells = line.split("\t", max(columns) + 1)
        if len(cells) <= max(columns):
            if line.strip():
                raise DataError(f"{name} has a record without INFO ('{line[:30]}'); check it with bcftools view.")
        elif not filters or cells[filters] in ("PASS", "."):
            chromosome, position, ref, alts, info = (cells[column] for column in columns)
            for alt, entries in _by_alt(layout, ref, alts.split(","), layout.entries(info.rstrip())):
                named = ((next(filter(None, (entry[i] for i in genes)), ""), entry[consequence]) for entry in entries)
                if alt not in PLACEHOLDERS:
                    yield f"{chromosome}:{position}:{ref}:{alt}", [pair for pair in named if pair[0]]


def _read_header(name: str, lines: Iterator[str]) -> tuple[_Format, list[str]]:
    layouts, header = [], []
    for line in lines:
        if declared := DECLARATION.match(line):
            layouts.append(_Format(declared[1], [field.strip() for field in declared[2].split("|")]))
        elif line.strip() and not line.startswith("##"):
            header = line.lstrip("#").split()
            break
    usable = [own for own in layouts if own.places(GENE_FIELDS) and own.places(CONSEQUENCE_FIELDS)]
    if not usable or not set(SITE_COLUMNS) <= set(header):
        raise DataError(
            f"{name} declares no field CSQ or ANN with genes and consequences; annotate it with VEP --vcf or SnpEff."
        )
    layout = min(usable, key=lambda own: own.key == "ANN")
    note(f"Read genes and consequences from the field {layout.key}.")
    return layout, header


def _by_alt(
    layout: _Format, ref: str, alts: list[str], entries: list[list[str]]
) -> Iterator[tuple[str, list[list[str]]]]:
    """Each ALT's entries. A record that was split after it was annotated still has its other ALTs' too."""
    alleles = [entry[place] for entry in entries for place in layout.places(["Allele"])]
    if len(alts) > 1 and (numbers := layout.places(["ALLELE_NUM"])):
        names, alleles = [str(number + 1) for number in range(len(alts))], [entry[numbers[0]] for entry in entries]
    else:
        spellings = _spellings(layout, ref, alts)
        names = max(spellings, key=lambda own: len(set(own) & set(alleles)))
    if len(alts) == 1 and len(set(alleles)) <= 1 and (len(ref) > 1 or len(alts[0]) > 1 or not alleles):
        return iter([(alts[0], entries)])  # however an indel or a symbolic allele was spelt
    return ((alt, list(itertools.compress(entries, map(own.__eq__, alleles)))) for alt, own in zip(alts, names))


def _spellings(layout: _Format, ref: str, alts: list[str]) -> list[list[str]]:
    """The likeliest first. Where a record has an indel, VEP drops the first base if all its alleles share it."""
    is_trimmed = len({allele[:1] for allele in (ref, *alts)}) == 1 and any(len(alt) != len(ref) for alt in alts)
    trimmed = [alt[1:] or "-" for alt in alts]
    if not is_trimmed:
        return [alts]
    return [trimmed, alts] if "Consequence" in layout.fields else [alts, trimmed]
