"""Smooth fixed points beside discrete attractors, in words and tables."""

import numpy as np

from hopfield.bridging.crossing import Bridge
from hopfield.bridging.sides import Side
from hopfield.common.formats import ROWS, Column, first_rows, number, share, states_cell, yes_no
from hopfield.comparison.scores import FEWEST_TO_CORRELATE, rank_correlation
from mads.common.documents.document import Block, Bullets, Math, Table, Text
from mads.common.wording import counted


def findings(bridge: Bridge) -> list[str]:
    sentences = [_uniform_play(bridge), *(_onsets(side, when) for when, side in bridge.sides.items())]
    return [sentence for sentence in (*sentences, _order(bridge.before), _proof(bridge)) if sentence]


def _uniform_play(bridge: Bridge) -> str:
    if bridge.before.landscape.network.fields_int.any():
        return "With external fields, uniform play is not a fixed point for any L = beta/alpha above 0."
    before, after = (
        f"loses stability at L = {side.threshold:.4g}" if side.threshold else "stays stable for every L"
        for side in bridge.sides.values()
    )
    return f"Let L = beta/alpha grow. Before learning, uniform play {before}; after learning it {after}."


def _proof(bridge: Bridge) -> str:
    proofs = [search.found.complete for side in bridge.sides.values() for search in side.searches]
    opening = "The discrete attractors are exact, and the branches are numerical."
    if all(proofs):
        return f"{opening} Every search for smooth fixed points is proved complete."
    proved = f"{sum(proofs) or 'None'} of the {len(proofs)} searches for smooth fixed points"
    return f"{opening} {proved} {'are' if sum(proofs) > 1 else 'is'} proved complete, so some may be missing."


def searches_table(bridge: Bridge, when: str) -> Table:
    side = bridge.sides[when]
    rows = [
        [
            f"{search.ratio:g}",
            *(f"{count:,}" for count in (len(search.means), search.stable.sum())),
            f"{search.tally()['strict']:,} of {len(side.counterparts):,}",
            f"{search.tally()['tied']:,}",
            yes_no(search.found.complete),
        ]
        for search in side.searches
    ]
    header: list[Text] = [
        Math("L"),
        "Fixed points",
        "Stable",
        "For strict attractors",
        "Beside tied ones",
        "Complete",
    ]
    caption = f"Smooth fixed points {when} learning. Where a search is not complete, there may be more."
    return Table(header, rows, caption, "rrrrrl")


def attractors_table(bridge: Bridge, when: str, rows: int = ROWS) -> list[Block]:
    side = bridge.sides[when]
    shown = side.counterparts[:rows]
    columns: list[Column] = [
        ("No.", "r", [str(side.numbers[frozenset(attractor.states)]) for attractor, _ in shown]),
        ("State", "l", [states_cell(attractor.spins) for attractor, _ in shown]),
        ("Energy", "r", [number(attractor.energy) for attractor, _ in shown]),
        ("Basin", "r", [share(attractor.basin) for attractor, _ in shown]),
        (["Stable from ", Math("L")], "r", [f"{branch.onset:.3g}" for _, branch in shown]),
    ]
    caption = f"The strict attractors {when} learning, with their energies under the weights that agents act on."
    return first_rows(columns, len(side.counterparts), caption)


def blocks(bridge: Bridge) -> list[Block]:
    return [Bullets(findings(bridge)), *(searches_table(bridge, when) for when in bridge.sides)]


def _onsets(side: Side, when: str) -> str:
    strict, total = len(side.counterparts), len(side.landscape.attractors)
    opening = f"{when.capitalize()} learning, the network has {counted(total, 'attractor')}"
    if not strict:
        return f"{opening} and no strict one, so no stable smooth fixed point is assured."
    first, last = (f"{onset:.3g}" for onset in (side.onsets.min(), side.onsets.max()))
    opening += f", {'all' if strict == total else f'{strict:,}'} strict" if total > 1 else ", which is strict"
    spread = f"from L = {last} on" if first == last else f"the first from L = {first} on, and all from L = {last} on"
    return f"{opening}. Each strict attractor has a stable smooth fixed point, {spread}."


def _order(side: Side) -> str:
    basins = np.array([attractor.basin for attractor, _ in side.counterparts])
    onsets = np.array([float(f"{onset:.4g}") for onset in side.onsets])
    correlation = rank_correlation(basins.round(13), -onsets)
    if correlation is None or len(basins) < FEWEST_TO_CORRELATE:
        return ""
    return f"Before learning, a large basin and an early stable point have a rank correlation of {correlation:.2f}."
