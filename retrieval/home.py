"""The folder in which Pinleaf keeps its index. It deletes and renames files there, so it takes none that is in use."""

import json
import math
import os
import re
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

from retrieval.errors import Refused

LOG = "pinleaf.log"
OWNER = "owner.json"
"""There while a process owns the index, and after one has crashed."""
_SIGN = "pinleaf-home"
_NOBODYS = {".DS_Store", "desktop.ini", "Thumbs.db", "lost+found", "window.ini"}
"""What the system, or Pinleaf's window, may leave in a folder that is otherwise empty."""


def default_home() -> Path:
    return Path(os.environ.get("PINLEAF_HOME") or _usual_home())


def claim(folder: Path) -> Path:
    """Makes it Pinleaf's, and closes it to other users. One that holds other files is refused untouched."""
    if is_foreign(folder):
        raise Refused(
            f"{folder} holds other files and no Pinleaf index, and was left untouched. "
            "The index needs a new or empty folder."
        )
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
        if not (folder / _SIGN).exists():
            (folder / _SIGN).touch()
    except OSError as error:
        raise Refused(f"Cannot keep the index in {folder}: {error.strerror}.") from error
    return folder


def is_foreign(folder: Path) -> bool:
    try:
        names = set(os.listdir(folder)) - _NOBODYS
    except OSError:
        return False
    return bool(names) and not (_SIGN in names or folder == _usual_home() or _is_of_format_1(folder))


def set_aside(path: Path) -> Path:
    return path.rename(path.with_name(f"{path.name}.damaged-{time.time_ns()}"))


def damaged_catalogs(home: Path, before: float = math.inf) -> list[Path]:
    """What was set aside before that time, with its log."""
    paths = home.glob("catalog.sqlite.damaged-[0-9]*")
    return [path for path in paths if int(re.findall("[0-9]+", path.name)[0]) / 1e9 < before]


def damaged_settings(home: Path) -> list[Path]:
    return [*home.glob("settings*.json.damaged-*")]


def clear_log(home: Path) -> None:
    """The present file is emptied and not deleted, since it is open."""
    (home / f"{LOG}.1").unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        os.truncate(home / LOG, 0)


def _usual_home() -> Path:
    return platformdirs.user_data_path("pinleaf", appauthor=False)


def _is_of_format_1(folder: Path) -> bool:
    """Such a home has no sign. Any of its files may be damaged or missing, so one is enough to know it by."""
    with suppress(OSError), (folder / "catalog.sqlite").open("rb") as catalog:
        if b"CREATE TABLE imported_looks" in catalog.read(200_000):
            return True
    with suppress(OSError, ValueError, TypeError):
        if {"format", "semantic.model"} <= {*json.loads((folder / "settings.json").read_bytes())}:
            return True
    return (folder / "settings.spare.json").exists()
