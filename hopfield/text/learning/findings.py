"""What one run of learning did to a network, in plain sentences."""

from hopfield.common.formats import number, rounded_within, share, share_within, state_cell
from hopfield.comparison.result import Comparison
from hopfield.comparison.scores import FEWEST_TO_CORRELATE, NetworkJudge, depth_correlation
from hopfield.networks.field_agent import has_field_agent
from hopfield.networks.states import spell
from hopfield.text.learning.comparison import summary
from mads.common.documents.document import plain
from mads.common.estimates import Estimate

# A bad mirror image whose basin grows by less than this is not worth a warning.
_NOTABLE = 0.01


def findings(comparison: Comparison) -> list[str]:
    """The mean quality comes first: the optimum's share can rise while the rest of the starts do far worse."""
    told = [tell(comparison) for tell in (_quality, _optimum, _mirror, summary, _winner, _depth, _recall)]
    return [sentence for sentence in told if sentence]


def movement(judge: NetworkJudge, before: Estimate, after: Estimate) -> str:
    """Such as "improves from -28 to -31". Means whose intervals overlap get no verdict."""
    first, second = rounded_within(*before), rounded_within(*after)
    (low, high), (new_low, new_high) = (each.interval or (each.mean, each.mean) for each in (before, after))
    if first == second:
        return f"stays at {first}"
    if new_low <= high and low <= new_high:
        return f"goes from {first} to {second}, which is no clear change"
    improves = (after.mean > before.mean) == judge.yardstick.maximised
    return f"{'improves' if improves else 'gets worse,'} from {first} to {second}"


def _change(before: str, after: str, rises: bool) -> str:
    return f"stays at {before}" if before == after else f"{'rises' if rises else 'falls'} from {before} to {after}"


def _quality(comparison: Comparison) -> str:
    judge, (before, after) = comparison.judge, comparison.qualities
    if not (before and after):
        when = "before learning or after it" if before == after else "after learning" if before else "before learning"
        return f"No run reached an attractor that could be proved {when}."
    return f"The mean {judge.yardstick.name} where play ends {movement(judge, before, after)}."


def _optimum(comparison: Comparison) -> str:
    judge, (before, after) = comparison.judge, comparison.optimum_share
    if judge.optimum is None:
        return ""
    first, second = map(share_within, comparison.optimum_share, comparison.optimum_intervals)
    change = _change(first, second, after > before) if comparison.before.exact else f"goes from {first} to {second}"
    return (
        f"The chance that a random start ends in {judge.goal} ({judge.yardstick.name} {number(judge.best)}) {change}."
    )


def _mirror(comparison: Comparison) -> str:
    judge, (before, _) = comparison.judge, comparison.qualities
    if not (before and judge.surface and judge.network.fields_int.any() and comparison.after.attractors):
        return ""
    winner = max(comparison.changes, key=lambda change: change.after)
    images, sign = set(spell(-winner.attractor.spins)), 1 if judge.yardstick.maximised else -1
    pair = [winner, *(change for change in comparison.changes if set(change.attractor.states) == images)]
    pair.sort(key=lambda change: sign * change.quality)
    worse, better = pair[0], pair[-1]
    if (
        worse.quality == better.quality
        or worse.after < worse.before + _NOTABLE
        or sign * (worse.quality - before.mean) >= 0
    ):
        return ""
    return (
        f"Learning sends {share(worse.after)} of the starts to no. {worse.number}, the mirror image of no. "
        f"{better.number}, which goes against the fields and has {judge.yardstick.name} {number(worse.quality)}. "
        "With --field-agent, the two count as one state."
    )


def _winner(comparison: Comparison) -> str:
    if not comparison.after.attractors:
        return ""
    judge, after = comparison.judge, comparison.after
    winner = max(comparison.changes, key=lambda change: round(change.after, 12))
    quality = f"is {judge.goal}" if winner.optimal else f"has {judge.yardstick.name} {number(winner.quality)}"
    if judge.optimum is not None and not winner.optimal:
        quality += ", which is not the best"
    past = "Learning created it" if winner.fate == "created" else f"Before, it held {share(winner.before)}"
    if not (after.exact or winner.before or winner.fate == "created"):
        past = "No run met it before"
    held = share_within(winner.after, after.share_interval(winner.after))
    text = f"The largest attractor after learning, no. {winner.number}, holds {held} and {quality}. {past}."
    if has_field_agent(after.network):
        spins = winner.attractor.spins[:1]
        (relative,) = spell(spins[:, :-1] * spins[0, -1])
        text += f" Read relative to the agent for the fields, it is {plain(state_cell(relative))}."
    return text


def _depth(comparison: Comparison) -> str:
    judge, before = comparison.judge, comparison.before
    correlation = depth_correlation(judge, before)
    if correlation is None or not before.exact or len(before.attractors) < FEWEST_TO_CORRELATE:
        return ""
    verdict = "belongs" if judge.optimum_is_largest(before) else "does not belong"
    return (
        f"Before learning, depth and basin size have a rank correlation of {correlation:.2f}, and the largest basin "
        f"{verdict} to a global optimum."
    )


def _recall(comparison: Comparison) -> str:
    if not len(comparison.before.network.patterns):
        return ""
    sides = comparison.before, comparison.after
    before, after = (side.stored_share for side in sides)
    first, second = (share_within(x, side.share_interval(x)) for x, side in zip((before, after), sides, strict=True))
    return f"The share of the stored patterns and their reverses {_change(first, second, after > before)}."
