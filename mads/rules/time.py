"""The two kinds of time. `Flow` and `Map` own what differs between them, so that an analysis is written once.

The *field* is dx/dt in a flow, and the change of x in one step in a map. A fixed point's *values* are what a paper
lists for it: the eigenvalues of the field's Jacobian in a flow, and the multipliers, which are greater by 1, in a map.
The *boundary* parts growth from decay: it is the imaginary axis, or the unit circle.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal

import numpy as np
import sympy as sp

_LARGEST_EXPONENT = 5.0  # per step; of a faster growth only the sign matters, and its multiplier could overflow


class Time(ABC):
    """What an analysis may ask of time. The numerical methods take a number or an array."""

    name: ClassVar[str]  # as a model file gives it
    step: ClassVar[int]  # the shortest span of time
    longest: ClassVar[float]  # the longest. Steps must be counted exactly, while a flow's unit of time is arbitrary
    neutral: ClassVar[int]  # the value of a direction in which nothing moves
    directions_along_orbit: ClassVar[int]  # each has a Lyapunov exponent of 0
    rotation: ClassVar[Literal["hopf", "neimark-sacker"]]  # at which a complex pair crosses the boundary
    highest_frequency: ClassVar[float]  # a faster rotation looks like a slower one
    dominant_in_arpack: ClassVar[str]  # its code for the values of the greatest `dominance`

    noun: ClassVar[str]
    value_noun: ClassVar[str]
    growth_noun: ClassVar[str]
    frequency_noun: ClassVar[str]
    unit: ClassVar[str]
    units: ClassVar[str]
    axis_label: ClassVar[str]
    right_side_noun: ClassVar[str]

    def __repr__(self) -> str:
        return self.noun.upper()

    def __reduce__(self) -> str:
        return repr(self)  # so that a pickled copy is the module's own object again

    @property
    def discrete(self) -> bool:
        """For a method that exists in one kind of time only, such as a Poincare section."""
        return self.step > 0

    # Equations

    def right_side(self, state: Any, field: Any) -> Any:
        """The right side of the equation as it is printed: the derivative, or the next state."""
        return field + state * self.neutral

    def field(self, state: Any, right_side: Any) -> Any:
        """The inverse of `right_side`."""
        return right_side - state * self.neutral

    @abstractmethod
    def field_latex(self, name: str, prefix: str = "") -> str:
        """How the field of one quantity is written."""

    # Linearisation

    def values(self, eigenvalues: Any) -> Any:
        """From eigenvalues of the field's Jacobian."""
        return eigenvalues + self.neutral

    def eigenvalues(self, values: Any) -> Any:
        """The inverse of `values`."""
        return values - self.neutral

    def margin(self, values: Any) -> Any:
        """The distance from the boundary, positive for growth."""
        return self.dominance(values) - self.neutral

    @abstractmethod
    def margin_of_eigenvalues(self, eigenvalues: Any) -> Any:
        """The `margin`, from eigenvalues of the field's Jacobian. It keeps the digits of small ones."""

    @abstractmethod
    def dominance(self, values: Any) -> Any:
        """What ranks values from the most unstable down: the real part, or the modulus."""

    @abstractmethod
    def growth(self, eigenvalues: Any) -> Any:
        """The exponential rate at which a mode grows, from an eigenvalue of the field's Jacobian."""

    @abstractmethod
    def decay(self, values: Any) -> Any:
        """The rate at which a mode fades, for a horizon. In a map it counts as one digit in a step at most."""

    @abstractmethod
    def frequency(self, values: Any) -> Any:
        """The angle by which a mode turns in a unit of time."""

    @abstractmethod
    def outward(self, values: Any) -> Any:
        """The unit complex number along which the margin rises fastest."""

    @abstractmethod
    def value_of_exponent(self, exponents: Any) -> Any:
        """The value of a mode that goes as exp(exponent * t). It takes a sympy expression too."""

    @abstractmethod
    def exponent_of_value(self, value: sp.Expr) -> sp.Expr:
        """The inverse of `value_of_exponent`, as a formula."""

    @abstractmethod
    def exponents(self, eigenvalues: Any) -> Any:
        """The complex rates of modes, from eigenvalues of the field's Jacobian. None fades faster than in a step."""

    @abstractmethod
    def eigenvalues_of_exponents(self, exponents: Any) -> Any:
        """Those of the field's Jacobian, for modes that go as exp(exponent * t). It keeps the digits of small ones."""

    @abstractmethod
    def stationary_covariance(self, jacobian: Any, noise: Any) -> Any:
        """Of a stable linear field under white noise of this covariance, by Lyapunov's equation."""

    @abstractmethod
    def real_crossing(self, value: float) -> Literal["flip"] | None:
        """The bifurcation at which this real value crosses the boundary, unless fixed points meet there."""

    @abstractmethod
    def overtone(self, value: complex) -> complex:
        """The value of the square of a mode."""

    @abstractmethod
    def representable(self, exponents: Any) -> Any:
        """Exponents, cut off where their values would overflow in further arithmetic."""

    @abstractmethod
    def size_of_values(self, rate: float) -> float:
        """The unit in which to measure values, for a system of this rate. A multiplier is a pure number."""

    # Spans of time

    @abstractmethod
    def nearest(self, times: Any) -> Any:
        """The nearest times at which there is a state."""

    @abstractmethod
    def at_least(self, times: Any) -> Any:
        """The first times, from these on, at which there is a state."""

    @abstractmethod
    def resolved(self, rates: Any) -> Any:
        """Rates as far as time can resolve them: nothing happens faster than in one step."""

    def one_step(self, span: float) -> float:
        """A short stretch of an orbit: one step of a map, or this span of a flow."""
        return self.step or span

    def at_most(self, span: float, steps: int) -> float:
        """The span, cut to so many steps. Each step of a map costs the same, however little it moves."""
        return min(span, steps * self.step or np.inf)

    @abstractmethod
    def outline(self, cycle: Any) -> Any:
        """What a diagram shows of a cycle's values [time, ...]: the least and the greatest, or each of a map's."""

    def distinct(self, times: Any) -> Any:
        """The `nearest` times in order, each of them once."""
        return np.unique(self.nearest(times))

    def span(self, rate: float) -> float:
        """A time in which something of this rate happens."""
        return float(self.at_least(1 / self.resolved(rate)))


class Flow(Time):
    """Continuous time: a differential equation."""

    name, step, neutral, directions_along_orbit, rotation = "continuous", 0, 0, 1, "hopf"
    longest = 1e200
    highest_frequency, dominant_in_arpack = np.inf, "LR"
    noun, value_noun, growth_noun, frequency_noun = "flow", "eigenvalue", "growth rate", "frequency"
    unit, units, axis_label, right_side_noun = "unit of time", "units of time", "Time", "Rate of change"

    def field_latex(self, name: str, prefix: str = "") -> str:
        return rf"{prefix}\dot{{{name}}}"

    def margin_of_eigenvalues(self, eigenvalues: Any) -> Any:
        return eigenvalues.real

    def dominance(self, values: Any) -> Any:
        return values.real

    def growth(self, eigenvalues: Any) -> Any:
        return eigenvalues.real

    def decay(self, values: Any) -> Any:
        return -values.real

    def frequency(self, values: Any) -> Any:
        return values.imag

    def outward(self, values: Any) -> Any:
        return np.ones_like(values)

    def value_of_exponent(self, exponents: Any) -> Any:
        return exponents

    def exponent_of_value(self, value: sp.Expr) -> sp.Expr:
        return value

    def exponents(self, eigenvalues: Any) -> Any:
        return eigenvalues

    def eigenvalues_of_exponents(self, exponents: Any) -> Any:
        return exponents

    def stationary_covariance(self, jacobian: Any, noise: Any) -> Any:
        from scipy.linalg import solve_continuous_lyapunov  # slow to load

        return solve_continuous_lyapunov(jacobian, -noise)

    def real_crossing(self, value: float) -> Literal["flip"] | None:
        return None

    def overtone(self, value: complex) -> complex:
        return 2 * value

    def representable(self, exponents: Any) -> Any:
        return exponents

    def size_of_values(self, rate: float) -> float:
        return rate

    def nearest(self, times: Any) -> Any:
        return times

    def at_least(self, times: Any) -> Any:
        return times

    def resolved(self, rates: Any) -> Any:
        return rates

    def outline(self, cycle: Any) -> Any:
        return np.array([cycle.min(axis=0), cycle.max(axis=0)])


class Map(Time):
    """Discrete time: a step that is iterated."""

    name, step, neutral, directions_along_orbit, rotation = "discrete", 1, 1, 0, "neimark-sacker"
    longest = 1e15
    highest_frequency, dominant_in_arpack = np.pi, "LM"
    noun, value_noun, growth_noun, frequency_noun = "map", "multiplier", "growth factor", "angle per step"
    unit, units, axis_label, right_side_noun = "step", "steps", "Step", "One step later"

    def field_latex(self, name: str, prefix: str = "") -> str:
        return f"{prefix}{name}(t+1) - {prefix}{name}"

    def margin_of_eigenvalues(self, eigenvalues: Any) -> Any:
        return (2 * eigenvalues.real + abs(eigenvalues) ** 2) / (1 + abs(1 + eigenvalues))

    def dominance(self, values: Any) -> Any:
        return abs(values)

    def growth(self, eigenvalues: Any) -> Any:
        return np.log(np.abs(1 + eigenvalues) + 1e-300)  # a multiplier of 0 gets a finite rate

    def decay(self, values: Any) -> Any:
        return -np.log(np.maximum(abs(values), 0.1))

    def frequency(self, values: Any) -> Any:
        return np.angle(values)

    def outward(self, values: Any) -> Any:
        return np.exp(1j * np.angle(values))

    def value_of_exponent(self, exponents: Any) -> Any:
        if isinstance(exponents, sp.Basic):
            return sp.exp(exponents)
        with np.errstate(over="ignore"):
            return np.exp(exponents)

    def exponent_of_value(self, value: sp.Expr) -> sp.Expr:
        return sp.log(value)

    def exponents(self, eigenvalues: Any) -> Any:
        return np.log(np.maximum(np.abs(1 + eigenvalues), np.exp(-1))) + 1j * np.angle(1 + eigenvalues)

    def eigenvalues_of_exponents(self, exponents: Any) -> Any:
        return np.expm1(exponents)

    def stationary_covariance(self, jacobian: Any, noise: Any) -> Any:
        from scipy.linalg import solve_discrete_lyapunov  # slow to load

        return solve_discrete_lyapunov(np.eye(len(noise)) + jacobian, noise)

    def real_crossing(self, value: float) -> Literal["flip"] | None:
        return "flip" if value < 0 else None

    def overtone(self, value: complex) -> complex:
        return value**2

    def representable(self, exponents: Any) -> Any:
        return np.minimum(exponents, _LARGEST_EXPONENT)

    def size_of_values(self, rate: float) -> float:
        return 1.0

    def nearest(self, times: Any) -> Any:
        return np.round(times)

    def at_least(self, times: Any) -> Any:
        return np.ceil(times)

    def resolved(self, rates: Any) -> Any:
        return np.minimum(rates, 1.0)

    def outline(self, cycle: Any) -> Any:
        return cycle


FLOW, MAP = Flow(), Map()
TIMES = {time.name: time for time in (FLOW, MAP)}
