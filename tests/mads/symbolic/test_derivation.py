import runpy

import numpy as np
import pytest
import sympy as sp

import mads
from mads import Agent, Model, Payoff, Reward
from mads.models.expressions.parsing import symbol
from mads.symbolic.derive.equations import slopes_of

alpha, beta, eps_x, eps_y = map(symbol, ["alpha", "beta", "eps_X", "eps_Y"])
A, B = np.array([[1, -2, 0.5], [0, 3, 1]]), np.array([[2, 0], [-1, 1], [0.25, 4]])
STATE = np.array([0.3, 0.7, 0.2, 0.5, 0.3])


def unequal(time="continuous"):
    agents = [Agent("X", 2, alpha=0.2, beta=1.5), Agent("Y", 3, alpha=0.1, beta=0.5)]
    return Model(agents, [Payoff("X", "Y", A), Payoff("Y", "X", B)], time=time)


def at(derivation, matrix, state=STATE):
    logs = [np.log(state[part]) for part in derivation.model.game.slices]
    information = np.concatenate([own.mean() - own for own in logs])
    values = dict(zip([*derivation.state, *derivation.information], [*state, *information], strict=True))
    return np.array(matrix.subs(values | dict(derivation.model.substitutions)), dtype=float).squeeze()


def by_hand(state):
    """Each agent's state, beta R and alpha."""
    x, y = state[:2], state[2:]
    return [(x, 1.5 * A @ y, 0.2), (y, 0.5 * B @ x, 0.1)]


def flow(state):
    return np.concatenate([x * (r - x @ r + a * (x @ np.log(x) - np.log(x))) for x, r, a in by_hand(state)])


def step(state):
    weights = [x ** (1 - a) * np.exp(r) for x, r, a in by_hand(state)]
    return np.concatenate([own / own.sum() for own in weights])


@pytest.mark.parametrize(("time", "oracle"), [("continuous", flow), ("discrete", step)])
def test_the_simplex_form_and_its_jacobian(time, oracle):
    derivation = mads.derive(unequal(time))
    assert at(derivation, derivation.simplex_form) == pytest.approx(oracle(STATE))
    tangents = np.array([[1, -1, 0, 0, 0], [0, 0, 1, 0, -1], [0, 0, 0, 1, -1]])
    slopes = np.array([oracle(STATE + 1e-30j * tangent).imag / 1e-30 for tangent in tangents]).T
    assert at(derivation, derivation.jacobian()) @ tangents.T == pytest.approx(slopes)
    assert at(derivation, derivation.jacobian(reduced=True)) == pytest.approx(slopes[[0, 2, 3]])


def test_the_information_form_centres_the_rewards():
    derivation = mads.derive(unequal())
    expected = [r.mean() - r + a * (np.log(x) - np.log(x).mean()) for x, r, a in by_hand(STATE)]
    assert at(derivation, derivation.information_form) == pytest.approx(np.concatenate(expected))


def test_volume_contracts_at_a_constant_rate_in_every_game():
    derivation = mads.derive(mads.symbolic_game(2, 3))
    assert sp.expand(derivation.jacobian("information", reduced=True).trace()) == -symbol("alpha_X") - 2 * symbol(
        "alpha_Y"
    )


def test_reward_formulas_go_through_the_same_derivation():
    model = Model([Agent("X", ["a", "b"])], rewards=[Reward("X", ["exp(-X[a])", "X[b]^2"])])
    derivation, state = mads.derive(model), np.array([0.3, 0.7])
    assert at(derivation, derivation.simplex_form, state)[0] == pytest.approx(0.21 * (np.exp(-0.3) - 0.49))


def same_roots(found, polynomial):
    z = symbol("z")
    values = {alpha: 0.3, beta: 1.7, eps_x: 0.4, eps_y: -0.15}
    ours = [complex(root.subs(values)) for root in found]
    return np.poly(ours) == pytest.approx([complex(c) for c in sp.Poly(polynomial(z).subs(values), z).all_coeffs()])


ROOT = sp.I * sp.sqrt(3)


@pytest.mark.parametrize(
    ("name", "polynomial"),
    [
        ("matching-pennies", lambda z: (z + alpha) ** 2 - beta**2 * eps_x * eps_y),
        ("pennies-map", lambda z: (z - 1 + alpha) ** 2 - beta**2 * eps_x * eps_y),
        ("even-odd", lambda z: (z + alpha) ** 3),
        (
            "rock-scissors-paper",
            lambda z: sp.prod((z + alpha) ** 2 - beta**2 * (eps_x + r) * (eps_y + r) / 9 for r in (ROOT, -ROOT)),
        ),
        (
            "rock-scissors-paper-3",
            lambda z: ((z + alpha) ** 2 + 4 * beta**2 / 3) * ((z + alpha) ** 2 + beta**2 / 3) ** 2,
        ),
    ],
)
def test_eigenvalues_at_uniform_play(name, polynomial):
    assert same_roots(mads.derive(mads.load(name)).linearisation().eigenvalues, polynomial)


def test_linearisation_at_any_exact_fixed_point():
    derivation = mads.derive(mads.load("stag-hunt", alpha=0))
    mixed = derivation.linearisation({"X": ["2/3", "1/3"], "Y": ["2/3", "1/3"]})
    assert set(mixed.eigenvalues) == {2 * beta / 3, -2 * beta / 3}
    corner = derivation.linearisation({"X": [0, 1], "Y": [0, 1]})
    assert [value.subs(alpha, 0) for value in corner.eigenvalues] == [-2 * beta, -2 * beta]
    with pytest.raises(mads.InputError, match="not an exact fixed point"):
        derivation.linearisation()


ZERO_SUM = np.array([[0, 2, -1], [-1, 0, 3], [1, -1, 0]])


@pytest.mark.parametrize(
    ("model", "count"),
    [
        (mads.load("matching-pennies", alpha=0), 1),
        (mads.load("rock-scissors-paper", alpha=0, eps_Y=-0.5), 1),
        (mads.load("rock-scissors-paper", alpha=0), 0),
        (mads.load("even-odd", alpha=0), 2),
        (mads.two_agents(ZERO_SUM, -3 * ZERO_SUM + np.array([[1], [5], [2]]), second_rows="opponent"), 1),
    ],
)
def test_conserved_quantities_come_from_the_payoffs(model, count):
    derivation = mads.derive(model)
    generator = np.random.default_rng(0)
    state = np.concatenate([generator.dirichlet(np.ones(size)) for size in model.game.sizes])
    assert len(derivation.conserved_quantities) == count
    for quantity in derivation.conserved_quantities:
        gradient = at(derivation, sp.Matrix([quantity]).jacobian(derivation.state), state)
        assert np.abs(gradient).max() > 1e-3
        assert gradient @ at(derivation, derivation.simplex_form, state) == pytest.approx(0, abs=1e-12)


def test_a_large_model_prints_in_indexed_form_and_refuses_expansion():
    derivation = mads.derive(mads.load("ring", agents=1000))
    assert r"A \mathbf{x}^{s-1} + A \mathbf{x}^{s+1}" in derivation.latex()
    assert len(derivation.latex()) < 5000
    with pytest.raises(mads.InputError, match="without --expanded"):
        derivation.jacobian()


@pytest.mark.parametrize(
    ("model", "expanded"),
    [
        (mads.load("rock-scissors-paper"), True),
        (mads.load("pennies-map"), True),
        (mads.load("role-playing"), False),
        (mads.load("wetlands"), False),
        (mads.symbolic_game(2, 3), True),
        (mads.one_population(np.random.default_rng(0).normal(size=(5, 5)).round(5)), True),
    ],
    ids=lambda value: getattr(value, "title", value),
)
def test_the_latex_compiles_and_stays_on_the_page(model, expanded, pdflatex, tmp_path):
    (tmp_path / "equations.tex").write_text(mads.derive(model).latex(expanded=expanded, document=True))
    pdflatex(tmp_path / "equations.tex")


@pytest.mark.parametrize(("time", "oracle"), [("continuous", flow), ("discrete", step)])
def test_the_exported_module_stands_alone(time, oracle, tmp_path):
    agents = [Agent('"""; 1/0 #', 2, alpha="lambda", beta=1.5), Agent("Y\n", 3, alpha=0.1, beta=0.5)]
    x, y = (agent.name for agent in agents)
    mads.export(Model(agents, [Payoff(x, y, A), Payoff(y, x, B)], {"lambda": 0.2}, "'''", time), tmp_path / "m.py")
    module = runpy.run_path(tmp_path / "m.py")
    assert module["simplex_form"](0, STATE) == pytest.approx(oracle(STATE))
    u = module["to_information"](STATE)
    assert module["to_state"](u) == pytest.approx(STATE)
    tangent = np.array([1, -1, 0, 2, -2]) * 1e-6
    change = module["information_form"](0, u + tangent) - module["information_form"](0, u - tangent)
    assert 2 * module["information_jacobian"](0, u) @ tangent == pytest.approx(change, abs=1e-13)


@pytest.mark.parametrize("formula", ["-abs(X[a] - 1/2)", "max(X[a] - c, 0)"])
def test_a_kink_has_no_linearisation(formula):
    model = Model([Agent("X", ["a", "b"])], [], {"c": 0.5}, rewards=[Reward("X", [formula, 0])])
    assert mads.derive(model).at_uniform_play is None
    assert "Linearisation" not in mads.derive(model).latex()


def test_agents_who_stand_still_conserve_one_quantity_for_each_dimension():
    assert len(mads.derive(mads.load("stag-hunt", beta=0)).conserved_quantities) == 2


def test_the_rewards_of_tasks_print_in_their_deficits():
    assert r"f^{s}_{2} &= d_{2} + \kappa \max" in mads.derive(mads.load("task-servicing", agents=50)).latex()
    assert r"f^{s_{1}}_{2} &= \frac{d_{1}}{2} + \frac{d_{2}}{2} +" in mads.derive(mads.load("wetlands")).latex()


def test_slopes_are_those_of_sympy():
    x, y, c = map(symbol, "xyc")
    entries = [x * (1 - x) * (c * y - x) ** 2, x * sp.log(x) - sp.tanh(x * y) / (1 + y), sp.Max(x - y, 0) * x**c, c, y]
    assert (slopes_of(entries, [x, y]) - sp.Matrix(entries).jacobian([x, y])).expand().is_zero_matrix
    assert slopes_of([], [x, y]).shape == (0, 2)
