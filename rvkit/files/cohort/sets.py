"""Gene sets: set/variant pairs, regenie's set list, or SAIGE's group file."""

from rvkit.errors import DataError, listing
from rvkit.files import spelling
from rvkit.files.reader import concatenate, parse_blocks
from rvkit.files.text import content_lines, display_name, read_blocks, words

SET_NAMES = {"set", "set_id", "setid", "set_name", "gene", "gene_id", "gene_name", "group", "region"}
VARIANT_NAMES = {
    "variant",
    "variants",
    "variant_id",
    "var",
    "snp",
    "snp_id",
    "snpid",
    "id",
    "rsid",
    "marker",
    "feature",
}
SAIGE_KINDS = ("var", "anno", "weight")
Annotated = dict[str, list[tuple[str, str | None]]]  # each set's variants and their annotations


def read_sets(path: str, annotations: tuple[str, ...] | None) -> dict[str, list[str]]:
    """Each set's variants, in the file's order."""
    name, text = display_name(path), "".join(read_blocks(path))
    lines = [(number, words(line)) for number, line in content_lines(text, name)]
    if 2 * sum(len(items) > 2 and items[1].lower() in SAIGE_KINDS for _, items in lines) > len(lines):
        sets = _saige(name, lines)
    elif 2 * sum(_is_regenie(items) for _, items in lines) >= len(lines):
        sets = _regenie(name, lines)
    else:
        sets = _pairs(name, text, bool(annotations))
    wanted = {annotation.casefold() for annotation in annotations or ()}
    present = {annotation.casefold() for members in sets.values() for _, annotation in members if annotation}
    if wanted - present:
        has = f"it has {listing(sorted(present), 12)}" if present else "give SAIGE's group file, or a third column"
        raise DataError(f"{name} has no annotation {listing(sorted(wanted - present))}; {has}.")
    return {
        set_name: [variant for variant, annotation in members if not wanted or (annotation or "").casefold() in wanted]
        for set_name, members in sets.items()
    }


def _is_regenie(items: list[str]) -> bool:
    return len(items) > 3 and items[2].isdigit() and len(items[1]) < 12


def _saige(name: str, lines: list[tuple[int, list[str]]]) -> Annotated:
    sets: Annotated = {}
    for number, (set_name, *rest) in lines:
        kind, values = "".join(rest[:1]).lower(), rest[1:]
        if kind == "var" and set_name not in sets:
            sets[set_name] = [(variant, None) for variant in values]
        elif kind in ("anno", "weight") and len(values) == len(sets.get(set_name, ())):
            if kind == "anno":
                sets[set_name] = [(variant, value) for (variant, _), value in zip(sets[set_name], values)]
        elif sets or kind in SAIGE_KINDS:
            raise DataError(f"{name}, line {number} does not fit: a set has one 'var' line, then one 'anno' as long.")
    return sets


def _regenie(name: str, lines: list[tuple[int, list[str]]]) -> Annotated:
    sets: Annotated = {}
    for number, items in lines:
        if _is_regenie(items):
            sets.setdefault(items[0], []).extend((variant, None) for variant in items[3:])
        elif sets:
            raise DataError(f"{name}, line {number} is not a set, a chromosome, a position and variants; correct it.")
    return sets


def _pairs(name: str, text: str, annotated: bool) -> Annotated:
    table = concatenate(parse_blocks([text], name))
    keys = set(map(spelling.name_key, table.row(0)))
    if keys & (SET_NAMES | VARIANT_NAMES) or (table.width > 2 and not table.row(0)[0]):
        table = table.with_header().without_row_names()
    if table.width != 2 and not (table.width == 3 and (annotated or table.header)):
        raise DataError(f"{name} is neither regenie's nor SAIGE's format; give one set and one variant on each line.")
    first = table.find(*sorted(SET_NAMES)) or 0
    columns = [first, *(column for column in range(table.width) if column != first)]
    sets: Annotated = {}
    for row, (set_name, variant, *annotation) in enumerate(zip(*map(table.strings, columns))):
        if not set_name or not variant:
            raise table.error(row, columns[bool(set_name)], "is empty; give a set and a variant on each line")
        sets.setdefault(set_name, []).append((variant, annotation[0] if annotation else None))
    return sets
