import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.library import open_library

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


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
