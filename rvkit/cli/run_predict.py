"""`rvkit predict`: from a model file and genotypes to predictions."""

import dataclasses

import numpy as np

from rvkit.cli.options import given
from rvkit.cli.run import Options, Run
from rvkit.errors import DataError, UsageError, listing, plural
from rvkit.files import arrow
from rvkit.files.landscape.genotype_table import Flags, GenotypeColumns, read_genotype_file, read_genotype_table
from rvkit.files.landscape.model import read_model, with_states_from
from rvkit.files.table import Table


def read_genotypes(
    options: Options, has_phenotype: bool, known_sites: tuple[str, ...] = ()
) -> tuple[Table, GenotypeColumns, Flags]:
    """What -i or -g names, for `rfa` as well."""
    flags = Flags(**{f.name: getattr(options, f.name) for f in dataclasses.fields(Flags) if given(f.name)})
    flags = dataclasses.replace(flags, known_sites=known_sites)
    if options.genotypes:
        return *read_genotype_file(options.genotypes, options.separator), flags
    return *read_genotype_table(options.input, options.separator, flags, has_phenotype), flags


def run_predict(options: Options) -> None:
    with Run(options) as run:
        model, ranked = read_model(options.model)
        table, layout, flags = read_genotypes(options, False, model.columns)
        if options.states_from:
            if not ranked:
                raise UsageError("--states-from is for the R scripts' models; model.json knows its states.")
            own = flags if layout.kind == "mutations" else Flags()
            training, columns = read_genotype_table(options.states_from, None, own, has_phenotype=False)
            model = with_states_from(model, columns.read(training, own), training.name)
        genotypes = layout.read(table, flags, fold_case=False)
        try:
            scores, note, notes = model.predict(genotypes)
        except DataError as error:
            raise DataError(f"{table.name}: {error}") from None
        unseen = int(np.count_nonzero(note))
        if ranked and not options.states_from:
            if unseen > max(len(note) / 4, 10) or any("0" in states for states in genotypes.states.values()):
                raise DataError(
                    f"{table.name} does not code states by rank (1, 2, ...), as the R model does; "
                    "name the training genotypes with --states-from."
                )
            run.note("States were read as ranks (1, 2, ...); other codes need --states-from.")
        predicted = np.where(note == 0, model.phenotypes(np.nan_to_num(scores)), np.nan)
        text = arrow.take(arrow.texts(notes), note)
        run.main_table({"genotype": layout.labels(table), "score": scores, "predicted": predicted, "note": text})
        if unseen:
            run.note(f"NA for {plural(unseen, 'genotype')}: {listing((notes[i] for i in np.unique(note) if i), 3)}.")
        run.results |= {"n_genotypes": len(note), "n_unseen": unseen}
        run.finding = f"Predicted {len(note) - unseen:,} of {plural(len(note), 'genotype')}."
