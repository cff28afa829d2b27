"""One model as different users would write it: in other names, orders, units, ranges and speeds."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tomli_w

import mads

MODELS = Path(__file__).parent / "models"
# The new names sort the other way round, and some are letters that the equations use themselves.
RENAMED = {"X": "row", "Y": "col", "C": "up", "D": "down", "n": "u", "m": "x", "p": "R", "good": "calm", "bad": "wild"}


@dataclass(frozen=True)
class Guise:
    """Payoffs are multiplied by `money`, variables and continuous actions by `unit`, and every speed by `pace`."""

    renamed: bool = False
    reordered: bool = False
    money: float = 1
    unit: float = 1
    widening: float = 1
    pace: float = 1

    def name(self, plain):
        return RENAMED.get(plain, plain) if self.renamed else plain

    def text(self, plain):
        return re.sub(r"[A-Za-z_]\w*", lambda word: self.name(word[0]), plain)

    def load(self, kind, folder):
        document = tomllib.loads((MODELS / f"{kind}.toml").read_text())
        self._rescale(document)
        if self.reordered:
            _reverse(document)
        path = folder / f"{kind}.toml"
        path.write_text(self.text(tomli_w.dumps(document)))
        return mads.load(path)

    def _rescale(self, document):
        """The factors are parameters, so that all units share their compiled code."""
        parameters, variables = document["parameters"], document.get("variables", {})
        parameters.update(money=self.money, unit=self.unit, pace=self.pace)
        if "alpha" in parameters:
            parameters["alpha"] = f"{parameters['alpha']}*pace"
        if "beta" in parameters:
            parameters["beta"] = f"{parameters['beta']}*pace/money"
        plain = {name: f"({name}/unit)" for name in (*variables, "own", "other")} | {"t": "(t*pace)"}

        def times(factor, entry):
            if isinstance(entry, list):
                return [times(factor, item) for item in entry]
            formula = re.sub(r"[A-Za-z_]\w*", lambda word: plain.get(word[0], word[0]), str(entry))
            return f"{factor}*({formula})"

        for section in (*document.get("payoffs", ()), *document.get("rewards", ())):
            for key in section.keys() & {"table", "formula", "formulas"}:
                section[key] = times("money", section[key])
        for agent in document.get("agents", {}).values():
            if "interval" in agent:
                agent["interval"] = times("unit", agent["interval"])
        for variable in variables.values():
            variable.update(start=times("unit", variable["start"]), change=times("unit*pace", variable["change"]))
            if "range" in variable:
                low, high = variable["range"]
                variable["range"] = times("unit", [low, low + self.widening * (high - low)])


def _reverse(document):
    """Turns round every list whose order has no meaning."""
    for key in document.keys() & {"parameters", "agents", "variables"}:
        document[key] = dict(reversed(document[key].items()))
    for key in document.keys() & {"states", "payoffs", "rewards", "transitions"}:
        document[key].reverse()
    for agent in document.get("agents", {}).values():
        if "actions" in agent:
            agent["actions"].reverse()
            start = agent["start"]
            for probabilities in start.values() if isinstance(start, dict) else [start]:
                probabilities.reverse()
    for section in (*document.get("payoffs", ()), *document.get("rewards", ()), *document.get("transitions", ())):
        for key in section.keys() & {"table", "formulas"}:
            section[key] = (
                np.flip(np.array(section[key], dtype=object)).tolist() if np.ndim(section[key]) else section[key]
            )
