"""Chooses a message's reader by its content, since its suffix may be either."""

from pathlib import Path

from retrieval.read.containers.mail import Mail
from retrieval.read.source import Source, head


def message(path: Path, legacy_encoding: str) -> Source:
    """Other programs than Outlook save plain messages as .msg, and people rename Outlook's."""
    if head(path).startswith(b"\xd0\xcf\x11\xe0"):
        from retrieval.read.containers.outlook import Outlook

        return Outlook(path, legacy_encoding)
    return Mail(path, legacy_encoding)
