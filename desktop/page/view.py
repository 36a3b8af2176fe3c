"""What decides how a page looks. Equal views need no new picture or heatmap."""

from dataclasses import dataclass, replace
from pathlib import Path

from retrieval import stages
from retrieval.records import Box, Place

BY_WORDS = tuple(stage.name for stage in stages.immediate())
"""As `using`, gives a heatmap that waits for no model."""


@dataclass(frozen=True)
class Cited:
    """What a page has for a claim in an answer."""

    remark: str = ""
    figures: tuple[Box, ...] = ()
    headings: tuple[Box, ...] = ()
    """Of their rows and columns."""
    agrees: bool = True


@dataclass(frozen=True)
class View:
    place: Place
    query: str = ""
    using: tuple[str, ...] | None = None
    saved: int = 0
    """When the file was last written."""
    rankers: tuple[str, ...] = ()
    """Those known to have reached the page, since a later stage gives a better heatmap."""
    passage: str = ""
    """Text to mark on the page."""
    region: Box | None = None
    """The part of the page that a picture shows."""
    weak: bool | None = None
    """A weak hit gets no heat. None for a page that is not a hit."""
    cited: Cited | None = None

    @property
    def file(self) -> tuple[Path, int]:
        return self.place.path, self.saved

    @property
    def sheet(self) -> tuple[Place, int]:
        """What decides the picture alone."""
        return self.place, self.saved

    @property
    def finding(self) -> object:
        """What stays the same while a search is refined."""
        return self.sheet, self.query, self.region

    def is_later(self, before: "View") -> bool:
        """The same hit, in a file that has been saved again."""
        return (self.place, self.query) == (before.place, before.query) and self.saved != before.saved

    def turned_to(self, page: int) -> "View":
        """The marks stay behind on their own page."""
        if page == self.place.page:
            return self
        return replace(
            self, place=Place(self.place.path, page), passage="", region=None, weak=None, cited=None
        )
