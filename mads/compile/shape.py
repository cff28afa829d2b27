"""All that generated code knows of a game, and its equations as a program.

Rates, payoffs and parameters are read at run time, so all games of a shape share one compilation, and no name or text
of a user's reaches the code.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from itertools import count, islice
from math import prod
from typing import NamedTuple

import numpy as np
import sympy as sp

from mads.compile.binding import formula_parameters
from mads.compile.program import Program, logarithm_of, slot
from mads.models.expressions.positions import variable_symbol
from mads.models.game.chain import MarkovChain
from mads.models.game.coordinates import Coordinate
from mads.models.game.game import Game
from mads.models.game.learners import Learner
from mads.models.game.terms import Formula, Term
from mads.rules import language
from mads.rules.dynamics import Dynamics
from mads.symbolic.derive.equations import agents_of

SMALLEST_PROBABILITY = 1e-300  # whose logarithm stands for that of 0 in the plain chart
_MOST_PACKED = 8  # agents


class Motion(NamedTuple):
    """All that generated code knows of a variable."""

    coordinate: Coordinate
    velocity: sp.Expr


def motions_of(game: Game) -> tuple[Motion, ...]:
    return tuple(Motion(variable.coordinate, variable.velocity) for variable in game.variables)


def motions_key(motions: Sequence[Motion]) -> list[tuple[str, str]]:
    return [(type(kind).__name__, fingerprint(sp.Tuple(*kind, velocity))) for kind, velocity in motions]


def add_variables(
    program: Program, motions: Sequence[Motion], u: Sequence[sp.Expr], slots: Mapping[sp.Symbol, sp.Expr]
) -> dict[sp.Symbol, sp.Expr]:
    """Define each variable's value by its coordinate in `u`. Returns the `slots` with which to add formulas.

    A variable that has a logarithm stays out of the slots. Formulas then treat it as they treat a probability.
    """
    slots = dict(slots)
    for number, motion in enumerate(motions):
        symbol, definition = variable_symbol(number), motion.coordinate.definition(u[number], number)
        for name, step in definition.steps:
            program.name(step, name)
        program.name(definition.value.xreplace(slots), symbol)
        if definition.logarithm is None:
            slots[symbol] = symbol
        else:
            program.name(definition.logarithm.xreplace(slots), logarithm_of(symbol))
    return slots


class Shape(NamedTuple):
    """A packed shape has one agent that stands for all, each in its own SIMD lane.

    Its opponents are then numbered from 1, and `partners` says for each of them which lane every lane plays against.
    """

    sizes: tuple[int, ...]
    dynamics: tuple[Dynamics, ...]
    terms: tuple[tuple[int, tuple[int, ...]], ...]  # for each table, the receiving agent and the opponents
    formulas: tuple[Formula, ...] = ()
    parameters: tuple[sp.Symbol, ...] = ()
    partners: tuple[tuple[int, ...], ...] = ()
    varying_rates: tuple[tuple[int, sp.Expr], ...] = ()
    chain: tuple[int, int] | None = None  # a Markov game's numbers of players and states
    motions: tuple[Motion, ...] = ()  # of the variables. `sizes` and `dynamics` are those of the agents

    @classmethod
    def of(cls, game: Game) -> "Shape":
        dynamics = tuple(learner.dynamics for learner in game.learners)
        terms = tuple((term.agent, term.against) for term in game.terms)
        chain = (game.chain.players, game.chain.states) if game.chain else None
        parameters = tuple(formula_parameters(game))
        sizes, formulas = game.sizes[: game.agents], game.stage_formulas
        return cls(sizes, dynamics, terms, formulas, parameters, (), game.varying_rates, chain, motions_of(game))

    @property
    def dimension(self) -> int:
        return sum(self.sizes) - len(self.sizes) + len(self.motions)

    @property
    def key(self) -> str:
        """Text that tells shapes apart, in any process."""
        rules = [(rule.is_logarithmic, rule.ignores_common_reward, rule.mutates) for rule in self.dynamics]
        fields = [fingerprint(sp.Tuple(*rule.rates, *rule.fields)) for rule in self.dynamics]
        formulas = [(formula.agent, fingerprint(sp.Tuple(*formula.rewards))) for formula in self.formulas]
        rates = [(place, fingerprint(rate)) for place, rate in self.varying_rates]
        tables = self.sizes, self.terms, self.partners, self.chain
        return repr((*tables, rules, fields, formulas, self.parameters, rates, motions_key(self.motions)))

    def packed(self) -> "Shape | None":
        """The packed shape, if the agents differ only in their numbers and in whom they play."""
        tables = [[against for agent, against in self.terms if agent == paid] for paid in range(len(self.sizes))]
        kinds = {
            (*kind, *map(len, opponents)) for *kind, opponents in zip(self.sizes, self.dynamics, tables, strict=True)
        }
        if len(kinds) > 1 or self.formulas or self.motions or self.chain or not 2 <= len(self.sizes) <= _MOST_PACKED:
            return None
        slots = [list(zip(*table, strict=True)) for table in zip(*tables, strict=True)]
        partners = tuple(dict.fromkeys(lanes for table in slots for lanes in table))
        terms = tuple((0, tuple(1 + partners.index(lanes) for lanes in table)) for table in slots)
        return Shape(self.sizes[:1], self.dynamics[:1], terms, partners=partners)

    def add_field(self, program: Program, u: Sequence[sp.Expr], centred: bool = True) -> list[sp.Expr]:
        """The field at the coordinates u. Without `centred`, up to a constant for each block.

        The program's other inputs are the slots and, in the logarithmic chart, each probability and its logarithm.
        """
        game, slots = self._general()
        x = game.state_symbols
        slots = add_variables(program, self.motions, u[len(x) :], slots)
        for dynamics, part in zip(self.dynamics, game.slices, strict=False):
            if not dynamics.is_logarithmic:
                level = program.name((1 + sp.Add(*u[part])) / len(x[part]))
                for probability, entry in zip(x[part], u[part], strict=True):
                    program.name(level - entry, probability)
                    program.name(sp.log(sp.Max(probability, SMALLEST_PROBABILITY)), logarithm_of(probability))
        for place, rate in self.varying_rates:
            program.name(program.add_formulas([rate], slots)[0], _varying(place))
        rewards = game.stage_rewards(x)
        for formula in self.formulas:
            rewards[game.slices[formula.agent]] += program.add_formulas(formula.rewards, slots)
        if self.chain:
            rewards = game.with_future(x, np.array(list(map(program.name, rewards))), program.name)
        # A reward that is used once stays in the open, so that the rates can be multiplied into its table.
        if centred or any(sp.Tuple(*rule.fields).count(language.reward) > 1 for rule in self.dynamics):
            rewards[:] = list(map(program.name, rewards))
        # The game of tables has no variables, so in its vectors the last rewards follow the actions.
        u = [*u[: len(x)], *u[len(x) + len(self.motions) :]]
        vectors = {language.u: u, language.x: x, language.log_x: list(map(logarithm_of, x)), language.reward: rewards}
        options = {"shared": program.name, "offset": lambda values: program.name(language.Offset(*values))}
        agents = agents_of(game, vectors, centred=centred, **options)
        blocks = [[at(field) for field in dynamics.fields] for dynamics, at in agents]
        velocities = program.add_formulas([motion.velocity for motion in self.motions], slots)
        memories = [entry for _, *memory in blocks for column in memory for entry in column.flat]
        return [*(entry for field, *_ in blocks for entry in field.flat), *velocities, *memories]

    def _general(self) -> tuple[Game, dict[sp.Symbol, sp.Symbol]]:
        """The game of tables whose numbers are slots, in the order of `kernel_numbers`, and those of the parameters."""
        varying, sizes = dict(self.varying_rates), self.sizes + self.sizes[:1] * len(self.partners)
        slots = (_varying(place) if place in varying else slot(place) for place in count())
        learners = tuple(
            Learner(rule, tuple(islice(slots, len(rule.rates) + rule.mutates * size**2)))
            for rule, size in zip(self.dynamics, sizes, strict=False)
        )
        parameters, terms = {name: next(slots) for name in self.parameters}, []
        for agent, against in self.terms:
            axes = [sizes[each] for each in (agent, *against)]
            table = np.reshape(list(islice(slots, prod(axes))), axes)
            if self.dynamics[agent].ignores_common_reward and not self.chain:
                table[-1] = sp.S.Zero
            terms.append(Term(agent, against, table))
        chain = None
        if self.chain:
            players, states = self.chain
            discounts = tuple(islice(slots, players))
            shapes = [(*sizes[state : players * states : states], states) for state in range(states)]
            chain = MarkovChain(discounts, tuple(np.reshape(list(islice(slots, prod(axes))), axes) for axes in shapes))
        return Game(sizes, learners, tuple(terms), chain=chain), parameters


def _varying(place: int) -> sp.Symbol:
    """A rate that depends on the state is a step of the program, and its slot is unused."""
    return sp.Symbol(f"rate[{place}]", real=True)


@cache
def fingerprint(expression: sp.Basic) -> str:
    """The same for equal expressions, and far quicker than printing."""
    if not expression.args:
        return expression.name if expression.is_Symbol else str(expression)
    return f"{type(expression).__name__}({','.join(map(fingerprint, expression.args))})"
