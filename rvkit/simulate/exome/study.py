"""A simulated exome study, as the files that rvkit and regenie read.

Each gene has a random stream of its own, so that it can be drawn again when the .bed is written.
"""

import itertools
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from rvkit.data import arrow
from rvkit.files.cohort.bed_format import BED_MAGIC
from rvkit.results import USUAL_DIGITS, Content, ResultTable, Row
from rvkit.simulate.exome import traits
from rvkit.simulate.exome.architectures import draw_effects
from rvkit.simulate.exome.genes import ANNOTATIONS, LENGTH_SD, Gene, GenePool
from rvkit.simulate.exome.plink import bed_bytes
from rvkit.simulate.exome.samples import Samples
from rvkit.simulate.parameters import SimulationParameters

SAMPLES, GENES, MISSING_CALLS, TRAITS = range(4)  # the random streams
HARMFUL_SHARE = 0.85  # of a disease's genes; a measurement's go up and down alike
AUTOSOMES = 22
REF, ALT = "G", "A"
SIBLINGS_KINSHIP = 0.25


class ExomeStudy:
    """The traits are `level_1`, `disease_1`, `level_2` and so on. Each has causal genes of its own."""

    def __init__(self, parameters: SimulationParameters) -> None:
        self._parameters = parameters
        self.samples = Samples.draw(
            self._stream(SAMPLES), parameters.instances, parameters.populations, parameters.family_size
        )
        self._pool = GenePool(self.samples, parameters.variants, parameters.common_variants, parameters.ld)
        self._rare_genes, self.traits = [self._without_common(self._gene(i)) for i in range(parameters.genes)], {}
        self._planted: list[Row] = []
        self._effects: list[Row] = []
        for number, is_disease in itertools.product(range(1, parameters.traits + 1), (False, True)):
            name = f"{'disease' if is_disease else 'level'}_{number}"
            self.traits[name] = self._trait(self._stream(TRAITS, number, is_disease), name, is_disease)

    @property
    def n_variants(self) -> int:
        """In all genes."""
        return sum(len(gene.annotations) for gene in self._rare_genes)

    @property
    def planted(self) -> ResultTable:
        """Each trait's causal genes."""
        return ResultTable.of_rows(("trait", "set", "architecture", "causal_variants"), self._planted, {})

    def files(self) -> dict[str, Content]:
        """By name."""
        identifiers = {"FID": [f"F{family + 1}" for family in self.samples.family.tolist()]}
        identifiers["IID"] = [f"S{row + 1}" for row in range(len(self.samples))]
        unknown = np.zeros(len(self.samples), np.int8)
        fam = identifiers | {"PAT": unknown, "MAT": unknown, "SEX": self.samples.covariates["sex"], "Y": unknown - 9}
        bim, annotations, sets = [], [], []
        for index, (gene, names) in enumerate(zip(self._rare_genes, self._variant_names)):
            loci = [name.split(":")[:2] for name in names]
            bim += [f"{chrom}\t{name}\t0\t{position}\t{ALT}\t{REF}\n" for name, (chrom, position) in zip(names, loci)]
            labels = (ANNOTATIONS[kind] for kind in gene.annotations)
            annotations += [f"{name}\t{_gene_name(index)}\t{label}\n" for name, label in zip(names, labels)]
            sets.append("\t".join([_gene_name(index), *loci[0], ",".join(names)]) + "\n")
        kinship = {"kinship.kin0": self._kinship(identifiers)} if self.samples.are_related else {}
        return kinship | {
            "exome.bed": self._bed(),
            "exome.bim": "".join(bim),
            "exome.fam": ResultTable(fam, header=False).encode(),
            "annotations.txt": "".join(annotations),
            "sets.txt": "".join(sets),
            "covariates.tsv": ResultTable(identifiers | self.samples.covariates),
            "traits.tsv": ResultTable(identifiers | self.traits),
            "truth.tsv": self.planted,
            "effects.tsv": ResultTable.of_rows(
                ("trait", "set", "variant", "effect"), self._effects, {"effect": USUAL_DIGITS}
            ),
        }

    def _kinship(self, identifiers: dict[str, list[str]]) -> Content:
        """Each pair of siblings, as plink2 writes them."""
        family, size = self.samples.family, self._parameters.family_size
        rows = np.arange(0, len(family), size)[:, None, None] + np.triu_indices(size, 1)
        pairs = rows.swapaxes(0, 1).reshape(2, -1)
        pairs = pairs[:, pairs[1] < len(family)]
        names = {
            f"{name}{number}": arrow.take(arrow.texts(own), side)
            for number, side in enumerate(pairs, 1)
            for name, own in identifiers.items()
        }
        return ResultTable(names | {"KINSHIP": np.full(pairs.shape[1], SIBLINGS_KINSHIP)})

    def _stream(self, *keys: int) -> np.random.Generator:
        return np.random.default_rng([self._parameters.seed, *keys])

    def _gene(self, index: int) -> Gene:
        """A lone gene has exactly the variants that were asked for."""
        return self._pool.draw(self._stream(GENES, index), LENGTH_SD if self._parameters.genes > 1 else 0)

    @staticmethod
    def _without_common(gene: Gene) -> Gene:
        """The common variants have no effect, and their carriers would fill the memory."""
        is_rare = gene.variant_of_copy < gene.n_rare
        return Gene(gene.annotations, gene.n_rare, gene.variant_of_copy[is_rare], gene.sample_of_copy[is_rare])

    @cached_property
    def _variant_names(self) -> list[list[str]]:
        names, positions = [], itertools.count(1)
        for index, gene in enumerate(self._rare_genes):
            chromosome = 1 + index * AUTOSOMES // max(len(self._rare_genes), AUTOSOMES)
            names.append([f"{chromosome}:{next(positions)}:{REF}:{ALT}" for _ in gene.annotations])
        return names

    def _trait(self, rng: np.random.Generator, name: str, is_disease: bool) -> np.ndarray:
        """The architectures take turns, from one trait to the next too."""
        parameters, n = self._parameters, len(self.samples)
        genetic, architectures = np.zeros(n), parameters.architectures
        causal_genes = rng.permutation(parameters.genes)[: parameters.n_causal_genes].tolist()
        for turn, index in enumerate(causal_genes, len(self.traits) // 2 * len(causal_genes)):
            gene, architecture = self._rare_genes[index], architectures[turn % len(architectures)]
            sign = 1 if rng.random() < (HARMFUL_SHARE if is_disease else 0.5) else -1
            effects = draw_effects(rng, gene, architecture, n, sign, parameters.prevalence if is_disease else None)
            np.add.at(genetic, gene.sample_of_copy, effects[gene.variant_of_copy])
            where, causal = {"trait": name, "set": _gene_name(index)}, np.flatnonzero(effects)
            self._planted.append(where | {"architecture": architecture, "causal_variants": len(causal)})
            self._effects += [where | {"variant": self._variant_names[index][v], "effect": effects[v]} for v in causal]
        if is_disease:
            return traits.disease(rng, self.samples, genetic, parameters.prevalence, parameters.missing > 0)
        return traits.measurement(rng, self.samples, genetic, parameters.skew, parameters.missing > 0)

    def _bed(self) -> Iterator[bytes]:
        yield BED_MAGIC
        for index in range(self._parameters.genes):
            rng = self._stream(MISSING_CALLS, index)
            yield from bed_bytes(rng, self._gene(index), self.samples, self._parameters.missing)


def _gene_name(index: int) -> str:
    return f"GENE{index + 1}"
