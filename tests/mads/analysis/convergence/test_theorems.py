"""Every proof is held against the published equations: its Lyapunov function must fall at random states."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
import sympy as sp
from scipy.integrate import solve_ivp
from scipy.optimize import root
from scipy.special import softmax

import mads
from mads.analysis.convergence.functions import Along
from mads.analysis.convergence.theorems import prove_convergence
from mads.common.documents.document import Document
from mads.common.documents.render.latex import page

FLOWS = ("replicator", "logit", "smith", "bnn", "mutator")
HANDS = np.array([[0, 1, -1], [-1, 0, 1], [1, -1, 0]])


class Sample:
    """A model with its equations in numpy. `tables` are triples (agent, opponents, table)."""

    def __init__(self, rng, sizes, tables, rules, time="continuous", gain=1):
        self.sizes, self.rules, self.discrete = sizes, rules, time == "discrete"
        self.tables = [(agent, against, table.astype(float)) for agent, against, table in tables]
        self.alpha, self.beta = rng.integers(2, 10, len(sizes)) / 10, rng.integers(1, 20, len(sizes)) * gain / 8
        agents = [
            mads.Agent(f"a{s}", size, rule=rule, beta=beta, **{k: alpha for k, own in _RATES.items() if own == rule})
            for s, (size, rule, alpha, beta) in enumerate(zip(sizes, rules, self.alpha, self.beta, strict=True))
        ]
        payoffs = [mads.Payoff(f"a{s}", [f"a{r}" for r in against], table) for s, against, table in tables]
        self.model = mads.Model(agents, payoffs, time=time)

    def split(self, x):
        return np.split(x, np.cumsum(self.sizes)[:-1])

    def rewards(self, x):
        x, rewards = self.split(x), [np.zeros(size) for size in self.sizes]
        for agent, against, table in self.tables:
            for opponent in reversed(against):
                table = table @ x[opponent]
            rewards[agent] += table
        return np.concatenate(rewards)

    def change(self, x):
        rule = self._step if self.discrete else self._flow
        return np.concatenate(
            list(map(rule, self.rules, self.split(x), self.split(self.rewards(x)), self.alpha, self.beta))
        )

    def rest(self):
        def state(u):
            return np.concatenate([softmax(part) for part in self.split(u)])

        def slope(_, u):
            return self.change(state(u)) / state(u)

        near = solve_ivp(slope, (0, 30), np.zeros(sum(self.sizes)), "LSODA").y[:, -1]
        return state(root(lambda u: slope(0, u), near, method="lm", tol=1e-14).x)

    def largest_rise(self, function, rng):
        rest = np.log(self.rest()) if function.needs_rest else None
        rises = []
        for _ in range(12):
            x = np.concatenate([rng.dirichlet([1.5] * size) for size in self.sizes])
            logs = np.log([x, x + self.change(x) * (1 if self.discrete else 1e-6)])
            before, after = function.values(Along(logs, lambda at: np.array([*map(self.rewards, np.exp(at))]), rest))
            rises.append(after - before)
        return max(rises)

    @staticmethod
    def _step(rule, x, r, alpha, beta):
        return softmax((1 - alpha) * np.log(x) + beta * r) - x

    @staticmethod
    def _flow(rule, x, r, alpha, beta):
        gains, excess = np.maximum(r[:, None] - r, 0), np.maximum(r - x @ r, 0)
        return {
            "replicator": x * (beta * (r - x @ r) + alpha * (x @ np.log(x) - np.log(x))),
            "mutator": beta * x * (r - x @ r) + alpha * (1 / len(x) - x),
            "logit": softmax(beta * r) - x,
            "smith": beta * (gains @ x - x * gains.sum(axis=0)),
            "bnn": beta * (excess - x * excess.sum()),
        }[rule]


_RATES = {"alpha": "replicator", "mu": "mutator"}


def drawn(rng, *shape):
    return rng.integers(-4, 5, shape).astype(object) * Fraction(1, 2)


def disguised(rng, sizes, tables):
    """With a scale for each agent, constant rewards, terms that its action does not change, and tables cut in two."""
    scales = [Fraction(int(rng.integers(1, 7)), int(rng.integers(1, 4))) for _ in sizes]
    hidden = [(s, (), drawn(rng, size)) for s, size in enumerate(sizes)]
    for agent, against, table in tables:
        piece = drawn(rng, *table.shape)
        hidden += [
            (agent, against, scales[agent] * table - piece),
            (agent, against, piece + drawn(rng, *table.shape[1:])),
        ]
    return hidden


def network(rng, sign):
    """Three agents on a triangle, with self-play. Each pair shares its payoffs (sign 1) or has the sum 0 (sign -1)."""
    sizes, tables = rng.integers(3, 5, 3).tolist(), []
    for s, r in combinations(range(3), 2):
        table = drawn(rng, sizes[s], sizes[r])
        tables += [(s, (r,), table), (r, (s,), sign * table.T)]
    own = drawn(rng, sizes[0], sizes[0])
    return sizes, [*tables, (0, (0,), own + sign * own.T)]


def cubic_potential(rng):
    """The gradients of one polynomial in x, y and z, and of one in x, x and y."""
    sizes = [3, 2, 3]
    shared, twice = drawn(rng, 3, 2, 3), drawn(rng, 3, 3, 2)
    tables = [(0, (1, 2), shared), (1, (2, 0), shared.transpose(1, 2, 0)), (2, (1, 0), shared.transpose(2, 1, 0))]
    return sizes, [
        *tables,
        (0, (0, 1), twice),
        (0, (1, 0), twice.transpose(1, 2, 0)),
        (1, (0, 0), twice.transpose(2, 0, 1)),
    ]


@pytest.mark.parametrize("seed", range(12))
def test_a_disguised_potential_is_found_under_any_mixture_of_rules(seed):
    rng = np.random.default_rng(seed)
    sizes, tables = cubic_potential(rng) if seed % 2 else network(rng, 1)
    sample = Sample(rng, sizes, disguised(rng, sizes, tables), rng.choice(FLOWS, 3).tolist(), gain=4)
    proof = prove_convergence(sample.model)
    assert (proof.kind, proof.method) == ("fixed-points", "a potential")
    assert sample.largest_rise(proof.function, rng) < 0


@pytest.mark.parametrize("seed", range(12))
def test_a_disguised_zero_sum_network_is_found(seed):
    rng = np.random.default_rng(seed)
    sizes, tables = network(rng, -1)
    rules = rng.choice([("replicator", "mutator"), ("smith", "bnn", "logit"), ("logit",)][seed % 3], 3).tolist()
    sample = Sample(rng, sizes, disguised(rng, sizes, tables), rules, gain=1 / 4)
    proof = prove_convergence(sample.model)
    assert proof.method == "zero-sum structure"
    assert proof.kind == ("fixed-points" if {"smith", "bnn"} & set(rules) else "unique")
    assert sample.largest_rise(proof.function, rng) < 0


@pytest.mark.parametrize("seed", range(18))
def test_a_game_that_misses_the_structure_by_a_hair_is_not_given_it(seed):
    rng = np.random.default_rng(seed)
    sizes, tables = cubic_potential(rng) if seed % 3 == 2 else network(rng, (1, -1)[seed % 3])
    hair, (agent, against, table) = Fraction(1, 10**30), tables[changed := int(rng.integers(3))]
    if seed % 2:  # every pair still has the structure, but the scales do not close round the triangle
        tables[changed] = agent, against, table * (1 + hair)
    else:
        tables[changed] = agent, against, table + hair * (np.arange(table.size) == 1).reshape(table.shape)
    if seed % 3 == 2 and seed % 2:
        tables.append((2, (0,), drawn(rng, 3, 3)))
    assert prove_convergence(Sample(rng, sizes, disguised(rng, sizes, tables), ["smith"] * 3).model) is None


def test_every_proof_about_a_random_game_has_a_function_that_falls():
    seen = set()
    for seed in range(150):
        rng = np.random.default_rng(seed)
        sizes, tables = cubic_potential(rng) if seed % 7 == 0 else network(rng, rng.choice([1, -1]).item())
        noise = rng.choice([0, Fraction(1, 20), 1])
        tables = [(agent, against, table + noise * drawn(rng, *table.shape)) for agent, against, table in tables]
        tables += [(s, (s,), -rng.choice([0, 4, 9]).item() * np.eye(size, dtype=int)) for s, size in enumerate(sizes)]
        time = "discrete" if seed % 3 == 0 else "continuous"
        rules = ["replicator"] * 3 if time == "discrete" else rng.choice(rng.choice(FLOWS, 2), 3).tolist()
        sample = Sample(rng, sizes, tables, rules, time, gain=rng.choice([1 / 32, 1 / 8, 1]))
        if (proof := prove_convergence(sample.model)) and proof.function:
            seen.add((proof.method, time))
            assert sample.largest_rise(proof.function, rng) < 0, seed
    flows = {(method, "continuous") for method in ("a potential", "monotonicity", "contraction")}
    assert seen >= flows | {("a potential", "discrete"), ("contraction", "discrete")}


@pytest.mark.parametrize(
    "model",
    [
        mads.load("rock-scissors-paper-3"),  # one stable fixed point, and chaos
        mads.load("rock-scissors-paper", eps_Y=0.025, alpha=0.08),  # a cycle
        mads.load("rock-scissors-paper", eps_Y=-0.5, alpha=0),  # zero-sum, with tori and chaos
        mads.load("matching-pennies", alpha=0),
        mads.load("pennies-map", beta=3),
        *map(mads.load, ("commons", "cooling", "repeated-dilemma")),
        mads.load("congestion-map", beta=9.53),  # a potential, and a cycle of period 2
        mads.one_population([[0, -2, 1], [1, 0, -2], [-2, 1, 0]], rule="mutator", mu=0.16),  # past its Hopf point
        mads.one_population([[0, -2, 1], [1, 0, -2], [-2, 1, 0]], rule="smith"),
        mads.one_population([[0, -2, 1], [1, 0, -2], [-2, 1, 0]], rule="bnn"),
        mads.one_population([[0, 2, -1], [-1, 0, 2], [2, -1, 0]], rule="x*(mean(reward) - reward)"),  # time runs back
        mads.one_population(HANDS, rule="x*(reward - mean(reward)) + x*(log(x) - mean(log(x)))/10"),
        mads.Model(
            [mads.Agent("X", 3, rule="mutator", mutation=np.roll(np.eye(3), 1, 1))], [mads.Payoff("X", "X", np.eye(3))]
        ),
    ],
)
def test_nothing_is_proved_where_orbits_may_keep_moving(model):
    assert prove_convergence(model) is None


def test_one_agent_without_memory_loss_is_not_made_to_converge_by_a_zero_sum():
    agents = [mads.Agent("X", 3, alpha=0), mads.Agent("Y", 2, alpha=1)]
    table = np.array([[1, -1], [0, 0], [-1, 1]])
    payoffs = [mads.Payoff("X", "X", HANDS), mads.Payoff("X", "Y", table), mads.Payoff("Y", "X", -table.T)]
    assert prove_convergence(mads.Model(agents, payoffs)) is None


def test_a_strictly_monotone_game_converges_without_memory_loss():
    proof = prove_convergence(mads.one_population([[0, 2, -1], [-1, 0, 2], [2, -1, 0]]))
    assert (proof.kind, proof.method) == ("fixed-points", "monotonicity")  # the corners are fixed too


@pytest.mark.parametrize(
    ("rule", "kind"),
    [
        ("3*x*(reward - mean(reward)) - x*(log(x) - mean(log(x)))/7", "unique"),
        ("x*(reward - mean(reward)) + (1/sum(1) - x)/9", "unique"),
        ("2*(exp(5*reward)/sum(exp(5*reward)) - x)", "unique"),
        ("3*max(reward - mean(reward), 0) - 3*x*sum(max(reward - mean(reward), 0))", "fixed-points"),
    ],
)
def test_a_typed_rule_is_known_by_its_form(rule, kind):
    assert prove_convergence(mads.one_population(HANDS, rule=rule)).kind == kind


@pytest.mark.parametrize(("second", "method"), [("sqrt(8)", "zero-sum structure"), ("2.8284271247", None)])
def test_irrational_payoffs_are_compared_exactly(second, method):
    first = [[0, "sqrt(2)", -1], [-1, 0, 1], [1, -1, 0]]
    model = mads.two_agents(first, [[0, f"-{second}", 2], [2, 0, -2], [-2, 2, 0]], second_rows="opponent", rule="smith")
    assert getattr(prove_convergence(model), "method", None) == method


def with_formulas(first, second):
    rewards = [mads.Reward("X", [first, 0]), mads.Reward("Y", [second, 0])]
    return mads.Model([mads.Agent(name, ["a", "b"]) for name in "XY"], [], {"alpha": 0.01}, rewards=rewards)


@pytest.mark.parametrize(
    ("first", "second", "is_proved"),
    [
        ("Y[a]*exp(X[a]*Y[a])", "3*X[a]*exp(X[a]*Y[a]) + tanh(Y[b])", True),
        ("max(X[a] + Y[a] - 1, 0)", "2*max(X[a] + Y[a] - 1, 0)", True),
        ("1/(1/4 + (X[a] + Y[a])**2)", "1/(1/4 + (X[a] + Y[a])**2)", True),
        ("Y[a]*exp(X[a]*Y[a])", "Y[a]*exp(X[a]*Y[a])", False),
        ("tanh(Y[a] - 1/2)", "-tanh(X[a] - 1/2)", False),
        ("1/(X[a] + Y[a] - 1)", "1/(X[a] + Y[a] - 1)", False),  # a potential, but with a pole
    ],
)
def test_formulas_have_a_potential_if_their_slopes_are_bounded_and_match(first, second, is_proved):
    assert (prove_convergence(with_formulas(first, second)) is not None) == is_proved


@pytest.mark.parametrize(
    ("reward", "is_proved"),
    [
        ("1 - (X[a]^2 - 1/4)/(X[a] - 1/2)", False),  # every orbit runs into the pole
        ("-(X[a] - 1/2)^2/(X[a] - 1/2)", False),
        ("-sqrt(X[a] - 1/2)^2 - 1", False),  # every orbit leaves the domain
        ("-exp(log(X[a] - 1/2)) - 1", False),
        ("-tan(2*X[a])*cos(2*X[a])/sin(2*X[a])", False),
        ("1/2 - (X[a]^2 - 4)/(X[a] - 2)", True),  # this pole is outside the simplex
        ("1/2 - sqrt(X[a] + 1)^2", True),
        ("1/2 - X[a]^2/X[a]", True),  # on a face, the limit decides
    ],
)
def test_a_pole_or_a_domain_that_simplifies_away_still_withdraws_the_proof(reward, is_proved):
    model = mads.Model([mads.Agent("X", ["a", "b"])], rewards=[mads.Reward("X", [reward, 0])])
    assert (prove_convergence(model) is not None) == is_proved


def test_a_pole_that_cancels_in_a_typed_rule_withdraws_the_proof():
    def proof(factor):
        rule = f"x*(reward - mean(reward))*{factor}"
        return prove_convergence(mads.Model([mads.Agent("X", 2)], [mads.Payoff("X", [], [0, 1])], rule=rule))

    assert proof("(x + 1)/(x + 1)") is not None
    assert proof("(x - 1/2)/(x - 1/2)") is None


def test_independent_games_converge_one_by_one():
    assert prove_convergence(mads.load("lattice")).kind == "unique"
    assert prove_convergence(mads.load("role-playing", alpha=0.01)) is None  # one of its games is chaotic


def test_pairwise_games_are_found_inside_tables_of_three_agents():
    rng = np.random.default_rng(0)
    a, b, c = (drawn(rng, 3, 3) for _ in range(3))
    tables = [(0, (1, 2), a[:, :, None] + b[:, None]), (1, (0, 2), c[:, None] - a.T[:, :, None])]
    tables.append((2, (0, 1), -b.T[:, :, None] - c.T[:, None]))
    sample = Sample(rng, [3] * 3, disguised(rng, [3] * 3, tables), ["replicator"] * 3)
    proof = prove_convergence(sample.model)
    assert proof.method == "zero-sum structure" and sample.largest_rise(proof.function, rng) < 0


def test_a_proof_about_densities_rests_on_their_formulas():
    proof = prove_convergence("circle")
    assert proof.kind == "fixed-points" and not proof.hypotheses
    assert prove_convergence("cournot").method == "a potential"


def test_a_large_network_is_decided_exactly():
    assert prove_convergence(mads.load("ring", agents=500, eps=0, alpha="1e-12")).kind == "unique"


def test_a_complete_list_of_one_point_strengthens_the_claim():
    for alpha, kind in ((0.675, "unique"), (0.2, "fixed-points")):
        model = mads.load("stag-hunt", alpha=alpha)
        proof, points = prove_convergence(model), mads.fixed_points(model, faces=True)
        assert (proof.kind, proof.given(points, True).kind) == ("fixed-points", kind)
        assert proof.given(points, False).kind == "fixed-points"


def test_the_printed_potential_is_the_games():
    [row] = [row for row in prove_convergence(mads.load("stag-hunt")).rows if row.startswith(r"\Phi")]
    x, y = sp.symbols("x_1 y_1")
    assert row == r"\Phi &= " + sp.latex(3 * x * y - 2 * x - 2 * y)


def test_every_kind_of_function_compiles(pdflatex, tmp_path):
    models = [mads.one_population(HANDS, rule=rule) for rule in ("smith", "bnn", "logit")]
    models += [mads.load("stag-hunt", rule="mutator", mu=0.1), mads.load("pennies-map", alpha=0.9)]
    models += [mads.load(name) for name in ("lattice", "wetlands", "even-odd")]
    blocks = [block for model in models for block in prove_convergence(model).blocks()]
    (path := tmp_path / "proofs.tex").write_text(page(Document("Proofs", blocks)))
    pdflatex(path)
