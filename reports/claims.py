"""Published claims about learning dynamics, each with our measurement and whether it holds."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import mads

RSP = "rock-scissors-paper"


def mads_claims(results: dict[str, Any]) -> Iterator[tuple[str, str, bool]]:
    """`results` holds the JSON of the gallery's pages."""
    (point,) = mads.fixed_points(mads.load("single-agent", alpha=1))
    rest = point.state["X"]
    yield "Memory loss leads one agent to uniform play", f"It rests at {_vector(rest)}", np.allclose(rest, 1 / 3)

    learner = mads.load("single-agent", alpha=1)
    ends = mads.learn(learner, 200, rounds=2000, rule="printed").state["X"][-500:].mean(axis=0)
    measured = f"The agent rests near {_vector(ends)}, and the flow at {_vector(rest)}"
    yield "The sampling rule, as printed, averages to the flow", measured, np.allclose(ends, rest, atol=0.02)

    for name, settings, claim, behaviour in [
        ("matching-pennies", {"alpha": 0}, "Matching pennies oscillates for ever with perfect memory", "cycle"),
        ("matching-pennies", {}, "Memory loss brings it to rest", "fixed point"),
        (RSP, {"eps_Y": -0.5, "alpha": 0}, "Zero-sum rock-scissors-paper has Hamiltonian chaos", "chaotic"),
        (RSP, {"eps_X": -0.5, "eps_Y": -0.1, "alpha": 0}, "Other tie rewards give heteroclinic cycles", "heteroclinic"),
        (RSP, {"eps_Y": 0.025, "alpha": 0.08}, "With memory loss it has limit cycles", "cycle"),
        (RSP, {}, "With memory loss it has chaotic attractors", "chaotic"),
        (f"{RSP}-3", {}, "Three agents can be chaotic too", "chaotic"),
    ]:
        found = mads.lyapunov(mads.load(name, **settings), until=100_000, transient=5000)
        yield claim, _behaviour(found), found.behaviour == behaviour

    table = results["mads/sato-akiyama-farmer"]
    agreed, cells = table["agreements"], len(table["cells"])
    measured = f"[{agreed} of {cells} verdicts agree](mads/sato-akiyama-farmer.md)"
    yield "Sato, Akiyama and Farmer's table of which starts are chaotic", measured, agreed == cells

    counts = results["mads/census"]["count"], mads.ordinal_census(swap=True).to_json()["count"]
    measured = "[{} and {}](mads/census.md)".format(*counts)
    yield "There are 144 strict ordinal 2 × 2 games, and 78 if the agents may swap", measured, counts == (144, 78)


def _vector(values: np.ndarray) -> str:
    return "(" + ", ".join(f"{value:.3f}" for value in values) + ")"


def _behaviour(found: Any) -> str:
    text = found.behaviour.capitalize()
    if found.chaotic:
        return f"{text}; largest exponent {found.exponents[0]:.3f} ± {found.errors[0]:.3f}"
    return f"{text}; period {found.period:.4f}" if found.period else text
