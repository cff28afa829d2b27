import numpy as np
import pytest

import mads
from mads.numeric.integrate import chunks
from mads.numeric.integrate.batches import end_states
from mads.numeric.integrate.orbits import orbit
from mads.numeric.integrate.taylor import integrator
from tests.mads.numeric.samples import SHAPES, random_model, system_of

HANDS = system_of(mads.load("rock-scissors-paper"))
STARTS = np.random.default_rng(0).normal(size=(150, 6))


@pytest.mark.parametrize("time", ["continuous", "discrete"])
@pytest.mark.parametrize("shape", SHAPES)
def test_each_start_ends_where_its_own_orbit_does(method, shape, time):
    system = system_of(random_model(shape, time=time))
    starts, durations = STARTS[:7, : system.game.size], np.array([3, 0, 1, 8, 0, 2, 5.0])
    alone = [orbit(system, u, np.array([t]), 1e-12)[0] for u, t in zip(starts, durations, strict=True)]
    assert system.centred(end_states(system, starts, durations, 1e-12)) == pytest.approx(np.array(alone), abs=1e-9)


def test_threads_company_and_chunks_change_no_bit(method, monkeypatch):
    def ends(rows, threads):
        return end_states(HANDS, STARTS[rows], 60.0, 1e-10, threads)

    everyone, shuffled = np.arange(150), np.random.default_rng(1).permutation(150)
    expected = ends(everyone, 1)
    for rows, threads in [(everyone, 2), (shuffled, 7), ([77], 1), ([5, 5, 149], 16)]:
        assert np.array_equal(ends(rows, threads), expected[rows])
    monkeypatch.setattr(chunks, "_WORK_PER_CHUNK", 500)
    monkeypatch.setattr(integrator, "_OPERATIONS_PER_CHUNK", 10_000)
    assert np.array_equal(ends(everyone[:9], 1), expected[:9])


@pytest.mark.parametrize("durations", [20.0, 0.0, np.arange(150) / 10])
def test_progress_adds_up_to_the_number_of_orbits(method, durations):
    heard = []
    end_states(HANDS, STARTS, durations, 1e-6, 2, heard.append)
    assert sum(heard) == pytest.approx(150)


@pytest.mark.parametrize("threads", [1, 3])
def test_an_interruption_stops_every_thread(method, threads):
    interruptions = [KeyboardInterrupt]

    def interrupt_once(_):
        if interruptions:
            raise interruptions.pop()

    with pytest.raises(KeyboardInterrupt):
        end_states(HANDS, STARTS, 1e15, 1e-10, threads, interrupt_once)


def test_the_starts_are_left_alone(method):
    starts = HANDS.centred(STARTS[:3])
    end_states(HANDS, starts, 1.0, 1e-10)
    assert np.array_equal(starts, HANDS.centred(STARTS[:3]))
