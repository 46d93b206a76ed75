"""Passes over the genotypes that find, term by term, the cell that each one falls in."""

import numpy as np

from rvkit.rfa.design.space import Space
from rvkit.runtime.jit import helper, kernel

TERMS_PER_CALL = 200  # keeps each call short enough for Ctrl-C
_SPACE = "u1[:, ::1], i8[:, ::1], i8[::1], b1"


@helper
def _locate(genotypes: np.ndarray, sites: np.ndarray, n_states: np.ndarray, parity: bool, cell: np.ndarray) -> int:
    """Fill in each genotype's cell, and return the number of cells. By parity, 1 is a product of -1."""
    n_cells = 1
    for i in range(len(cell)):
        cell[i] = 0
    for site in sites:
        if site >= 0:
            states, q = genotypes[site], np.uint32(n_states[site])
            n_cells *= n_states[site]
            if parity:
                for i in range(len(cell)):
                    cell[i] ^= states[i] ^ 1
            else:
                for i in range(len(cell)):
                    cell[i] = cell[i] * q + states[i]
    return 2 if parity else n_cells


@kernel(f"void({_SPACE}, i8[::1], u1[::1], i8[::1], b1[::1])")
def _count(
    genotypes: np.ndarray,
    terms: np.ndarray,
    n_states: np.ndarray,
    binary: bool,
    starts: np.ndarray,
    marked: np.ndarray,
    carriers: np.ndarray,
    reached: np.ndarray,
) -> None:
    """The loop of `carriers`, for some terms."""
    cell = np.empty(genotypes.shape[1], np.uint32)
    for t in range(len(terms)):
        n_cells = _locate(genotypes, terms[t], n_states, False, cell)
        counts = np.zeros(2 * n_cells, np.int64)
        for i in range(len(cell)):
            counts[np.uint32(2 * cell[i] + marked[i])] += 1
        for c in range(n_cells):
            column = starts[t] if binary else starts[t] + c
            carriers[column] = counts[2 * c] + counts[2 * c + 1]
            reached[column] &= counts[2 * c + 1] > 0


@kernel(f"i8({_SPACE}, i8[::1], i8[::1], f8[::1], f8[::1], u4[::1], i8)")
def _list_rows(
    genotypes: np.ndarray,
    terms: np.ndarray,
    n_states: np.ndarray,
    binary: bool,
    starts: np.ndarray,
    ends: np.ndarray,
    scale: np.ndarray,
    offset: np.ndarray,
    rows: np.ndarray,
    filled: int,
) -> int:
    """Append the terms' columns; if `rows` is empty, only measure them."""
    cell = np.empty(genotypes.shape[1], np.uint32)
    for t in range(len(terms)):
        n_cells = _locate(genotypes, terms[t], n_states, binary, cell)
        place = np.zeros(n_cells, np.int64)
        if binary:
            odd = 0
            for i in range(len(cell)):
                odd += cell[i]
            place[0], place[1] = len(cell) - odd, odd
        else:
            for i in range(len(cell)):
                place[cell[i]] += 1
        major = 0 if binary else -1
        for c in range(n_cells):
            if 2 * place[c] > len(cell):
                major = c
        for c in range(n_cells):
            column = starts[t] if binary else starts[t] + c
            size = place[c]
            if c == major:  # stored as the rows that lack it; under parity, that is the only column
                size = len(cell) - size
                offset[column] = 1 - 2 * major if binary else 1
                scale[column] = 4 * major - 2 if binary else -1
            elif binary:
                continue
            place[c] = filled
            filled += size
            ends[column] = filled
        if len(rows) and not binary:
            for i in range(len(cell)):
                if cell[i] != major:
                    rows[place[cell[i]]] = i
                    place[cell[i]] += 1
        if len(rows) and major >= 0:
            at, stop = place[major], ends[starts[t] if binary else starts[t] + major]
            for i in range(len(cell)):
                if at < stop:
                    rows[at] = i
                    at += cell[i] != major
    return filled


def carriers(space: Space, genotypes: np.ndarray, marked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many genotypes carry each effect's states, and whether a marked one does.

    A binary effect belongs to every cell of its term, so each cell needs a marked genotype.
    """
    counts, reached = np.zeros(space.size, np.int64), np.ones(space.size, bool)
    for arguments in _batches(space, genotypes):
        _count(*arguments, marked.astype(np.uint8), counts, reached)
    return counts, reached


def sparse_columns(space: Space, genotypes: np.ndarray) -> tuple[np.ndarray, ...]:
    """(indptr, rows, scale, offset): column j is offset[j], plus scale[j] in rows[indptr[j]:indptr[j + 1]]."""
    indptr, scale, offset = np.zeros(space.size + 1, np.int64), np.ones(space.size), np.zeros(space.size)

    def fill(rows: np.ndarray) -> np.ndarray:
        filled = 0
        for arguments in _batches(space, genotypes):
            filled = _list_rows(*arguments, indptr[1:], scale, offset, rows, filled)
        return rows

    fill(np.empty(0, np.uint32))
    return indptr, fill(np.empty(indptr[-1], np.uint32)), scale, offset


def most_entries(space: Space, genotypes: np.ndarray) -> int:
    """An upper bound on the length of `rows` in `sparse_columns`, found at once."""
    n = genotypes.shape[1]
    unusual = np.array([*(n - np.bincount(site).max() for site in genotypes), 0])[space.site_matrix].sum(axis=1)
    return int((np.minimum(unusual, n // 2) if space.binary else np.minimum(2 * unusual, n)).sum())


def _batches(space: Space, genotypes: np.ndarray) -> list[tuple[np.ndarray, np.ndarray, np.ndarray, bool, np.ndarray]]:
    n_states = np.array(space.n_states, np.int64)
    return [
        (genotypes, space.site_matrix[t : t + TERMS_PER_CALL], n_states, space.binary, space.starts[t:])
        for t in range(0, len(space.terms), TERMS_PER_CALL)
    ]
