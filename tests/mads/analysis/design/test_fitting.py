import numpy as np
import pandas
import pytest
from scipy.optimize import brentq
from scipy.special import logit
from scipy.stats import chi2

import mads
from mads.analysis.fitting.counts import read_counts
from mads.common.errors import InputError

PENNIES = mads.two_agents([[3, 0], [0, 1]], [[0, 1], [1, 0]], second_rows="own", alpha=1)
PLAY = {"X": [128, 72], "Y": [66, 134]}


def fit(*arguments):
    return mads.fit(*arguments, time_limit=3600)


def test_the_principal_branch_agrees_with_gambit():
    gambit = pytest.importorskip("pygambit")
    game = gambit.StrategicGame.from_arrays(np.array([[3, 0], [0, 1]]), np.array([[0, 1], [1, 0]]))
    theirs = gambit.qre.logit_estimate(game.mixed_strategy_profile([*PLAY.values()]))
    found = fit(PENNIES, PLAY, {"beta": (0, 20)})
    assert (found.best["beta"], found.log_likelihood) == pytest.approx((theirs.lam, theirs.log_like), rel=1e-6)
    assert (found.principal, found.stability, found.unidentifiable) == (True, "stable", ())


@pytest.mark.parametrize(
    ("stags", "stability", "principal"), [(950, "stable", False), (750, "unstable", False), (100, "stable", True)]
)
def test_each_branch_gives_the_binomial_estimate_and_interval(hunt, stags, stability, principal):
    found = fit(hunt.model, {"X": [stags, 1000 - stags]}, {"beta": (0, 3)})

    def beta(x):
        return logit(x) / (5 * (3 * x - 2))

    def excess(x):
        counts = np.array([stags, 1000 - stags])
        return 2 * counts @ np.log(counts / 1000 / [x, 1 - x]) - chi2.ppf(0.95, 1)

    ends = sorted(beta(brentq(excess, stags / 1000, end)) for end in (1e-6, 1 - 1e-6))
    assert found.best["beta"] == pytest.approx(beta(stags / 1000), rel=1e-6)
    assert found.intervals["beta"] == pytest.approx(ends, rel=1e-6)
    assert (found.stability, found.principal) == (stability, principal)


def test_an_interval_ends_where_its_branch_folds(hunt):
    found = fit(hunt.model, {"X": [99, 1]}, {"subsidy": (-2, 2)})
    near_the_fold = fit(hunt.model, {"X": [94, 6]}, {"subsidy": (-2, 2)})
    assert found.best["subsidy"] == pytest.approx(hunt.subsidy_for(0.99), abs=1e-6)
    assert near_the_fold.intervals["subsidy"][0] == pytest.approx(hunt.stag_ends, abs=1e-6)


def test_alpha_and_beta_cannot_be_told_apart():
    found = fit(PENNIES, PLAY, {"alpha": (0.5, 2), "beta": (0, 20)})
    assert found.unidentifiable == (("alpha", "beta"),)
    assert found.best["beta"] / found.best["alpha"] == pytest.approx(2.4029674736, rel=1e-6)
    assert found.intervals["alpha"] == pytest.approx((0.5, 2))
    assert "cannot tell alpha and beta apart" in str(found)


def test_two_parameters_reproduce_two_frequencies():
    model = mads.two_agents([["prize", 0], [0, 1]], [[0, 1], [1, 0]], second_rows="own", alpha=1, prize=3)
    found, (x, y) = fit(model, PLAY, {"beta": (0, 20), "prize": (0, 10)}), (0.64, 0.33)
    beta = logit(y) / (1 - 2 * x)
    assert [*found.best.values()] == pytest.approx([beta, (logit(x) / beta + 1 - y) / y], rel=1e-6)
    assert found.unidentifiable == () and found.deviance == pytest.approx(0, abs=1e-8)


def test_a_frequency_beyond_reach_still_determines_the_parameter():
    found = fit(PENNIES, {"X": [900, 100]}, {"beta": (0, 20)})
    assert found.unidentifiable == () and 0.5 < found.intervals["beta"][0] < found.intervals["beta"][1] < 5


@pytest.mark.parametrize(
    "text",
    [
        "agent,action,count\nX,1,128\nX,2,72\nY,2,134\n",
        "\ufeffObserved play\r\n\r\nCount;Session;Action;Agent\r\n100;a;1;X\r\n28;b;1;X\r\n72;a;2;x\r\n134;a;2;Y\r\n",
        ',agent,action,count\n0,"X",1.0,128.0\n1,"X",2.0,72.0\n2,"Y",1.0,0.0\n3,"Y",2.0,134.0\n',
    ],
)
def test_counts_as_people_save_them(tmp_path, text):
    (path := tmp_path / "play.csv").write_text(text, encoding="utf-8", newline="")
    assert read_counts(PENNIES, path).counts.tolist() == [128, 72, 0, 134]


@pytest.mark.parametrize("heading", ["treatment", "Stakes", "eps_X"])
def test_treatments_are_never_pooled(tmp_path, heading):
    path = tmp_path / "play.csv"
    path.write_text(f"{heading},agent,action,count\n1,X,1,95\n1,X,2,5\n4,X,1,5\n4,X,2,95\n", encoding="utf-8")
    for source in (path, pandas.read_csv(path)):
        with pytest.raises(InputError, match=f"'{heading}' parts the counts"):
            read_counts(PENNIES, source)


def test_counts_of_a_role_from_a_data_frame():
    frame = pandas.DataFrame({"agent": "X.coin", "action": ["H", "T"], "count": [3, 1]})
    x = np.array([0.1, 0.2, 0.3, 0.1, 0.1, 0.2, *[1 / 3] * 3, 0.5, 0.5])
    counts = read_counts(mads.load("role-playing"), frame)
    assert counts.log_likelihood(np.log(x)) == pytest.approx(3 * np.log(0.6) + np.log(0.4))


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("X,1,5\nX,3,2", "line 3: 'X' has no action '3'"),
        ("Z,1,5", "line 2: the model has no agent 'Z'"),
        ("X,1,-5", "line 2: the count -5 is negative"),
        ("X,1,0.64", "line 2: the count 0.64 is not a whole number"),
        ("X,1,many", "line 2: 'many' is not a finite number"),
        ("X,1,12.000", "line 2: the count 12.000 could be read in two ways"),
        ("X,1,1,200", "line 2 has more cells"),
        ("X,1,", "line 2: the count is missing"),
        ("X,1,0", "no count is above 0"),
    ],
)
def test_bad_counts_are_named(tmp_path, rows, words):
    (path := tmp_path / "play.csv").write_text(f"agent,action,count\n{rows}\n", encoding="utf-8")
    with pytest.raises(InputError, match=words):
        mads.fit(PENNIES, path, {"beta": (0, 20)})


def test_the_command_never_writes_over_its_counts(command, tmp_path):
    (tmp_path / "play.csv").write_text(text := "agent,action,count\nX,Stag,9\n", encoding="utf-8")
    done = command(
        "mads", "fit", "stag-hunt", "--counts", "play.csv", "--vary", "beta=0:2", "-o", "play.csv", "--force"
    )
    assert (done.status, (tmp_path / "play.csv").read_text(encoding="utf-8")) == (2, text)
