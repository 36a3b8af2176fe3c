"""The files inside a container, and the names that they go by."""

import io
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import IO

from retrieval.text.display import plain

_RESERVED = re.compile(r'[<>:"|?*]')
"""On Windows. Names are the same on every system."""
_SIGNATURES = {b"%PDF-": ".pdf", b"\x89PNG": ".png", b"\xff\xd8\xff": ".jpg", b"{\\rtf": ".rtf"}
_LONGEST_STEM, _LONGEST_SUFFIX, _DEEPEST = 150, 16, 12


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    """As the container has it. Slashes part its folders."""
    size: int
    """Known without unpacking it. What `open` gives is no longer."""
    open: Callable[[], IO[bytes]]
    modified: float | None = None
    """In seconds since 1970."""


def held(name: str, data: bytes, modified: float | None = None) -> Member:
    return Member(name, len(data), lambda: io.BytesIO(data), modified)


def file_name(title: str, suffix: str) -> str:
    """For a member that has only a title, such as a message."""
    return (" ".join(re.sub(r"[/\\:]", " ", title).split()).lstrip(". ") or "untitled") + suffix


def suffix_by_content(start: bytes) -> str:
    return next((suffix for signature, suffix in _SIGNATURES.items() if start.startswith(signature)), "")


def lacks_suffix(name: str) -> bool:
    """As "Annex" and "Scan 3.4.2026" do."""
    return not re.search(r"\.(?=\d?[a-z])[a-z\d]{1,10}$", name.lower())


def by_name(members: Iterable[Member]) -> dict[str, Member]:
    """Each under a relative path that is safe and its own. A member added at the end renames no other."""
    tidied = [(_parts(member.name), member) for member in members]
    taken = {"/".join(parts[:end]).casefold() for parts, _ in tidied for end in range(1, len(parts))}
    named, repeats = {}, Counter[str]()
    for parts, member in tidied:
        name = wanted = "/".join(parts)
        while name.casefold() in taken:
            repeats[wanted] += 1
            stem, suffix = os.path.splitext(wanted)
            name = f"{stem} ({repeats[wanted] + 1}){suffix}"
        taken.add(name.casefold())
        named[name] = replace(member, name=name)
    return named


def _parts(name: str) -> list[str]:
    name = _RESERVED.sub("_", unicodedata.normalize("NFC", plain(name)))
    parts = [part.strip() for part in re.split(r"[/\\]", name) if part.strip(". ")]
    return [_shortened(part) for part in parts[-_DEEPEST:]] or ["untitled"]


def _shortened(part: str) -> str:
    stem, suffix = os.path.splitext(part)
    return stem.encode()[:_LONGEST_STEM].decode(errors="ignore") + suffix[:_LONGEST_SUFFIX]
