from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import scipy.io

import hopfield
from hopfield import InputError
from tests.hopfield.oracle import DenseOracle, Oracle

IMAGES = np.array([[[1, 1, 1], [0, 0, 0]], [[1, 0, 1], [1, 0, 1]], [[1, 1, 0], [0, 1, 1]]])
FLAT = (2 * IMAGES - 1).reshape(3, 6)
MEMORY = hopfield.store(IMAGES)


def test_images_are_stored_row_by_row_however_they_are_given(tmp_path):
    np.save(tmp_path / "images.npy", IMAGES.astype(bool))
    np.savetxt(tmp_path / "rows.csv", FLAT, fmt="%d", delimiter=",")
    scipy.io.savemat(tmp_path / "images.mat", {"images": np.moveaxis(IMAGES, 0, 2)})
    assert (MEMORY.shape, MEMORY.weights.tolist()) == ((2, 3), hopfield.store(FLAT).weights.tolist())
    for source, options in (
        (255 * IMAGES.astype(np.uint8), {}),
        (list(2.0 * IMAGES - 1), {}),
        (IMAGES / 2 + np.linspace(0, 0.3, 3), {"threshold": 0.4}),
        (tmp_path / "images.npy", {}),
        (tmp_path / "rows.csv", {"shape": (2, 3)}),
        (tmp_path / "images.mat", {"shape": (2, 3)}),
    ):
        assert hopfield.store(source, **options) == MEMORY
    for source, options, words in (
        (IMAGES + np.arange(3), {}, "--threshold"),
        (IMAGES + 1, {}, "--threshold"),
        (np.where(IMAGES, 1, np.nan), {}, "Only a cue"),
        (IMAGES[..., None], {}, "without colours"),
        (IMAGES, {"shape": (3, 2)}, "not 3 x 2"),
        (FLAT, {"shape": (2, 2)}, "4 pixels, not 6"),
        (tmp_path / "images.mat", {}, "first or the last axis"),
    ):
        with pytest.raises(InputError, match=words):
            hopfield.store(source, **options)


def test_the_shape_outlasts_learning_and_saving(tmp_path):
    for network in MEMORY, hopfield.store(IMAGES, order=3), hopfield.learn(MEMORY, relaxations=3).network:
        hopfield.save(network, tmp_path / "memory.toml")
        assert hopfield.load(tmp_path / "memory.toml").shape == (2, 3)


@pytest.mark.parametrize(
    ("order", "update", "ties"), [(2, "random", "stay"), (2, "sweep", "coin"), (3, "random", "plus")]
)
def test_a_cue_ends_as_its_completions_do_on_average(order, update, ties):
    memory = hopfield.store(IMAGES, order=order)
    oracle = Oracle((FLAT.T @ FLAT).tolist()) if order == 2 else DenseOracle(FLAT.tolist(), order)
    fates, cues = oracle.fates(update, ties), ["+?+?-?", "??????", "-++-+-"]
    exact, sampled = (
        hopfield.complete(memory, cues, update=update, ties=ties, samples=count) for count in (None, 2000)
    )
    for cue, found, estimated in zip(cues, exact.outcomes, sampled.outcomes, strict=True):
        starts, expected = list(product(*(sign.replace("?", "+-") for sign in cue))), Counter()
        for start in starts:
            expected.update({end: chance / len(starts) for end, chance in fates["".join(start)].items()})
        assert {frozenset(end.states): end.basin for end in found.attractors} == pytest.approx(dict(expected))
        for end in estimated.attractors:
            assert end.basin == pytest.approx(float(expected[frozenset(end.states)]), abs=0.04)


def test_unknown_pixels_read_alike_however_they_are_marked(tmp_path):
    image = np.array([[1, np.nan, 1], [0, 0, np.nan]])
    files = {"flat.csv": "1,,1,0,0,\n", "headed.csv": "a,b,c,d,e,f\n1,NA,1,-1,-1,?\n", "image.txt": "1 ? 1\n0 0 nan\n"}
    for name, text in (files | {"text.txt": "+?+--?\n"}).items():
        (tmp_path / name).write_text(text)
    np.save(tmp_path / "cues.npy", [255 * image])
    masked = np.ma.masked_array(np.nan_to_num(image), np.isnan(image))
    for cue in "1?1 00?", "+0+--0", image, masked, [1, 0, 1, -1, -1, 0], [1, None, 1, 0, 0, None], *tmp_path.iterdir():
        assert [outcome.cue for outcome in hopfield.complete(MEMORY, cue).outcomes] == ["+?+--?"], cue
    for cue in "+?+", "+x+--?", image.T, [], None, image + np.arange(3):
        with pytest.raises(InputError):
            hopfield.complete(MEMORY, cue)


def test_the_figures_show_the_pixels_in_their_places():
    assert [image.get_array().tolist() for image in hopfield.plot_memories(MEMORY).images] == (2 * IMAGES - 1).tolist()
    completion = hopfield.complete(MEMORY, "+++-??")
    cue, end, *_ = (image.get_array().tolist() for image in hopfield.plot_completion(completion).images)
    assert (cue, end) == ([[1, 1, 1], [-1, 0, 0]], completion.outcomes[0].attractors[0].spins.reshape(2, 3).tolist())


def test_a_memorys_report_is_about_recall_unless_it_is_asked_to_learn(command):
    np.save("images.npy", np.random.default_rng(0).random((3, 6, 6)))
    assert (
        command(
            "hopfield", *["generate", "hebbian", "--pattern", "images.npy", "--threshold", "0.5", "-o", "m.toml"]
        ).status
        == 0
    )
    done = command("hopfield", "report", "m.toml", "-o", "m.md", "--json")
    assert (done.json["recall"]["stable"], "learning" in Path("m.md").read_text()) == ([True] * 3, False)
    assert {path.stem for path in Path("m-figures").iterdir()} == {"patterns", "recall", "cues", "spurious"}
    assert command("hopfield", "complete", "m.toml", "--cue", "?" * 36, "-o", "ends.csv").status == 0
    assert hopfield.report(MEMORY, runs=1, relaxations=2, stages=1).trials
    assert hopfield.report(hopfield.store(IMAGES, order=3)).recall.exact


def test_a_projection_onto_everything_has_no_weights():
    """Its rounding noise would otherwise make a landscape."""
    assert not hopfield.random_memories(40, memories=60, storage="pseudo-inverse").weights.any()


def test_recall_is_exact_only_where_no_run_loops():
    torn = hopfield.store(["+++++", "++---"])
    assert [hopfield.recall(torn, ties=ties).status for ties in ("stay", "plus")] == ["exact", "exact"]
    looping = hopfield.store(["+++"])
    assert hopfield.recall(looping, ties="coin").status == "numerical"
