"""A fixed point of the simplified equations is none where a formula, as it was typed, has no value."""

import pytest

import mads
from mads import Agent, Model, Reward, Variable


def one_agent(*rewards, parameters=None, **more):
    return Model([Agent("X", len(rewards))], (), parameters or {}, rewards=[Reward("X", rewards)], **more)


def values(change, **more):
    found = mads.fixed_points(Model([], variables=[Variable("v", change, 0.9, [-1, 1])], **more))
    assert found.complete
    return sorted(round(point.variables["v"], 9) for point in found)


@pytest.mark.parametrize(
    "root", ["sqrt(v)^2", "exp(log(v))", "v^(1/3)*v^(2/3)", "v + 0*log(v)", "v + sqrt(v) - sqrt(v)"]
)
def test_a_root_or_logarithm_that_cancels_keeps_its_domain(root):
    assert values(f"1/4 - ({root})^2") == [0.5]


def test_a_quotient_that_cancels_keeps_its_pole():
    assert values("(v + 1/2)/(v + 1/2)*(1/4 - v^2)") == [0.5]
    assert values("(1/4 - v^2)/(1/(1/(v + 1/2)))*(v + 1/2)") == [0.5]


@pytest.mark.parametrize("section", ["definitions", "parameters"])
def test_a_domain_is_kept_through_names(section):
    assert values("1/4 - square^2", **{section: {"root": "sqrt(v)", "square": "root^2"}}) == [0.5]


def test_a_rate_has_a_domain_too():
    agents, variable = [Agent("X", 2, alpha="2 + exp(log(v))")], Variable("v", "1/4 - v^2", 0.9, [-1, 1])
    found = mads.fixed_points(Model(agents, rewards=[Reward("X", ["1", "0"])], variables=[variable]))
    assert [point.variables["v"] for point in found] == [pytest.approx(0.5)]


def test_a_typed_rule_has_a_domain_too():
    model = one_agent("X[1] - 3/4", "1/4 - X[1]", rule="x*(sqrt(reward + 1/5)^2 - mean(reward) - 1/5)")
    assert len(mads.fixed_points(one_agent("X[1] - 3/4", "1/4 - X[1]"))) == 3
    assert len(mads.fixed_points(model)) == 0


@pytest.mark.parametrize("pole", ["2*X[1]^2 - 1", "2*X[1] - 1", "exp(X[1]) - 2"])
def test_a_pole_that_both_rewards_share_is_no_fixed_point(pole):
    found = mads.fixed_points(one_agent(f"1/({pole}) - ({pole})", f"1/({pole})"))
    assert found.complete and not any(point.interior for point in found)


def test_a_quotient_is_left_to_its_limit_on_a_face():
    found = mads.fixed_points(one_agent("X[1]/X[1]", "2*X[1]"))
    assert found.complete and len(found) == 3


def test_a_continuum_that_leaves_the_domain_is_not_called_complete():
    assert not mads.fixed_points(one_agent("sqrt(X[1] - 1/4)^2", "X[1] - 1/4")).complete


def test_a_diagram_knows_where_a_fixed_point_enters_the_domain():
    model = one_agent("sqrt(p - X[1]) + 1/2 - X[1]", "sqrt(p - X[1])", parameters={"p": 2})
    diagram = mads.bifurcations(model, {"p": (0.9, 11)})
    assert [len(diagram.stability_at(p)) for p in (0.95, 2)] == [2, 3]
    ((low, high),) = diagram.open
    assert low < 1 < high < low + 1e-3 and "domain" in diagram.undecided[-1] and not diagram.bifurcations


def test_a_saved_model_keeps_its_domain(tmp_path):
    model = Model([], variables=[Variable("v", "1/4 - sqrt(v)^4", 0.9, [-1, 1])])
    mads.export(model, tmp_path / "model.toml")
    assert len(mads.fixed_points(mads.load(tmp_path / "model.toml"))) == 1


def test_a_parameter_outside_the_domain_is_refused():
    with pytest.raises(mads.InputError, match="not a real number"):
        one_agent("sqrt(p)^2", "X[1]", parameters={"p": -1})
