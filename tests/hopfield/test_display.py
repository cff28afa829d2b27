import re

import pytest

import hopfield

NETWORK = hopfield.from_weights([[0, 2, -1], [2, 0, 1], [-1, 1, 0]], [0, 0, 3], names=["<b>", "c", "d"])


def learned():
    return hopfield.learn(NETWORK, relaxations=8, stages=2)


@pytest.mark.parametrize(
    ("make", "column", "values"),
    [
        (lambda: NETWORK, "d", [-1, 1, 0]),
        (lambda: hopfield.landscape(NETWORK), "state", ["+++", "--+"]),
        (lambda: hopfield.minima(NETWORK), "energy", [-5, -5]),
        (lambda: hopfield.barriers(NETWORK), "barrier", [2]),
        (lambda: hopfield.game(NETWORK, "++-"), "gain", [-3, -1, 3]),
        (learned, "relaxations", list(range(8))),
        (lambda: hopfield.follow(learned()), "relaxations", [0, 2, 8]),
        (lambda: hopfield.compare(NETWORK, NETWORK), "fate", ["kept", "kept"]),
        (lambda: hopfield.report(NETWORK, rate=0, relaxations=1), "after", [0.5, 0.5]),
        (lambda: hopfield.experiment(agents=4, runs=2, relaxations=1, readings=True), "run", [0, 1] * 5),
        (lambda: hopfield.census(3), "slow_limit.attractors", [2, 6]),
    ],
)
def test_results_show_in_notebooks_and_convert_to_pandas(make, column, values):
    result = make()
    found = result.to_pandas()[column].tolist()
    assert (sorted(found) if column == "state" else found) == pytest.approx(values)
    page = result._repr_html_()
    assert re.search("<(table|ul)", page)
    assert "<b>" not in page
