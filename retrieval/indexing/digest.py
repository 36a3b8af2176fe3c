"""What a file's content is known by."""

import hashlib

from retrieval.indexing.scan import suffix
from retrieval.read.formats import FORMATS
from retrieval.store.files import Stat


def digest_of(path: str, stat: Stat, notes_encoding: str, as_suffix: str = "") -> bytes:
    """Of all that decides what is read: the bytes, the format, and for text files the legacy encoding."""
    form = FORMATS[as_suffix or suffix(path)]
    encoding = notes_encoding if form.kind in ("note", "web", "sheet") else ""
    digest = hashlib.sha256(f"{form.edition}\0{encoding}\0".encode())
    if stat.size <= form.max_bytes:  # The reader refuses the rest at once.
        with open(path, "rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.digest()
