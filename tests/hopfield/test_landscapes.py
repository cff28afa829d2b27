from fractions import Fraction
from itertools import combinations, product

import numba
import numpy as np
import pytest

import hopfield
from hopfield.energy import search
from hopfield.energy.kinds import energy_of
from hopfield.landscapes.chains import descent
from hopfield.landscapes.chains.absorption import Absorption
from hopfield.networks.states import decode
from hopfield.updates.rules import TIES, UPDATES, UpdateRule
from mads.common.errors import ComputationError, InputError
from tests.hopfield.oracle import Oracle, random_case, spell
from tests.hopfield.samples import from_signs

RULES = list(product(UPDATES, TIES))
KINDS = list(product((True, False), repeat=2))


def basins_of(landscape):
    return {frozenset(attractor.states): attractor.basin for attractor in landscape.attractors}


def ring(size, last=1):
    weights = np.roll(np.eye(size), 1, axis=1)
    weights[-1, 0] = last
    return weights


@pytest.mark.parametrize(("update", "ties"), RULES)
def test_every_rule_agrees_with_the_oracle(update, ties):
    stream = np.random.default_rng(RULES.index((update, ties)))
    for size, kind in product((1, 2, 3, 4, 5, 5), KINDS):
        case = random_case(stream, size, *kind)
        network, expected = hopfield.from_weights(*case), Oracle(*case).basins(update, ties)
        found = hopfield.landscape(network, update=update, ties=ties)
        assert basins_of(found) == pytest.approx(expected, abs=1e-11), case
        exact = hopfield.landscape(network, update=update, ties=ties, fractions=True)
        assert {frozenset(a.states): a.fraction for a in exact.attractors} == expected, case


@pytest.mark.parametrize(("update", "ties"), RULES)
def test_a_given_start_ends_where_the_oracle_says(update, ties):
    stream = np.random.default_rng(100 + RULES.index((update, ties)))
    for kind in KINDS:
        case = random_case(stream, 5, *kind)
        for start, fate in list(Oracle(*case).fates(update, ties).items())[::3]:
            found = hopfield.landscape(hopfield.from_weights(*case), update=update, ties=ties, start=start)
            assert basins_of(found) == pytest.approx(dict(fate), abs=1e-11), (case, start)


@pytest.mark.parametrize(("update", "ties"), RULES)
def test_sampling_finds_true_attractors_with_their_basins(update, ties):
    stream = np.random.default_rng(200 + RULES.index((update, ties)))
    for kind in KINDS:
        network = hopfield.from_weights(*random_case(stream, 6, *kind))
        exact = basins_of(hopfield.landscape(network, update=update, ties=ties))
        sampled = hopfield.landscape(network, update=update, ties=ties, samples=600, seed=1)
        assert not sampled.exact
        assert basins_of(sampled).keys() <= exact.keys()
        for states, basin in exact.items():
            assert abs(basins_of(sampled).get(states, 0) - basin) <= 4.5 * np.sqrt(basin * (1 - basin) / 600) + 1e-9


def test_sampled_intervals_are_clopper_pearson():
    (only,) = hopfield.landscape(hopfield.from_weights([[0]], [1]), samples=100).attractors
    assert only.interval == pytest.approx((0.025 ** (1 / 100), 1))


def test_runs_that_never_settle_are_counted_apart():
    network = hopfield.random_games(60, seed=1, symmetric=False)
    sampled = hopfield.landscape(network, samples=3)
    assert (sampled.attractors, sampled.unsettled) == ((), 1)
    assert "no attractor" in str(sampled)


@pytest.mark.parametrize("ties", ["stay", "plus"])
@pytest.mark.parametrize("network", [hopfield.random_games(13, seed=1), hopfield.gaussian(14), hopfield.sparse(12)])
def test_the_fast_method_agrees_with_the_general_one(network, ties):
    general = Absorption(network, UpdateRule("random", ties))
    fast = descent.Descent(energy_of(network), ties, mirrored=ties == "stay")
    assert sorted(general.members) == list(fast.members)
    assert fast.basins()[0] == pytest.approx(general.basins()[0][general.members.argsort()], abs=1e-12)


def test_basins_depend_neither_on_threads_nor_on_the_order_of_the_pass(monkeypatch):
    chain = descent.Descent(energy_of(hopfield.gaussian(15, seed=2)), "stay", mirrored=True)
    expected = chain.basins()[0]
    monkeypatch.setattr(descent, "_STATES_AT_ONCE", 100)
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 5)
    np.random.default_rng(0).shuffle(chain._order)
    assert (chain.basins()[0] == expected).all()


def test_ties_to_plus_favour_plus_in_a_ferromagnet():
    found = hopfield.landscape(hopfield.load(1 - np.eye(5)), ties="plus", fractions=True)
    assert {a.states[0]: a.fraction for a in found.attractors} == {"+++++": Fraction(11, 16), "-----": Fraction(5, 16)}


def test_decimal_weights_tie_exactly():
    network = hopfield.load([[0, 0.1, 0.2, -0.3], [0.1, 0, 1, 1], [0.2, 1, 0, 1], [-0.3, 1, 1, 0]])
    found = {a.states[0]: (a.basin, a.energy, a.strict) for a in hopfield.landscape(network).attractors}
    assert found["++++"] == (pytest.approx(59 / 192), -3, False)
    assert found["+---"] == (pytest.approx(37 / 192), -3, False)


def test_coin_tosses_join_a_frustrated_ring_into_one_plateau():
    weights = ring(6, last=-1)
    (plateau,) = hopfield.landscape(hopfield.load(weights + weights.T), ties="coin").attractors
    assert (plateau.kind, len(plateau.states), plateau.energy, plateau.basin) == ("plateau", 12, -4, 1)
    assert plateau.nash
    assert not plateau.strict


def test_a_cycle_is_listed_in_running_order_and_has_no_energy():
    found = hopfield.landscape(hopfield.load(ring(3)), update="synchronous", start="+--")
    (cycle,) = found.attractors
    assert (cycle.kind, cycle.states, cycle.energy, cycle.nash) == ("cycle", ("+--", "--+", "-+-"), None, False)


def test_the_optimum_need_not_have_the_largest_basin():
    found = hopfield.landscape(from_signs("+-+++-++- -+-++-+- --+-+-- ----++ +-+++ -++- --+ ++ -"))
    assert [a.energy for a in found.attractors] == [-21, -21, -19, -19, -15, -15]
    assert found.basins[::2] == pytest.approx([0.20665447246715546, 0.24388494683420764, 0.04946058069863693])


@pytest.mark.parametrize(("symmetric", "fields"), KINDS)
def test_minima_and_the_optimum_agree_with_a_scan_of_all_states(symmetric, fields, monkeypatch):
    monkeypatch.setattr(search, "_AGENTS_PER_TASK", 3)
    stream = np.random.default_rng(3)
    networks = [hopfield.from_weights(*random_case(stream, size, symmetric, fields)) for size in (1, 2, 7, 12, 15)]
    networks.append(hopfield.from_weights(hopfield.gaussian(16).weights, stream.normal(size=16) * fields))
    for network in networks:
        spins = decode(np.arange(2**network.size), network.size)
        expected = spins[(network.margins(spins) >= 0).all(axis=1)]
        assert sorted(m.state for m in hopfield.minima(network).minima) == sorted(map(spell, expected))
        assert not network.symmetric or energy_of(network).lowest_level() == network.levels(spins).min()


def test_minima_of_a_long_ring_follow_the_lucas_numbers():
    # No agent may sit between two broken links, and broken links come in pairs: L(n) + 2 cos(2 pi n / 3) states.
    weights = ring(24)
    assert len(hopfield.minima(hopfield.load(weights + weights.T)).minima) == 103682 + 2


def test_minima_reach_beyond_32_agents():
    assert [m.state for m in hopfield.minima(hopfield.from_weights(np.zeros((44, 44)), [1] * 44)).minima] == ["+" * 44]


@pytest.mark.parametrize("fields", [False, True])
def test_saddles_agree_with_the_oracle(fields):
    stream = np.random.default_rng(4)
    for size in (1, 3, 5, 5, 6, 6):
        case = random_case(stream, size, True, fields)
        oracle, found = Oracle(*case), hopfield.barriers(hopfield.from_weights(*case))
        assert len(found.merges) == len(oracle.minima()) - 1
        for first, second in list(combinations(oracle.minima(), 2))[:8]:
            assert found.saddle(first, second) == pytest.approx(oracle.saddle(first, second)), case


def test_a_ferromagnet_must_split_evenly_to_reverse():
    assert hopfield.barriers(hopfield.load(1 - np.eye(12))).barrier("+" * 12, "-" * 12) == 2 * 6 * 6


def test_stored_patterns_are_told_from_their_mixtures():
    patterns = ["++++++++--------", "++++----++++----", "++--++--++--++--"]
    recalls = {a.states[0]: a.recall for a in hopfield.landscape(hopfield.hebbian(patterns)).attractors}
    assert recalls[patterns[1]] == "pattern 2"
    assert recalls["--------++++++++"] == "reversed 1"
    assert recalls["++++++--++------"] == "mixture +1 +2 +3"
    assert sum(recall.startswith("mixture") for recall in recalls.values()) == 8


@pytest.mark.parametrize(
    ("state", "recall"), [("+" * 19 + "-", "near 1"), ("-" * 19 + "+", "near reversed 1"), ("+-" * 10, "spurious")]
)
def test_other_states_are_near_a_pattern_or_spurious(state, recall):
    network = hopfield.from_weights(np.zeros((20, 20)), [1 if s == "+" else -1 for s in state], patterns=["+" * 20])
    assert hopfield.minima(network).minima[0].recall == recall


@pytest.mark.parametrize(
    ("size", "options", "words"),
    [
        (60, {}, "60 agents would need 6.92 EB.*--starts"),
        (2000, {"ties": "coin"}, "about 10\\^6.. bytes"),
        (15, {"fractions": True}, "stop at 14"),
        (4, {"update": "randon"}, "Did you mean 'random'"),
        (4, {"start": "+-+"}, "not a state of 4 agents"),
        (4, {"samples": 0}, "from 1 to"),
        (4, {"samples": 5, "seed": -1}, "not a seed"),
    ],
)
def test_bad_requests_are_refused(size, options, words):
    with pytest.raises(InputError, match=words):
        hopfield.landscape(hopfield.random_games(size), **options)


def test_too_many_moves_are_refused(monkeypatch):
    monkeypatch.setenv("HOPFIELD_MEMORY_GB", "0.1")
    with pytest.raises(InputError, match="moves of 16 agents"):
        hopfield.landscape(hopfield.load(np.zeros((16, 16))), update="synchronous", ties="coin")


def test_too_many_minima_are_refused():
    with pytest.raises(ComputationError, match="too many to list"):
        hopfield.minima(hopfield.load(np.zeros((40, 40))))
