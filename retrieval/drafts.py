"""Writes an export whole or not at all, and keeps it out of the watched folders."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from retrieval.errors import Refused
from retrieval.text.display import plain


def require_unwatched(path: Path, watched: Iterable[str]) -> None:
    spellings = Path(os.path.abspath(path)), Path(os.path.realpath(path))
    for folder in watched:
        if any(one.is_relative_to(name) for one in spellings for name in (folder, os.path.realpath(folder))):
            raise Refused(
                f"Pinleaf never writes in a watched folder, and {plain(folder)} is one. Choose another place."
            )


@contextmanager
def replacing(path: Path, mode: int = 0o666, make_folder: bool = False) -> Iterator[BinaryIO]:
    """Yields a draft, which takes the place of any earlier file once it is on the disk."""
    draft = path.parent / f".{os.urandom(6).hex()}.part"
    try:
        if make_folder:
            path.parent.mkdir(exist_ok=True)
        draft.touch(mode)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise Refused(f"Cannot write {plain(path)}: {error.strerror}.") from error
    finally:
        with suppress(OSError):
            draft.unlink()
