import gc
import os
import sys
from contextlib import ExitStack

import pytest
from hypothesis import HealthCheck, settings

from retrieval.process import pipes
from tests.support import forking
from tests.support.library import open_library

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_configure(config):
    if sys.platform == "linux":  # Elsewhere it is not safe to fork after these imports.
        pipes._spawn = forking.spawn
        if not hasattr(config, "workerinput"):
            config.add_cleanup((stack := ExitStack()).close)
            stack.enter_context(forking.templates())


def pytest_collection_finish():
    gc.freeze()  # torch alone is half a million objects, which every full collection would walk.


@pytest.fixture
def unforked(monkeypatch):
    """Children start as they do for a user: for a test of their imports, memory, parent or slow start."""
    monkeypatch.setattr(pipes, "_spawn", forking.ordinary)


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    """No test may reach the developer's own index."""
    monkeypatch.setenv("PINLEAF_HOME", str(tmp_path / "home"))


@pytest.fixture
def folder(tmp_path):
    (path := tmp_path / "documents").mkdir()
    return path.resolve()


@pytest.fixture
def library(tmp_path):
    with open_library(tmp_path / "home") as opened:
        yield opened
