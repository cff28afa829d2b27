"""Each attractor with its share of the starts, and a 95% interval."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from mads.analysis.attractors.basins.result import Attractor, Basins, Share
from mads.analysis.attractors.finder.targets import AT_REST
from mads.analysis.states.by_agent import number_text, state_texts, variable_values
from mads.analysis.states.starts import has_random_starts
from mads.common.documents.document import Block, Paragraph, Table
from mads.common.wording import counted, listed
from mads.models.spec.model import Model
from mads.present.text.convergence import claim
from mads.present.text.states import agents_shown

_SHOWN_ROWS, _NAMED_VARIABLES = 20, 5
_NOUNS = {
    "fixed point": ("fixed point", "fixed points"),
    "continuum": ("continuum", "continua"),
    "cycle": ("cycle", "cycles"),
    "torus": ("torus", "tori"),
    "chaotic": ("chaotic attractor", "chaotic attractors"),
    "heteroclinic": ("heteroclinic cycle", "heteroclinic cycles"),
}
_FATES = {
    "fixed point": "came to a fixed point later",
    "cycle": "ran on or near a closed orbit that was not seen to attract",
    "torus": "wound round a torus that was not seen to attract",
    "heteroclinic": "turned out heteroclinic",
    "chaotic": "moved chaotically in a region that was not seen to attract",
    "undecided": "stayed undecided",
}


def summary(basins: Basins) -> str:
    if not has_random_starts(basins.model):
        return _from_the_one_start(basins)
    return " ".join([_found(basins), *starts_held(basins.model), *_chaos(basins), *_unsettled(basins)])


def starts_held(model: Model) -> list[str]:
    """The sentence that limits a sample of starts, if any variable has no range."""
    names = [variable.name for variable in model.variables if not variable.range]
    if not names:
        return []
    held = listed(names) if len(names) <= _NAMED_VARIABLES else f"{len(names):,} variables"
    return [f"The start of {held} was not varied, for want of a range."]


def _from_the_one_start(basins: Basins) -> str:
    reached = (
        f"a {attractor_name(basins.attractors[0])}" if basins.attractors else f"no attractor by t = {basins.until:g}"
    )
    return (
        f"The orbit from the model's start reaches {reached}. No other start was tried, so nothing is known of basins. "
        "Give the variables ranges in which to draw starts."
    )


def blocks(basins: Basins) -> list[Block]:
    shown = basins.attractors[:_SHOWN_ROWS]
    if not shown or not has_random_starts(basins.model):
        return [Paragraph(summary(basins))]
    headings = list(_state_cells(shown[0]))
    rows = [
        [str(attractor.number), attractor_name(attractor), *_state_cells(attractor).values(), *share_cells(attractor)]
        for attractor in shown
    ]
    if basins.unsettled.count:
        rows.append(["", "unsettled", *("" for _ in headings), *share_cells(basins.unsettled)])
    header = ["#", "Attractor", *headings, "Starts", "Share", "95% interval"]
    table = Table(header, rows, _caption(basins, shown, headings), "l" * (2 + len(headings)) + "rrr")
    return [Paragraph(summary(basins)), table]


def share_cells(share: Share) -> list[str]:
    """The number of starts, their share, and its interval."""
    low, high = share.interval
    return [f"{share.count:,}", f"{share.share:.1%}", f"{low:.1%} to {high:.1%}"]


def attractor_name(attractor: Attractor) -> str:
    if attractor.period is not None:
        return f"cycle of period {attractor.period:.7g}"
    return _NOUNS[attractor.kind][0]


def _state_cells(attractor: Attractor) -> dict[str, str]:
    """Play that keeps moving is shown by its average."""
    logs = attractor.log_points.flat
    if attractor.kind in AT_REST:
        logs = logs[:1]
    cells = state_texts(attractor.model, np.logaddexp.reduce(logs) - np.log(len(logs)))
    if attractor.kind == "heteroclinic":
        return dict.fromkeys(cells, "no average")
    for name, values in variable_values(attractor.model, logs).items():
        if name in cells:
            cells[name] = number_text(values.mean())
    return cells


def _caption(basins: Basins, shown: Sequence[Attractor], headings: list[str]) -> str:
    model = basins.model
    kinds = {attractor.kind for attractor in shown}
    places = ["smooth random densities" if model.densities else "uniform on the simplices"] if model.agents else []
    if any(variable.range for variable in model.variables):
        places.append("uniform in the variables' ranges")
    sentences = [f"Sampled: the starts are {listed(places)} (seed {basins.provenance.seed})."]
    if basins.points is not None and basins.points.complete and any(attractor.fixed_point for attractor in shown):
        sentences.append("Fixed points have their numbers in the list of all.")
    if "continuum" in kinds:
        sentences.append("A continuum is shown by one of its points.")
    if kinds - {*AT_REST, "heteroclinic"}:
        sentences.append("Play that keeps moving is shown by its average.")
    if len(shown) < len(basins.attractors):
        sentences.append(f"The first {len(shown)} attractors; the JSON has all.")
    agents = agents_shown(model, headings)
    if agents < len(model.agents):
        sentences.append(f"The first {agents} agents; the JSON has all.")
    return " ".join(sentences)


def _found(basins: Basins) -> str:
    starts = counted(basins.starts, "random start")
    if not basins.attractors:
        return f"Of {starts}, none reaches an attractor by t = {basins.until:g}."
    largest = basins.attractors[0]
    name = attractor_name(largest)
    if largest.share == 1:
        ending = {"fixed point": "", "continuum": " of fixed points"}.get(largest.kind, ", and no fixed point")
        text = f"Every start in a random sample of {largest.total:,} reaches the same {name}{ending}."
        if basins.convergence_proof and basins.convergence == "unique":
            return f"{text} {basins.convergence_proof.reason}"
        return f"{text} Its basin holds at least {largest.interval[0]:.1%}, with 95% confidence."
    kinds = Counter(attractor.kind for attractor in basins.attractors)
    found = listed([counted(count, *_NOUNS[kind]) for kind, count in kinds.items()])
    _, share, interval = share_cells(largest)
    if len(basins.attractors) > 1:
        whose = f"The largest basin is that of number {largest.number}, a {name}:"
    else:
        whose = "Its basin holds"
    return f"A sample of {starts} finds {found}. {whose} {share} of the starts (95% interval {interval})."


def _chaos(basins: Basins) -> list[str]:
    times = [attractor.seen_until for attractor in basins.attractors if attractor.seen_until]
    if not times:
        return []
    return [
        f"The chaos was seen until t = {basins.until:g} from each of its starts, and until {min(times):g} from one."
    ]


def _unsettled(basins: Basins) -> list[str]:
    count, share = basins.unsettled.count, basins.unsettled.share
    if not count:
        return []
    sentences = []
    if share < 1:
        sentences.append(f"By t = {basins.until:g}, {count:,} of the starts ({share:.1%}) had reached none.")
    if basins.convergence_proof:
        sentences.append(f"They are merely slow: it is proved that {claim(basins.convergence_proof)}.")
    if basins.behaviours:
        fates = [f"{orbits} {_FATES[name]}" for name, orbits in basins.behaviours.items()]
        probed = counted(sum(basins.behaviours.values()), "unsettled orbit")
        sentences.append(f"Of {probed} followed further, {listed(fates)}.")
    return sentences
