import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import softmax

import mads
from mads.analysis.studies.service import Theory, theory_of

RATES = np.array([2, 4 / 3, 2 / 3])


def by_potential(theory, gain):
    """The service that maximises the concave potential plus entropy."""

    def loss(logits):
        x = softmax(logits)
        deficit = theory.rates - theory.agents * x[:3]
        charges = deficit @ deficit + theory.kappa * np.square(np.maximum(deficit, 0)).sum()
        return gain * charges / 2 + theory.agents * x @ np.log(x)

    return theory.agents * softmax(minimize(loss, np.zeros(3 + theory.idle), tol=1e-9).x)[:3]


@pytest.mark.parametrize("idle", [False, True])
@pytest.mark.parametrize(("agents", "kappa", "gain"), [(4, 0, 10), (3, 2, 0.5), (7, 1, 30)])
def test_the_closed_form_maximises_the_potential(agents, kappa, gain, idle):
    theory = Theory(agents, RATES, kappa, idle)
    assert theory.service(gain) == pytest.approx(by_potential(theory, gain), abs=1e-5)


def test_deficits_fall_as_one_over_the_gain():
    theory = Theory(4, RATES, 0, False)
    limit = np.log(RATES) - np.log(RATES).mean()
    assert theory.deficit_coefficients() == pytest.approx(limit)
    assert 1e5 * (RATES - theory.service(1e5)) == pytest.approx(limit, rel=1e-3)


def test_the_measured_service_is_the_theorys():
    model = mads.load("task-servicing", kappa=2)
    measured = mads.service(model)
    assert measured.to_pandas()["achieved"].to_numpy() == pytest.approx(theory_of(model).service(10))
    assert measured.wasted == pytest.approx(measured.unmet)


def test_without_memory_loss_the_rates_are_met():
    assert mads.service(mads.load("task-servicing", alpha=0)).error < 1e-8
