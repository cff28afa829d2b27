"""Games with random payoffs."""

from numbers import Integral, Real

import numpy as np
import sympy as sp

from mads.common.errors import InputError, excerpt
from mads.models.builders.games import two_agents
from mads.models.spec.model import Model

_MAX_ACTIONS = 1000
_SCALE = 10**6  # payoffs have six decimals, and are exact


def random_game(actions: int, correlation: float = 0, seed: int = 0, **parameters: object) -> Model:
    """Two agents whose payoffs are drawn from the standard normal distribution, as in Galla and Farmer's study.

    actions       of each agent
    correlation   between the two agents' payoffs for the same pair of actions: -1 is zero-sum, and 1 a common payoff
    seed          of the payoffs. One seed gives the first agent the same table at every correlation
    parameters    values, as in `load`

    >>> first, second = (payoff.table for payoff in random_game(3, correlation=-1).payoffs)
    >>> bool((first == -second.T).all())
    True
    """
    if not (isinstance(actions, Integral) and 1 <= int(actions) <= _MAX_ACTIONS):
        raise InputError(f"actions = {excerpt(actions)} is out of range. Use a whole number from 1 to {_MAX_ACTIONS}.")
    if not (isinstance(correlation, Real) and abs(float(correlation)) <= 1):
        raise InputError(f"correlation = {excerpt(correlation)} is out of range. Use -1 to 1.")
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"seed = {excerpt(seed)} is out of range. Use a whole number, 0 or more.")
    # The legacy generator's stream is frozen, so a seed names the same game in every release of numpy.
    first, other = np.random.RandomState(np.random.MT19937(int(seed))).standard_normal((2, actions, actions))
    second = float(correlation) * first + np.sqrt(1 - float(correlation) ** 2) * other
    exact = np.frompyfunc(lambda number: sp.Rational(round(number * _SCALE), _SCALE), 1, 1)
    title = f"A random {actions} × {actions} game with correlation {float(correlation):g}, from seed {seed}"
    return two_agents(exact(first), exact(second), second_rows="opponent", title=title, **parameters)
