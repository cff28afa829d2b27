"""Every function takes what `load` takes, and answers a wrong argument with `InputError`."""

from functools import partial
from pathlib import Path

import numpy as np
import pytest

import hopfield
import mads
from hopfield import InputError

WEIGHTS = [[0, 2, -1], [2, 0, 1], [-1, 1, 0]]
FUNCTIONS = {
    "landscape": hopfield.landscape,
    "minima": hopfield.minima,
    "barriers": hopfield.barriers,
    "camps": hopfield.camps,
    "game": partial(hopfield.game, state="++-"),
    "thermal": partial(hopfield.thermal, temperature=1),
    "thermal_curves": partial(hopfield.thermal_curves, temperatures=[1, 2]),
    "learn": partial(hopfield.learn, relaxations=2),
    "trials": partial(hopfield.trials, runs=2, relaxations=2),
    "compare": lambda network, **options: hopfield.compare(network, network, **options),
    "report": partial(hopfield.report, runs=1, relaxations=2),
}


def test_both_packages_export_the_same_errors():
    assert (hopfield.InputError, hopfield.ComputationError) == (mads.InputError, mads.ComputationError)


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_functions_take_a_name_a_path_or_an_array(function, tmp_path):
    hopfield.save(WEIGHTS, path := tmp_path / "network.toml")
    results = [function(source) for source in (str(path), path, WEIGHTS, np.array(WEIGHTS))]
    assert len({str(result) for result in results}) == 1
    assert results[0].to_json()["status"] == results[0].status in ("exact", "numerical", "sampled")
    assert results[0].to_json()["method"] == results[0].method
    for wrong in None, 3, "missing.csv", object():
        with pytest.raises(InputError):
            function(wrong)


@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("landscape", "update ties start samples"),
        ("barriers", "origin destination"),
        ("camps", "samples"),
        ("game", "state"),
        ("thermal", "temperature samples"),
        ("thermal_curves", "temperatures"),
        ("learn", "seed protocol rate relaxations steps probability ties increments stages"),
        ("trials", "runs seed update nonsense"),
        ("compare", "update samples judge"),
        ("report", "runs stages samples nonsense"),
    ],
)
def test_wrong_arguments_raise_input_error(name, keywords):
    for keyword in keywords.split():
        for wrong in "many", ["x"], float("nan"), {}, -1e200:
            with pytest.raises(InputError):
                FUNCTIONS[name](WEIGHTS, **{keyword: wrong})


@pytest.mark.parametrize(
    "call",
    [
        *(partial(getattr(hopfield, name), "x") for name in hopfield.__all__ if name.startswith("plot_")),
        *(partial(getattr(hopfield, name), "x") for name in ("follow", "census", "gaussian", "store", "fit", "sparse")),
        lambda: hopfield.random_games(4, seed=None),
        lambda: hopfield.modular(8, coupling="weak"),
        lambda: hopfield.store([]),
        lambda: hopfield.store(["++"], order=2.5),
        lambda: hopfield.recall(WEIGHTS),
        lambda: hopfield.recall(hopfield.store(["++"]), noise=10),
        lambda: hopfield.fit([[0, 1], [1]]),
        lambda: hopfield.fit([[0, 1], [1, None], [1, 1]]),
        lambda: hopfield.data_landscape([[0, 1]], nonsense=1),
        lambda: hopfield.experiment(runs="few"),
        lambda: hopfield.save(WEIGHTS, 3),
        lambda: hopfield.save_page(WEIGHTS, "page.html"),
    ],
)
def test_other_wrong_calls_raise_it_too(call):
    with pytest.raises(InputError):
        call()


@pytest.mark.parametrize(
    ("line", "figures"),
    [
        ("landscape memory.toml", "basins states"),
        ("minima memory.toml", "states"),
        ("barriers memory.toml --from 1 --to 3", "path tree"),
        ("state memory.toml --at ++--+", ""),
        ("camps memory.toml", "camps"),
        ("thermal memory.toml --temperature 1", "weights"),
        ("thermal memory.toml --temperature 0.2:2:3", "curves"),
        ("recall memory.toml", "recall"),
        ("trials memory.toml --runs 2 --relaxations 5", "runs"),
        ("compare memory.toml memory.toml", "fates"),
    ],
)
def test_each_analysis_writes_its_page_and_its_table(command, line, figures):
    hopfield.save(hopfield.store(["++--+", "+-+-+"], names=["<b>", "$\\x_{", "c", "d", "e"]), "memory.toml")
    done = command("hopfield", *line.split(), "-o", "page.md", "-o", "table.csv")
    assert done.status == 0, done.err
    assert " ".join(sorted(path.stem for path in Path().glob("page-figures/*"))) == figures
    page = Path("page.md").read_text()
    assert ("How to reproduce" in page, "Utility" in page, "Nash" in page) == (True, False, False)
    assert len(Path("table.csv").read_text().splitlines()) > 2
