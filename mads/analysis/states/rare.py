"""Agents whose absent actions come back, but very slowly, as under rare mutation.

Their coordinates are probabilities, which are known to an absolute accuracy only. Yet the time at which a mutant takes
over depends on the logarithm of how rare it was. So their orbits are followed in information space.
"""

from dataclasses import fields, replace
from functools import cache, cached_property

import numpy as np
import sympy as sp

from mads.models.game.game import Floats, Game
from mads.models.game.learners import Learner
from mads.numeric.system import System
from mads.rules.dynamics import Dynamics
from mads.rules.language import x

_RARE = 1e-5  # an inflow over the agent's rate. An error of 1e-10 in a probability is then felt in the fifth digit
_MOST_VERTICES = 16
_LEAST = sp.Rational(1, 10**300)  # added to a probability that divides, which without any inflow may underflow
_INSTANT = 1e-13  # of the system's time scale
_LONGEST_CHAIN = 4  # of mutations that lead to an action which is absent at the start


class _InLogarithms(Dynamics):
    is_logarithmic = True

    @cached_property
    def information(self) -> sp.Expr:
        return super().information.xreplace({1 / x: 1 / (x + _LEAST)})


def with_rare_inflows_resolved(system: System) -> Game | None:
    """The system's game with such agents in information space, or None if it has none."""
    game = system.game
    is_suspect = game.by_action(_may_amplify_its_inflow)
    if not is_suspect.any():
        return None
    # At a vertex the probabilities are exact, and so the field of an absent action is its inflow alone.
    agents = system.owner[: game.actions]
    action = np.arange(game.actions) - system.offsets[agents]
    vertices = np.arange(min(_MOST_VERTICES, max(game.sizes)))[:, None]
    is_absent = action != vertices % system.sizes[agents]
    logs = np.tile(system.scattered(np.zeros(game.size)), (len(vertices), 1))
    logs[:, : game.actions] = np.where(is_absent, -np.inf, 0)
    u = np.nan_to_num(system.coordinates(logs), posinf=-np.log(float(_LEAST)))
    inflows = -system.field(u)[:, : game.actions]
    is_rare = is_absent & is_suspect[: game.actions] & (inflows > 0) & (inflows < _RARE * system.block_rates[agents])
    rare = {game.learners[agent] for agent in np.unique(agents[is_rare.any(axis=0)]).tolist()}
    if not rare:
        return None
    resolved = {learner: Learner(_in_logarithms(learner.dynamics), learner.rates) for learner in rare}
    return replace(game, learners=tuple(game.by_agent(lambda learner: resolved.get(learner, learner))))


def after_an_instant(system: System, u: Floats) -> Floats:
    """States of such a game, in which each absent action has what flows into it in an instant."""
    u = u.copy()
    is_resolved = np.zeros(system.size, bool)
    is_resolved[: system.actions] = system.game.by_action(lambda learner: isinstance(learner.dynamics, _InLogarithms))
    for _ in range(_LONGEST_CHAIN if is_resolved.any() else 0):
        is_absent = is_resolved & (system.depths(u) > -np.log(float(_LEAST)))
        inflows = -system.behind_leader(u, system.field(u)) * float(_LEAST)
        is_fed = is_absent & (inflows > float(_LEAST) / _INSTANT)
        u[is_fed] = -np.log(inflows[is_fed] * _INSTANT / system.rate)
    return u


def _may_amplify_its_inflow(learner: Learner) -> bool:
    """A logit response forgets how rare an action was, and so does a rule that switches at kinks."""
    dynamics = learner.dynamics
    return not (dynamics.is_logarithmic or dynamics.rest or dynamics.has_kinks or dynamics.time.step)


@cache
def _in_logarithms(dynamics: Dynamics) -> Dynamics:
    return _InLogarithms(*(getattr(dynamics, field.name) for field in fields(dynamics)))
