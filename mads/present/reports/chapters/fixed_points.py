"""The fixed points, with their eigenvalues and Jacobians."""

import numpy as np
import sympy as sp

from mads.analysis.equilibria.point import FixedPoint
from mads.analysis.equilibria.result import FixedPoints
from mads.common.documents.document import Block, Equations, Figure, Math, Paragraph, Section, Table, Text, joined
from mads.common.documents.figures import figure_of
from mads.models.expressions.parsing import exact
from mads.models.expressions.printing import width
from mads.models.spec.model import Model
from mads.present.plots.spectra import plot_eigenvalues
from mads.present.reports.chapter import Chapter
from mads.present.reports.study import Study, search
from mads.present.text import fixed_points as points_text
from mads.present.text.narration import narrate
from mads.present.text.states import complex_text
from mads.symbolic.derive import equations
from mads.symbolic.derive.linearisation import linearise, tangent_jacobian
from mads.symbolic.latex import typeset
from mads.symbolic.latex.derived_text import at_values, coordinates_text, linearisation_blocks, roots_math
from mads.symbolic.latex.notation import Notation

TITLE = "Fixed points"
_TABLED_POINTS, _TABLED_SPECTRA, _TABLED_EIGENVALUES = 30, 12, 6
_LINEARISED_POINTS, _LARGEST_JACOBIAN = 4, 6
_MOST_FORMS, _WIDEST_FORMS = 4, 330  # closed forms in a finding, and their width in points


def write(study: Study) -> Chapter | None:
    if study.model.depends_on_time:
        return None
    points = search(study)
    blocks = points_text.blocks(points, _TABLED_POINTS)
    if len(points) and study.model.game.dimension:
        spectra = [*_spectra(points), *_numerical_jacobians(study, points)]
        if spectra:
            blocks.append(Section("Linearisation", spectra))
        blocks += _exact_jacobians(study, points)
    return Chapter(blocks, [" ".join(points_text.findings(points)), *_uniform_play(study)])


def _uniform_play(study: Study) -> list[Text]:
    """Its eigenvalues, if their closed forms fit a sentence."""
    uniform = study.derivation.at_uniform_play
    if uniform is None or not uniform.eigenvalues:
        return []
    forms = [roots_math(roots) for roots in uniform.roots]
    if len(forms) > _MOST_FORMS or sum(width(form.latex) for form in forms) > _WIDEST_FORMS:
        return []
    repeats = [_times(roots.multiplicity) for roots in uniform.roots]
    opening = ["Uniform play is a fixed point", at_values(Notation(study.model), uniform.fixed)]
    return [[*opening, f", with the {_noun(study.model)} ", joined(list(zip(forms, repeats, strict=True))), "."]]


def _times(count: int) -> str:
    return f" (×{count})" if count > 1 else ""


def _noun(model: Model) -> str:
    return model.game.time.value_noun + "s"


def _spectra(points: FixedPoints) -> list[Block]:
    """Nothing where the table of the points, with its leading values, has said it all."""

    def distinct(point: FixedPoint) -> list[str]:
        return [complex_text(value) for value in point.eigenvalues if value.imag >= -1e-7 * abs(value)]

    def listed(texts: list[str]) -> str:
        counts = {text: texts.count(text) for text in list(dict.fromkeys(texts))[:_TABLED_EIGENVALUES]}
        more = ", …" if sum(counts.values()) < len(texts) else ""
        return ", ".join(text + _times(count) for text, count in counts.items()) + more

    shown = points.fixed_points[:_TABLED_SPECTRA]
    spectra = list(map(distinct, shown))
    if max(map(len, spectra)) < 2:
        return []
    rows = [
        [str(number), narrate(points.model, point.log_state.flat), listed(texts)]
        for number, (point, texts) in enumerate(zip(shown, spectra, strict=True), 1)
    ]
    caption = f"The first {len(shown)} of {len(points):,} fixed points." if len(shown) < len(points) else ""
    blocks: list[Block] = [Table(["#", "Play", _noun(points.model).capitalize()], rows, caption, "r")]
    if max(len(set(texts)) for texts in spectra) > _TABLED_EIGENVALUES:
        caption = f"The {_noun(points.model)}, by the number of their fixed point. The shaded region is stable."
        blocks.append(Figure("eigenvalues", figure_of(plot_eigenvalues, points), caption))
    return blocks


def _chosen(study: Study, points: FixedPoints) -> list[tuple[int, FixedPoint]]:
    """The first few points that are interior or not unstable. One speaks for its mirror images."""
    kinds: dict[tuple[str, ...], tuple[int, FixedPoint]] = {}
    for number, point in enumerate(points if study.derivation.is_expandable else (), 1):
        if (point.interior or point.stability != "unstable") and point.spectrum.smooth and not point.dimension:
            kinds.setdefault(tuple(map(complex_text, point.eigenvalues)), (number, point))
    return list(kinds.values())[:_LINEARISED_POINTS]


def _numerical_jacobians(study: Study, points: FixedPoints) -> list[Block]:
    game, rows = study.model.game, []
    if game.dimension > _LARGEST_JACOBIAN or (game.variables and equations.remembering(game)):
        return []
    for number, point in _chosen(study, points):
        if point.exact_state is None or game.variables:
            rows += typeset.matrix(rf"\tilde{{J}}_{{{number}}}", numerical_jacobian(point))
    opening: list[Text] = ["To four digits, the Jacobian ", Math(r"\tilde{J}_k"), " at fixed point ", Math("k"), " is"]
    return [Paragraph([*opening, coordinates_text(game), ","]), Equations(rows)] if rows else []


def numerical_jacobian(point: FixedPoint) -> sp.Matrix:
    """The derived Jacobian at a point that is known in floats, to four digits."""
    game, logs = point.model.evaluated, point.log_state.flat
    state = [sp.exp(sp.Float(log, 30)) if np.isfinite(log) else sp.S.Zero for log in logs[: game.actions]]
    if game.variables:
        slopes = equations.plain_jacobian(game, state + [sp.Float(value, 30) for value in logs[game.actions :]])
        jacobian = game.time.right_side(sp.eye(slopes.rows), slopes)
    else:
        jacobian = tangent_jacobian(game, state)
    entries = np.array(jacobian.evalf(), dtype=float)
    # Variables have units of their own, so no entry is small beside another.
    noise = 0 if game.variables else 1e-12 * np.abs(entries).max(initial=0)
    return sp.Matrix(entries).applyfunc(lambda entry: sp.Rational(f"{float(entry):.4g}") if abs(entry) > noise else 0)


def _exact_jacobians(study: Study, points: FixedPoints) -> list[Block]:
    """In closed form. That of uniform play stands with the equations."""
    blocks: list[Block] = []
    for number, point in _chosen(study, points):
        if point.exact_state is not None:
            state = [exact(entry, "") for entry in point.exact_state.flat]
            found = None if state == study.model.game.uniform_play else linearise(study.model, state)
            if found:
                derived = linearisation_blocks(Notation(study.model), found, f"The state {point.place()}")
                blocks.append(Section(f"Closed forms at fixed point {number}", derived))
    return blocks
