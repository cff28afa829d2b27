import pytest

from mads.numeric.integrate.taylor import integrator


@pytest.fixture(params=["taylor", "dop853"])
def method(request, monkeypatch):
    """Runs a test under each integrator."""
    if request.param == "dop853":
        monkeypatch.setattr(integrator, "MAX_OPERATIONS", 0)
    return request.param
