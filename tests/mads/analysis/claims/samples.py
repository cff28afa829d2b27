"""Seeded models with awkward numbers: ties, zero gains, huge and tiny payoffs, and formulas that are singular at faces.

Each is a model file for the package, and the same rewards as plain formulas for the judge.
"""

from itertools import product
from math import comb

import numpy as np

from tests.mads.analysis.claims.oracle import TYPED, Learner, Sample

FLOW_RULES = ["replicator"] * 4 + ["ewa", "logit", "mutator", "smith", "bnn", "reversed", "sharpening", "relative"]
MAP_RULES = ["replicator"] * 3 + ["ewa", "optimistic", "overshooting", "relative"]
SHAPES = [
    "{0}", "{0}*{1}", "log({0})", "{0}*log({1})", "sqrt({0})", "1/{0}", "1/sqrt({0})", "{0}/({0} + {1})",
    "{0}^2/({0}^2 + {1})", "{0}*{1}/({0} + {1})", "log({0} + {1})", "abs({0} - 1/2)", "max({0}, {1})", "min({0}, 1/3)",
    "sin({0})/{0}", "exp(-1/{0})", "tanh(4*{0} - 2)", "({0} - 1/2)^3", "{0}/({0} + ({1} - 1/2)^2)",
]  # fmt: skip
CHANGES = [
    "v*(1 - v)*(2*{0} - 1)",
    "{0} - v",
    "v*({0} - v)",
    "v*(1 - v)*(v - {0})",
    "1/2 - v*(1 + {0})",
    "-v*{0}",
    "v*log(v)",
    "v*({0}/({0} + v) - 1/3)",
    "{0}/({0} + v) - v",
    "sqrt(v)*({0} - v)",
    "v*(1 - v)*log({0})",
]


def sample(kind, seed):
    generator = np.random.default_rng([seed, sorted(KINDS).index(kind)])
    return KINDS[kind](generator)


def _learners(generator, sizes, is_map, names="XYZ", rules=None):
    learners, common = [], generator.choice(rules or (MAP_RULES if is_map else FLOW_RULES))
    for name, size in zip(names, sizes, strict=False):
        rule = str(
            common if generator.random() < 0.6 else generator.choice(rules or (MAP_RULES if is_map else FLOW_RULES))
        )
        rates = {"beta": generator.choice(["1", "1", "1", "1/2", "4", "10", "0"])}
        if rule in ("replicator", "ewa", "optimistic", "reversed", "sharpening", "overshooting"):
            rates["alpha"] = generator.choice(["0", "0", "1/10", "1/2", "1"])
        if rule == "ewa":
            rates["delta"] = generator.choice(["0", "1/2", "1"])
        if rule == "mutator":
            rates["mu"] = generator.choice(["1/100", "1/5"])
        learners.append(Learner(name, int(size), rule, rates, ["0"] * size))
    return learners


def _header(learners, is_map, actions=None):
    lines = [f'time = "{"discrete" if is_map else "continuous"}"']
    for learner in learners:
        lines += [f"[agents.{learner.name}]", actions or f"actions = {learner.size}"]
        lines.append(f'rule = "{TYPED.get(learner.rule, learner.rule)}"')
        stated = learner.rates if learner.rule != "relative" else {}
        lines += [f'{name} = "{value}"' for name, value in stated.items()]
    return lines


def _add_table(learner, against, table, lines, names=None):
    """`names` has the formula of each opponent's probabilities, if they are not its own actions."""
    lines += ["[[payoffs]]", f'agent = "{learner.name}"', f"against = {[other.name for other in against]}"]
    lines.append(f"table = {table.tolist()}")
    for action, *replies in np.ndindex(table.shape):
        chances = "".join(f"*{other.name}[{reply + 1}]" for other, reply in zip(against, replies, strict=True))
        learner.rewards[action] += f" + ({table[(action, *replies)]}){chances}"


def _entries(generator, shape, unit=""):
    return np.char.add(generator.integers(-2, 4, shape).astype(str), unit)


def tables(generator):
    is_map = generator.random() < 0.3
    sizes = [[2], [3], [3], [2, 2], [2, 3], [3, 3], [2, 2, 2]][generator.integers(7)]
    learners = _learners(generator, sizes, is_map)
    unit = generator.choice(["1", "1", "1", "1", "1e-12", "1e9"])
    for learner in learners if unit == "1e9" else ():  # or the probabilities would be too small for the judge
        learner.rates["beta"] += "*1e-9"
    lines, structure = _header(learners, is_map), generator.choice(["any", "potential", "zero-sum"])
    for first, second in product(range(len(sizes)), repeat=2):
        if first > second or (first == second and len(sizes) > 1 and generator.random() < 0.7):
            continue
        table = generator.integers(-2, 4, (sizes[first], sizes[second]))
        reply = {"any": generator.integers(-2, 4, table.T.shape), "potential": table.T, "zero-sum": -table.T}[structure]
        for agent, other, numbers in [(first, second, table), (second, first, reply)]:
            _add_table(learners[agent], [learners[other]], np.char.add(numbers.astype(str), f"*{unit}"), lines)
    if len(sizes) == 3 and generator.random() < 0.3:
        _add_table(learners[0], learners[1:], _entries(generator, sizes, f"*{unit}"), lines)
    return Sample(learners, is_map, "\n".join(lines), unit=float(unit))


def _add_formulas(generator, learners, lines, shapes, more=()):
    names = [f"{learner.name}[{action + 1}]" for learner in learners for action in range(learner.size)] + list(more)
    for learner in learners:
        for action in range(learner.size):
            learner.rewards[action] = str(generator.integers(-1, 3))
            if generator.random() < 0.65:
                shape = generator.choice(shapes).format(*generator.choice(names, 2, replace=False))
                learner.rewards[action] += f" + ({generator.choice(['1', '-1', '2', '-1/2', '3'])})*{shape}"
        lines += ["[[rewards]]", f'agent = "{learner.name}"', f"formulas = {learner.rewards}"]


def formulas(generator):
    is_map = generator.random() < 0.25
    learners = _learners(generator, [[2], [3], [3], [2, 2]][generator.integers(4)], is_map)
    lines = _header(learners, is_map)
    _add_formulas(generator, learners, lines, SHAPES)
    return Sample(learners, is_map, "\n".join(lines))


def variables(generator):
    is_map = generator.random() < 0.25
    learners = _learners(generator, [[2], [2], [3]][generator.integers(3)], is_map)
    rates = learners[0].rates
    if generator.random() < 0.5 and learners[0].rule != "relative":
        rates[generator.choice(sorted({"alpha", "beta"} & set(rates)))] = generator.choice(["v", "1 - v", "v^2/2"])
    change = generator.choice(CHANGES).format("X[1]")
    lines = [*_header(learners, is_map), "[variables.v]", "start = 0.3", "range = [0, 1]", f'change = "{change}"']
    shapes = SHAPES if generator.random() < 0.4 else ["{0}", "{0}*{1}", "v", "v*{0}"]
    _add_formulas(generator, learners, lines, shapes, ["v"])
    return Sample(learners, is_map, "\n".join(lines), (change, (0, 1)))


def roles(generator):
    is_map = generator.random() < 0.3
    (learner,) = _learners(generator, [4], is_map, rules=["replicator", "replicator", "ewa"])
    lines = _header([learner], is_map, "roles = { p = 2, q = 2 }")
    members = {"p": [(1, 2), (3, 4)], "q": [(1, 3), (2, 4)]}
    for role in members:
        other, table = generator.choice(list(members)), generator.integers(-2, 4, (2, 2))
        lines += ["[[payoffs]]", f'agent = "X.{role}"', f'against = ["X.{other}"]', f"table = {table.tolist()}"]
        for choice, reply in np.ndindex(2, 2):
            for action in members[role][choice]:
                first, second = members[other][reply]
                learner.rewards[action - 1] += f" + ({table[choice, reply]})*(X[{first}] + X[{second}])"
    return Sample([learner], is_map, "\n".join(lines))


def groups(generator):
    is_map, others = generator.random() < 0.25, int(generator.integers(2, 8))
    (learner,) = _learners(generator, [2], is_map)
    shapes = ["{0}", "min({0}, 2)", "{0}/({0} + 1)", "max({0} - 1, 0)^2/4", "sqrt({0})"]
    stated = [f"{generator.integers(-2, 3)} + ({generator.integers(-1, 3)})*{generator.choice(shapes)}" for _ in "12"]
    for action, count in product(range(2), range(others + 1)):
        chance = f"{comb(others, count)}*X[1]^{count}*X[2]^{others - count}"
        learner.rewards[action] += f" + {chance}*({stated[action].format(count)})"
    texts = [text.format("count[1]") for text in stated]
    lines = [*_header([learner], is_map), "[[rewards]]", 'agent = "X"', f"group = {others + 1}", f"formulas = {texts}"]
    return Sample([learner], is_map, "\n".join(lines))


def states(generator):
    """One agent in two states, with a discount of 1/2."""
    is_map = generator.random() < 0.3
    good, bad = _learners(generator, [2, 2], is_map, "GB", ["replicator", "replicator", "ewa"])
    bad.rule, bad.rates = good.rule, good.rates
    time, *agent = _header([Learner("X", 2, good.rule, good.rates)], is_map)
    lines, leaving = [time, 'states = ["good", "bad"]', *agent, "discount = 0.5"], generator.integers(0, 3, (2, 2))
    for learner, here, there, halves in zip((good, bad), ("good", "bad"), ("bad", "good"), leaving, strict=True):
        learner.rewards = _entries(generator, 2).tolist()
        lines += ["[[payoffs]]", 'agent = "X"', "against = []", f'in = "{here}"', f"table = {learner.rewards}"]
        lines += [
            "[[transitions]]",
            f'from = "{here}"',
            f'to = "{there}"',
            'on = ["X"]',
            f"table = {(halves / 2).tolist()}",
        ]

    def with_future(state, stage):
        means = [x[0] * pay[0] + x[1] * pay[1] for x, pay in zip(state, stage, strict=True)]
        out = [(x[0] * int(halves[0]) + x[1] * int(halves[1])) / 2 for x, halves in zip(state, leaving, strict=True)]
        gap = (means[0] - means[1]) / (1 + out[0] + out[1])  # between the values of the two states
        values = [means[0] - out[0] * gap, means[1] + out[1] * gap]
        return [
            [
                (reward + values[k] + int(half) * (values[1 - k] - values[k]) / 2) / 2
                for reward, half in zip(stage[k], leaving[k], strict=True)
            ]
            for k in range(2)
        ]

    return Sample([good, bad], is_map, "\n".join(lines), stage=with_future)


KINDS = {kind.__name__: kind for kind in (tables, formulas, variables, roles, groups, states)}
