"""Time orbits, spectra and ensembles against scipy, jitcode and heyoka.

    pip install --only-binary heyoka heyoka jitcode setuptools    # optional; jitcode needs a C compiler
    python benchmarks/orbits.py

The game is rock-scissors-paper with tie rewards 0.5 and -0.5 and no memory loss, which conserves the sum of log x.
So do the other pairs of opposite tie rewards, which heyoka takes as runtime parameters.
Each solver goes down a common ladder of tolerances until that sum drifts by 1e-10 at most. All work in log-ratios, and
compilation is left out. Times are the best of several interleaved runs: CPU time, or wall time where threads count.
"""

import contextlib
import importlib.util
import tempfile
import time
import warnings
from functools import cache, partial

import numpy as np
from scipy.integrate import solve_ivp
from scipy.special import log_softmax

import mads

MODEL = mads.load("rock-scissors-paper", eps_Y=-0.5, alpha=0)
START = np.array([[0.05, 0.35, 0.6], [0.1, 0.2, 0.7]])
STARTS = np.random.default_rng(0).dirichlet(np.ones(3), size=(2048, 2))
TIES = np.linspace(-1, 1, 2048)
TIMES = np.linspace(0, 1e4, 1001)
LADDER = 10.0 ** np.arange(-8, -15.1, -0.25)
DRIFT, ENSEMBLE_TIME, QR_INTERVAL = 1e-10, 100.0, 50.0


def ratios(states):
    return np.log(states[..., :2] / states[..., 2:]).reshape(*states.shape[:-2], 4)


def logs(w):
    padded = np.insert(w.reshape(-1, 2, 2), 2, 0, axis=-1)
    return log_softmax(padded, axis=-1).reshape(-1, 6)


def relative_tables(own_tie=0.5, other_tie=-0.5):
    """Each agent's first two rows, less its third."""
    return [[[tie - 1, 2.0, -1 - tie], [-2.0, tie + 1, 1 - tie]] for tie in (own_tie, other_tie)]


def equations(w, exp, *ties):
    """The field in log-ratios, for any kind of symbol, with one division an agent."""
    slopes = []
    for table, (first, second) in zip(relative_tables(*ties), (w[2:], w[:2]), strict=True):
        a, b = exp(first), exp(second)
        slopes += [(p * a + q * b + r) / (a + b + 1.0) for p, q, r in table]
    return slopes


# Each solver takes a tolerance and returns a job. The job returns log x, as [..., 6].
def mads_orbit(tolerance):
    return lambda: mads.simulate(MODEL, TIMES[-1], tolerance=tolerance).log_state.flat


def mads_spectrum(tolerance):
    return lambda: mads.lyapunov(MODEL, TIMES[-1], tolerance=tolerance).log_state.flat


def mads_ensemble(tolerance, threads=1):
    starts = {"X": STARTS[:, 0], "Y": STARTS[:, 1]}
    return lambda: mads.ensemble(MODEL, starts, ENSEMBLE_TIME, tolerance=tolerance, threads=threads).log_state.flat


def mads_parameters(tolerance):
    options = {"parameters": {"eps_X": TIES, "eps_Y": -TIES}, "tolerance": tolerance, "threads": 1}
    return lambda: mads.ensemble(MODEL, until=ENSEMBLE_TIME, **options).log_state.flat


def scipy_orbit(tolerance):
    a, b = np.array(relative_tables())
    numerators = np.block([[np.zeros((2, 2)), a[:, :2]], [b[:, :2], np.zeros((2, 2))]])
    constants, totals = np.concatenate([a[:, 2], b[:, 2]]), np.kron([[0, 1], [1, 0]], np.ones((2, 2)))

    def field(_, w):
        weights = np.exp(w)
        return (numerators @ weights + constants) / (totals @ weights + 1)

    options = {"method": "DOP853", "t_eval": TIMES, "atol": tolerance, "rtol": max(tolerance, 2.3e-14)}
    return lambda: logs(solve_ivp(field, TIMES[[0, -1]], ratios(START), **options).y.T)


@cache
def jitcode_system(spectrum):
    import jitcode
    import symengine

    field = equations([jitcode.y(i) for i in range(4)], symengine.exp)
    system = jitcode.jitcode_lyap(field, n_lyap=4, verbose=False) if spectrum else jitcode.jitcode(field, verbose=False)
    system.generate_f_C(do_cse=True)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):  # setuptools would read our pyproject.toml
        system.compile_C()
    return system


def jitcode_run(tolerance, spectrum=False):
    from jitcode import jitcode
    from jitcode.integrator_tools import empty_integrator

    # The Lyapunov class's own `set_integrator` mixes up its arguments, and works only once.
    system = jitcode_system(spectrum)
    system.integrator = empty_integrator()
    jitcode.set_integrator(system, "dop853", atol=tolerance, rtol=tolerance)

    def job():
        system.set_initial_value(ratios(START), 0.0)
        if spectrum:
            return logs([system.integrate(t)[0] for t in np.arange(QR_INTERVAL, TIMES[-1] + 1, QR_INTERVAL)][-1])
        return logs(np.array([system.integrate(t) for t in TIMES[1:]]))

    return job


def heyoka_system(parameters=0):
    import heyoka

    w = heyoka.make_vars("a", "b", "c", "d")
    return heyoka, list(zip(w, equations(w, heyoka.exp, *(heyoka.par[k] for k in range(parameters))), strict=True))


def heyoka_orbit(tolerance):
    heyoka, system = heyoka_system()
    solver = heyoka.taylor_adaptive(system, ratios(START), tol=tolerance, fast_math=True)

    def job():
        solver.time, solver.state[:] = 0.0, ratios(START)
        return logs(solver.propagate_grid(TIMES)[-1])

    return job


def heyoka_spectrum(tolerance):
    heyoka, system = heyoka_system()
    variational = heyoka.var_ode_sys(system, heyoka.var_args.vars)
    solver = heyoka.taylor_adaptive(variational, ratios(START), tol=tolerance, fast_math=True)

    def job():
        solver.time, solver.state[:4], solver.state[4:], growth = 0.0, ratios(START), np.eye(4).ravel(), np.zeros(4)
        for end in np.arange(QR_INTERVAL, TIMES[-1] + 1, QR_INTERVAL):
            solver.propagate_until(end)
            q, r = np.linalg.qr(solver.state[4:].reshape(4, 4))
            solver.state[4:] = q.ravel()
            growth += np.log(np.abs(r.diagonal()))
        return logs(solver.state[:4])

    return job


def heyoka_ensemble(tolerance, widths=1):
    heyoka, system = heyoka_system()
    lanes = widths * heyoka.recommended_simd_size()
    solver = heyoka.taylor_adaptive_batch(system, np.zeros((4, lanes)), tol=tolerance, fast_math=True)

    def job():
        w, state = ratios(STARTS), solver.state
        for first in range(0, len(w), lanes):
            solver.set_time(0.0)
            state[:] = w[first : first + lanes].T
            solver.propagate_until(ENSEMBLE_TIME)
            w[first : first + lanes] = state.T
        return logs(w)

    return job


def heyoka_parameters(tolerance, widths=1):
    heyoka, system = heyoka_system(parameters=2)
    lanes = widths * heyoka.recommended_simd_size()
    solver = heyoka.taylor_adaptive_batch(system, np.zeros((4, lanes)), tol=tolerance, fast_math=True)

    def job():
        w, start, ties = np.empty((len(TIES), 4)), ratios(START)[:, None], np.array([TIES, -TIES])
        state, parameters = solver.state, solver.pars
        for first in range(0, len(w), lanes):
            solver.set_time(0.0)
            state[:], parameters[:] = start, ties[:, first : first + lanes]
            solver.propagate_until(ENSEMBLE_TIME)
            w[first : first + lanes] = state.T
        return logs(w)

    return job


def tuned(solver, starts):
    """The job, tolerance and drift at the first tolerance that meets the target, or else at the tightest."""
    rung = 17 if solver is scipy_orbit else 0  # scipy takes seconds a rung, and misses the target on those before
    while True:
        job = solver(LADDER[rung])
        drift = np.abs(job().sum(axis=-1) - np.log(starts).sum(axis=(-2, -1))).max()
        if drift <= DRIFT or rung == len(LADDER) - 1:
            return job, LADDER[rung], drift
        rung = min(len(LADDER) - 1, rung + max(1, int(3 * np.log10(drift / DRIFT)) - 2))


def best_times(jobs, clock=time.process_time, seconds=1.5):
    best, spent = np.full(len(jobs), np.inf), np.zeros(len(jobs))
    for _ in range(40):
        for k in np.flatnonzero(spent < seconds):
            began = clock()
            jobs[k]()
            taken = clock() - began
            best[k], spent[k] = min(best[k], taken), spent[k] + taken
    return best


def compare(work, starts, own, rivals):
    """`rivals` are (name, solver, target). Returns our tolerance."""
    present = [rival for rival in rivals if importlib.util.find_spec(rival[0].split()[0])]
    runs = [tuned(solver, starts) for solver in (own, *(solver for _, solver, _ in present))]
    seconds = best_times([job for job, _, _ in runs])
    cells = [
        f"{1e3 * taken:,.1f} ms (tolerance {tolerance:.0e}, drift {drift:.0e})"
        for taken, (_, tolerance, drift) in zip(seconds, runs, strict=True)
    ]
    print(f"| {work} | {cells[0]} | |")
    for (name, _, target), taken, cell in zip(present, seconds[1:], cells[1:], strict=True):
        print(f"| The same by {name} | {cell}: **{taken / seconds[0]:.1f}x** our time | {target} |", flush=True)
    for name, _, target in (rival for rival in rivals if rival not in present):
        print(f"| The same by {name} | not installed | {target} |")
    return runs[0][1]


def main():
    warnings.simplefilter("ignore")
    print("| Work | Measured | Target |\n|---|---|---|")
    rivals = [("heyoka", heyoka_orbit, "1.0x"), ("jitcode", jitcode_run, ""), ("scipy (DOP853)", scipy_orbit, "80x")]
    compare("One orbit to t = 10,000, with 1001 samples", START, mads_orbit, rivals)
    rivals = [("heyoka", heyoka_spectrum, "2x"), ("jitcode", partial(jitcode_run, spectrum=True), "")]
    compare("Its Lyapunov spectrum", START, mads_spectrum, rivals)
    rivals = [(f"heyoka (batch mode, {k} x SIMD width)", partial(heyoka_ensemble, widths=k), "1.2x") for k in (1, 2)]
    tolerance = compare("2048 starts to t = 100, on one thread", STARTS, mads_ensemble, rivals)
    one, two = best_times([mads_ensemble(tolerance, threads) for threads in (1, 2)], time.perf_counter)
    print(f"| 2048 starts on two threads | {1e3 * two:.1f} ms: **{one / two:.2f}x** as fast as on one | 1.7x |")
    rivals = [(f"heyoka (batch mode, {k} x SIMD width)", partial(heyoka_parameters, widths=k), "") for k in (1, 2)]
    compare("2048 pairs of tie rewards to t = 100, on one thread", START, mads_parameters, rivals)


if __name__ == "__main__":
    main()
