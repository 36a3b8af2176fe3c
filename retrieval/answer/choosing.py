"""Which pages go, and whether they leave the machine."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from retrieval.answer.address import Address
from retrieval.answer.chat import Traits
from retrieval.answer.evidence import PICTURED, least_tokens, room_for_pages
from retrieval.answer.gathering import Gatherer
from retrieval.answer.pages import PageSource
from retrieval.errors import AnswerFailed, Refused
from retrieval.records import Answer, Outgoing, Place, Within
from retrieval.settings import Settings
from retrieval.text.display import plain
from retrieval.text.query import Filter
from retrieval.text.reports import HOLDS_OTHERS, UNCONFIRMED

MOST_PAGES = 20
MOST_SUMMARISED = 2000


@dataclass(frozen=True)
class Question:
    question: str
    pages: Sequence[Place] | None = None
    history: Sequence[Answer] = ()
    within: Within = ""
    keep: Sequence[Place] = ()


class Chooser:
    """For one back end. Every page that is sent passes through `_outgoing`."""

    def __init__(self, source: PageSource, settings: Settings, traits: Traits) -> None:
        self._source, self._settings = source, settings
        self.context = traits.within(settings.answer_context)
        self.destination, self.leaves = "this machine", False
        if settings.answer_url:
            address = Address(settings.answer_url)
            self.destination, self.leaves = address.origin, not address.local
            if traits.relayed_to:
                self.destination, self.leaves = f"{traits.relayed_to}, by way of {address.origin}", True

    def for_question(self, asked: Question) -> Outgoing:
        self._require_confirmed()
        given = self._outgoing(asked.keep if asked.pages is None else asked.pages)
        if (count := len(given.pages)) > MOST_PAGES:
            raise Refused(f"A question takes at most {MOST_PAGES} pages, and this one has {count}.")
        if asked.pages is not None:
            return given
        turns = self.sendable_turns(asked.history)
        gatherer = Gatherer(self._source, asked.question, turns, asked.within, self.leaves)
        # This search sends nothing. It only tells the user which pages are withheld.
        unguarded = (
            Gatherer(self._source, asked.question, turns, asked.within, False).best(PICTURED)
            if self.leaves
            else []
        )
        pinned = [] if isinstance(asked.within, str | Path) else asked.within
        withheld = self._outgoing([*asked.keep, *unguarded, *pinned]).withheld
        chosen = list(given.pages)
        needed, ranked = gatherer.found()
        cited = gatherer.cited()
        room = room_for_pages(asked.question, turns, self.context)
        self._fill(chosen, [*needed[:2], *cited[:PICTURED], *needed], room, persist=True)
        self._fill(chosen, [*ranked[:2], *cited, *ranked], room, persist=False)
        return self._outgoing([*chosen, *withheld])

    def for_summary(self, path: Path, pages: Sequence[Place] | None) -> Outgoing:
        self._require_confirmed()
        if pages is None:
            pages = [Place(path, page) for page in range(1, self._page_count(path) + 1)]
        if len(pages) > MOST_SUMMARISED:
            raise Refused(
                f"A summary takes at most {MOST_SUMMARISED:,} pages, and this one has {len(pages):,}."
            )
        return self._outgoing(pages)

    def sendable_turns(self, history: Sequence[Answer]) -> list[Answer]:
        """An answer can quote its pages and every answer before it, so all after a private one are withheld."""
        return list(takewhile(lambda turn: all(map(self._may_go, turn.pages)), history))

    def _page_count(self, path: Path) -> int:
        for hit in self._source.search(str(Filter("file", str(path))), limit=1).hits:
            paths = [place.path for place in (hit.place, *hit.other_places)]
            if path in paths and not hit.pageless:
                return hit.page_count
            if path in paths:
                raise Refused(f"{plain(path)} cannot be summarised: {hit.pageless}.")
            if not path.is_dir() and any(path in member.parents for member in paths):
                raise Refused(f"{plain(path)} cannot be summarised: {HOLDS_OTHERS}.")
        raise Refused(f"{plain(path)} is not in the library.")

    def _fill(self, chosen: list[Place], candidates: Iterable[Place], room: int, persist: bool) -> None:
        """Adds pages while they fit. With `persist`, one that is too long does not end it."""
        room -= sum(self._cost(place, at) or 0 for at, place in enumerate(chosen))
        for place in candidates:
            if len(chosen) >= MOST_PAGES or place in chosen or not self._may_go(place):
                continue
            if (cost := self._cost(place, len(chosen))) is None:
                continue
            if cost <= room or not chosen:
                chosen.append(place)
                room -= cost
            elif not persist:
                return

    def _cost(self, place: Place, position: int) -> int | None:
        """None for a page that has left the library since it was cited."""
        try:
            return least_tokens(place, self._source.text(place), position)
        except Refused:
            return None

    def _may_go(self, place: Place) -> bool:
        return not self.leaves or self._source.may_send(place)

    def _require_confirmed(self) -> None:
        if self.leaves and self._settings.folders_unconfirmed:
            raise AnswerFailed(UNCONFIRMED)

    def _outgoing(self, pages: Iterable[Place]) -> Outgoing:
        allowed = {place: self._may_go(place) for place in pages}
        going, withheld = (
            tuple(place for place in allowed if allowed[place] is side) for side in (True, False)
        )
        return Outgoing(going, self.destination, self.leaves, withheld)
