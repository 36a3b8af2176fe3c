"""What a web page's form shows in its boxes."""

from collections.abc import Iterator, Mapping

from retrieval.read.flowing.html_events import Event, StartTag

_WORDLESS = {"hidden", "password", "checkbox", "radio", "file", "image", "range", "color"}


def typed(attributes: Mapping[str, str]) -> str:
    """Of an <input>."""
    return "" if attributes.get("type", "").lower() in _WORDLESS else attributes.get("value", "")


def chosen(events: Iterator[Event]) -> str:
    """Takes the events inside a <select>."""
    words, is_selected = [], False
    for event in events:
        if isinstance(event, StartTag):
            is_selected = "selected" in event.attributes
        elif isinstance(event, bytes) and is_selected:
            words.append(event.decode())
    return " ".join(words)
