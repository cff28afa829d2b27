"""What a result tells about its states, besides the probabilities."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from mads.analysis.states.by_agent import ByAgent
from mads.analysis.states.payoffs import Earnings, earnings_in
from mads.common.frozen import FrozenMapping, read_only
from mads.models.game.game import Floats
from mads.models.spec.model import Model


class Readouts:
    """For a result with a `model` and a `log_state`. Each value has the state's leading axes, such as [time]."""

    model: Model
    log_state: ByAgent

    @cached_property
    def variables(self) -> Mapping[str, Any]:
        return _frozen(self.log_state.variables)

    @cached_property
    def moments(self) -> Mapping[str, Mapping[str, Any]]:
        """For each agent with continuous actions: `mean` and `variance`, or on a circle the means `cos` and `sin`."""
        return FrozenMapping({name: _frozen(moments) for name, moments in self._probabilities.moments.items()})

    @cached_property
    def time_in_states(self) -> Mapping[str, Any]:
        """The share of a Markov game's rounds in each state."""
        return _frozen(self._probabilities.time_in_states)

    @cached_property
    def payoffs(self) -> Mapping[str, Any]:
        """Each agent's expected reward."""
        return _by_name(self.model.names, self._earnings.payoffs)

    @cached_property
    def regret(self) -> Mapping[str, Any]:
        """Each agent's best action's reward, less its payoff."""
        return _by_name(self.model.names, self._earnings.regret)

    @property
    def welfare(self) -> Any:
        """The sum of the payoffs; in a Markov game, weighted by the time in each state."""
        return _value(self._earnings.welfare)

    @property
    def _probabilities(self) -> ByAgent:
        return ByAgent(self.model, self.model.game.linear(self.log_state.flat))

    @cached_property
    def _earnings(self) -> Earnings:
        return earnings_in(self.model, self.log_state.flat)


def _by_name(names: tuple[str, ...], values: Floats) -> Mapping[str, Any]:
    return _frozen(dict(zip(names, np.moveaxis(values, -1, 0), strict=True)))


def _frozen(values: Mapping[str, Floats]) -> Mapping[str, Any]:
    return FrozenMapping({name: _value(array) for name, array in values.items()})


def _value(array: Floats) -> Any:
    return read_only(array) if np.ndim(array) else float(array)
