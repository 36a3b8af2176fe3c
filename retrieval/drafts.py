"""Writes an export whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from retrieval.errors import Refused
from retrieval.text.display import plain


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
