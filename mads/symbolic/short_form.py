"""The equations and their Jacobians in a paper's short notation."""

from collections.abc import Callable
from typing import NamedTuple

from mads.common.document import Block, Equations, Math, Paragraph, Text
from mads.models.printing import latex
from mads.symbolic.notation import Notation
from mads.symbolic.reward_text import matrix_names

_COVARIANCE = r"\operatorname{{diag}}({0}) - {0} ({0})^{{\top}}"


class _Symbols(NamedTuple):
    """Of one agent, or of the typical agent s of a collective."""

    label: str
    vector: str
    component: Callable[..., str]
    alpha: str
    beta: str


def _agents(notation: Notation) -> list[_Symbols]:
    if not notation.is_indexed:
        return [
            _Symbols(
                label,
                notation.vector(agent),
                lambda index, accent="", agent=agent: notation.component(agent, index, accent),
                notation.rate("alpha", agent),
                notation.rate("beta", agent),
            )
            for agent, label in enumerate(notation.labels)
        ]
    return [_typical(notation)]


def _typical(notation: Notation) -> _Symbols:
    def rate(name: str) -> str:
        first, *others = set(getattr(notation.model.game, name))
        return latex(first) if first.is_Symbol and not others else rf"\{name}_{{s}}"

    def component(index: str, accent: str = "") -> str:
        return f"{accent}{{x}}^{{s}}_{{{index}}}"

    return _Symbols("s", r"\mathbf{x}^{s}", component, rate("alpha"), rate("beta"))


def legend(notation: Notation) -> Paragraph:
    model = notation.model
    if notation.is_indexed:
        return Paragraph(
            [
                "Agent ",
                Math("s"),
                f" = 1, …, {len(model.agents):,} plays the mixed strategy ",
                Math(r"\mathbf{x}^{s}"),
                ".",
            ]
        )
    parts: list[Text] = []
    for position, (agent, label) in enumerate(zip(model.agents, notation.labels, strict=True)):
        alias: Text = "" if agent.name == label else [" (", Math(label), ")"]
        actions = ", ".join(agent.actions) if len(agent.actions) <= 12 else f"{len(agent.actions)} actions"
        own_rates = [
            [", with " if k == 0 else " and ", Math(f"{notation.rate(name, position)} = {latex(getattr(agent, name))}")]
            for k, name in enumerate(name for name in ("alpha", "beta") if not getattr(agent, name).is_Symbol)
        ]
        parts.append(
            [agent.name, alias, " plays ", Math(notation.vector(position)), f" over ({actions})", own_rates, ". "]
        )
    return Paragraph(parts)


def simplex_blocks(notation: Notation) -> list[Block]:
    if notation.model.game.discrete:
        return [Paragraph("All agents move at once:"), Equations([_step(agent) for agent in _agents(notation)])]
    surprise, entropy = Math(r"H_i = -\log x_i"), Math(r"H = \sum_k x_k H_k")
    return [
        Paragraph(["With each action's surprise ", surprise, " and the agent's entropy ", entropy, ","]),
        Equations([_flow(agent, labelled=not number) for number, agent in enumerate(_agents(notation))]),
    ]


def _flow(agent: _Symbols, labelled: bool) -> str:
    s = agent.label
    exploit = rf"{agent.beta} \, (R^{{{s}}}_{{i}} - {agent.vector} \cdot \mathbf{{R}}^{{{s}}})"
    explore = rf"{agent.alpha} \, (H^{{{s}}}_{{i}} - H^{{{s}}})"
    if labelled:
        exploit = rf"\underbrace{{{exploit}}}_{{\text{{exploitation}}}}"
        explore = rf"\underbrace{{{explore}}}_{{\text{{exploration}}}}"
    rate = agent.component("i", r"\dot")
    return rf"\frac{{{rate}}}{{{agent.component('i')}}} &= {exploit} + {explore}"


def _step(agent: _Symbols) -> str:
    own, other = (
        rf"{agent.component(index)}(t)^{{1 - {agent.alpha}}} \exp({agent.beta} R^{{{agent.label}}}_{{{index}}})"
        for index in "ik"
    )
    return rf"{agent.component('i')}(t+1) &= \frac{{{own}}}{{\sum_k {other}}}"


def information_blocks(notation: Notation) -> list[Block]:
    rows = []
    for agent in _agents(notation):
        u, drive = rf"\mathbf{{u}}^{{{agent.label}}}", rf"- {agent.beta} \, C \mathbf{{R}}^{{{agent.label}}}"
        if notation.model.game.discrete:
            rows.append(rf"{u}(t+1) &= {drive} + (1 - {agent.alpha}) \, {u}(t)")
        else:
            rows.append(rf"\dot{{\mathbf{{u}}}}^{{{agent.label}}} &= {drive} - {agent.alpha} \, {u}")
    coordinates, back = Math(r"\mathbf{u} = -C \log \mathbf{x}"), Math(r"x_i = e^{-u_i} / \sum_k e^{-u_k}")
    return [
        Paragraph(
            [
                "Let ",
                Math("C"),
                " subtract the mean over an agent's actions. In the coordinates ",
                coordinates,
                ", for which ",
                back,
                ",",
            ]
        ),
        Equations(rows),
    ]


def jacobian_blocks(notation: Notation) -> list[Block]:
    agent, discrete = _typical(notation), notation.model.game.discrete
    x, alpha, beta = agent.vector, agent.alpha, agent.beta
    memory = rf"+ (1 - {alpha}) \, \delta_{{sr}} I" if discrete else rf"- {alpha} \, \delta_{{sr}} I"
    information = rf"J^{{sr}}_{{u}} &= {beta} \, C G^{{sr}} D^{{r}} {memory}"
    if discrete:
        simplex = (
            rf"D^{{s}}(t+1) \, [{beta} \, G^{{sr}} + (1 - {alpha}) \, \delta_{{sr}} \operatorname{{diag}}({x})^{{-1}}]"
        )
    else:
        own = rf"\operatorname{{diag}}(\dot{{\mathbf{{x}}}}^{{s}} / {x}) - {beta} \, {x} (\mathbf{{R}}^{{s}})^{{\top}}"
        simplex = (
            rf"{beta} \, D^{{s}} G^{{sr}} + \delta_{{sr}} \, "
            rf"[{own} + {alpha} \, {x} (1 + \log {x})^{{\top}} - {alpha} I]"
        )
    rows = [rf"J^{{sr}}_{{x}} &= {simplex}", information]
    if matrix_names(notation.model):
        rows.append(_two_agent_jacobian(_agents(notation), discrete))
    gradient = Math(r"G^{sr} = \partial \mathbf{R}^{s} / \partial \mathbf{x}^{r}")
    covariance = Math("D^{s} = " + _COVARIANCE.format(x))
    return [
        Paragraph(
            [
                "With ",
                gradient,
                " and ",
                covariance,
                ", the blocks for agents ",
                Math("s"),
                " and ",
                Math("r"),
                " are, on the simplices and in information space,",
            ]
        ),
        Equations(rows),
        Paragraph(
            [
                "On the tangent space each agent's last coordinate, ",
                Math("n"),
                ", is eliminated: ",
                Math(r"\tilde{J}_{ij} = J_{ij} - J_{in}"),
                ". At an interior fixed point both forms have the same eigenvalues there.",
            ]
        ),
    ]


def _two_agent_jacobian(agents: list[_Symbols], discrete: bool) -> str:
    first, second = (f"(1 - {agent.alpha}) I" if discrete else f"-{agent.alpha} I" for agent in agents)
    upper, lower = (
        rf"{own.beta} \, C {name} D^{{{other.label}}}"
        for own, other, name in zip(agents, agents[::-1], "AB", strict=True)
    )
    return rf"J_{{u}} &= \begin{{pmatrix}} {first} & {upper} \\ {lower} & {second} \end{{pmatrix}}"
