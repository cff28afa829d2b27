"""Gambit's files, and the games of other libraries."""

from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import mads
from mads.models.formats.nfg import nfg_text, parse_nfg
from mads.models.formats.normal_form import from_normal_form, to_normal_form

PAYOFFS = 'NFG 1 R "A \\"quoted\\" title" { "Ann" "Bo" } { 2 3 } "A comment"\n1 2 3 4 5 6 7 8 9 10 1/3 -0.1\n'
OUTCOMES = """NFG 1 R "" { "" "" }
{ { "up" "up" } { "" "b" } }
{ { "win" 1, -1 } { "" 2/3, 5 } }
1 0 2 1
"""
# No two entries are alike, so any transposition shows.
A, B = np.arange(9).reshape(3, 3), 10 + np.arange(9).reshape(3, 3) ** 2
TENSORS = np.arange(72).reshape(3, 2, 3, 4)


def tables(model):
    return [payoff.table.tolist() for payoff in model.payoffs]


def test_the_first_players_action_changes_fastest():
    model = parse_nfg(PAYOFFS)
    assert (model.title, model.names) == ('A "quoted" title', ("Ann", "Bo"))
    assert tables(model) == [[[1, 5, 9], [3, 7, sp.Rational(1, 3)]], [[2, 4], [6, 8], [10, sp.Rational(-1, 10)]]]


def test_outcome_zero_pays_nothing_and_labels_are_made_distinct():
    model = parse_nfg(OUTCOMES)
    assert model.names == ("1", "2")
    assert [agent.actions for agent in model.agents] == [("up", "up (2)"), ("1", "b")]
    assert tables(model) == [[[1, sp.Rational(2, 3)], [0, 1]], [[-1, 0], [5, -1]]]


def test_written_files_read_back():
    model = from_normal_form(list(TENSORS * Fraction(1, 7)), ['a "b"', "c\\", "{"], title="\\")
    copy = parse_nfg(nfg_text(model))
    assert (copy.names, copy.title, tables(copy)) == (model.names, model.title, tables(model))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PAYOFFS.replace(" -0.1", ""), "needs 12 payoffs, but there are 11"),
        (PAYOFFS.replace("1/3", "1/0"), "not finite"),
        (PAYOFFS.replace("{ 2 3 }", "{ 9999 9999 }"), "the limit is"),
        (OUTCOMES.replace("1 0 2 1", "1 0 3 1"), "line 4: an outcome's number must be 0 to 2"),
        ('EFG 2 R "tree"', "extensive form"),
    ],
)
def test_faults_are_named(text, message):
    with pytest.raises(mads.InputError, match=message):
        parse_nfg(text)


@settings(max_examples=400)
@given(
    st.sampled_from([PAYOFFS, OUTCOMES]),
    st.integers(0, 110),
    st.integers(0, 6),
    st.text('{}" \\,\n0123456789/-.eé', max_size=6),
)
def test_a_damaged_file_gives_a_refusal_or_a_model_that_reads_back(text, place, cut, inserted):
    try:
        model = parse_nfg(text[:place] + inserted + text[place + cut :])
    except mads.InputError as error:
        assert str(error).endswith(".")
    else:
        assert tables(parse_nfg(nfg_text(model))) == tables(model)


def assert_same_game(model, arrays):
    assert np.array(to_normal_form(model), dtype=float).tolist() == np.array(arrays, dtype=float).tolist()


def test_nashpy():
    game = pytest.importorskip("nashpy").Game(A, B)
    model = mads.from_game(game, alpha=0.1)
    x, y = np.eye(3)[0], np.eye(3)[2]
    assert [model.payoffs[0].table[0, 2], model.payoffs[1].table[2, 0]] == game[x, y].astype(int).tolist()
    assert_same_game(model, [A, B])


def test_quantecon():
    theory = pytest.importorskip("quantecon.game_theory")
    # A QuantEcon player's rows are its own actions, as ours are.
    assert tables(mads.from_game(theory.NormalFormGame([theory.Player(A), theory.Player(B)]))) == [
        A.tolist(),
        B.tolist(),
    ]
    assert_same_game(mads.from_game(theory.NormalFormGame(np.moveaxis(TENSORS, 0, -1))), TENSORS)


def test_pygambit(tmp_path):
    gambit = pytest.importorskip("pygambit")
    model = mads.from_game(gambit.StrategicGame.from_arrays(*TENSORS))
    assert_same_game(model, TENSORS)
    mads.export(model, tmp_path / "ours.nfg")
    theirs = gambit.read_nfg(str(tmp_path / "ours.nfg"))
    assert_same_game(model, theirs.to_arrays())
    assert_same_game(parse_nfg(theirs.to_nfg()), TENSORS)


def test_open_spiel():
    spiel = pytest.importorskip("pyspiel")
    assert_same_game(mads.from_game(spiel.create_matrix_game(A[:2].tolist(), B[:2].tolist())), [A[:2], B[:2]])
    assert_same_game(mads.from_game(spiel.create_tensor_game(list(TENSORS.astype(float)))), TENSORS)
    assert mads.from_game(spiel.load_game("matrix_rps")).agents[0].actions == ("Rock", "Paper", "Scissors")
    with pytest.raises(mads.InputError, match="no normal-form game"):
        mads.from_game(spiel.load_game("tic_tac_toe"))
