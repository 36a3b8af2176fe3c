"""What the user has chosen on a page, for the actions in its menu."""

from dataclasses import dataclass

from retrieval.records import Box, Place


@dataclass(frozen=True)
class Selection:
    place: Place
    """The page that holds what is selected, or else the page in sight."""
    text: str = ""
    region: Box | None = None
