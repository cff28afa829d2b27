"""`explore`, and the page that it returns."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import jinja2
import numpy as np
from markupsafe import Markup

from mads.analysis.bifurcations.survey import TIME_LIMIT
from mads.analysis.bifurcations.window import Ranges, count_of
from mads.analysis.orbits.simulation import TOLERANCE, check_time
from mads.analysis.states.starts import log_start
from mads.common.documents.document import Block, Paragraph
from mads.common.documents.render import html
from mads.common.errors import InputError
from mads.common.files.outputs import check_output, write_output
from mads.common.provenance import Provenance, version
from mads.common.results import Result
from mads.common.status import Status
from mads.common.wording import counted
from mads.models.expressions.parsing import exact, written
from mads.models.game.game import Floats
from mads.models.loading import ModelLike, load
from mads.models.spec.model import Model
from mads.numeric.system import System
from mads.numeric.timescale import EXTINCT, time_scales
from mads.present.explorer import code, view
from mads.present.explorer.sliders import Slider, limits_in, sliders, with_free_parameters
from mads.present.text.model import transition_tables
from mads.present.text.phrases import PHRASES
from mads.rules.language import Pairs
from mads.symbolic.derivation import derive

if TYPE_CHECKING:
    from mads.analysis.bifurcations.result import BifurcationDiagram

MAX_SIZE, MAX_TERMS, MAX_ORBITS = 150, 3000, 24
_NOTEBOOK_FRAME = Markup(
    '<iframe title="{}" srcdoc="{}" sandbox="allow-scripts allow-downloads" '
    'style="width: 100%; height: 52rem; border: 0"></iframe>'
)


class Source(NamedTuple):
    """How a command line named the model: MODEL with its options, and the values of --set."""

    words: Sequence[str]
    settings: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class Explorer(Result):
    """An interactive page. It shows itself in a notebook, and `save` writes it."""

    model: Model
    html: str = field(repr=False)
    sliders: tuple[Slider, ...]
    axes: tuple[str, ...]
    diagram: "BifurcationDiagram | None" = field(repr=False)
    method: str
    provenance: Provenance
    status = Status.numerical

    def save(self, path: str | os.PathLike[str], *, force: bool = False) -> None:
        """Write the page as .html. `force` replaces a file that is not an untouched output."""
        check_output(Path(path), (".html",), force=force)
        write_output(Path(path), self.html, force=force)

    def summary(self) -> str:
        controls = counted(len(self.sliders), "slider")
        if self.sliders:
            controls += f" ({', '.join(slider.name for slider in self.sliders)})"
        return f"An interactive page with {controls}. What it shows is numerical."

    def blocks(self) -> list[Block]:
        return [Paragraph(result.summary()) for result in (self, self.diagram) if result]

    def _repr_html_(self) -> str:
        return str(_NOTEBOOK_FRAME.format(self.model.title or "Learning dynamics", self.html))


def explore(
    model: ModelLike,
    *,
    vary: Ranges | None = None,
    start: Mapping[str, Any] | Sequence[Mapping[str, Any]] | None = None,
    axes: Sequence[str] = (),
    until: float | None = None,
    nullclines: bool = False,
    time_limit: float = TIME_LIMIT,
    seed: int = 0,
    source: Source | None = None,
) -> Explorer:
    """One offline page with a portrait to click in, a slider for each parameter, and the equations.

    model        as `load` takes it
    vary         {name: (low, high)} adds the bifurcation diagram, which gets `time_limit` seconds
    start        {agent: [action]} as in `simulate`, or a list of those, one for each orbit
    axes         two or three probabilities or variables, as ["X[R]", "n"], or up to four agents with three actions
    until        how long orbits run. By default, until they settle
    nullclines   whether to draw them, where the state is a point of the plane
    seed         of the random start
    source       the command line's words for the model, which the page then quotes in place of a call in Python

    >>> [slider.name for slider in explore("hawk-dove").sliders]
    ['alpha', 'V', 'C', 'beta']
    """
    source = source or (None if isinstance(model, Model) else Source([str(model)], {}))
    model = load(model)
    _check_fits(model)
    given: Sequence[Any] = start if isinstance(start, list | tuple) and start else [start or None]
    if len(given) > MAX_ORBITS:
        raise InputError(f"There are {len(given)} starts, and a page holds {MAX_ORBITS} orbits. Give fewer.")
    if until is not None:
        check_time(model, "until", until)
        if not until:
            raise InputError("until = 0 leaves no time for an orbit. Give a positive time.")
    starts = [view.start_values(model, seed, values) for values in given]
    axes = view.checked_axes(model, axes)
    time_scale, visited = _pilot(model, seed, given[-1])
    axes = axes or view.whole_axes(model) or view.projection(model, visited)
    diagram = _diagram(model, vary, time_limit, seed) if vary else None
    # A varied parameter slides by itself, even if the model defines it by others.
    game, parameters = with_free_parameters(model.with_parameters(**{name: model.values[name] for name in vary or ()}))
    limits = limits_in(model, game)
    made = sliders(model, game, parameters, limits)
    data = view.layout(model, game) | {
        "limits": [{"low": limit.low, "high": limit.high, "text": limit.text} for limit in limits],
        "kinks": System(game, measure=False).has_kinks,
        "starts": starts,
        "mostOrbits": MAX_ORBITS,
        "axes": axes,
        "wholeAxes": view.whole_axes(model),
        "until": until and float(until),
        "timeScale": time_scale,
        "nullclines": bool(nullclines),
        "tolerance": TOLERANCE,
        "seed": str(seed or ""),
        "version": version(),
        "command": source and {"words": source.words, "settings": list(source.settings.items())},
        "vary": [[name, *(written(exact(end, name)) for end in ends)] for name, ends in (vary or {}).items()],
        "diagram": None,
    }
    if diagram:
        from mads.present.explorer.diagram import diagram_data  # it loads scipy.interpolate

        number = [slider.name for slider in made].index(diagram.span.name)
        made[number] = made[number]._replace(low=diagram.span.low, high=diagram.span.high)
        data["diagram"] = diagram_data(diagram) | {"slider": number}
    method = PHRASES[game.time].integration_in_browser.format(tolerance=TOLERANCE)
    page = _template().render(
        title=model.title or "Learning dynamics",
        data=data | {"sliders": [slider._asdict() for slider in made]},
        sliders=made,
        diagram=diagram,
        method=method,
        equations=Markup(html.fragment([*derive(model).dynamics_blocks(), *transition_tables(model)])),
        code=Markup(code.model_code(game, parameters, limits) + "\n" + code.scripts()),
    )
    return Explorer(
        model, page, tuple(made), tuple(axes), diagram, method, model.provenance(seed, integration=TOLERANCE)
    )


def _check_fits(model: Model) -> None:
    instead = "`mads report` and `mads simulate -o page.html` draw"
    if model.densities:
        raise InputError(
            f"Agent '{next(iter(model.densities))}' has continuous actions, whose grid is chosen for each value of the "
            f"parameters, which a page cannot do. {instead} its density."
        )
    game = model.game
    pairs = sum(
        n * n for n, learner in zip(game.sizes, game.learners, strict=False) if learner.dynamics.simplex.has(Pairs)
    )
    if game.size > MAX_SIZE or game.table_entries + pairs > MAX_TERMS:
        raise InputError(
            f"The model has {game.size:,} actions and {game.table_entries + pairs:,} terms in its equations, and a "
            f"page holds {MAX_SIZE} and {MAX_TERMS:,}. Use fewer agents or actions; {instead} larger models."
        )
    if model.evaluated.dimension == game.has_clock:
        raise InputError("No agent has a choice, so nothing moves. Give an agent two actions or more.")


def _pilot(model: Model, seed: int, start: Mapping[str, Any] | None) -> tuple[float, Floats]:
    """The time scale of an orbit, and the values [state, entry] at which it was measured.

    A start on a face is moved just inside, as the reader can start anywhere.
    """
    system = System(model.evaluated)
    u = system.coordinates(np.nan_to_num(log_start(model, seed, start), neginf=-EXTINCT))
    scales = time_scales(system, u)
    return scales.fast, system.game.linear(system.log_state(np.vstack([u, scales.states])))


def _diagram(model: Model, vary: Ranges, time_limit: float, seed: int) -> "BifurcationDiagram":
    from mads.analysis.bifurcations.diagram import bifurcations

    if count_of(vary) != 1:
        raise InputError('A page has the diagram of one parameter, as {"alpha": (0.1, 1)}. The others have sliders.')
    return bifurcations(model, vary, time_limit=time_limit, seed=seed)


def _template() -> jinja2.Template:
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader(__package__, "."), jinja2.PackageLoader(html.__package__)])
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters["inline"] = html.inline
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.get_template("page.html")
