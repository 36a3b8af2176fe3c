"""The line above the hits that offers a better spelling, related words and the library's remarks."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from desktop import wording
from desktop.link import Link
from desktop.search.listing import Listing, Request
from desktop.widgets import button, column, empty, label, row, say
from retrieval.display import plain

_RELATED = 5


class Suggestions(QWidget):
    chosen = Signal(str)

    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link = link
        self._offered: list[tuple[str, str]] = []
        self.remark = label(role="small", wrap=True)
        self.intro = label(role="small")
        self._links = row(gap=0)
        # The line keeps its height when empty, so that a late suggestion does not move the hits.
        line = QWidget()
        line.setLayout(row(self.intro, self._links, None, gap=2))
        line.setFixedHeight(button("x", role="link").sizeHint().height())
        line.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setLayout(column(line, self.remark, gap=0, margins=(18, 0, 14, 4)))
        self.remark.hide()

    def show_for(self, listing: Listing, more: bool) -> None:
        request, results = listing.request, listing.results
        found = wording.count(len(results.hits), "hit") if not more else f"Best {len(results.hits):,} hits"
        if not results.final:
            self._link.jobs.cancel("related")
            self._offer(found if results.hits else "", [])
            return
        say(self.remark, " ".join(plain(notice) for notice in results.notices))
        if request.like:
            part = "a region of " if request.region else ""
            self._offer(f"Like {part}{wording.place(request.like)}", [])
        elif results.suggestion:
            spelt = results.suggestion.removeprefix(request.filters).strip()
            self._offer("Did you mean", [(spelt, spelt)])
        else:
            self._offer(self.intro.text() if self._offered else found, self._offered)
            self._link.run(
                lambda library: library.related_words(request.text),
                partial(self._relate, found, request),
                lane="related",
            )

    def _relate(self, found: str, request: Request, words: list[str]) -> None:
        offers = [(word, f"{request.text.rstrip()} {word}") for word in words[:_RELATED]]
        self._offer(f"{found} · related:" if offers else found, offers)

    def _offer(self, intro: str, offers: list[tuple[str, str]]) -> None:
        self.intro.setText(intro)
        if offers == self._offered:
            return
        self._offered = offers
        empty(self._links)
        room = self.width() - self.intro.sizeHint().width() - 40
        for text, query in offers:
            link = button(plain(text), partial(self.chosen.emit, query), "link")
            room -= link.sizeHint().width()
            if room > 0 or not self._links.count():
                self._links.addWidget(link)
