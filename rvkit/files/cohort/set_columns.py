"""The columns of a table of sets or of annotations."""

from collections.abc import Iterable

from rvkit.data import arrow
from rvkit.files.columns import Role
from rvkit.files.header import named
from rvkit.files.table import Table

SET = Role("the sets", ("set", "set_id", "setid", "set_name"), ("gene", "gene_id", "gene_name", "group", "region"))
VARIANT = Role(
    "the variants",
    ("variant", "variants", "variant_id", "var", "marker", "feature"),
    ("snp", "snp_id", "snpid", "id", "rsid"),
)
ANNOTATION = Role("the annotations", ("annotation", "anno"), ("consequence", "category", "effect"))
GENE_SYMBOL = "SET"  # a gene's name, and so not by itself a sign of a header


def is_column_name(cell: str) -> bool:
    """Whether it announces sets or variants."""
    return cell != GENE_SYMBOL and named([*SET.all_names, *VARIANT.all_names])(cell)


def require_filled(table: Table, columns: Iterable[int]) -> None:
    """Refuse a line without its set or its variant."""
    for column in columns:
        if not (lengths := arrow.lengths(table.column(column))).all():
            raise table.error(lengths.argmin(), column, "is empty; give a set and a variant on each line")
