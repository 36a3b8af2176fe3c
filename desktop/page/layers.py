"""The layers of a page. Each says what it would fetch now, and the loader skips what a sheet already has."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from PySide6.QtCore import QRectF

from desktop import theme
from desktop.page.marked import MarkedCanvas
from desktop.page.sheet import Drawn, Sheet, Tint
from desktop.page.view import BY_WORDS, View
from desktop.pictures import as_box, to_image
from retrieval import Library
from retrieval.records import Heatmap


@dataclass
class Wishes:
    """What the user has asked to see, besides the view."""

    canvas: MarkedCanvas
    word: str = ""
    """The one word of the query whose heat is shown."""
    insisted: bool = False
    """Even a weak match has its heat."""
    sought: str = ""


class Fetch(NamedTuple):
    key: object
    """All that the result depends on."""
    work: Callable[[Library], Any]
    keep: Callable[[Any], object]


Layer = Callable[[Wishes, View, Sheet, bool | None], Fetch | None]
"""The last argument says whether the page is to have heat. None leaves that as it is."""


def picture(wishes: Wishes, view: View) -> Fetch:
    canvas, number = wishes.canvas, view.place.page
    longest, dark = canvas.longest(number), theme.is_dark()
    return Fetch(
        (longest, dark),
        lambda library: Drawn.of(library.image(view.place, longest, dark=dark)),
        lambda drawn: canvas.take(number, drawn),
    )


def _page(wishes: Wishes, view: View, sheet: Sheet, heated: bool | None) -> Fetch | None:
    """A picture of another size serves until the zooming ends."""
    return picture(wishes, view) if wishes.canvas.at_rest or "page" not in sheet.made else None


def _detail(wishes: Wishes, view: View, sheet: Sheet, heated: bool | None) -> Fetch | None:
    canvas, number = wishes.canvas, view.place.page
    if not (canvas.at_rest and sheet.drawn) or canvas.grid or canvas.is_sharp(number):
        return None
    page = canvas.rect_of(number)
    area = page.intersected(QRectF(canvas.viewport().rect()))
    if area.isEmpty() or sheet.made.get("page") != picture(wishes, view).key:
        return None
    longest = round(max(area.width(), area.height()) * canvas.devicePixelRatioF())
    box, dark = as_box(QRectF(canvas.viewport().rect()), page), theme.is_dark()
    return Fetch(
        (box, longest, sheet.made["page"]),
        lambda library: to_image(library.image(view.place, longest, box, dark=dark)),
        lambda image: setattr(sheet, "detail", (box, image)),
    )


def _plain(sheet: Sheet, name: str, key: object, work: Callable[[Library], Any]) -> Fetch | None:
    """A layer that is one attribute of the sheet. It waits for the picture, which shares its reader."""
    return Fetch(key, work, lambda result: setattr(sheet, name, result)) if sheet.drawn else None


def _words(wishes: Wishes, view: View, sheet: Sheet, heated: bool | None) -> Fetch | None:
    if wishes.canvas.grid:
        return None
    return _plain(sheet, "words", True, lambda library: library.words(view.place))


def _links(wishes: Wishes, view: View, sheet: Sheet, heated: bool | None) -> Fetch | None:
    if wishes.canvas.grid or not wishes.canvas.at_rest:
        return None
    return _plain(sheet, "links", True, lambda library: library.links(view.place))


def _matches(wishes: Wishes, view: View, sheet: Sheet, heated: bool | None) -> Fetch | None:
    """They need no model, so they do not wait for the heat."""
    if not view.query:
        return None
    return _plain(
        sheet,
        "matches",
        view.query,
        lambda library: library.heatmap(view.place, view.query, BY_WORDS).matches,
    )


def _passage(wishes: Wishes, view: View, sheet: Sheet, heated: bool | None) -> Fetch | None:
    if sheet.made.get("passage") != view.passage:
        sheet.passage = ()
        sheet.made.pop("passage", None)
    if not view.passage:
        return None
    return _plain(sheet, "passage", view.passage, lambda library: library.locate(view.place, view.passage))


def _found(wishes: Wishes, view: View, sheet: Sheet, heated: bool | None) -> Fetch | None:
    if not (sought := wishes.sought):
        return None
    return _plain(sheet, "found", sought, lambda library: library.find(view.place, sought))


def _heat(wishes: Wishes, view: View, sheet: Sheet, heated: bool | None) -> Fetch | None:
    if heated is False:
        sheet.heatmap = sheet.heat = None
        sheet.made.pop("heatmap", None)
    if not (heated and view.query and (drawn := sheet.drawn)) or wishes.sought:
        return None
    asked, word, before = (view.query, view.using, view.rankers), wishes.word, sheet.made.get("heatmap")
    known = sheet.heatmap if isinstance(before, tuple) and before[0] == asked else None

    def work(library: Library) -> tuple[Heatmap, Tint]:
        heatmap = known or library.heatmap(view.place, view.query, view.using)
        return heatmap, Tint.of(heatmap, drawn, word)

    def keep(made: tuple[Heatmap, Tint]) -> None:
        sheet.heatmap, sheet.heat = made

    return Fetch((asked, word, drawn.is_dark), work, keep)


LAYERS: dict[str, Layer] = {
    "page": _page,
    "words": _words,
    "matches": _matches,
    "passage": _passage,
    "found": _found,
    "heatmap": _heat,
    "detail": _detail,
    "links": _links,
}
"""By the name of each one's lane."""
