"""Every `mads` command on every kind of model, small and ten times larger, on seeded random payoffs.

python benchmarks/every_command.py [WORD ...]      only the cells whose kind and command hold all the words

A cell is a whole process with a warm cache. Its time is the CPU time of all its threads. The slowest cells are printed
with how they grow, and beside the stag hunt's report, of which a small model should take at most 2.5 times as long.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import tomli_w

MADS = Path(sys.executable).with_name("mads")
SEED, LIMIT, SHOWN, ALLOWED = 2027, 120, 25, 2.5
VARY = ["--vary", "p=0:1"]
COMMANDS = {
    "show": [],
    "equations": [],
    "export": ["-o", "model.py", "--force"],
    "simulate": ["--until", "100"],
    "fixed-points": [],
    "conditions": [],
    "lyapunov": [],
    "poincare": [],
    "basins": [],
    "cycles": [],
    "bifurcations": VARY,
    "orbit-diagram": VARY,
    "robustness": VARY,
    "design": [*VARY, "--maximise", "welfare"],
    "learn": ["--until", "100"],
    "measures": [],
    "verify": [],
    "explore": ["-o", "page.html", "--force"],
    "report": ["-o", "report.html", "--force"],
}


def numbers(draw, *shape):
    return draw.normal(size=shape).round(3).tolist()


def tables(draw, size, alpha=0.1, **settings):
    """Two agents. Ten times the size is ten times the payoffs."""
    actions = round(3 * size**0.5)
    payoffs = [{"agent": a, "against": [b], "table": numbers(draw, actions, actions)} for a, b in ("XY", "YX")]
    payoffs.append({"agent": "X", "against": [], "table": ["p"] + [0] * (actions - 1)})
    parameters = {"p": 0.5} if alpha is None else {"p": 0.5, "alpha": alpha}
    return {**settings, "parameters": parameters, "agents": {a: {"actions": actions} for a in "XY"}, "payoffs": payoffs}


def formulas(draw, size):
    count = 3 * size
    rewards = [
        f"{a}*tanh(2*X[{1 + (k + 1) % count}]) + {b}*X[{1 + k}]^2" for k, (a, b) in enumerate(numbers(draw, count, 2))
    ]
    rewards[0] += " + p"
    agents = {"X": {"actions": count}}
    return {"parameters": {"p": 0.5, "alpha": 0.1}, "agents": agents, "rewards": [{"agent": "X", "formulas": rewards}]}


def groups(draw, size):
    members, (gain, bend) = 5 * size, draw.uniform(0.5, 2, 2).round(3)
    good = f"{gain}*(count[C]/{members}) + {bend}*(count[C]/{members})^2"
    rewards = [{"agent": "X", "group": members, "formulas": [f"{good} - p", f"{bend}*count[C]/{members}"]}]
    return {"parameters": {"p": 0.5, "alpha": 0.1}, "agents": {"X": {"actions": ["C", "D"]}}, "rewards": rewards}


def network(draw, size, **settings):
    count = 3 * size
    table = numbers(draw, 2, 2)
    table[0][0] = "p"
    ring = {"edges": [[f"a{k}", f"a{(k + 1) % count}"] for k in range(count)], "actions": 2, "table": table}
    return {"parameters": {"p": 0.5, "alpha": 0.1}, "networks": [ring | settings]}


def variables(draw, size):
    """A game beside a chain of stocks, each of which feeds the next."""
    count = 2 * size
    stocks = {
        f"v{k}": {"start": 0.5, "range": [0, 10], "change": f"{f'v{k - 1}' if k else 'X[1]'} - {rate}*v{k}"}
        for k, rate in enumerate(draw.uniform(0.9, 1.3, count).round(3))
    }
    payoffs = [{"agent": "X", "against": ["X"], "table": numbers(draw, 2, 2)}]
    payoffs.append({"agent": "X", "against": [], "table": [f"p - 3*v{count - 1}", 0]})
    return {
        "parameters": {"p": 0.5, "alpha": 0.1},
        "agents": {"X": {"actions": 2}},
        "variables": stocks,
        "payoffs": payoffs,
    }


def schedule(draw, size):
    model = tables(draw, size)
    model["payoffs"][-1]["table"][0] = "p*sin(t)"
    return model


def states(draw, size):
    names = [f"s{k}" for k in range(2 * size)]
    payoffs = [
        {"agent": a, "against": [b], "in": s, "table": numbers(draw, 2, 2)} for s in names for a, b in ("XY", "YX")
    ]
    payoffs.append({"agent": "X", "against": [], "table": ["p", 0]})
    moves = [
        {"from": here, "to": there, "on": ["X", "Y"], "table": draw.uniform(0.1, 0.9, (2, 2)).round(3).tolist()}
        for here, there in zip(names, names[1:] + names[:1], strict=True)
    ]
    parameters = {"p": 0.5, "alpha": 0.1, "discount": 0.8}
    agents = {a: {"actions": 2} for a in "XY"}
    return {"states": names, "parameters": parameters, "agents": agents, "payoffs": payoffs, "transitions": moves}


def densities(draw, size):
    names = [f"X{k}" for k in range(size)]
    payoffs = [
        {"agent": a, "against": [b], "formula": f"own*(p + {draw.uniform():.3f} - own - other)"}
        for a, b in zip(names, names[1:] + names[:1], strict=True)
    ]
    return {
        "parameters": {"p": 0.5, "alpha": 0.1},
        "agents": {a: {"interval": [0, 1]} for a in names},
        "payoffs": payoffs,
    }


KINDS = {
    "tables": tables,
    "perfect memory": lambda draw, size: tables(draw, size, alpha=0),
    "map": lambda draw, size: tables(draw, size, time="discrete"),
    "mutator": lambda draw, size: tables(draw, size, alpha=None, rule="mutator", learning={"mu": 0.02}),
    "smith": lambda draw, size: tables(draw, size, alpha=None, rule="smith"),
    "bnn": lambda draw, size: tables(draw, size, alpha=None, rule="bnn"),
    "formulas": formulas,
    "groups": groups,
    "network": network,
    "costly links": lambda draw, size: network(draw, size, cost=0.1),
    "variables": variables,
    "schedule": schedule,
    "states": states,
    "densities": densities,
}


def run_once(folder, arguments):
    """CPU seconds, and whether the command gave an answer. A refusal is timed too."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    try:
        done = subprocess.run([MADS, *arguments], cwd=folder, capture_output=True, text=True, timeout=LIMIT)
    except subprocess.TimeoutExpired:
        return np.inf, False
    if "Traceback" in done.stderr or "A fault in the program" in done.stderr:
        print(f"mads {' '.join(arguments)} broke: {done.stderr.splitlines()[-1]}", file=sys.stderr)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, done.returncode != 2


def timed(folder, arguments, quick):
    """The first run may compile, so one that is not `quick` is repeated."""
    seconds, is_answered = run_once(folder, arguments)
    if quick < seconds < LIMIT / 4:
        seconds = min(seconds, run_once(folder, arguments)[0])
    return seconds, is_answered


def cell_text(seconds, is_answered):
    if seconds == np.inf:
        return f"over {LIMIT} s"
    return f"{seconds:.1f} s" if is_answered else f"refused in {seconds:.1f} s"


def main(folder, words):
    yardstick, _ = timed(folder, ["report", "stag-hunt", *COMMANDS["report"]], 0)
    cells = []
    for kind, build in KINDS.items():
        files = [f"{kind}-{size}.toml" for size in (1, 10)]
        for size, name in zip((1, 10), files, strict=True):
            (folder / name).write_text(tomli_w.dumps(build(np.random.default_rng(SEED), size)), encoding="utf-8")
        for command, options in COMMANDS.items():
            if all(word in f"{command} {kind}" for word in words):
                small, large = (timed(folder, [command, name, *options], yardstick) for name in files)
                cells.append((small, large, f"`{command}`, {kind}"))
                print(cells[-1][2], cell_text(*small), cell_text(*large), file=sys.stderr, flush=True)
    over = sum(small[0] > ALLOWED * yardstick for small, _, _ in cells)
    print(f"The stag hunt's report takes {yardstick:.1f} s.")
    print(f"{over} of {len(cells)} small cells take over {ALLOWED} times that.")
    print("\n| Command and kind | Small | In stag hunts | Ten times larger | Growth |\n|---|--:|--:|--:|--:|")
    slowest = sorted(cells, key=lambda cell: -max(cell[0][0] / ALLOWED, cell[1][0] / (10 * ALLOWED)))[:SHOWN]
    for small, large, name in slowest:
        growth = f"{large[0] / small[0]:.1f}" if small[1] and large[1] else ""
        print(f"| {name} | {cell_text(*small)} | {small[0] / yardstick:.1f} | {cell_text(*large)} | {growth} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name), sys.argv[1:])
