"""The pages of `mads design`, `robustness` and `fit`."""

from mads.analysis.design.result import Design
from mads.analysis.fitting.result import Fit
from mads.analysis.robustness.result import Robustness
from mads.common.documents.document import Figure, Section
from mads.common.documents.figures import figure_of
from mads.present.plots.parameters.design import plot_approach, plot_design
from mads.present.plots.parameters.fits import plot_fit, plot_profiles
from mads.present.plots.parameters.robustness import plot_robustness


def design_section(found: Design) -> Section:
    summary, comparison, *rest = found.blocks()
    shown = "The margin by which the requirement is met" if found.goal.watched else "The objective"
    across = "each parameter, with the others as chosen" if len(found.spans) > 1 else "the parameter"
    orbits = "Orbits from the same random starts. A dotted line marks the settling time, when 99% of the way is made."
    figures = [Figure("objective", figure_of(plot_design, found), f"{shown} over {across}.")]
    if any(found.goal.formulas.of_play):
        figures.append(Figure("approach", figure_of(plot_approach, found), orbits))
    return Section("A design", [summary, comparison, *figures, *rest])


def robustness_section(found: Robustness) -> Section:
    summary, *rest = found.blocks()
    caption = "Each stable point's basin, the change to the payoffs that ends it, and the values at which it lasts."
    return Section("Robustness", [summary, Figure("robustness", figure_of(plot_robustness, found), caption), *rest])


def fit_section(found: Fit) -> Section:
    summary, parameters, play, remarks = found.blocks()
    others = ", with the other parameters as fitted" if len(found.spans) > 1 else ""
    data = f"All fixed points{others}. A band is the 95% interval of an observed frequency."
    profiles = "The profile likelihood, from the estimate outwards."
    figures = (
        Figure("fit", figure_of(plot_fit, found), data),
        Figure("profiles", figure_of(plot_profiles, found), profiles),
    )
    return Section("A fit", [summary, figures[0], parameters, play, figures[1], remarks])
