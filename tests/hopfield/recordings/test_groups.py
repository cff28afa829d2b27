from itertools import combinations, pairwise, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import hopfield
from hopfield import InputError
from hopfield.recordings.permutations import hedges_g, permute

WEIGHTS = 0.35 * (1 - np.eye(4))
UNITS = list("abcd")


def cohort(subjects, observations=60, field=0.0, seed=0, first=1, **labels):
    network = hopfield.from_weights(WEIGHTS, [field] * 4, names=UNITS)
    table = hopfield.sample(network, observations, subjects=subjects, steps=4, seed=seed).to_pandas()
    return table.assign(subject=table.subject + first - 1, **labels)


def study(size=5, field=0.25, **options):
    patients = cohort(size, field=field, seed=1, first=101, group="patient", **options)
    return pd.concat([patients, cohort(size, group="control", **options)], ignore_index=True)


@pytest.mark.parametrize("steps", [None, 6])
@pytest.mark.parametrize(
    "weights", [[[0, 0.5, -0.3], [0.5, 0, 0.2], [-0.3, 0.2, 0]], [[0, 1, 0], [0, 0, 1], [-1, 0, 0]]]
)
def test_samples_follow_the_stationary_distribution(weights, steps):
    network = hopfield.from_weights(weights, [0.3, 0, -0.1])
    every = np.array(list(product((-1, 1), repeat=3)))
    moves = np.zeros((8, 8))
    for (k, state), agent in product(enumerate(every), range(3)):
        flip = 1 / (1 + np.exp(2 * state[agent] * (network.weights @ state + network.fields)[agent] / 1.5))
        moves[k, k ^ (4 >> agent)] += flip / 3
        moves[k, k] += (1 - flip) / 3
    chances = np.linalg.matrix_power(moves, 2000)[0]
    drawn = hopfield.sample(network, 2, subjects=20_000, steps=steps, temperature=1.5, seed=3)
    codes = (drawn.spins > 0) @ [4, 2, 1]
    onward = np.tile(chances, (8, 1)) if steps is None else np.linalg.matrix_power(moves, steps)
    seen = np.bincount(8 * codes[:, 0] + codes[:, 1], minlength=64)
    assert stats.chisquare(seen, 20_000 * (chances[:, None] * onward).ravel()).pvalue > 0.001
    assert hopfield.sample(network, 5, seed=3).states == hopfield.sample(network, 5, seed=3).states


def test_samples_of_a_large_network_have_its_correlations():
    chain = 0.6 * (np.eye(30, k=1) + np.eye(30, k=-1))
    spins = hopfield.sample(chain, 2000).spins[0]
    assert (spins[:, 1:] * spins[:, :-1]).mean() == pytest.approx(np.tanh(0.6), abs=0.02)


def test_each_session_is_measured_as_a_walk_through_it_would():
    table = study()
    found = hopfield.sessions(table)
    tidy = found.to_pandas().fillna({"minimum": 0, "destination": 0})
    for subject, rows in table.groupby("subject").groups.items():
        walk, session = found.landscape.sequence[rows].tolist(), tidy[tidy.session == str(subject)]
        values = session.set_index(["quantity", "minimum", "destination"]).value.to_dict()
        moves = list(pairwise(walk))
        for number, other in (1, 2), (2, 1):
            leaving = moves.count((number, other))
            assert values["occupancy", number, 0] == pytest.approx(walk.count(number) / 60)
            assert values["visits", number, 0] == moves.count((other, number)) + (walk[0] == number)
            assert values["transitions", number, other] == leaving
            assert values["transition_rate", number, other] == pytest.approx(leaving / 59)
            dwell = walk[:-1].count(number) / leaving if leaving else np.nan
            assert values["dwell_time", number, 0] == pytest.approx(dwell, nan_ok=True)


def test_short_sessions_do_not_shorten_the_dwell_time():
    long, short = (
        hopfield.data_landscape(cohort(subjects, length), resamples=0).minima[0].dwell_time
        for subjects, length in ((1, 40_000), (8000, 5))
    )
    assert short == pytest.approx(long, rel=0.07)
    assert long > 4


def test_unordered_samples_say_nothing_of_transitions(command):
    study(8)[[*UNITS, "group"]].to_csv("sites.csv", index=False)
    for line in "report -o page.md --resamples 5", "sessions -o page.md", "groups -o page.md --permutations 99":
        done = command("hopfield", *line.split(), "sites.csv", "--unordered", "--json")
        assert done.status == 0, done.err
        shown = (done.out + Path("page.md").read_text()).lower()
        assert [word for word in ("transition", "visit", "dwell", "change") if word in shown] == []
    assert [len(members) for members in done.json["groups"].values()] == [480, 480]


def test_p_values_agree_with_a_loop_over_all_permutations():
    stream = np.random.default_rng(0)
    values = stream.normal(size=(5, 9)) + np.outer([3, 2, 1, 0, 0], np.arange(9) >= 4)
    values[2, 1] = np.nan

    def sizes(first):
        second = [k for k in range(9) if k not in first]
        return abs(stats.ttest_ind(values[:, first], values[:, second], axis=1, equal_var=False, nan_policy="omit")[0])

    null = np.array([sizes(list(first)) for first in combinations(range(9), 4)])
    observed, adjusted, least = null[0] - 1e-9, {}, 0
    for k in np.argsort(-observed):
        remaining = [other for other in range(5) if other not in adjusted]
        adjusted[k] = least = max(least, (null[:, remaining].max(axis=1) >= observed[k]).mean())
    found = permute(values[:, :4], values[:, 4:], False, 999, stream)
    assert (found.permutations, found.exhaustive) == (126, True)
    assert found.p_values == pytest.approx((null >= observed).mean(axis=0))
    assert found.adjusted == pytest.approx([adjusted[k] for k in range(5)])

    first, second = values[[0, 1], :4], values[[0, 1], 4:8]
    flipped = [abs(stats.ttest_1samp((second - first) * signs, 0, axis=1)[0]) for signs in product((1, -1), repeat=4)]
    assert permute(first, second, True, 999, stream).p_values == pytest.approx(np.mean(flipped >= flipped[0] - 1e-9, 0))


def test_the_effect_size_is_unbiased_and_its_interval_covers():
    first, second = np.random.default_rng(0).normal(size=(2, 20_000, 8))
    effects, intervals = hedges_g(first, second + 0.8, paired=False)
    assert effects.mean() == pytest.approx(0.8, abs=0.01)
    assert ((intervals[:, 0] < 0.8) & (intervals[:, 1] > 0.8)).mean() == pytest.approx(0.95, abs=0.02)


def test_a_network_too_large_to_sample_is_refused():
    with pytest.raises(hopfield.InputError, match="up to 500 agents"):
        hopfield.sample(hopfield.sparse(2000), 2)


def test_groups_drawn_from_one_fit_differ_no_more_often_than_the_level_allows():
    """Subjects differ among themselves, so a test that permuted their three sessions would find too much."""
    fitted, stream = hopfield.fit(study()).network, np.random.default_rng(0)
    subjects = [hopfield.from_weights(fitted.weights, fitted.fields + lean) for lean in stream.normal(0, 0.35, 60)]
    pool = np.array([hopfield.sample(each, 40, subjects=3, steps=4, seed=k).spins for k, each in enumerate(subjects)])
    labels = {"subject": np.arange(12).repeat(120), "session": np.arange(36).repeat(40)}
    groups = {"group": np.repeat(["a", "b"], [5 * 120, 7 * 120])}
    runs, by_subject, by_session = 120, 0, 0
    for seed in range(runs):
        table = pd.DataFrame(pool[stream.choice(60, 12, replace=False)].reshape(-1, 4)).assign(**labels, **groups)
        found = hopfield.compare_groups(table, permutations=199, seed=seed)
        by_subject += any(each.significant for each in found.differences)
        if seed < 30:
            found = hopfield.compare_groups(table, subjects="session", permutations=199, seed=seed)
            by_session += any(each.significant for each in found.differences)
    assert 1 <= by_subject <= stats.binom.ppf(0.99, runs, 0.05)
    assert by_session > stats.binom.ppf(0.99, 30, 0.05)


def test_a_group_that_was_recorded_for_longer_is_cut_to_match():
    controls, patients = cohort(6, 200, group="control"), cohort(4, 50, seed=1, first=101, group="patient")
    found = hopfield.compare_groups(pd.concat([controls, patients], ignore_index=True))
    assert found.left_out == pytest.approx(6 * 150 / 1400)
    beginnings = found.landscape.sequence[:1200].reshape(6, 200)[:, :50]
    assert found.values["control"][0] == pytest.approx((beginnings == 1).mean(axis=1))
    uneven = [cohort(1, length, seed=k, first=k, group="ab"[k % 2]) for k, length in enumerate([30, 30, 90, 90])]
    assert hopfield.compare_groups(pd.concat(uneven, ignore_index=True)).left_out == 0


def test_a_planted_difference_is_found_whatever_the_order_of_the_rows():
    table = study(8, observations=150)
    found = hopfield.compare_groups(table, permutations=999)
    active = next(basin.number for basin in found.minima if basin.label == "all")
    occupancy = next(each for each in found.differences if each.measure == ("occupancy", active, None))
    shares = pd.Series(found.landscape.sequence == active).groupby([table.group, table.subject]).mean()
    assert (occupancy.groups, occupancy.significant) == (("control", "patient"), True)
    assert occupancy.means == pytest.approx((shares["control"].mean(), shares["patient"].mean()))
    assert occupancy.effect_interval[0] > 1
    mixed = hopfield.compare_groups(table.sample(frac=1, random_state=0), permutations=999)
    assert mixed.to_json()["differences"] == found.to_json()["differences"]


def test_designs_are_checked():
    table = study()
    both = table.assign(subject=table.subject % 100)
    assert hopfield.compare_groups(both, paired=True).permutations == 2**5
    assert "undecided" in hopfield.compare_groups(study(3)).summary()
    three = hopfield.compare_groups(pd.concat([table, cohort(4, seed=5, first=50, group="other")], ignore_index=True))
    assert len({each.groups for each in three.differences}) == 3
    assert all(each.p_adjusted >= min(3 * each.p_value, 1) - 1e-12 for each in three.differences)
    for data, options, words in (
        (both, {}, "--paired"),
        (table, {"paired": True}, "just one of the groups"),
        (table.drop(columns="group"), {}, "has no group"),
        (table.assign(group="all"), {}, "2 to 12 groups"),
        (table.assign(group=np.where(table.subject > 1, "a", "A")), {}, "only in case"),
        (table.assign(session=table.subject, subject=table.group), {}, "has one subject"),
    ):
        with pytest.raises(InputError, match=words):
            hopfield.compare_groups(data, **options)


def test_many_subjects_are_resampled_whole():
    leans = np.linspace(-0.4, 0.4, 12)
    table = pd.concat([cohort(1, 1500, lean, seed=k, first=k) for k, lean in enumerate(leans)], ignore_index=True)
    found = hopfield.sessions(table, resamples=200)
    shares = found.of("occupancy", 1)
    assert np.ptp(found.minima[0].occupancy_interval) == pytest.approx(2 * 1.96 * shares.std() / 12**0.5, rel=0.2)


def test_the_commands_chain_and_keep_names_as_text(command, pdflatex):
    hopfield.save(hopfield.from_weights(WEIGHTS), "network.toml")
    drawing = "sample network.toml --observations 50 --subjects 8 --steps 4 -o data.csv"
    assert command("hopfield", *drawing.split()).status == 0
    names = ["=a_&%<b>$", "$\\x_{"]
    pd.DataFrame({"subject": range(1, 9), "arm": names * 4}).to_csv("arms.csv", index=False)
    assert (
        command("hopfield", "sessions", "data.csv", "--groups", "arms.csv", "-o", "tidy.csv", "-o", "s.md").status == 0
    )
    tidy = pd.read_csv("tidy.csv")
    assert tidy[tidy.quantity == "occupancy"].groupby("session").value.sum().tolist() == pytest.approx([1] * 8)
    assert not tidy.group.str.startswith("=").any()
    done = command("hopfield", "report", "data.csv", "--groups", "arms.csv", "--resamples", 5, "-o", "g.tex", "--json")
    assert (sorted(done.json["groups"]), done.json["exhaustive"]) == (sorted(names), True)
    assert {"groups", "effects", "minima"} <= {path.stem for path in Path("g-figures").iterdir()}
    pdflatex(Path("g.tex").resolve())
    assert command("hopfield", "groups", "data.csv", "--groups", "arms.csv", "-o", "arms.csv").status == 2
