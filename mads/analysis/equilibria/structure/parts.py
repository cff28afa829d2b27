"""A model with alpha > 0, taken apart into games that do not touch each other.

An agent whose tables all name its roles has rewards that add up over them. So it rests only where its roles are
independent, each role is an agent of its own, and the correlations between them decay at the rate alpha.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.states.by_agent import ByAgent
from mads.common.runtime.budget import Budget
from mads.common.status import weakest
from mads.models.expressions.constants import to_float
from mads.models.kinds.parts import Agent, Payoff
from mads.models.spec.model import Model
from mads.numeric.solve.spectrum import Spectrum
from mads.rules.rule import known_rates


class _Unit(NamedTuple):
    """An agent, or one role of an agent that is split."""

    name: str
    agent: int
    choices: tuple[int, ...]  # what the unit plays in each of the agent's actions


class Parts:
    """`distinct` gives each kind of part once. After that, `kinds` says of which kind each part is."""

    def __init__(self, model: Model, budget: Budget) -> None:
        self.model, self.budget = model, budget
        self.kinds: list[int] = []
        self._members: list[list[_Unit]] = []
        self._units, self._links = _units_and_links(model, budget)
        pairs = np.array([(linked[0], other) for linked in self._links for other in linked], dtype=int).reshape(-1, 2)
        graph = csr_array((np.ones(len(pairs)), pairs.T), shape=(len(self._units),) * 2)
        self.count, self._labels = connected_components(graph, directed=False)

    @property
    def splits_roles(self) -> bool:
        return len(self._units) > len(self.model.agents)

    def distinct(self) -> Iterator[Model]:
        game = self.model.evaluated
        terms: list[list[int]] = [[] for _ in range(self.count)]
        for number, linked in enumerate(self._links):
            terms[self._labels[linked[0]]].append(number)
        known: dict[Any, int] = {}
        for numbers, first in zip(terms, np.unique(self._labels, return_index=True)[1].tolist(), strict=True):
            self.budget.check()
            order = dict.fromkeys([*(unit for number in numbers for unit in self._links[number]), first])
            local, members = {unit: place for place, unit in enumerate(order)}, [self._units[unit] for unit in order]
            key = (
                tuple((unit.choices, game.learners[unit.agent]) for unit in members),
                tuple((id(game.terms[number].table), *map(local.get, self._links[number])) for number in numbers),
            )
            is_new = key not in known
            self._members.append(members)
            self.kinds.append(known.setdefault(key, len(known)))
            if is_new:
                yield self._model(members, numbers)

    def joined(self, points: Sequence[FixedPoint]) -> FixedPoint:
        """The whole model's fixed point, from one of each part."""
        model, game = self.model, self.model.evaluated
        logs, correlations = np.zeros(game.size), [size - 1 for size in game.sizes]
        for members, point in zip(self._members, points, strict=True):
            self.budget.check()
            for unit, part in zip(members, point.model.game.slices, strict=True):
                logs[game.slices[unit.agent]] += point.log_state.flat[part].take(unit.choices)
                correlations[unit.agent] -= max(unit.choices)
        decays = np.repeat(
            game.by_agent(lambda learner: to_float(game.time.values(-learner.memory_loss))), correlations
        )
        spectra = [point.spectrum for point in points]
        bounds = [spectrum.error for spectrum in spectra if spectrum.error is not None]
        is_bounded = all(spectrum.error is not None or spectrum.status == "exact" for spectrum in spectra)
        spectrum = Spectrum(
            np.concatenate([decays, *(part.values for part in spectra)]),
            np.concatenate([np.full(len(decays), -1), *(part.signs for part in spectra)]),
            weakest(part.status for part in spectra),
            game.time,
            max(bounds, default=None) if is_bounded else None,
            sum(part.omitted for part in spectra),
        )
        status, exact, error = weakest(point.status for point in points), None, None
        if status == "exact":  # which, at alpha > 0, is uniform play
            exact = ByAgent(model, np.repeat([Fraction(1, size) for size in game.sizes], game.sizes))
        elif status == "proved":
            roles = max(len(agent.roles) for agent in model.agents) or 1
            error = roles * (max(point.error or 0 for point in points) + 1e-15 * (1 - float(logs.min())))
        return FixedPoint(model, ByAgent(model, logs), spectrum, status, exact_state=exact, error=error)

    def _model(self, members: list[_Unit], terms: list[int]) -> Model:
        game, payoffs, tables = self.model.evaluated, [], {}
        for number in terms:
            self.budget.check()
            table, units = game.terms[number].table, [self._units[unit] for unit in self._links[number]]
            key = (id(table), *(unit.choices for unit in units))
            if key not in tables:
                tables[key] = table[np.ix_(*(np.unique(unit.choices, return_index=True)[1] for unit in units))]
            payoffs.append(Payoff(units[0].name, [unit.name for unit in units[1:]], tables[key]))
            tables[key] = payoffs[-1].table
        agents, parameters = [], dict[str, Any]()
        for unit in members:
            learner = game.learners[unit.agent]
            rates = {rate.name: value for rate, value in learner.values.items()}
            parameters |= {name: rates.pop(name) for name in rates.keys() - known_rates()}
            agents.append(Agent(unit.name, max(unit.choices) + 1, rule=learner.dynamics.rule, **rates))
        return Model(agents, payoffs, parameters, time=self.model.time)


def _units_and_links(model: Model, budget: Budget) -> tuple[list[_Unit], list[list[int]]]:
    """The units, and for each payoff table the unit on each of its axes."""
    names = [(payoff.agent, *payoff.against) for payoff in model.payoffs]
    named = {name for axes in names for name in axes}
    units: list[_Unit] = []
    numbers, choices = {}, {}
    for position, agent in enumerate(model.agents):
        budget.check()
        roles = {f"{agent.name}.{role}": role for role, _ in agent.roles}
        is_split = roles and agent.name not in named and all(model.locate(name)[1] for name in roles)
        numbers.update({name: len(units) for name in roles if model.locate(name)[1]})
        for name, role in (roles if is_split else {agent.name: None}).items():
            key = (len(agent.actions), agent.roles, role)
            if key not in choices:
                choices[key] = agent.role_choices(role)
            numbers[name] = len(units)
            units.append(_Unit(name, position, choices[key]))
    return units, [[numbers[name] for name in axes] for axes in names]
