"""MathML as a line of symbols, as `maths` writes TeX."""

from collections.abc import Iterator
from typing import NamedTuple

from retrieval.read.flowing.blocks import Runs
from retrieval.read.flowing.html_events import EndTag, Event

_DEEPEST = 100
_UNSEEN = {"annotation", "annotation-xml", "mphantom"}
_SCRIPTS = {
    **dict.fromkeys(("msub", "munder"), ("sub",)),
    **dict.fromkeys(("msup", "mover", "mroot"), ("sup",)),
    **dict.fromkeys(("msubsup", "munderover"), ("sub", "sup")),
}


class _Element(NamedTuple):
    tag: str
    parts: list["_Element | str"]


def add(events: Iterator[Event], runs: Runs) -> None:
    """Takes the events inside a <math> element."""
    path, too_deep = [_Element("math", [])], 0
    for event in events:
        if isinstance(event, bytes):
            if text := " ".join(event.decode().split()).strip("\u2061\u2062\u2063"):
                path[-1].parts.append(text)
        elif isinstance(event, EndTag):
            if too_deep:
                too_deep -= 1
            else:
                path.pop()
        elif len(path) == _DEEPEST:
            too_deep += 1
        else:
            path[-1].parts.append(element := _Element(event.tag.rpartition(":")[2], []))
            path.append(element)
    _write(path[0], runs)


def _write(element: _Element | str, runs: Runs) -> None:
    if isinstance(element, str):
        # Names stand apart, or "speed" times "time" would be one word.
        is_apart = (len(element) > 1 and not element[0].isdigit()) or element in "=<>≤≥≈≠×+"
        runs.add(f"{'' if runs.last in ('', ' ') else ' '}{element} " if is_apart else element)
        return
    if element.tag in _UNSEEN:
        return
    if element.tag in ("msqrt", "mroot"):
        runs.add("√")
    for place, part in enumerate(element.parts):
        if place and element.tag in ("mfrac", "mtr", "mtable", "mfenced"):
            runs.add({"mfrac": "/", "mtr": " ", "mtable": "; ", "mfenced": ", "}[element.tag])
        is_sum = isinstance(part, _Element) and part.tag == "mrow" and len(part.parts) > 2
        bracketed = is_sum and element.tag in ("mfrac", "msqrt")
        start = runs.length
        runs.add("(" if bracketed else "")
        _write(part, runs)
        runs.add(")" if bracketed else "")
        if 0 < place <= len(scripts := _SCRIPTS.get(element.tag, ())):
            runs.mark(start, scripts[place - 1])
