import pytest

from retrieval.answer.asking import Answerer
from tests.support.answer_source import Shelf


@pytest.fixture(autouse=True)
def no_real_keys(monkeypatch):
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.delenv("PINLEAF_API_KEY", raising=False)


@pytest.fixture
def answering():
    """Makes an `Answerer` and the shelf it reads, from settings."""
    made = []

    def make(**settings):
        shelf = Shelf(**settings)
        made.append(Answerer(shelf))
        return made[-1], shelf

    yield make
    for answerer in made:
        answerer.close()
