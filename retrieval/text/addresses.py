"""The addresses that a note gives for its links and pictures."""

import re

_ELSEWHERE = re.compile(r"(?!file:)[a-z][a-z0-9+.-]+:|//|file://[^/]", re.IGNORECASE)


def is_elsewhere(address: str) -> bool:
    """It has a host or a scheme such as https, and so names no file on this machine."""
    return bool(_ELSEWHERE.match(address))


def without_file_scheme(address: str) -> str:
    return re.sub("(?i)^file:(//)?", "", address)
