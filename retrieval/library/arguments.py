"""Makes a caller's arguments fit to be sent to the process that owns the index."""

import os
import stat
from pathlib import Path

from retrieval.errors import Refused
from retrieval.records import Place
from retrieval.text.display import plain

AnyPath = str | os.PathLike[str]
MAX_HITS = 100_000


def absolute(path: AnyPath) -> Path:
    """The process that owns the index may have another working folder."""
    return Path(os.path.abspath(os.path.expanduser(path)))


def real(path: AnyPath) -> Path:
    return Path(os.path.realpath(absolute(path)))


def absolute_place(place: Place) -> Place:
    return Place(absolute(place.path), place.page)


def file_content(path: Path, limit: int) -> bytes:
    """At most one byte over the limit, which is enough to tell that the file is too large."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise Refused(f"{plain(path)} is not a file.")
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise Refused(f"Cannot read {plain(path)}: {error.strerror}.") from error


def setting_value(key: str, value: object) -> object:
    """A model's folder is made absolute. Anything else under that key is a name."""
    if key.endswith(".model") and isinstance(value, str | Path) and value:
        return str(absolute(value) if any(absolute(value).glob("*config.json")) else value)
    return value


def checked_limit(limit: int) -> int:
    if not 1 <= limit <= MAX_HITS:
        raise Refused(f"The limit on hits is from 1 to {MAX_HITS:,}.")
    return limit
