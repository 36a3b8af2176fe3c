"""A query's text as the page model is given it, and the word that each token belongs to."""

import re
from collections.abc import Iterable

from retrieval.records import Span

_WORD = re.compile(r"\w(?:\S*[^\s!-/:-@\[-`{-~])?")  # Without the punctuation around it.


def cleaned(text: str) -> str:
    """Typed text such as "<image>" must not become a control token."""
    return re.sub(r"<([^<>\s]+)>", r"(\1)", " ".join(text.encode(errors="replace").decode().split()))


def owners(text: str, spans: Iterable[Span]) -> tuple[str, ...]:
    words = list(_WORD.finditer(text))
    return tuple(
        next((word[0] for word in words if start < word.end() and word.start() < end), "")
        for start, end in spans
    )
