"""What is said of a flow in one way, and of a map in another."""

from typing import NamedTuple

from mads.rules.time import FLOW, MAP, Time


class Phrases(NamedTuple):
    """Those with braces are for `str.format`."""

    integration: str
    integration_in_browser: str
    stable_cycle: str
    repetition: str
    cycles_in_diagram: str
    curve_on_a_line: str
    when_leader_counts: str
    margin: str  # of an eigenvalue or a multiplier from the boundary of stability
    without_trace: str


PHRASES: dict[Time, Phrases] = {
    FLOW: Phrases(
        integration="tolerance {tolerance:g}",
        integration_in_browser="Runge-Kutta steps of order 5, tolerance {tolerance:g}",
        stable_cycle="stable limit cycle",
        repetition="runs round a closed orbit of period {period:.4g}",
        cycles_in_diagram="A cycle is shown by its least and greatest values.",
        curve_on_a_line="The rate of change at each state.",
        when_leader_counts="each time that it changes",
        margin="real part",
        without_trace="eigenvalues sum to 0",
    ),
    MAP: Phrases(
        integration="iterated",
        integration_in_browser="iteration of the map",
        stable_cycle="stable periodic orbit",
        repetition="repeats every {period:g} steps",
        cycles_in_diagram="Cycles of period 4 or more are shown only where they are stable.",
        curve_on_a_line="The map, with the diagonal.",
        when_leader_counts="at each step",
        margin="modulus less 1",
        without_trace="multipliers have the mean 1",
    ),
}
