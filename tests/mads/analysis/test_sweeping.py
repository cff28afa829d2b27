import subprocess
import sys

import numpy as np
import pytest
import xarray as xr
from scipy.special import softmax

import mads
from mads.analysis.sweeps import quantities

REWARDS = np.array([1 / 3, -7 / 6, 5 / 6])
HANDS = "rock-scissors-paper"


def sweep(*arguments, **options):
    return mads.sweep(*arguments, workers=1, **options)


def test_end_states_are_logit_responses():
    found = sweep("single-agent", "simulate", {"alpha": "0.5:1:2", "beta": [1, 2, 3]}, until=100)
    expected = softmax(np.outer([2, 1], [1, 2, 3])[..., None] * REWARDS, axis=-1)
    assert found["state"].values == pytest.approx(expected, abs=1e-9)
    assert found["state X[3]"].values == pytest.approx(expected[..., 2], abs=1e-9)
    assert found.to_pandas()[["alpha", "beta"]].iloc[1].tolist() == [0.5, 2]
    assert found.provenance["parameters"] == {"alpha": None, "beta": None}


def test_a_cell_in_a_lane_agrees_with_the_single_analysis():
    vary, options = {"eps_Y": [-0.4, -0.365], "seed": [4, 5]}, {"until": 100, "transient": 20}
    found = sweep(HANDS, "lyapunov", vary, parameters={"alpha": 0.02}, **options).select(eps_Y=-0.365, seed=4)
    single = mads.lyapunov(mads.load(HANDS, alpha=0.02, eps_Y=-0.365), count=1, seed=4, **options)
    assert [found["exponent"], found["error"]] == pytest.approx([single.exponents[0], single.errors[0]], abs=1e-8)


def test_a_cell_does_not_depend_on_its_company_and_only_the_delicate_ones_run_alone(monkeypatch):
    alone, single = [], quantities.lyapunov
    monkeypatch.setattr(quantities, "lyapunov", lambda *given, **named: alone.append(1) or single(*given, **named))
    vary = {"alpha": [0, 0.01, -1, 0.02, 1e7, 0.03], "X[R]": [0.1, 0, 0.3]}
    found = sweep(HANDS, "lyapunov", vary, until=500)
    assert (found["status"] == "invalid").sum("X[R]").values.tolist() == [0, 0, 3, 0, 0, 0]
    assert len(alone) == 5 + 2  # on a face, and stiff
    assert found["exponent"].sel(alpha=1e7).values == pytest.approx(-1e7, rel=1e-6)
    cell = sweep(HANDS, "lyapunov", {"alpha": [0.01], "X[R]": [0.3]}, until=500)["exponent"].item()
    assert cell == found["exponent"].values[1, 2]


def test_a_start_at_an_unstable_fixed_point_stays_there():
    start = {"X": ["1/3"] * 3, "Y": ["1/3"] * 3}
    found = sweep("coordination", "lyapunov", {"alpha": [0.1, 0.2]}, parameters={"actions": 3}, start=start, until=500)
    assert found["exponent"].values == pytest.approx([1 / 3 - 0.1, 1 / 3 - 0.2])


def test_starting_probabilities_leave_the_rest_in_proportion():
    found = sweep(HANDS, "simulate", {"X[R]": [0, 0.81], "X[S]": [0.19, 0.5]}, until=0)
    assert found["status"].values.tolist() == [["done", "done"], ["done", "invalid"]]
    assert found["state"].values[1, 0] == pytest.approx([0.81, 0.19, 0, 0.1, 0.2, 0.7])
    assert sweep(HANDS, "simulate", {"X[R]": [0.81]}, until=0)["state"][0, :3].values == pytest.approx(
        [0.81, 0.07, 0.12]
    )


def test_numbered_starts_differ_and_spare_a_given_agent():
    states = sweep(HANDS, "simulate", {"start": "0:2"}, start={"Y": [0.2, 0.3, 0.5]}, until=0)["state"].values
    assert len(set(states[:, 0])) == 3
    assert states[:, 3:] == pytest.approx(np.tile([0.2, 0.3, 0.5], (3, 1)))


def test_regimes_change_at_the_hopf_point():
    """It lies at alpha = 0.0867."""
    options = {"parameters": {"eps_Y": 0.025}, "until": 1000, "transient": 1000}
    found = sweep(HANDS, "behaviour", {"alpha": [0.08, 0.2]}, **options)
    assert found["behaviour"].values.tolist() == ["cycle", "fixed point"]
    assert found["dimension"].values.tolist() == [1, 0]
    assert found["period"][0] == pytest.approx(11.91008412, rel=1e-5)
    measured = sweep(HANDS, "measures", {"alpha": [0.08]}, **options)
    assert measured["phase_locking"][0] == pytest.approx(0.99507, abs=1e-4)


def test_learners_near_the_flow_as_the_rounds_grow():
    found = sweep(HANDS, "learn", {"rounds": [100, 10_000], "seed": "0:7"}, until=2)
    fast, slow = found["distance"].mean("seed").values
    assert 5 < fast / slow < 20
    assert (found.provenance["status"], found.provenance["seed"]) == ("sampled", None)


def test_sizes_vary():
    found = sweep("coordination", "fixed-points", {"actions": "2:3"})
    assert found["regime"].values.tolist() == ["2 stable, 1 unstable", "3 stable, 4 unstable"]


def test_whatever_changes_the_results_changes_the_fingerprint():
    def fingerprint(model=HANDS, analysis="simulate", vary=(("alpha", [0.1]),), **options):
        return sweep(model, analysis, dict(vary), **{"until": 0, **options}).dataset.attrs["fingerprint"]

    tables = [[[1, 0], [0, payoff]] for payoff in (1, 2)]
    sizes = {"model": "task-servicing", "vary": {"agents": [5]}}
    changes = [
        {},
        {"vary": {"alpha": [0.2]}},
        {"vary": {"beta": [0.1]}},
        {"analysis": "learn"},
        {"parameters": {"eps_X": 0.4}},
        {"start": {"X": [0.2, 0.3, 0.5]}},
        {"until": 1},
        {"tolerance": 1e-6},
        {"seed": 1},
        *({"model": mads.two_agents(table, table, second_rows="own")} for table in tables),
        sizes,
        sizes | {"parameters": {"sigma_1": 2}},  # the default for four agents, but not for five
    ]
    assert len({fingerprint(**change) for change in changes}) == len(changes)
    assert fingerprint(until=0.0) == fingerprint()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--vary alfa=0,1", "Did you mean 'alpha'"),
        ("--vary alpha", "NAME=VALUES"),
        ("--vary alpha=0 --vary alpha=1", "twice"),
        ("--vary alpha=0,1 --set alpha=2", "both varied and given"),
        ("--vary alpha=0,1 --analysis liapunov", "Did you mean 'lyapunov'"),
        ("--vary alpha=0,1 --rounds 5", "no option 'rounds'"),
        ("--vary alpha=0,1 --start X=1,1,1", "sums to 3"),
        ("--vary alpha=-2,-1", "No cell could be computed"),
        ("--vary alpha=0,1 --vary beta=1,2 --vary eps_X=0,1 -o out.png", "at most two axes"),
    ],
)
def test_bad_input_writes_nothing(command, tmp_path, arguments, message):
    status, out, err = command("mads", "sweep", HANDS, "--workers", 1, "-o", "out.nc", *arguments.split())
    assert (status, out, list(tmp_path.iterdir())) == (2, "", [])
    assert message in err


def test_the_command_prints_what_it_saves(command):
    arguments = "--analysis simulate --vary alpha=-1,1 --until 100 --workers 1 -o out.csv --json"
    document = command("mads", "sweep", "single-agent", *arguments.split()).json
    assert document["axes"] == {"alpha": [-1, 1]}
    assert document["labels"] == {"action": ["X[1]", "X[2]", "X[3]"]}
    assert document["values"]["status"] == ["invalid", "done"]
    assert document["values"]["state"] == [[None] * 3, mads.open_sweep("out.csv")["state"].values[1].tolist()]


def test_a_script_needs_no_main_guard_and_its_workers_agree_with_one(tmp_path):
    arguments = (HANDS, "lyapunov", {"eps_X": "0.4:0.6:4"})
    alone = sweep(*arguments, until=500)
    (tmp_path / "script.py").write_text(
        f"import mads\nprint('once')\nmads.sweep(*{arguments}, until=500, workers=2, output='out.nc')\n"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("once\n", "")
    xr.testing.assert_identical(mads.open_sweep(tmp_path / "out.nc").dataset, alone.dataset)


def test_a_formula_is_a_setting_even_where_the_size_varies(tmp_path):
    def ends(beta, **options):
        parameters = {"alpha": 1, "beta": beta}
        found = sweep("coordination", "simulate", {"actions": [2]}, parameters=parameters, until=50, **options)
        return found["state"].values

    ends("alpha/2", output=tmp_path / "out.nc")
    for other in ("30*alpha", "1/2"):
        with pytest.raises(mads.InputError, match="another long computation"):
            ends(other, output=tmp_path / "out.nc")
    assert ends("30*alpha", output=tmp_path / "out.nc", force=True).max() == pytest.approx(1)
