import os
import queue
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from retrieval.errors import ChildFailed, Closed, TimedOut
from retrieval.indexing import readers
from retrieval.indexing.extract import Extractor
from retrieval.process.child import Child, Recipe, _ahead
from tests.support.library import eventually

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's scheduler and signals")
SUSPENDED_IN_A_CALL = """
import threading
from retrieval.process.child import Child, Recipe

child = Child(Recipe(threading.Event))
child.remote().is_set()
threading.Timer(0.05, print, kwargs={"flush": True}).start()
print(child.remote(2).wait(1))
"""


def test_a_hang_is_timed_out_and_the_next_call_starts_afresh():
    child = Child(Recipe(queue.Queue))
    child.remote().put("lost")
    assert child.remote().get() == "lost"
    with pytest.raises(ChildFailed, match="timed out"):
        child.remote(0.3).get()
    assert child.remote().qsize() == 0
    child.close()
    with pytest.raises(Closed):
        child.remote().qsize()


def test_an_error_is_named_and_leaves_the_child_running():
    child = Child(Recipe(list, "ab"))
    with pytest.raises(ChildFailed, match="ValueError"):
        child.remote().index("z")
    assert child.running and child.remote().index("b") == 1
    child.close()


def test_a_reader_takes_a_process_that_was_started_ahead_and_the_rest_end():
    child = Child(Recipe(Extractor), background=True)
    with readers.started_ahead():
        spare = {process.pid for process in _ahead[child._recipe.name, True]}
        assert child.remote().digests([]) == []
    assert set(filter(psutil.pid_exists, spare)) == {child._process.pid}
    child.close()


def test_a_crash_is_reported():
    with pytest.raises(ChildFailed, match="crashed"):
        Child(Recipe(os.abort)).remote().anything()


@pytest.mark.skipif(os.name != "posix", reason="Windows has priority classes instead")
def test_a_background_child_is_nice_and_ends_when_idle():
    child = Child(Recipe(psutil.Process), background=True, idle=0.2)
    assert child.remote().nice() == 19
    pid = child.remote().as_dict(["pid"])["pid"]
    eventually(lambda: not psutil.pid_exists(pid))


def test_endless_work_is_timed_out():
    with pytest.raises(TimedOut):
        Child(Recipe(range, 10**15)).remote(0.3).index(-0.5)


@linux_only
def test_waiting_for_a_core_is_not_held_against_a_child():
    child = Child(Recipe(ThreadPoolExecutor))  # Its main thread sleeps while another works.
    assert list(child.remote().map(sum, [])) == []
    with psutil.Popen([sys.executable, "-c", "while True: pass"]) as rival:
        try:
            for pid in (rival.pid, child._process.pid):
                os.sched_setaffinity(pid, [min(os.sched_getaffinity(0))])
            os.setpriority(os.PRIO_PROCESS, child._process.pid, 19)
            # Some 10 ms of work, with a seventieth of a core.
            assert list(child.remote(0.3).map(max, [range(500_001)])) == [500_000]
        finally:
            rival.kill()
            child.close()


@linux_only
def test_time_in_which_all_was_suspended_is_not_held_against_a_child():
    with psutil.Popen([sys.executable, "-c", SUSPENDED_IN_A_CALL], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        (child,) = parent.children()
        for process in (parent, child):
            process.suspend()
        time.sleep(2.2)
        parent.resume()
        time.sleep(0.1)
        child.resume()
        assert parent.stdout.read() == b"False\n"


def test_a_child_that_outlasts_its_kill_is_left_behind(monkeypatch):
    """As one does that is blocked on a dead drive."""
    child = Child(Recipe(queue.Queue))
    assert child.remote().empty()
    stuck = child._process
    monkeypatch.setattr("retrieval.process.pipes._DYING_SECONDS", 0.05)
    monkeypatch.setattr(stuck._popen, "kill", lambda: None)
    with pytest.raises(TimedOut):
        child.remote(0.3).get()
    assert child.remote().qsize() == 0 and child._process is not stuck
    child.close()
