"""Pages and pins in words for other programs. What a user wrote stays text in each of them."""

import html
import re
from pathlib import Path

from retrieval.paths import on_disk
from retrieval.records import Holdings, Pin, PinState, Place, Reference
from retrieval.text.display import plain, sheet_and_row
from retrieval.text.terms import SOFT_HYPHEN

ABSENCES = {
    PinState.OFFLINE: "Its file cannot be reached now.",
    PinState.UNREAD: "Pinleaf has not read its file.",
    PinState.GONE: "This page is gone.",
    PinState.FORGOTTEN: "Its folder was forgotten.",
}


def position(page: int, label: str = "", line: int | None = None) -> str:
    if line is not None:
        return f"line {line}"
    return f"p. {plain(label)} (page {page})" if label else f"p. {page}"


def link(place: Place) -> str:
    if (outer := on_disk(place.path)) != place.path:  # No other program can follow a path into a file.
        return outer.as_uri()
    return f"{place.path.as_uri()}#page={place.page}"


def adds_to_name(title: str, path: Path) -> bool:
    return title.casefold() not in ("", path.stem.casefold())


def source(reference: Reference) -> str:
    """As in "Author (2024). Title (file.pdf), p. 3", with what is known of those."""
    name, year = plain(reference.place.path.name), f" ({reference.year})" if reference.year else ""
    work = (
        f"{plain(reference.title)} ({name})" if adds_to_name(reference.title, reference.place.path) else name
    )
    where = position(reference.place.page, reference.label, reference.line)
    if reference.in_sheet and reference.line:
        where = sheet_and_row(reference.label, reference.line)
    if reference.author:
        return f"{(plain(reference.author) + year).removesuffix('.')}. {work}, {where}"
    return ", ".join(filter(None, (work, reference.year, where)))


def sheet(reference: Reference) -> str:
    """What an exported page is called: its file and its number there, and then its document's title."""
    printed = (
        reference.label and f" ({'sheet' if reference.in_sheet else 'printed'} {plain(reference.label)})"
    )
    title = f" · {plain(reference.title)}" if adds_to_name(reference.title, reference.place.path) else ""
    return f"{plain(reference.place.path.name)}, page {reference.place.page}{printed}{title}"


def citation(reference: Reference, quote: str = "") -> str:
    cited = f"{source(reference)}. {link(reference.place)}"
    return f"“{_one_line(quote)}”\n{cited}" if quote.strip() else cited


def citation_html(reference: Reference, quote: str = "") -> str:
    """For word processors, where the source is the link."""
    cited = f'<a href="{html.escape(link(reference.place))}">{html.escape(source(reference))}</a>'
    quoted = f"“{html.escape(_one_line(quote))}”<br>" if quote.strip() else ""
    return f'<meta charset="utf-8"><p>{quoted}{cited}</p>'


def pin_name(pin: Pin) -> str:
    return f"{plain(pin.path.name)}, page {pin.page}" if pin.path else "A forgotten page"


def holdings(count: Holdings) -> str:
    """As in "2 pins and 1 conversation". Empty if there is nothing."""
    nouns = (("pin", "pins"), ("saved search", "saved searches"), ("conversation", "conversations"))
    numbers = (count.pins, count.searches, count.conversations)
    parts = [f"{n:,} {one if n == 1 else many}" for n, (one, many) in zip(numbers, nouns, strict=True) if n]
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def forgetting(count: Holdings) -> str:
    """What is said before a folder is forgotten."""
    what = holdings(count)
    return what and f"Its text is also erased from {what}. Your own comments and questions stay."


def escaped(text: str) -> str:
    """One line of Markdown that shows the text and does nothing else."""
    line = re.sub(
        r"[\\`*_{}\[\]<>#|~&$]|^[-+=]|=(?==)|%(?=%)|:(?=[^\s\d])|!$", r"\\\g<0>", plain(text).strip()
    )
    return re.sub(r"^(\d+)([.)])(?!\S)", r"\1\\\2", line)


def _one_line(text: str) -> str:
    return plain(" ".join(text.replace(SOFT_HYPHEN, "").split()))
