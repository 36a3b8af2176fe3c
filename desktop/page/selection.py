"""What the user has chosen on a page, for the actions in its menu."""

from collections.abc import Iterable
from dataclasses import dataclass

from retrieval.records import Box, Place, Word


@dataclass(frozen=True)
class Selection:
    place: Place
    """The page that holds what is selected, or else the page in sight."""
    text: str = ""
    region: Box | None = None


def as_text(words: Iterable[Word]) -> str:
    """With the page's line breaks."""
    text, last = "", None
    for word in words:
        if last and word.boxes:
            text += "\n" if word.boxes[0][1] > (last[1] + last[3]) / 2 else " "
        text += word.text.replace("\xad", "")
        last = word.boxes[-1] if word.boxes else last
    return text
