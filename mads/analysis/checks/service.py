"""The theory of task servicing against the dynamics."""

from collections.abc import Iterator

import numpy as np

from mads.analysis.checks import flow, perturbations
from mads.analysis.checks.check import TIGHT, Check, Outcome, Skipped
from mads.analysis.equilibria.result import FixedPoints
from mads.analysis.studies.service import theory_of
from mads.models.spec.model import Model
from mads.numeric.integrate.orbits import orbit
from mads.numeric.system import System

_SHARP = 1000.0  # beta/alpha times the smallest service, where the asymptotic deficit is tested


def checks(model: Model, points: FixedPoints | None) -> Iterator[Outcome]:
    theory = theory_of(model)
    if theory is None or not points or model.game.discrete:
        return
    system = System(model.evaluated)
    alpha, beta = system.memory_loss[0], system.gains[0]
    if not alpha or not beta:
        return
    logs, tasks = points[0].log_state.flat, len(theory.rates)
    measured = np.exp(logs).reshape(theory.agents, -1).sum(axis=0)[:tasks]
    method = "The closed form in Lambert's W, against the fixed point of the full model."
    yield Check(
        "Service error",
        theory.error(beta / alpha),
        float(np.linalg.norm(theory.rates - measured)),
        1e-8 * theory.agents,
        method,
    )
    limit = theory.deficit_coefficients()
    if limit is not None:
        smallest = theory.rates.min()
        if theory.idle:
            smallest = min(smallest, theory.agents - theory.rates.sum())
        gain = _SHARP / smallest
        method = f"beta/alpha times the largest deficit tends to this limit; measured at beta/alpha = {gain:.4g}."
        worst = np.abs(limit).argmax()
        deficit = (theory.rates - theory.service(gain))[worst]
        yield Check(
            "Deficit at large beta/alpha", limit[worst], gain * deficit, 0.01 * max(1, abs(limit[worst])), method
        )
    if theory.agents > 1 and system.sizes[0] > 1:
        until = 10 / system.rate
        u = orbit(system, -flow.interior_start(model, 0), np.array([0, until]), TIGHT).reshape(2, theory.agents, -1)
        before, after = np.linalg.norm(u[:, 0] - u[:, 1], axis=1)
        method = "Differences between agents decay at the rate alpha, however large they are."
        yield Check("Rate of agreement", alpha, np.log(before / after) / until, 1e-8 * system.rate, method).if_telling()
    for rate in theory.approach_rates(alpha, beta)[:1]:
        try:
            value, tolerance, _ = perturbations.measure(model, logs, -rate)
        except perturbations.Unmeasurable as reason:
            yield Skipped("Rate of approach", str(reason))
        else:
            method = "The slowest rate at which service settles, against a small perturbation."
            yield Check("Rate of approach", rate, -value.real, tolerance, method).if_telling()
