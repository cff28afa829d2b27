"""Several learning rules on one game, side by side."""

from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

from mads.common.documents.document import Block, Code, Figure, Paragraph, Section, Table, Text, joined
from mads.common.documents.figures import figure_of
from mads.common.errors import ComputationError, InputError
from mads.common.wording import listed
from mads.models.expressions.printing import as_text
from mads.models.game.learners import as_rule
from mads.models.spec.model import Model
from mads.present.plots.orbits.series import plot_rules
from mads.present.reports.answer import fate_text
from mads.present.reports.chapter import Chapter
from mads.present.reports.outcomes import fate
from mads.present.reports.study import Study, if_possible, search
from mads.present.text.narration import agent_name, narrate
from mads.rules.rule import rule_names
from mads.symbolic.latex import short_form
from mads.symbolic.latex.notation import Notation

TITLE = "The rules side by side"
MAX_RULES = 12
_NAMED_POINTS = 3


def under_rules(model: Model, rules: Sequence[str]) -> list[Model]:
    """The same game under each rule but its own. A rule that needs the other kind of time gets it."""
    if len(rules) > MAX_RULES:
        raise InputError(f"There are {len(rules)} rules to compare, and the limit is {MAX_RULES}. Name fewer.")
    in_use = {learner.dynamics.rule for learner in model.game.learners[: len(model.agents)]}
    others = [rule for rule in dict.fromkeys(as_rule(rule, "compare") for rule in rules) if {rule} != in_use]
    times = [model.time if model.game.time in rule.times else rule.times[0].name for rule in others]
    return [model.with_parameters(rule=rule, time=time) for rule, time in zip(others, times, strict=True)]


def write(study: Study) -> Chapter | None:
    if not study.compared:
        return None
    others = [replace(study, model=model) for model in study.compared]
    studies = dict(zip(_names([study.model, *study.compared]), [study, *others], strict=True))
    fates = {name: _fate(variant) for name, variant in studies.items()}
    rows: list[list[Text]] = []
    orbits = {}
    for name, variant in studies.items():
        label = name if variant.model.time == study.model.time else f"{name} (a {variant.model.game.time.noun})"
        rows.append([label, _rates(variant.model), _sentence(fates[name]), _points(variant)])
        orbit = if_possible(attrgetter("orbit"), variant)
        if orbit:
            orbits[name] = orbit
    blocks: list[Block] = [Table(["Rule", "Rates", "From the same start", "Fixed points"], rows)]
    if orbits:
        caption = f"How {agent_name(study.model.names[0])} plays under each rule, from the same start."
        blocks.append(Figure("rules", figure_of(plot_rules, orbits), caption))
    for name, variant in list(studies.items())[1:]:
        equations = list(short_form.simplex_blocks(Notation(variant.model)))
        if name not in rule_names():
            equations.insert(0, Paragraph(["The formula is ", Code(variant.model.rule.name), "."]))
        blocks.append(Section(f"Under {name}", equations))
    alike: dict[str, list[str]] = {}
    for name, text in fates.items():
        alike.setdefault(text, []).append(name)
    news = {text: names for text, names in alike.items() if names != list(studies)[:1]}
    return Chapter(blocks, [f"Under {listed(names)}, from the start shown, {text}." for text, names in news.items()])


def _names(models: Sequence[Model]) -> list[str]:
    """Typed rules are called formula 1, formula 2 and so on."""
    numbered: dict[str, str] = {}
    names = []
    for model in models:
        rules = dict.fromkeys(learner.dynamics.rule.name for learner in model.game.learners[: len(model.agents)])
        for rule in rules:
            if rule not in rule_names():
                numbered.setdefault(rule, f"formula {len(numbered) + 1}")
        names.append(" with ".join(numbered.get(rule, rule) for rule in rules))
    return names


def _rates(model: Model) -> Text:
    """Those of the first agent."""
    rates = model.evaluated.learners[0].values.items()
    return joined([[as_text(rate), " = ", as_text(value)] for rate, value in rates], ", ")


def _fate(study: Study) -> str:
    try:
        return fate_text(study, fate(study))
    except (InputError, ComputationError) as error:
        return f"it is undecided where play ends ({str(error).rstrip('.')})"


def _points(study: Study) -> str:
    try:
        points = search(study)
    except (InputError, ComputationError) as error:
        return str(error)
    stable = [narrate(study.model, point.log_state.flat) for point in points if point.stability == "stable"]
    text = points.summary().removeprefix("The model has ")
    if not points.complete:
        text += " Others may exist."
    if 1 < len(stable) <= _NAMED_POINTS:
        text += f" Stable: {'; '.join(stable)}."
    return text


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."
