"""Each claim of proof is withdrawn when one of its hypotheses is broken, and none that remains can be refuted."""

from dataclasses import replace

import numpy as np
import pytest

import mads
from mads import Agent, Model, Payoff, Reward, Variable
from mads.analysis.equilibria import proof
from mads.analysis.equilibria.exact import indifference
from mads.present.plots.orbits import portraits
from tests.mads.analysis.claims.oracle import false_claims
from tests.mads.analysis.claims.samples import KINDS, sample

BOLTZMANN_MAP = "x^(1 - k)*exp(reward)/sum(x^(1 - k)*exp(reward)) - x"
SEEDS = [(kind, seed) for kind in KINDS for seed in (2, 3, 5)]


def population(*formulas, rule="replicator", time="continuous", variables=(), **rates):
    agent = Agent("X", list("abc"[: len(formulas)]), rule=rule, **rates)
    return Model([agent], rewards=[Reward("X", formulas)], time=time, variables=variables)


def by_state(model, **options):
    return {tuple(point.state.flat.tolist()): point for point in mads.fixed_points(model, **options)}


def found_in(kind, seed, folder):
    path, drawn = folder / "sample.toml", sample(kind, seed)
    path.write_text(drawn.text)
    return drawn, mads.fixed_points(path, faces=bool(seed % 2))


@pytest.mark.parametrize(("kind", "seed"), SEEDS)
def test_an_independent_judge_refutes_no_claim(kind, seed, tmp_path):
    assert not list(false_claims(*found_in(kind, seed, tmp_path), with_faces=bool(seed % 2)))


def test_the_judge_sees_planted_faults(tmp_path):
    drawn, found = found_in("roles", 1, tmp_path)
    first, *others = found
    flipped = replace(first, spectrum=replace(first.spectrum, signs=-first.spectrum.signs))
    (_, elsewhere) = found_in("roles", 3, tmp_path)
    for points, fault in [(others, "missing"), ([flipped, *others], "not unstable"), (elsewhere, "is not 0")]:
        assert any(fault in claim for claim in false_claims(drawn, replace(found, fixed_points=points), True))


# An exact fixed point: the field goes to 0 on every way in.


@pytest.mark.parametrize(
    ("model", "corner"),
    [
        (population("0", "1/X[b]"), (1, 0)),
        (population("1/X[b]", "0"), (1, 0)),
        (population("0", "-log(X[b])", time="discrete"), (1, 0)),
        (population("0", "1/sqrt(X[b])", time="discrete"), (1, 0)),
        (population("0", "X[b]/(X[b] + X[c])^2", "-1"), (1, 0, 0)),
        (population("2", "X[a]/(X[a] + X[c])", "-1", rule="smith"), (0, 1, 0)),
        (population("X[b]", "1", rule="x*(reward/mean(reward) - 1)"), (1, 0)),
    ],
)
def test_a_corner_at_which_the_field_is_not_zero_is_not_listed(model, corner):
    assert corner not in by_state(model)


def test_a_corner_that_rests_along_rays_alone_is_neither_exact_nor_in_a_whole_list():
    found = mads.fixed_points(population("0", "log(X[c])", "-1"))
    (corner,) = (point for point in found if point.state.flat[0] == 1)
    assert (corner.status, corner.exact_state, found.complete) == ("numerical", None, False)
    assert any("Whether play rests at X = (1.0000, 0, 0)" in doubt for doubt in found.undecided)


def test_a_map_that_forgets_more_than_all_has_no_fixed_corner():
    model = Model([Agent("X", 2)], [Payoff("X", [], [0, 0])], {"k": 3}, rule=BOLTZMANN_MAP, time="discrete")
    assert list(by_state(model, faces=True)) == [(0.5, 0.5)]


def test_a_variable_whose_change_has_no_limit_spoils_a_corner():
    follower = Variable("v", "X[b]/(X[b] + X[c]) - v", 0.3, (0, 1))
    found = mads.fixed_points(population("1", "0", "0", variables=[follower]))
    assert not any(point.status == "exact" and point.state["X"][0] == 1 for point in found)


def test_an_exact_state_that_moves_withdraws_the_list(monkeypatch):
    wrong = [frozenset({(0, 1, 4), (1, 3, 4)})]
    monkeypatch.setattr(indifference, "rest_sets", lambda *_: [wrong])
    found = mads.fixed_points(mads.one_population(np.eye(2)))
    assert len(found) == 2 and not found.complete


# Stability across a face: the rewards and the memory loss count together.


@pytest.mark.parametrize(("weight", "stability"), [(2, "stable"), ("1/2", "unstable"), (-1, "unstable")])
@pytest.mark.parametrize("time", ["continuous", "discrete"])
def test_a_logarithm_can_outweigh_memory_loss(weight, stability, time):
    """The log odds obey z' = (weight - 1) z / 4."""
    model = population(f"{weight}*log(X[a])", f"{weight}*log(X[b])", alpha="1/4", beta="1/4", time=time)
    corner = by_state(model, faces=True)[1, 0]
    assert (corner.stability, corner.spectrum.status) == (stability, "exact")


def test_a_logarithm_that_cancels_memory_loss_leaves_the_gain():
    corner = by_state(population("1 + log(X[a])", "log(X[b])", alpha=1), faces=True)[1, 0]
    assert (corner.stability, corner.eigenvalues.tolist()) == ("stable", [-1])


@pytest.mark.parametrize(
    ("reward", "stability"),
    [
        ("2*X[b]^2/(X[b]^2 + X[c]) - 1", "unstable"),  # -1 along every ray, and 1 on an edge
        ("4*X[b]^2*X[c]/(X[b]^4 + X[c]^2) - 1", "undecided"),  # -1 along the edges too, and 1 on a parabola
        ("2*X[b]^3/(X[b]^2 + X[c]) - 1", "stable"),
    ],
)
def test_a_limit_at_a_corner_needs_every_way_in(reward, stability):
    assert by_state(population("0", reward, "-3"))[1, 0, 0].stability == stability


def test_a_limit_that_holds_in_a_face_is_not_used_where_it_fails():
    agents = [Agent("X", ["a", "b"]), Agent("Y", ["a", "b"])]
    rewards = [Reward("X", ["0", "2*X[b]/(X[b] + (Y[a] - 1/2)^2) - 1"]), Reward("Y", ["Y[b]", "Y[a]"])]
    assert by_state(Model(agents, rewards=rewards))[1, 0, 0.5, 0.5].stability != "stable"


def test_a_reward_without_bound_under_a_rule_with_kinks_is_undecided():
    agents = [Agent("X", ["a", "b"], rule="smith"), Agent("Z", ["a", "b"])]
    model = Model(agents, rewards=[Reward("X", ["0", "-log(Z[b])"]), Reward("Z", ["1", "0"])])
    assert by_state(model)[0, 1, 1, 0].stability == "undecided"


# A whole list: the faces that are left out repel, and the indices add up.


@pytest.mark.parametrize(("weight", "complete"), [(2, False), (-1, True)])
@pytest.mark.parametrize("rates", [{"alpha": 1}, {"rule": "logit"}])
def test_faces_are_left_out_of_a_whole_list_only_if_they_repel(weight, complete, rates):
    found = mads.fixed_points(population(f"{weight}*log(X[a])", f"{weight}*log(X[b])", **rates))
    assert found.complete == complete
    assert any("may then attract" in doubt for doubt in found.undecided) != complete


def test_a_list_whose_indices_do_not_add_up_is_not_whole(monkeypatch):
    search = proof.search_face

    def losing_one(findings, face):
        search(findings, face)
        findings.points.pop()

    monkeypatch.setattr(proof, "search_face", losing_one)
    assert not mads.fixed_points("stag-hunt").complete


def test_a_fixed_point_is_said_to_exist_only_for_bounded_rewards():
    found = mads.fixed_points(population("1 + log(X[a])", "log(X[b])", alpha=1))
    assert not len(found) and not any("exists" in doubt for doubt in found.undecided)


def test_a_list_returns_its_hypotheses():
    assert mads.fixed_points("stag-hunt").hypotheses == ("interior",)
    assert mads.fixed_points("stag-hunt", faces=True).hypotheses == ()
    assert mads.fixed_points(population("sin(X[a])/X[a]", "0")).to_json()["hypotheses"] == ["defined"]
    assert "none is missing within the variables' ranges" in str(mads.fixed_points("commons"))


# Convergence


@pytest.mark.parametrize(("gain", "convergence"), [(10, "fixed-points"), (1, "unique")])
def test_an_agent_who_only_watches_changes_no_proof(gain, convergence):
    agents = [Agent("X", 2, rule="logit", beta=gain), Agent("Y", 2, rule="ewa", alpha=0.5, beta=0, delta=0.5)]
    found = mads.fixed_points(Model(agents, [Payoff("X", ["X"], np.eye(2))]))
    assert (found.convergence == "unique") == (len(found) == 1) == (convergence == "unique")


def test_independent_roles_converge_in_the_interior_only():
    cyclic = [[0, 3, -3], [-3, 0, 3], [3, -3, 0]]
    payoffs = [Payoff("X.hand", ["X.hand"], cyclic), Payoff("X.side", ["X.side"], np.eye(3))]
    found = mads.fixed_points(Model([Agent("X", roles={"hand": 3, "side": 3}, alpha=0.25)], payoffs))
    on_a_face = np.where(np.eye(3).ravel(), np.log(1 / 3), -np.inf)
    assert found.convergence is None and found.convergence_proof.hypotheses == ("interior",)
    assert "every interior orbit approaches" in str(found) and not found.convergence_proof.covers(on_a_face)


def test_one_attractor_is_not_claimed_beside_three_fixed_points():
    proof = mads.prove_convergence(mads.load("stag-hunt", alpha=5))
    three = mads.fixed_points("stag-hunt")
    assert proof.kind == "unique" and proof.given(three, True) is None and proof.given(three[2:], True) is None


def test_a_contraction_does_not_make_an_overshooting_map_stable():
    """The multipliers are near 1 - k."""
    agents = [Agent(f"A{number}", 2) for number in range(70)]
    payoffs = [Payoff(agents[k].name, [agents[k - 1].name], [[0.1, 0], [0, 0.2]]) for k in range(70)]
    (point,) = mads.fixed_points(Model(agents, payoffs, {"k": 3}, rule=BOLTZMANN_MAP, time="discrete"))
    assert point.stability == "unstable"


def test_the_correlations_of_roles_grow_in_an_overshooting_map():
    agents = [Agent(name, roles={"p": 2, "q": 2}) for name in "XYZ"]
    payoffs = [Payoff(f"{name}.{role}", [], [0, 1]) for name in "XYZ" for role in "pq"]
    (point,) = mads.fixed_points(Model(agents, payoffs, {"k": 3}, rule=BOLTZMANN_MAP, time="discrete"))
    assert point.unstable_directions == 9


def test_formulas_that_sympy_cannot_cancel_are_refuted_by_their_values(monkeypatch):
    rewards = [Reward("X", ["1/(1 + exp(-5*(Y[1] - 0.12)))", "0"]), Reward("Y", ["exp(2.33*X[1])", "exp(-1.3*X[2])"])]
    model = Model([Agent("X", 2, alpha=0.1), Agent("Y", 2, alpha=0.1)], rewards=rewards)
    assert model.evaluated.formulas
    monkeypatch.setattr("sympy.cancel", pytest.fail)
    assert mads.prove_convergence(model) is None


# Evolutionary stability, and what is undecided


@pytest.mark.parametrize("gain", [0, 1])
@pytest.mark.parametrize(("rewards", "is_ess"), [(("X[b]", "X[a]"), True), (("X[a]", "X[b]"), False)])
def test_evolutionary_stability_does_not_depend_on_the_gain(gain, rewards, is_ess):
    assert by_state(population(*rewards, beta=gain))[0.5, 0.5].ess is is_ess


def test_what_is_undecided_is_called_so_everywhere_but_in_the_one_json_key():
    found = mads.fixed_points(population("0", "4*X[b]^2*X[c]/(X[b]^4 + X[c]^2) - 1", "-3"))
    (number,) = (number for number, point in enumerate(found) if point.state.flat[0] == 1)
    record = found.to_json()["fixed_points"][number]
    assert found.to_pandas().stability[number] == portraits._class_of(found[number]) == "undecided"
    assert (record["stability"], record["decided"]) == ("neutral", False) and "neutral" not in str(found)
