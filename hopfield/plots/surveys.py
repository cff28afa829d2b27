"""Figures of the experiment and the census."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from hopfield.studies.classes import Census
from hopfield.studies.paper import PUBLISHED_PERCENTILE, Experiment
from mads.common.figures import BLUE, FAINT, GREEN, GREY, TEXT_WIDTH, VERMILION, panels


def plot_experiment(experiment: Experiment, axes: Sequence[Axes] | None = None) -> Sequence[Axes]:
    """The paper's figure, from the first run."""
    axes = panels(axes, 2, 2, TEXT_WIDTH, 5.0)
    run, (first, ends, last, histograms) = experiment.panels, axes
    first.plot(run.updates, run.traces_before.T, color=BLUE, linewidth=0.6)
    first.set(title="(a) Relaxations before learning", xlabel="updates", ylabel="total utility")
    last.sharey(first)
    last.plot(run.updates, run.traces_after.T, color=VERMILION, linewidth=0.6)
    last.set(title="(c) Relaxations after learning", xlabel="updates", ylabel="total utility")
    done = 0
    for utilities, colour in (run.before, BLUE), (run.during, GREEN), (run.after, VERMILION):
        ends.plot(done + np.arange(len(utilities)), utilities, ".", color=colour, markersize=1.5, rasterized=True)
        done += len(utilities)
    ends.set(title="(b) Before, during and after learning", xlabel="relaxation", ylabel="utility at the end")
    both = np.concatenate([run.before, run.after])
    # Utilities lie on a lattice, so each bin must hold equally many of its points.
    spacing = max(np.gcd.reduce((both - both.min()).astype(int)), 1)
    width = spacing * (np.ptp(both) // (30 * spacing) + 1)
    bins = np.arange(both.min() - spacing / 2, both.max() + width, width).tolist()
    histograms.hist(run.before, bins, color=BLUE, alpha=0.7, label="before")
    histograms.hist(run.after, bins, color=VERMILION, alpha=0.7, label="after")
    histograms.set(title="(d) Utilities at the end", xlabel="total utility", ylabel="relaxations")
    histograms.legend()
    return axes


def plot_rates(experiment: Experiment, axes: Axes | None = None) -> Axes:
    (axes,) = panels(axes, 1, 1, 4.8, 3.0)
    rates = [float(outcome.schedule.rate) for outcome in experiment.sweep]
    found = [outcome.percentile for outcome in experiment.sweep]
    low, high = np.transpose([each.interval or (each.mean, each.mean) for each in found])
    axes.fill_between(rates, low, high, color=BLUE, alpha=0.2, linewidth=0)
    axes.plot(rates, [each.mean for each in found], "o-", color=BLUE, markersize=4, label="measured")
    axes.axhline(PUBLISHED_PERCENTILE, color=VERMILION, linestyle="--", label="published, at rate 0.005")
    axes.axhline(50, color=GREY, linestyle=":", label="no change")
    axes.set(xlabel="learning rate", ylabel="percentile after learning", ylim=(0, 100))
    if min(rates) > 0:
        axes.set_xscale("log")
    axes.legend(loc="lower left")
    return axes


def plot_census(census: Census, axes: Axes | None = None) -> Axes:
    """The optimum's share before and after learning. A disc's area grows with the size of its class."""
    (axes,) = panels(axes, 1, 1, 3.8, 3.6)
    before, after, sizes = np.transpose([(each.share, each.share_after, each.size) for each in census.classes])
    axes.plot([0, 1], [0, 1], color=FAINT, zorder=0)
    axes.scatter(before, after, 6 + 60 * sizes / sizes.max(), color=BLUE, alpha=0.5, linewidths=0)
    axes.set(xlabel="optimum's share before", ylabel="after, in the slow limit", aspect="equal")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    return axes
