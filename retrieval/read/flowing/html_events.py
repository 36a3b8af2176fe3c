"""HTML as a stream of tags and text.

No tree is built: it would take thirty times the file's size, and lxml's stops at 2,048 unclosed tags.
"""

import re
from collections import deque
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from lxml import etree

from retrieval.errors import Unreadable
from retrieval.read.formats import MAX_OPEN_TAGS

_FEED = 2**16
# XHTML may close these in the opening tag, and read as HTML they would swallow the rest.
_SELF_CLOSED = re.compile(rb"<(?:title|script|style|iframe|textarea)\b[^<>]*/>")


class StartTag(NamedTuple):
    tag: str
    attributes: Mapping[str, str]


class EndTag:
    """Ends the element that started last. The parser supplies those that the file leaves out."""


Event = StartTag | EndTag | bytes
"""Text is in UTF-8."""


class Events:
    """An iterator over the events of HTML in UTF-8, which can look ahead."""

    def __init__(self, html: bytes) -> None:
        self._parsed = _events(_SELF_CLOSED.sub(b"", html))
        self._previewed: deque[Event] = deque()

    def __iter__(self) -> "Events":
        return self

    def __next__(self) -> Event:
        return self._previewed.popleft() if self._previewed else next(self._parsed)

    def rest_of_element(self) -> Iterator[Event]:
        """Uses up what is inside the element that has just started, and its end."""
        for _, event in _inside(self):
            yield event

    def preview(self, most: int) -> Iterator[tuple[int, Event]]:
        """Up to `most` events inside the element that has just started, with their depth. None is used up."""
        return _inside(self._ahead(most))

    def _ahead(self, most: int) -> Iterator[Event]:
        for at in range(most):
            if at == len(self._previewed):
                self._previewed.append(next(self._parsed, EndTag()))
            yield self._previewed[at]


def _inside(events: Iterator[Event]) -> Iterator[tuple[int, Event]]:
    depth = 0
    for event in events:
        if isinstance(event, EndTag):
            depth -= 1
        if depth < 0:
            return
        yield depth, event
        if isinstance(event, StartTag):
            depth += 1


def _events(html: bytes) -> Iterator[Event]:
    if not html:
        return
    target = _Target()
    parser = etree.HTMLParser(target=target, encoding="utf-8", huge_tree=True)
    for start in range(0, len(html), _FEED):
        parser.feed(html[start : start + _FEED])
        yield from target.events
        target.events.clear()
    parser.close()
    yield from target.events


class _Target:
    """lxml calls these methods as it parses."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self._text = bytearray()
        self._depth = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_OPEN_TAGS:
            raise Unreadable(f"nested too deeply: the limit is {MAX_OPEN_TAGS:,} unclosed tags")
        self._end_text()
        self.events.append(StartTag(tag, attributes))

    def end(self, tag: str) -> None:
        self._depth -= 1
        self._end_text()
        self.events.append(EndTag())

    def data(self, text: str) -> None:
        self._text += text.encode()

    def close(self) -> None:
        self._end_text()

    def _end_text(self) -> None:
        if self._text:
            self.events.append(bytes(self._text))
            self._text.clear()
