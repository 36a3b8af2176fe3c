import threading

import pytest
from watchdog.events import EventsLostEvent

from retrieval.indexing.scan import Rules
from retrieval.indexing.watch import Watcher


@pytest.fixture
def watched(tmp_path):
    """A watcher of a folder whose own name its rules would skip, and the event that its hints set."""
    (root := tmp_path / ".notes").mkdir()
    (root / "a.md").write_text("Tides")
    hinted = threading.Event()
    watcher = Watcher([str(root)], Rules([".*"]), tmp_path / "home", hinted.set)
    yield root, watcher, hinted
    watcher.close()


def test_a_change_of_permissions_is_a_hint_and_a_read_is_not(watched):
    root, _, hinted = watched
    (root / "a.md").read_text()
    assert not hinted.wait(0.1)
    (root / "a.md").chmod(0o400)
    assert hinted.wait(5)


def test_lost_events_are_a_hint(watched):
    root, watcher, hinted = watched
    (emitter,) = watcher._observer.emitters
    emitter.queue_event(EventsLostEvent(str(root), is_directory=True))
    assert hinted.wait(5)


@pytest.mark.parametrize("malformed", ["drafts\\", "!", "[z-a]"])
def test_a_malformed_rule_spoils_no_other(malformed):
    rules = Rules([malformed, "*.txt"])
    assert rules.ignores("a.txt") and not rules.ignores("a.md")
