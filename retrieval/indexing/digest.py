"""What a file's content is known by."""

import hashlib
from collections.abc import Callable
from typing import IO

from retrieval.read.formats import FORMATS, MEGABYTE, Format, suffix
from retrieval.store.stats import Stat


def digest_of(path: str, stat: Stat, notes_encoding: str, as_suffix: str = "") -> bytes:
    form = FORMATS[as_suffix or suffix(path)]
    return content_digest(form, stat.size, lambda: open(path, "rb"), notes_encoding)


def content_digest(form: Format, size: int, opened: Callable[[], IO[bytes]], notes_encoding: str) -> bytes:
    """Of all that decides what is read: the bytes, the format, and for text files the legacy encoding."""
    encoding = "" if form.binary else notes_encoding
    digest = hashlib.sha256(f"{form.edition}\0{encoding}\0".encode())
    if size <= form.max_bytes:  # The reader refuses the rest at once.
        with opened() as file:
            while piece := file.read(MEGABYTE // 4):
                digest.update(piece)
    return digest.digest()
