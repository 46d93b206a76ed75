"""A bin as a row of the main table."""

import numpy as np

from rvkit.data.variants import Variants
from rvkit.files.cohort.bins import joined
from rvkit.rare.bins import DEPENDS, MIXED, Bin
from rvkit.rare.cohort import NO_PARTNER
from rvkit.rare.null_models.base import NullModel
from rvkit.results import USUAL_DIGITS, Row

BIN_COLUMNS = (
    *("rank", "score", "size", "features", "carriers", "chi2", "p_value"),
    *("interacts_with", "direction", "case_carriers", "control_carriers", "alleles"),
)
INTERACTION_COLUMNS = ("p_interaction", "partner_allele", "partner_directions")
P_COLUMNS = ("p_value", "p_interaction", "p_burden", "p_bin", "q_value")
DIGITS = {"score": 9, "chi2": 9} | dict.fromkeys(P_COLUMNS, USUAL_DIGITS)
NO_BIN: Row = {"size": 0} | dict.fromkeys(("features", "interacts_with", "alleles", *INTERACTION_COLUMNS[1:]), "")
SIGN_OF_WORD = {"harmful": 1, "higher": 1, "protective": -1, "lower": -1, "depends": DEPENDS}


def direction_word(sign: int, null: NullModel) -> str:
    """Such as `harmful` for cases and controls, and `higher` for a measurement."""
    return "mixed" if sign == MIXED else null.directions.get(sign, "depends")


def bin_row(rank: int, found: Bin, variants: Variants, columns: np.ndarray, null: NullModel) -> Row:
    """`columns` has the variant of each column of the calls that the bin was found in."""
    members, interaction = columns[found.members], found.interaction
    if not len(members):
        return NO_BIN | {"rank": rank}
    row = NO_BIN | {
        "rank": rank,
        "score": found.score,
        "size": len(members),
        "features": joined(variants.names_of(members)),
        "carriers": found.carriers,
        "chi2": found.chi2,
        "p_value": found.p_value,
        "direction": direction_word(found.direction, null) if found.carriers else None,
        "alleles": joined(variants.alleles_of(members, found.flipped)),
        "p_interaction": interaction.p_value,
    }
    if not null.observations.quantitative:
        row |= {"case_carriers": found.case_carriers, "control_carriers": found.carriers - found.case_carriers}
    if interaction.partner != NO_PARTNER:
        partner = columns[[interaction.partner]]
        row["interacts_with"] = variants.names_of(partner)[0]
        row["partner_allele"] = variants.alleles_of(partner, np.array([found.partner_flipped]))[0]
        row["partner_directions"] = ",".join(null.directions.get(sign, "unclear") for sign in interaction.signs)
    return row
