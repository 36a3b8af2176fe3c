"""Pictures that HTML and Markdown hold in their own addresses."""

import base64
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from urllib.parse import unquote_to_bytes

from retrieval.read.decoding import as_utf8
from retrieval.read.flowing.html_events import Events, StartTag
from retrieval.read.formats import MAX_EMBEDDED

_PASTED = re.compile(rb"data:image/\w+;base64,(?:iVBOR|/9j/|R0lGOD|UklGR)[\w+/]{1000,}+=*")
"""By how a PNG, JPEG, GIF or WebP begins."""
_DEFINED = re.compile(rb"(\[[^\[\]\n]+\]): *<?\Z")


def pasted(markdown: bytes) -> Iterator[tuple[int, Callable[[], bytes]]]:
    """Each with its line. One that is defined at the end, as Google Docs exports it, has the line that uses it."""
    line, counted = 1, 0
    for found in islice(_PASTED.finditer(markdown), MAX_EMBEDDED):
        line, counted = line + markdown.count(b"\n", counted, found.start()), found.start()
        name = _DEFINED.search(markdown, max(counted - 100, 0), counted)
        used = markdown.find(b"]" + name[1], 0, counted) if name else -1
        yield line if used < 0 else markdown.count(b"\n", 0, used) + 1, partial(_held, found[0].decode())


def inline_picture(address: str) -> Callable[[], bytes] | None:
    if not address.startswith("data:image/") or len(address) < 1000:  # The small ones are icons and spacers.
        return None
    return partial(_held, address)


def lettering(address: str) -> str:
    """The words in an SVG drawing, such as a chart's labels."""
    events = Events(as_utf8(_held(address), "latin-1"))
    labels = (events.rest_of_element() for one in events if isinstance(one, StartTag) and one.tag == "text")
    return " ".join(part.decode() for label in labels for part in label if isinstance(part, bytes))


def _held(address: str) -> bytes:
    kind, _, data = address.partition(",")
    try:
        return base64.b64decode(data) if kind.endswith("base64") else unquote_to_bytes(data)
    except ValueError:
        return b""
