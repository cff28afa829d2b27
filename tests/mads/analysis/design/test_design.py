import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit

import mads
from mads.analysis.attractors.finder.starts import Starts, even_states
from mads.analysis.design import scoring
from mads.common.errors import InputError

PATIENT = {"time_limit": 3600, "starts": 64}
TRAVEL = "X[road]^2 + X[rail]"


def test_the_best_toll_is_pigous_on_any_number_of_threads(toll):
    found, again = (mads.design(toll, {"toll": (0, 2)}, minimise=TRAVEL, threads=n, **PATIENT) for n in (1, 3))
    assert (found.best["toll"], found.value) == pytest.approx((0.5, 0.75), abs=1e-6)
    assert "gradients" in found.method
    assert found.complete and not found.edges
    assert (dict(again.best), again.value) == (dict(found.best), found.value)
    road = brentq(lambda x: expit(10 * (1 - x)) - x, 0, 1)
    assert found.before.value == pytest.approx(road**2 + 1 - road)


def test_a_band_binds_at_its_near_side(toll):
    found = mads.design(toll, {"toll": (0, 2)}, minimise="toll", require="0.2 < X[road] <= 0.3", **PATIENT)
    assert found.value == pytest.approx(1 - 0.3 - logit(0.3) / 10, abs=1e-7)
    assert found.after.margins == pytest.approx([0.1, 0], abs=1e-7)


def test_the_worst_attractor_must_vanish_where_the_best_need_only_exist(hunt):
    asked = {"minimise": "subsidy", "require": "X[Stag] > 0.9", **PATIENT}
    worst, best = (mads.design(hunt.model, {"subsidy": (-2, 3)}, over=over, **asked) for over in ("worst", "best"))
    assert 0 < worst.value - hunt.hare_ends < 1e-5
    assert 0 < best.value - hunt.stag_ends < 1e-5
    assert [len(found.after.attractors) for found in (worst, best)] == [1, 2]
    assert worst.edges == ("subsidy",) and not worst.before.feasible


def test_the_mean_weights_by_basin(hunt):
    """At the subsidy 1/2 the actions mirror each other, so each basin holds half of the starts."""
    asked = {"minimise": "subsidy", "require": "X[Stag] > 0.5", "time_limit": 3600}
    found = mads.design(hunt.model, {"subsidy": (0, 1)}, over="mean", **asked)
    assert found.value == pytest.approx(0.5, abs=0.02)
    assert found.status == "sampled"


def test_the_search_leaves_a_lesser_peak():
    """The first population gathers at 0.28, where three conventions coexist. Removing two of them gives 0.4267."""
    table = [["4 + a", "b", "c"], [3, "2 - d", 1], [2, 1, "3 - e"]]
    model = mads.two_agents(table, table, second_rows="own", alpha=0.2, **dict.fromkeys("abcde", 0))
    objective = "X[1] - (a^2 + b^2 + c^2 + d^2 + e^2)/5"
    found = mads.design(model, dict.fromkeys("abcde", (0, 3)), maximise=objective, over="mean", time_limit=3600)
    assert found.value > 0.42
    assert len(found.after.attractors) == 1


def test_two_parameters_end_where_the_fold_meets_the_requirement(hunt):
    ranges = {"subsidy": (0, 3), "alpha": (0.1, 1)}
    found = mads.design(hunt.model, ranges, minimise="subsidy", require="X[Stag] > 0.9", **PATIENT)

    def subsidy(x, alpha):
        return alpha * logit(x) + 2 - 3 * x

    alpha = brentq(lambda a: subsidy(0.9, a) - subsidy((1 - (1 - 4 * a / 3) ** 0.5) / 2, a), 0.1, 0.74)
    assert [*found.best.values()] == pytest.approx([subsidy(0.9, alpha), alpha], abs=1e-5)
    assert "gradients" in found.method


def test_a_corner_counts_however_small_its_basin(hunt):
    model = hunt.model.with_parameters(alpha=0)
    found = mads.design(model, {"subsidy": (1, 3)}, minimise="subsidy", require="X[Stag] >= 1", **PATIENT)
    assert found.value == pytest.approx(2, abs=1e-5)


def test_the_close_look_corrects_a_search_that_missed_an_attractor(hunt, monkeypatch):
    stag = Starts(np.log([[0.99, 0.01, 0.99, 0.01]]), np.zeros(1, int), 1)
    monkeypatch.setattr(scoring, "starts_for", lambda *_: stag)
    asked = {"minimise": "subsidy", "require": "X[Stag] > 0.9", **PATIENT}
    assert mads.design(hunt.model, {"subsidy": (0, 2)}, **asked).value == pytest.approx(hunt.hare_ends, abs=1e-4)


def test_a_cycle_counts_by_its_time_average():
    """On the 2-cycle 0.3 ± d of this map, the logit steps by beta d, and the mean square is 0.09 + d^2."""
    model = mads.load("congestion-map", beta=10)
    found = mads.design(model, {"beta": (5, 12)}, maximise="beta", require="X[1]^2 < 0.09 + 0.15^2", **PATIENT)
    assert found.value == pytest.approx((logit(0.45) - logit(0.15)) / 0.15, abs=1e-4)
    assert [ending.kind for ending in found.after.attractors] == ["cycle of period 2"]
    assert not found.complete


@pytest.mark.parametrize(("text", "word"), [("payoff(X)", "payoffs"), ("regret(X)", "regret")])
def test_words_mean_what_results_report(toll, text, word):
    found = mads.design(toll, {"toll": (0, 1)}, maximise=text, **PATIENT)
    assert found.value == pytest.approx(getattr(mads.fixed_points(found.after.model)[0], word)["X"], abs=1e-10)


def test_even_states_are_uniform_on_each_simplex():
    x = np.exp(even_states(mads.load("role-playing"), 4096, 0))
    sizes = np.repeat([6, 3, 2], [6, 3, 2])
    assert np.add.reduceat(x, [0, 6, 9], axis=1) == pytest.approx(1)
    assert (x**2).mean(axis=0) == pytest.approx(2 / (sizes * (sizes + 1)), abs=1e-3)


def test_the_command_says_when_nothing_meets_the_requirements(command, tmp_path):
    asked = "design", "stag-hunt", "--vary", "alpha=0.1:1", "--maximise", "welfare", "--require", "X[Stag] > 0.9"
    done = command("mads", *asked, "--json", "--starts", 16, "--time-limit", 3600, "-o", "page.md", "-o", "ends.csv")
    assert (done.status, done.json["best"], done.json["value"], done.json["feasible"]) == (0, None, None, False)
    assert done.json["after"]["values"] == {"alpha": 1}
    assert "No choice that was tried meets the requirements" in (tmp_path / "page.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({}, "one objective"),
        ({"maximise": "welfare", "minimise": "toll"}, "one objective"),
        ({"maximise": "X[raod]"}, "objective.*no action 'raod'.*'road'"),
        ({"maximise": "wellfare"}, "objective.*Did you mean 'welfare'"),
        ({"maximise": "payoff(Y)"}, "no agent 'Y'"),
        ({"maximise": "service_error"}, "needs a model with tasks"),
        ({"maximise": "mean(X)"}, "acts on an interval"),
        ({"maximise": "toll", "require": "X[road] = 0.5"}, "no inequality"),
        ({"maximise": "toll", "require": "X[road] > tol"}, "requirement.*Did you mean 'toll'"),
        ({"maximise": "toll", "over": "median"}, "worst, mean or best"),
        ({"maximise": "toll", "vary": {"toll": (2, 0)}}, "empty"),
        ({"maximise": "toll", "vary": {}}, "1 to 20 parameters"),
    ],
)
def test_bad_input_is_named(toll, asked, words):
    with pytest.raises(InputError, match=words):
        mads.design(toll, **{"vary": {"toll": (0, 2)}} | asked)


def test_a_strict_equilibrium_counts_under_a_rule_with_kinks(hunt):
    model = mads.load(mads.one_population(hunt.table, subsidy=0), rule="smith")
    found = mads.design(model, {"subsidy": (1, 3)}, minimise="subsidy", require="X[1] > 0.9", **PATIENT)
    assert 0 < found.value - 2 < 1e-5
