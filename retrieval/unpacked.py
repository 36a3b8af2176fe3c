"""Readers and other programs need a real file, so a member is unpacked into the index folder while it is in use."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from retrieval.errors import Refused
from retrieval.paths import on_disk
from retrieval.text.display import plain

_FOLDER = "unpacked"


def require_whole(path: Path) -> None:
    if (outer := on_disk(path)) != path:
        raise Refused(f"{plain(path)} lies inside {plain(outer)}, and goes with it. Name that file.")


def write(home: Path | None, suffix: str, content: IO[bytes]) -> Path:
    """For a reader, which deletes it. It is named after the process, in case that is killed."""
    handle, name = tempfile.mkstemp(suffix, f"{os.getpid()}-", _folder(home))
    return _filled(Path(name), handle, content)


def hand_out(home: Path | None, name: str, content: IO[bytes]) -> Path:
    """For another program. It is read-only, since an edit would not reach the container."""
    copy = Path(tempfile.mkdtemp(prefix="opened-", dir=_folder(home)), name)
    _filled(copy, copy, content).chmod(0o400)
    return copy


def discard(copy: Path) -> None:
    with suppress(OSError):  # Windows deletes no file that is still open. A later sweep does.
        copy.unlink()


def in_use(home: Path) -> bool:
    return any((home / _FOLDER).glob("*"))


def sweep(home: Path, handed_out: bool = False) -> None:
    """Deletes what ended processes have left, and with `handed_out` what other programs were given."""
    for path in (home / _FOLDER).glob("*"):
        import psutil

        process = path.name.partition("-")[0]
        if process.isdigit() and not psutil.pid_exists(int(process)):
            discard(path)
        elif handed_out and not process.isdigit():
            with suppress(OSError):
                for copy in path.iterdir():
                    copy.chmod(0o600)  # Windows deletes no read-only file.
                shutil.rmtree(path)


def _folder(home: Path | None) -> str | None:
    if not home:
        return None
    if not os.path.isdir(folder := os.path.join(home, _FOLDER)):
        Path(folder).mkdir(exist_ok=True)
    return folder


def _filled(copy: Path, opened: Path | int, content: IO[bytes]) -> Path:
    """`opened` is its handle, if it has one."""
    try:
        with open(opened, "wb") as file:
            shutil.copyfileobj(content, file)
    except BaseException:
        discard(copy)
        raise
    return copy
