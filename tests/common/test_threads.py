import multiprocessing
import threading
from contextvars import ContextVar

import pytest

from mads.common.runtime.threads import in_threads


@pytest.mark.parametrize("threads", [1, 3])
def test_results_keep_their_order_and_the_work_sees_the_callers_context(threads):
    shift = ContextVar("shift")
    shift.set(100)
    assert in_threads(lambda part: part + shift.get(), range(20), threads) == list(range(100, 120))


def test_a_fault_stops_the_running_parts_before_it_is_raised():
    began, stopped, ended = threading.Event(), threading.Event(), []

    def work(part):
        if part == 0:
            began.wait()
            raise ZeroDivisionError
        began.set()
        stopped.wait()
        ended.append(part)

    with pytest.raises(ZeroDivisionError):
        in_threads(work, range(50), 2, stopped.set)
    assert 1 in ended


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="This system does not fork.")
def test_a_forked_process_gets_threads_of_its_own():
    in_threads(abs, range(8), 2)
    child = multiprocessing.get_context("fork").Process(target=in_threads, args=(abs, range(8), 2), daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
