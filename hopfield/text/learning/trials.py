"""Many runs of learning in words."""

import numpy as np

from hopfield.common.formats import number, rounded_within, sentences, share_within
from hopfield.comparison.trials import EXACT_AGENTS, STARTS, Trials
from hopfield.landscapes.listing import in_words
from hopfield.learning.convergence import CONVERGED
from hopfield.networks.states import as_spins
from hopfield.text.learning.findings import movement
from hopfield.text.solution import state_listing
from mads.common.documents.document import Block, Bullets, Paragraph
from mads.common.wording import counted


def blocks(trials: Trials) -> list[Block]:
    return [Bullets(findings(trials)), *closing(trials)]


def findings(trials: Trials) -> list[str]:
    """The optimum's share leads. It can rise while most starts do worse, so such a loss stands in the same finding."""
    most_get_worse = 2 * trials.worse > len(trials.runs)
    leading = [sentences(_share(trials), _gain(trials))] if most_get_worse else [_share(trials), _gain(trials)]
    further = [tell(trials) for tell in (_frequency, _yardstick, _best, _mirrors, _convergence)]
    return [finding for finding in (*leading, *further) if finding]


def closing(trials: Trials) -> list[Block]:
    """The best state met, and what the figures rest on."""
    judge = trials.judge
    quality = float(judge.yardstick.measure(as_spins(trials.best_state, judge.network.size)))
    opening = Paragraph(f"The best state met has {judge.yardstick.name} {number(quality)}:")
    return [opening, *state_listing(trials.best_state), Paragraph(_basis(trials))]


def _share(trials: Trials) -> str:
    judge, after = trials.judge, trials.optimum_share
    if after is None:
        return "These asymmetric weights have no energy, and so no optimum. States are scored by total utility."
    before = judge.optimum_share(trials.before)
    goal = f"{judge.goal} ({judge.yardstick.name} {number(judge.best)})"
    if min(before, after.mean) > 1 - 1e-9 and trials.before.exact:
        return f"All random starts reach {goal}, even before learning."
    return (
        f"After {'unlearning' if trials.unlearned else 'learning'}, {share_within(*after)} of random starts reach "
        f"{goal}, against {share_within(before, trials.before.share_interval(before))} before."
    )


def _frequency(trials: Trials) -> str:
    if trials.found is None or trials.unlearned:
        return ""
    hits = sum(run.found for run in trials.runs)
    return (
        f"Nine starts in ten reach it in {hits} of {counted(len(trials.runs), 'run')}: {share_within(*trials.found)}."
    )


def _gain(trials: Trials) -> str:
    quantity, before = trials.judge.yardstick.name, trials.quality_before
    if not before:
        return f"After learning, the mean {quantity} where play ends is {rounded_within(*trials.quality)}."
    parts = [f"The mean {quantity} where play ends {movement(trials.judge, before, trials.quality)}."]
    if not trials.judge.proved and trials.beaten > 0.5:
        parts.append(f"That is better than {trials.beaten:.0%} of the starts did before.")
    if trials.worse:
        parts.append(f"It gets worse in {trials.worse} of {counted(len(trials.runs), 'run')}.")
    return sentences(*parts)


def _yardstick(trials: Trials) -> str:
    """Where the best state comes from, if it is not proved to be the optimum."""
    judge = trials.judge
    if judge.proved or judge.level is None:
        return ""
    if judge.annealed:
        return "The best state known was found by simulated annealing, apart from learning. A better one may exist."
    return "Play met a better state than simulated annealing found. 'hopfield solve' with more --sweeps may beat both."


def _best(trials: Trials) -> str:
    words = in_words(trials.judge.network, trials.best_state)
    return f"In the best state met, {words}." if words else ""


def _mirrors(trials: Trials) -> str:
    split = [run for run in trials.runs if not run.found and run.mirror_share + (run.optimum_share or 0) >= CONVERGED]
    if not split:
        return ""
    return (
        f"In {counted(len(split), 'run')}, the optimum shares the starts with its mirror image, which goes against "
        f"the fields and draws {np.mean([run.mirror_share for run in split]):.0%} of them. Try --field-agent."
    )


def _convergence(trials: Trials) -> str:
    if trials.unlearned or not trials.unconverged:
        return ""
    return (
        f"Learning has not converged in {trials.unconverged} of {counted(len(trials.runs), 'run')}: no state, with its "
        "mirror image, draws nine starts in ten. More relaxations or a higher rate would take it further."
    )


def _basis(trials: Trials) -> str:
    parts = ["Sampled, with 95% intervals in brackets."]
    if trials.network.size <= EXACT_AGENTS:
        parts.append("Basins after each run are exact.")
    else:
        parts.append(f"Each run is judged from {STARTS} random starts.")
    if trials.judge.yardstick.name == "true energy":
        parts.append("The true energy is that of the original weights.")
    return sentences(*parts)
