import gc
import weakref

import pytest

from desktop.collector import Collector


class Cycle:
    def __init__(self):
        self.itself = self


@pytest.fixture
def user(launch, folder):
    thresholds = gc.get_threshold()
    gc.set_threshold(700, 10, 10)  # A command that ran in this process may have raised them.
    yield launch(folder)
    gc.set_threshold(*thresholds)
    gc.unfreeze()


def test_old_cycles_are_collected_only_once_the_user_is_away(user):
    collector = Collector(user.window, user.bridge.jobs)
    cycle = Cycle()
    alive = weakref.ref(cycle)
    gc.collect()
    del cycle
    hits = [[] for _ in range(200_000)]
    assert alive()
    del hits

    collector.unattended.stop()
    user.qtbot.keyClick(user.window.windowHandle(), " ")
    assert collector.unattended.isActive()
    collector.unattended.setInterval(1)
    user.until(lambda: not alive())
