"""Mutation lists and model files."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rvkit
from rvkit.data.landscape import Genotypes
from rvkit.errors import DataError
from rvkit.files.landscape.model import read_model, to_json, to_r
from rvkit.files.landscape.mutations import LETTERS, from_mutations
from rvkit.files.reader import concatenate, parse_blocks
from rvkit.parameters import plugin_names
from rvkit.rfa.design.space import up_to_order
from rvkit.rfa.links.base import link_named
from rvkit.rfa.model import Model
from rvkit.rfa.scoring import score

from helpers import ROOT

LINKS = {name: link_named(name) for name in plugin_names("rvkit.rfa.links")}
LONG = {letter: name.title() for name, letter in reversed(LETTERS.items())}
SPELLINGS = [
    lambda a, position, b: f"{a}{position}{b}",
    lambda a, position, b: f"{a}{position}{b}".lower(),
    lambda a, position, b: f"S{a}{position}{b}",
    lambda a, position, b: f"p.{LONG[a]}{position}{LONG[b]}",
]


def sequences(lists, first_position, wild_type):
    table = concatenate(parse_blocks(["".join(f"{cell}\t1\n" for cell in lists)], "table", "\t"))
    genotypes = from_mutations(table, 0, first_position, wild_type)
    return ["".join(states[code] for states, code in zip(genotypes.states.values(), row)) for row in genotypes.codes.T]


@given(
    st.lists(st.text("ASDT*", min_size=12, max_size=12), min_size=2, max_size=5),
    st.integers(0, 1),
    st.sampled_from([":", ";", ",", " ", "/", "+", ", "]),
    st.sampled_from(SPELLINGS),
    st.sampled_from(["", "WT", "wt"]),
)
def test_mutation_lists_give_back_their_sequences(wanted, first, separator, spell, unchanged):
    lists = [
        separator.join(spell(a, i + first, b) for i, (a, b) in enumerate(zip(wanted[0], sequence)) if a != b)
        or unchanged
        for sequence in wanted
    ]
    assert sequences(lists, first, wanted[0]) == wanted


def test_a_wrong_first_position_is_pointed_out():
    with pytest.raises(DataError, match=r"position 1 is K.*`first_position=0`"):
        sequences(["A1D"], None, "KAG")
    assert sequences(["A1D"], 0, "KAG") == ["KDG"]


@pytest.mark.parametrize(
    ("lists", "cause"), [(["A1D", "K1E"], "earlier"), (["A1D:A1E"], "twice"), (["A1"], "no mutation")]
)
def test_contradictory_mutations_are_errors(lists, cause):
    with pytest.raises(DataError, match=cause):
        sequences(lists, None, None)


@given(
    st.lists(st.integers(2, 4), min_size=1, max_size=4), st.integers(1, 4), st.sampled_from(list(LINKS)), st.booleans()
)
def test_model_files_round_trip(tmp_path_factory, n_states, order, link, binary):
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("model") / "model"
    n_states = [2] * len(n_states) if binary else n_states
    states = {site + 1: tuple("1234"[:count]) for site, count in enumerate(n_states)}
    space, bounds = up_to_order(n_states, order, binary), (0, 1) if link == "none" else rng.random(2).tolist()
    shape = rng.normal(size=LINKS[link].n_shape)
    model = Model(states, tuple(states), space, 0.1, rng.normal(size=space.size), LINKS[link], *bounds, shape)
    genotypes = Genotypes(states, np.array([rng.integers(count, size=20) for count in n_states], np.uint8))
    for write in (to_json, to_r) if link in ("none", "sigmoid") else (to_json,):
        path.write_text(write(model))
        again = read_model(str(path))[0]
        assert (score(again, genotypes).predicted == score(model, genotypes).predicted).all()


def test_format_version_1_opens():
    model, _ = read_model(str(ROOT / "tests/stored/model-1.json"))
    codes = np.array([[0, 1, 2], [0, 0, 0], [1, 1, 1]], np.uint8)
    scored = score(model, Genotypes({1: ("A", "C", "W"), 2: ("K",), 3: ("D", "E")}, codes))
    assert scored.scores[:2].tolist() == [0.5 - 1 + 0.25 - 2, 0.5 + 1 + 0.25 + 2]
    assert np.isnan(scored.scores[2]) and np.isnan(scored.sd).all()


def test_format_version_2_opens():
    path, genotypes = ROOT / "tests/stored/model-2.json", ["WT", "A1C:D2C", "A1C:D2C:D4A", "C3W"]
    found = rvkit.predict(path, genotypes).predictions
    assert found["predicted"].tolist() == pytest.approx([0.869244, 0.166847, 0.414482, 0.790119], abs=1e-6)
    assert found["sd"].tolist() == pytest.approx([0.016731, 0.041422, 0.113637, 0.084547], abs=1e-6)
    assert rvkit.predict(path, top=1, max_mutations=3).predictions["genotype"].tolist() == ["A1D:C3A:D4C"]


@pytest.mark.parametrize(
    ("change", "cause"), [(('n": 1', 'n": 3'), "upgrade rvkit"), (("[2.0]", "[]"), "not a whole model")]
)
def test_newer_and_damaged_models_are_refused(tmp_path, change, cause):
    (tmp_path / "m").write_text((ROOT / "tests/stored/model-1.json").read_text().replace(*change))
    with pytest.raises(DataError, match=cause):
        read_model(str(tmp_path / "m"))
