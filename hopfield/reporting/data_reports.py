"""The pages of a fit, of its landscape, of sessions and of groups."""

from hopfield.common.formats import sentences
from hopfield.plots import groups, recordings, trees
from hopfield.recordings.fitting import EXACT_UNITS, Fit
from hopfield.recordings.groups import GroupComparison
from hopfield.recordings.measures import SessionMeasures
from hopfield.recordings.result import SURE, DataLandscape
from hopfield.reporting.layouts import TREE_CAPTION, illustrated, layout
from hopfield.reporting.pages import PAGE_ROWS, figure
from hopfield.text.landscapes import barriers
from hopfield.text.recordings import fit, landscape, sessions
from hopfield.text.recordings import groups as groups_text
from mads.common.documents.document import Block, Bullets, Figure, Paragraph, Section


def _titled(subject: str, result: DataLandscape, blocks: list[Block]) -> Section:
    return Section(f"{subject}: {result.recording.title or 'recorded activity'}", blocks)


def _fit_figure(result: Fit) -> Figure:
    caption = "The fitted weights."
    if result.network.size <= EXACT_UNITS:
        caption += " On the right, a perfect model would put every pattern on the line."
    return figure("fit", recordings.plot_fit, result, caption)


@layout.register
def _fit(result: Fit) -> Section:
    return Section(result.network.title, illustrated(result, _fit_figure(result)))


def _landscape_sections(result: DataLandscape, opening: str, basis: str) -> list[Block]:
    """`opening` is the first section's title, and `basis` says what the page rests on."""
    support = intervals = ""
    if result.bootstrap:
        support = f"A bar is grey where under {SURE:.0%} of the resampled fits have the minimum."
        intervals = "Lines are 95% intervals."
    caption = sentences("The minima, dark where a unit is active.", support)
    patterns = figure("minima", recordings.plot_patterns, result, caption)
    blocks: list[Block] = [
        Section(opening, [Bullets(result.findings()), patterns, *landscape.minima_table(result, PAGE_ROWS)])
    ]
    if result.barriers:
        tree = figure("tree", trees.plot_disconnectivity, result.barriers, TREE_CAPTION)
        blocks.append(Section("Barriers", [tree, *barriers.table(result.barriers, PAGE_ROWS)]))
    caption = sentences("The data in the basins that hold most of them.", intervals)
    occupancy = figure("occupancy", recordings.plot_occupancy, result, caption)
    tables = [*landscape.occupancy_table(result, PAGE_ROWS), *landscape.transitions_table(result)]
    return [
        *blocks,
        Section("The data in the basins", [occupancy, *tables]),
        Section("The fit", [_fit_figure(result.fit), *fit.table(result.fit), Paragraph(basis)]),
    ]


@layout.register
def _data_landscape(result: DataLandscape) -> Section:
    return _titled("Energy landscape", result, _landscape_sections(result, "Findings", landscape.basis(result)))


@layout.register
def _sessions(result: SessionMeasures) -> Section:
    caption = "Each session in the busiest basins. Lines part the groups."
    if result.landscape.recording.ordered:
        caption += " A dwell time is grey where no stay was seen to end."
    maps = figure("sessions", groups.plot_sessions, result, caption)
    opening = Section("Findings", [Paragraph(result.summary()), maps, *sessions.table(result)])
    shared = _landscape_sections(result.landscape, "The shared landscape", landscape.basis(result.landscape))
    return _titled("Sessions", result.landscape, [opening, *shared])


@layout.register
def _groups(result: GroupComparison) -> Section:
    caption = "A dot is a subject, and a line its group's mean. Stars mark the differences that survive the correction."
    subjects = figure("groups", groups.plot_groups, result, caption)
    caption = (
        f"The strongest effects (up to {groups.MOST_EFFECTS}), with 95% intervals that are not corrected. Those that "
        "survive the correction are filled."
    )
    effects = figure("effects", groups.plot_effects, result, caption)
    blocks: list[Block] = [
        Section("Findings", [Bullets(result.findings()), subjects]),
        Section("Effects", [effects, *groups_text.tables(result, PAGE_ROWS)]),
        *_landscape_sections(result.landscape, "The shared landscape", groups_text.basis(result)),
    ]
    return _titled("Groups", result.landscape, blocks)
