import threading

import pytest
from PySide6.QtCore import QObject

from desktop.jobs import Jobs
from retrieval.errors import Refused


@pytest.fixture
def jobs(qapp):
    owner = QObject()
    made = Jobs(owner)
    yield made
    made.stop(lambda: None, 2)


@pytest.mark.parametrize(("overtake", "expected"), [(False, [0, 3]), (True, [0, 1, 2, 3])])
def test_only_the_newest_request_of_a_lane_is_heard(qtbot, jobs, overtake, expected):
    gate, ran, heard = threading.Event(), [], []

    def work(number):
        gate.wait()
        ran.append(number)
        return [number]

    for number in range(4):
        jobs.start(lambda number=number: work(number), heard.append, heard.append, "lane", overtake)
    gate.set()
    qtbot.waitUntil(lambda: not jobs.busy("lane") and len(ran) == len(expected))
    assert (heard, sorted(ran)) == ([3], expected)


@pytest.mark.parametrize(
    ("error", "told"),
    [
        (Refused("Too long."), "Too long."),
        (PermissionError(13, "Permission denied", "out.pdf"), "Permission denied: out.pdf"),
        (KeyError("x"), "Pinleaf ran into a bug: KeyError('x')"),
    ],
)
def test_a_failure_is_reported_on_the_gui_thread_after_what_came_before(qtbot, jobs, error, told):
    heard = []

    def work():
        yield "first"
        raise error

    jobs.start(work, heard.append, lambda reason: heard.append((reason, threading.current_thread())))
    qtbot.waitUntil(lambda: len(heard) == 2)
    assert heard == ["first", (told, threading.main_thread())]
