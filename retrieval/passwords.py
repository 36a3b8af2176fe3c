"""The passwords of locked PDFs, in the system keyring.

A *lock* is a hash of a PDF's encryption record, which its copies share. The index folder has a file for each lock whose
password is kept, holding the name of the keyring's entry. So the keyring is never asked about any other PDF.
"""

import secrets
from contextlib import suppress
from pathlib import Path

from retrieval.errors import Refused

_SERVICE, _FOLDER = "pinleaf", "locks"


def locks(home: Path) -> set[str]:
    return {path.name for path in (home / _FOLDER).glob("*")}


def recall(home: Path, lock: str) -> str:
    """Empty if none is kept, or the keyring is locked."""
    if lock not in locks(home):
        return ""
    import keyring.errors

    with suppress(keyring.errors.KeyringError, OSError):
        return keyring.get_password(_SERVICE, _entry(home, lock)) or ""
    return ""


def keep(home: Path, lock: str, password: str) -> None:
    import keyring.errors

    entry = _entry(home, lock) if lock in locks(home) else f"PDF {secrets.token_hex(8)}"
    try:
        keyring.set_password(_SERVICE, entry, password)
    except keyring.errors.KeyringError:
        raise Refused(
            "The system keyring is missing or locked, and a password is kept nowhere else."
        ) from None
    (home / _FOLDER).mkdir(exist_ok=True)
    (home / _FOLDER / lock).write_text(entry)


def drop(home: Path, lock: str) -> None:
    """Pinleaf loses its way to the entry even if the keyring is locked, and cannot delete it."""
    import keyring.errors

    with suppress(keyring.errors.KeyringError, FileNotFoundError):
        keyring.delete_password(_SERVICE, _entry(home, lock))
    (home / _FOLDER / lock).unlink(missing_ok=True)


def _entry(home: Path, lock: str) -> str:
    return (home / _FOLDER / lock).read_text()
