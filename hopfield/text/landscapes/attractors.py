"""A landscape in words."""

from collections.abc import Sequence

from hopfield.common.formats import (
    ROWS,
    Column,
    first_rows,
    numbered,
    sentences,
    share,
    share_within,
    states_cell,
    yes_no,
)
from hopfield.common.results import is_game
from hopfield.landscapes.attractors import Attractor
from hopfield.landscapes.listing import in_words
from hopfield.landscapes.result import Landscape
from hopfield.networks.regulatory.network import RegulatoryNetwork
from hopfield.text.landscapes.columns import about_network, units_cell, value_columns, value_of
from mads.common.documents.document import Block, Paragraph
from mads.common.wording import counted


def blocks(landscape: Landscape) -> list[Block]:
    return [Paragraph(summary(landscape)), *table(landscape), Paragraph(basis(landscape))]


def summary(landscape: Landscape) -> str:
    found = counted(len(landscape.attractors), "attractor")
    if landscape.samples:
        opening = f"{counted(landscape.samples, 'run')} from {landscape.start or 'random starts'} met {found}."
    elif landscape.start:
        opening = f"From {landscape.start}, play can end in {found}."
    else:
        opening = f"The network has {found}."
    if landscape.unsettled:
        opening += f" {share(landscape.unsettled)} of the runs reached no attractor that could be proved."
    if not landscape.attractors:
        return opening
    if isinstance(landscape.network, RegulatoryNetwork):
        return sentences(opening, _largest(landscape))
    return sentences(opening, _deepest(landscape), _memories(landscape))


def _chance(landscape: Landscape, basin: float) -> str:
    return share_within(basin, landscape.share_interval(basin))


def _meaning(landscape: Landscape, attractor: Attractor) -> str:
    words = in_words(landscape.network, attractor.states[0]) if len(attractor.spins) == 1 else ""
    return f"In no. {attractor.number}, {words}." if words else ""


def _largest(landscape: Landscape) -> str:
    first = landscape.attractors[0]
    kind = "fixed point" if len(first.spins) == 1 else f"{first.kind} of {len(first.spins):,} states"
    ending = f"Runs end in no. {first.number}, a {kind}, with probability {_chance(landscape, first.basin)}."
    return sentences(ending, _meaning(landscape, first))


def _deepest(landscape: Landscape) -> str:
    first = landscape.attractors[0]
    depth = first.energy, first.weighted_energy
    if depth == (None, None):
        return ""
    if len(landscape.attractors) == 1:
        return _meaning(landscape, first)
    equals = [each for each in landscape.attractors if (each.energy, each.weighted_energy) == depth]
    basin = min(sum(attractor.basin for attractor in equals), 1)
    # After learning, the deepest state need not solve the problem best.
    rank = "deepest" if first.objective is None or landscape.network.original else "best"
    if landscape.samples or landscape.start:
        rank += " of them"
    numbers = numbered([attractor.number for attractor in equals])
    ending = (
        f"Play ends in the {rank} ({numbers}, {value_of(landscape.network, first)}) with probability "
        f"{_chance(landscape, basin)}."
    )
    return sentences(ending, _meaning(landscape, first))


def _memories(landscape: Landscape) -> str:
    if not len(landscape.network.patterns):
        return ""
    return (
        f"Play ends in a stored pattern or its reverse with probability {_chance(landscape, landscape.stored_share)}."
    )


def basis(landscape: Landscape) -> str:
    """What the result rests on."""
    if landscape.samples:
        how = "Sampled, with 95% intervals. Rare attractors may be missing."
    else:
        how = f"{landscape.status.capitalize()}, from all {2**landscape.network.size:,} states."
    if landscape.error:
        how += f" The basins are within {landscape.error:.0e}."
    return sentences(how, about_network(landscape.network, landscape.rule.describe()))


def table(landscape: Landscape, rows: int = ROWS, numbers: Sequence[int] | None = None) -> list[Block]:
    """`numbers` replaces the attractors' own, where a page shows several landscapes."""
    network, shown = landscape.network, landscape.attractors[:rows]
    numbers = numbers or [attractor.number for attractor in shown]
    columns: list[Column] = [
        ("No.", "r", [str(number) for number in numbers[:rows]]),
        ("State", "l", [states_cell(attractor.spins) for attractor in shown]),
        ("Active units", "l", [_active_units(attractor) for attractor in shown]),
        ("Kind", "l", [_kind(attractor) for attractor in shown]),
        *value_columns(network, shown),
        ("Nash", "l", [yes_no(attractor.nash) for attractor in shown] if is_game(network) else []),
        ("Probability" if landscape.start else "Basin", "r", [share(attractor.basin) for attractor in shown]),
        ("Interval", "l", [" to ".join(map(share, attractor.interval or ())) for attractor in shown]),
        ("Fraction", "l", ["" if attractor.fraction is None else str(attractor.fraction) for attractor in shown]),
        ("Recalls", "l", [attractor.recall or "" for attractor in shown]),
    ]
    order = "deepest" if network.symmetric or landscape.sizes else "largest"
    return first_rows(columns, len(landscape.attractors), f"Attractors, {order} first.")


def _kind(attractor: Attractor) -> str:
    if len(attractor.spins) > 1 or attractor.active is not None:
        return attractor.kind
    return "strict" if attractor.strict else "tied"


def _active_units(attractor: Attractor) -> str:
    """Of several states, the units that are active in all, and those that come and go."""
    if attractor.active is None:
        return ""
    always = [name for name in attractor.active[0] if all(name in state for state in attractor.active)]
    at_times = list(dict.fromkeys(name for state in attractor.active for name in state if name not in always))
    if not at_times:
        return units_cell(always)
    return f"{units_cell(always)}; at times {units_cell(at_times)}" if always else f"at times {units_cell(at_times)}"
