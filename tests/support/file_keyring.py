"""A keyring in a folder, so that a test's child processes share it."""

import os
from pathlib import Path

import keyring.backend
import keyring.core


class FileKeyring(keyring.backend.KeyringBackend):
    priority = 0

    def get_password(self, service, name):
        return self._file(name).read_text("utf-8") if self._file(name).exists() else None

    def set_password(self, service, name, password):
        self._file(name).write_text(password, "utf-8")

    def delete_password(self, service, name):
        self._file(name).unlink()

    def _file(self, name):
        return Path(os.environ["TEST_KEYRING"], name.replace("/", "_"))


def install(monkeypatch, folder):
    folder.mkdir()
    monkeypatch.setenv("TEST_KEYRING", str(folder))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "tests.support.file_keyring.FileKeyring")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.setattr(keyring.core, "_keyring_backend", FileKeyring())
    return folder
