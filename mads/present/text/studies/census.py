"""The ordinal 2 x 2 games, in groups that share their bifurcations."""

from mads.analysis.bifurcations.result import NAMES
from mads.analysis.studies.census import LARGEST_GAIN, Census, OrdinalGame, Ranks
from mads.common.documents.document import Block, Bullets, Paragraph, Table

FAMILIES = {
    "dominance": "Some agent has a dominant action. One stable fixed point throughout.",
    "cyclic": "Best replies chase each other, as in matching pennies. One stable focus at every L.",
    "fold": "Two strict equilibria. A second stable point and a saddle appear together, away from the first.",
    "pitchfork": "Two strict equilibria, which a symmetry of the flow swaps. The one stable point splits in three.",
}


def summary(census: Census) -> str:
    symmetries = "renaming actions and swapping agents" if census.swap else "renaming actions"
    return (
        f"The {len(census.games)} strict ordinal 2 × 2 games, up to {symmetries}, for L = beta/alpha up to "
        f"{LARGEST_GAIN}. The ranks 1 to 4 are the payoffs, and both agents have the same rates."
    )


def blocks(census: Census) -> list[Block]:
    groups: dict[tuple[str, str, str], list[OrdinalGame]] = {}
    for game in sorted(census.games, key=_order):
        story = ", ".join(f"{NAMES[kind]} at {value:.8g}" for kind, value in game.bifurcations) or "none"
        groups.setdefault((game.family, story, game.status), []).append(game)
    rows = []
    for (family, story, status), games in groups.items():
        example = games[0]
        counts = zip(example.fixed_points, example.stable, strict=True)
        points = " → ".join(f"{count} ({stable})" for count, stable in counts)
        tables = f"{ranks_text(example.first)}, {ranks_text(example.second)}"
        rows.append([family, str(len(games)), story, points, tables, status])
    header = ["Family", "Games", "Bifurcations in L", "Points (stable)", "Example", "Status"]
    caption = "An example gives X's table and then Y's, row by row; the rows are the agent's own actions."
    families = Bullets([f"{name}: {meaning}" for name, meaning in FAMILIES.items()])
    return [Paragraph(summary(census)), Table(header, rows, caption, "lr"), families]


def ranks_text(table: Ranks) -> str:
    return "/".join("".join(map(str, row)) for row in table)


def _order(game: OrdinalGame) -> tuple[int, list[float]]:
    return list(FAMILIES).index(game.family), [value for _, value in game.bifurcations]
