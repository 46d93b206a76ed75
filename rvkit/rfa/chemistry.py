"""Which states a library's sites could have, and how alike amino acids are."""

from collections.abc import Iterable, Sequence

import numpy as np

# Hydropathy (Kyte and Doolittle 1982), volume in cubic angstroms (Zamyatnin 1972) and charge at pH 7.
# The order is that of heat maps: positive, negative, polar, special, aliphatic, aromatic.
AMINO_ACIDS = {
    "H": (-3.2, 153.2, 0.1),
    "K": (-3.9, 168.6, 1),
    "R": (-4.5, 173.4, 1),
    "D": (-3.5, 111.1, -1),
    "E": (-3.5, 138.4, -1),
    "N": (-3.5, 114.1, 0),
    "Q": (-3.5, 143.8, 0),
    "S": (-0.8, 89.0, 0),
    "T": (-0.7, 116.1, 0),
    "C": (2.5, 108.5, 0),
    "G": (-0.4, 60.1, 0),
    "P": (-1.6, 112.7, 0),
    "A": (1.8, 88.6, 0),
    "V": (4.2, 140.0, 0),
    "I": (4.5, 166.7, 0),
    "L": (3.8, 166.7, 0),
    "M": (1.9, 162.9, 0),
    "F": (2.8, 189.9, 0),
    "Y": (-1.3, 193.6, 0),
    "W": (-0.9, 227.8, 0),
}
DNA, RNA = "ACGT", "ACGU"
STOP = "*"
NO_RESIDUE = {STOP, "-", ".", "X"}
SIMILARITY_WIDTH = 1.5  # standard deviations of a property
N_PROFILES = 8


def is_protein(states: Iterable[str]) -> bool:
    """Whether these are amino acids, and could not be bases."""
    letters = set(states) - NO_RESIDUE
    return letters <= set(AMINO_ACIDS) and not letters <= set(DNA + "N")


def alphabet_of(states: Iterable[str]) -> tuple[str, ...]:
    """These states and, if they are amino acids or bases, the rest of their kind. Like ones stand together."""
    seen = set(states)
    letters = seen - NO_RESIDUE
    kind: Iterable[str] = next((bases for bases in (DNA, RNA) if letters <= set(bases)), "")
    if is_protein(seen):
        kind = AMINO_ACIDS
    return (*kind, *sorted(seen - set(kind), key=lambda state: (len(state), state)))


def profiles(alphabet: Sequence[str]) -> np.ndarray:
    """States x profiles: smooth functions of the three properties, which are 0 for what is no amino acid.

    They are the leading principal components of the similarity exp(-distance^2 / 2 width^2), so that a sum
    of them with independent normal weights has about that covariance. Its mean variance is 1.
    """
    if not is_protein(alphabet):
        return np.zeros((len(alphabet), 0))
    properties = np.array(list(AMINO_ACIDS.values()))
    properties /= properties.std(axis=0)
    similarity = np.exp(-((properties[:, None] - properties) ** 2).sum(axis=2) / (2 * SIMILARITY_WIDTH**2))
    centring = np.eye(len(properties)) - 1 / len(properties)
    variances, axes = np.linalg.eigh(centring @ similarity @ centring)
    leading = np.argsort(-variances)[:N_PROFILES]
    components = axes[:, leading] * np.sqrt(variances[leading] / variances[leading].sum() * len(axes))
    of_letter = dict(zip(AMINO_ACIDS, components))
    return np.array([of_letter.get(state, np.zeros(N_PROFILES)) for state in alphabet])
