"""How the catalog compares paths."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from retrieval.text.display import plain
from retrieval.text.terms import fold


def folded(path: str | Path) -> str:
    """A path as filters and marks compare it."""
    return fold(plain(path)).replace(os.sep, "/")


def folded_name(path: str) -> str:
    return folded(os.path.basename(path))


def beneath(folder: str | Path) -> tuple[bytes, bytes]:
    """The bounds of the paths in a folder."""
    prefix = os.fsencode(os.path.join(folder, ""))
    return prefix, prefix[:-1] + bytes([prefix[-1] + 1])


def within(path: str | Path, folders: Iterable[str | Path]) -> bool:
    """A folder is within itself."""
    return os.path.join(path, "").startswith(tuple(os.path.join(folder, "") for folder in folders))


def real_paths(paths: Iterable[str]) -> Iterator[str]:
    """As `os.path.realpath` for each, but a folder is resolved only once."""
    real_folder = cache(os.path.realpath)
    for path in paths:
        folder, name = os.path.split(path)
        yield os.path.realpath(path) if os.path.islink(path) else os.path.join(real_folder(folder), name)
