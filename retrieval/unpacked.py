"""Readers and other programs need a real file, so a member is unpacked into the index folder while it is in use."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import IO

from retrieval.errors import Refused
from retrieval.paths import on_disk
from retrieval.text.display import plain

_FOLDER = "unpacked"


def require_whole(path: Path) -> None:
    if (outer := on_disk(path)) != path:
        raise Refused(f"{plain(path)} lies inside {plain(outer)}, and goes with it. Name that file.")


def write(home: Path | None, name: str, content: IO[bytes], handed_out: bool = False) -> Path:
    """Each copy has a folder of its own, named after the process that uses it."""
    if home:
        (home / _FOLDER).mkdir(exist_ok=True)
    user = "opened" if handed_out else os.getpid()
    copy = Path(tempfile.mkdtemp(prefix=f"{user}-", dir=home and home / _FOLDER), name)
    try:
        with copy.open("xb") as file:
            shutil.copyfileobj(content, file)
        if handed_out:
            copy.chmod(0o400)
    except BaseException:
        discard(copy)
        raise
    return copy


def discard(copy: Path) -> None:
    _remove(copy.parent)


def in_use(home: Path) -> bool:
    return any((home / _FOLDER).glob("*"))


def sweep(home: Path, handed_out: bool = False) -> None:
    """Deletes what ended processes have left, and with `handed_out` what other programs were given."""
    for folder in (home / _FOLDER).glob("*"):
        import psutil

        user = folder.name.partition("-")[0]
        if not psutil.pid_exists(int(user)) if user.isdigit() else handed_out:
            _remove(folder)


def _remove(folder: Path) -> None:
    for path in folder.glob("*"):
        if not os.access(path, os.W_OK):  # Windows deletes no read-only file.
            path.chmod(0o600)
    shutil.rmtree(folder, ignore_errors=True)
