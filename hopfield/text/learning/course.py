"""The landscape during learning, as a table."""

from hopfield.common.formats import Column, first_rows, rounded_within, share
from hopfield.comparison.course import Course
from mads.common.documents.document import Block
from mads.common.wording import counted


def blocks(course: Course) -> list[Block]:
    stages, qualities = course.measures, map(course.judge.quality, course.landscapes)
    shares = [stage.optimum_share for stage in stages]
    columns: list[Column] = [
        ("Relaxations", "r", [f"{done:,}" for done in course.relaxations]),
        ("Attractors", "r", [f"{stage.attractors:,}" for stage in stages]),
        ("Optimum's share", "r", ["" if basin is None else share(basin) for basin in shares]),
        (f"Mean {course.judge.yardstick.name}", "r", [rounded_within(*mean) if mean else "" for mean in qualities]),
        ("Entropy (bits)", "r", ["" if stage.entropy is None else f"{stage.entropy:.3f}" for stage in stages]),
    ]
    return first_rows(columns, len(stages), f"{'Exact' if course.exact else 'Sampled'} basins, in one run.")


def summary(course: Course) -> str:
    first, last = course.measures[0].attractors, course.measures[-1].attractors
    verb = "has" if course.exact else "shows"
    return f"The landscape {verb} {counted(first, 'attractor')} before learning, and {last:,} after it."
