"""Public mutational scans, with rows marked for testing."""

import numpy as np
import pandas as pd

from harness import WORK
from helpers import shared

SOURCES = {  # the file, its separator, and its columns of genotypes and phenotypes
    "PSD95 binding": ("fitness_binding.txt", " ", "aa_seq", "fitness"),
    "PSD95 abundance": ("fitness_abundance.txt", " ", "aa_seq", "fitness"),
    "Pab1": ("pab1.tsv", "\t", "variant", "score"),
    "Delta spike": ("delta_BA1_10K.csv", ",", "aa_substitutions", "func_score"),
    "BA.1 spike": ("delta_BA1_10K.csv", ",", "aa_substitutions", "func_score"),
    "GFP": ("amino_acid_genotypes_to_brightness.tsv", "\t", "aaMutations", "medianBrightness"),
    "GB1": ("Wu2016_GB1.csv", ",", "sequences", "fitness"),
    "Omicron": ("Moulana2022_ACE2.csv", ",", "sequences", "fitness"),
    "Lite ParD3": ("Lite2020_ParD3.csv", ",", "sequences", "fitness"),
    "Khan": ("Khan2011Flynn2013_DM25.csv", ",", "sequences", "fitness"),
}
CONDITIONS = {"Delta spike": "Delta-2", "BA.1 spike": "Omicron_BA1-2"}
WILD_TYPES = {"GB1": "VDGV", "Omicron": "0" * 15, "Lite ParD3": "DKE"}


def public(name):
    file, separator, genotype, phenotype = SOURCES[name]
    table = pd.read_csv(shared(f"data/rfa/{file}"), sep=separator, dtype={genotype: str})
    if name in CONDITIONS:
        table = table[table["condition"] == CONDITIONS[name]]
    frame = pd.DataFrame({"genotype": table[genotype].fillna("WT"), "fitness": table[phenotype]})
    return frame.dropna().reset_index(drop=True)


def marked(frame, is_test, name):
    path = WORK / f"{name.replace(' ', '_')}.tsv"
    frame.assign(split=np.where(is_test, "test", "train")).to_csv(path, sep="\t", index=False)
    return path


def mutation_counts(name, frame):
    genotypes = frame["genotype"]
    if name in WILD_TYPES:
        return np.array([sum(map(str.__ne__, genotype, WILD_TYPES[name])) for genotype in genotypes])
    return genotypes.str.count(r"\d+").to_numpy()
