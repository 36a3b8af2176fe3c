"""Pictures that HTML holds in their own addresses."""

import base64
from collections.abc import Callable
from functools import partial
from urllib.parse import unquote_to_bytes

from retrieval.read.decoding import as_utf8
from retrieval.read.html_events import Events, StartTag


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
