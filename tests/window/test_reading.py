"""Reading a document in the real window: scrolling, finding, following links, and taking parts away."""

from pathlib import Path

import numpy as np
import pymupdf
import pytest
from PySide6.QtCore import QObject, QPoint, QPointF, Qt, QUrl, Slot
from PySide6.QtGui import QDesktopServices, QDrag, QGuiApplication, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from desktop import theme
from desktop.page import addresses
from desktop.page.taking import as_cells
from desktop.pictures import on_page
from retrieval.records import Link

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
CELLS = [["Bird", "Change"], ["Heron", "-3.5"], ["=1+1", "12"]]


class Browser(QObject):
    def __init__(self):
        super().__init__()
        self.opened = []

    @Slot(QUrl)
    def open(self, url):
        self.opened.append(url.toString())


@pytest.fixture
def browser(qapp):
    QDesktopServices.setUrlHandler("https", made := Browser(), "open")
    yield made
    QDesktopServices.unsetUrlHandler("https")


def write_report(path):
    said = {
        2: "An egret by the willow, and an egret.",
        3: "A willow, and an egret.",
        9: "A willow.",
        55: "An egret.",
    }
    with pymupdf.open() as document:
        for number in range(1, 61):
            page = document.new_page(width=800 if number == 4 else 600, height=450 if number == 4 else 800)
            page.insert_text((72, 100), f"Leaf {number}. {said.get(number, '')}", fontsize=14)
        for row, cells in enumerate(CELLS):
            for column, cell in enumerate(cells):
                document[1].insert_text((72 + 150 * column, 200 + 20 * row), cell)
        document[1].insert_link(
            {"kind": pymupdf.LINK_GOTO, "from": pymupdf.Rect(70, 85, 110, 105), "page": 39}
        )
        document.set_toc([[1, "Opening", 1], [1, "Waders", 50], [2, "Egrets", 55, 400]])
        document.save(path)


def wheel(canvas, notches):
    middle = QPointF(canvas.viewport().rect().center())
    turn = QPoint(0, -120 if notches > 0 else 120)
    for _ in range(abs(notches)):
        how = (QPoint(), turn, Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.NoScrollPhase, False)
        QApplication.sendEvent(canvas.viewport(), QWheelEvent(middle, middle, *how))


def middle_of(user, box):
    return on_page(box, user.canvas.page).center().toPoint()


def click_link(user, index):
    user.until(lambda: user.page.loader.painted and user.canvas.sheet.links)
    point = middle_of(user, user.canvas.sheet.links[index].boxes[0])
    user.qtbot.mouseClick(user.canvas.viewport(), LEFT, pos=point)


def click_entry(user, entries, index):
    user.qtbot.mouseClick(
        entries.viewport(), LEFT, pos=entries.visualRect(entries.names.index(index)).center()
    )


def at(user, name, page):
    user.until(
        lambda: (view := user.page.loader.painted) and (view.place.path.name, view.place.page) == (name, page)
    )


def test_reading_through_a_report(launch, folder, monkeypatch):
    write_report(folder / "report.pdf")
    user = launch(folder)
    user.until_indexed("keyword", 60)
    page, canvas, strip = user.page, user.canvas, user.page.document.strip
    user.search("egret willow")
    user.until(lambda: page.heat.heatmap)
    page.number.setValue(2)
    at(user, "report.pdf", 2)

    # The wheel goes on to the next page, which gets its own heat. A page without a match gets none.
    wheel(canvas, 12)
    assert page.place.page == page.number.value() == 3
    user.until(lambda: canvas.heat and len(canvas.matches) == 2)
    page.number.setFocus()
    user.until(page.number.lineEdit().hasSelectedText)
    user.press("PgDown")
    assert canvas.hasFocus() and not page.number.lineEdit().hasSelectedText()
    page.does.next.trigger()
    user.until(lambda: page.heat.source.text() == "No match on this page")
    assert canvas.heat is None and not page.number.lineEdit().hasSelectedText()

    # The strip has each page, and leads to it. A weak match has no heat until that is asked for.
    assert (np.flatnonzero(strip.strengths) + 1).tolist() == [2, 3, 9, 55]
    user.qtbot.mouseClick(strip, LEFT, pos=QPoint(4, round(strip.height() * 8.5 / 60)))
    at(user, "report.pdf", 9)
    user.until(lambda: canvas.matches and "weak match" in page.heat.source.text())
    assert canvas.heat is None
    user.click(page.heat.insist)
    user.until(lambda: canvas.heat)
    assert 2 not in canvas.sheets and len(canvas.sheets) < 8

    # Finding starts from the page in sight, and goes round.
    for field in (page.finder.field, user.window.box):
        user.press("Ctrl+F")
        assert field.hasFocus()
    user.press_in(canvas, "Ctrl+F")
    user.type(page.finder.field, "EGRET")
    user.until(lambda: page.finder.count.text() == "4 of 5" and canvas.current_boxes(55))
    user.press("Return")
    assert page.finder.count.text() == "5 of 5, in text that is not drawn"  # Its bookmark.
    user.press("Return")
    user.press("F3")
    user.until(lambda: page.finder.count.text() == "2 of 5" and canvas.current_boxes(2))
    assert canvas.current_boxes(2)[0][0] > 0.4
    user.press("Esc")
    assert not page.finder.isVisible() and user.window.box.text() == "egret willow"

    # A link, the outline, and the way back.
    top = canvas.top
    click_link(user, 0)
    at(user, "report.pdf", 40)
    user.press("Ctrl+1")
    user.until(page.contents.outline.isVisible)
    click_entry(user, page.contents.outline, 2)
    at(user, "report.pdf", 55)
    assert canvas.top == pytest.approx(0.5, abs=0.01)
    user.press("Ctrl+1")
    for keys, number in (("Left", 40), ("Right", 55), ("Left", 40), ("Left", 2)):
        user.press_in(canvas, f"Alt+{keys}")
        at(user, "report.pdf", number)
    assert canvas.top == pytest.approx(top, abs=0.01)
    # At the end of the way those keys turn pages, and still undo each other.
    for keys, number in (
        ("Alt+Shift+Left", 4),
        ("Alt+Left", 3),
        ("Alt+Right", 4),
        ("Right", 5),
        ("Ctrl+PgUp", 4),
    ):
        user.press(keys)
        at(user, "report.pdf", number)
    page.number.setValue(2)
    at(user, "report.pdf", 2)

    # The grid, two pages in a row, and a page that is kept beside.
    user.press("Ctrl+3")
    user.until(
        lambda: all(number in canvas.sheets and canvas.sheets[number].drawn for number in canvas.numbers())
    )
    assert len(canvas.numbers()) >= 12 and canvas.rect_of(4).width() > canvas.rect_of(4).height()
    user.qtbot.mouseClick(canvas.viewport(), LEFT, pos=canvas.rect_of(7).center().toPoint())
    assert page.place.page == 7 and not canvas.grid and page.trail.behind[-1][0].place.page == 2
    wheel(canvas, 2)
    top = canvas.top
    user.press("Ctrl+3")
    user.press("Esc")
    assert canvas.top == pytest.approx(top, abs=0.01) and top > 0.1
    user.press("Space")
    assert page.place.page == 8
    user.press("Ctrl+2")
    assert canvas.rect_of(7).top() == canvas.rect_of(8).top() and canvas.rect_of(8).right() < canvas.width()
    user.press("Ctrl+2")
    user.press("Ctrl+\\")
    page.number.setValue(2)
    at(user, "report.pdf", 2)
    user.until(lambda: page.beside.document.canvas.words)
    assert page.beside.document.canvas.words[1].text == "8." and page.beside.isVisible()
    page.beside.dismiss.trigger()

    # A table, and the same region as a picture.
    user.until(lambda: canvas.page.width() > 600)
    clipboard = QGuiApplication.clipboard()
    page.does.copy_table.trigger()
    user.drag((0.1, 0.22), (0.6, 0.32))
    user.until(lambda: clipboard.text() == "Bird\tChange\nHeron\t-3.5\n'=1+1\t12\n")
    user.press("Ctrl+C")
    user.until(lambda: not clipboard.image().isNull())
    assert clipboard.image().width() / clipboard.image().height() == pytest.approx(300 / 80, rel=0.03)
    clipboard.clear()
    page.does.next.trigger()
    at(user, "report.pdf", 3)
    assert page.selection.region is None  # It is out of sight.
    page.does.previous.trigger()

    # The offscreen platform has nothing to drop on.
    dragged = []
    monkeypatch.setattr(QDrag, "exec", lambda drag, _: dragged.extend(drag.mimeData().urls()))
    start = page.bar.handle.mapTo(user.window, page.bar.handle.rect().center())
    QTest.mousePress(native := user.window.windowHandle(), LEFT, PLAIN, start)
    QTest.mouseMove(native, start + QPoint(60, 60))
    user.until(lambda: dragged)
    QTest.mouseRelease(native, LEFT, PLAIN, start + QPoint(60, 60))
    with pymupdf.open(path := Path(dragged[0].toLocalFile())) as taken:
        assert path.name == "report, page 2.pdf" and len(taken) == 1 and "Leaf 2." in taken[0].get_text()

    # The file is saved again while another of its pages is being read.
    page.number.setValue(30)
    at(user, "report.pdf", 30)
    user.until(lambda: canvas.words)
    with pymupdf.open(folder / "report.pdf") as document:
        document[29].insert_text((72, 130), "Revised.")
        document.saveIncr()
    user.until(lambda: "Revised." in [word.text for word in canvas.words])

    # A new query ends the finding, and leaves the keyboard in its box.
    user.press("Ctrl+Alt+F")
    user.search("willow")
    assert not page.finder.isVisible() and user.window.box.hasFocus()


def test_following_links_between_notes_in_the_dark(launch, folder, browser, qapp):
    (folder / "Marsh.md").write_text(
        "A bittern, a [[Heron]] and [a site](https://bank.example@example.org/x)."
    )
    (folder / "Heron.md").write_text("# Heron\n\nIt waits.")
    user = launch(folder)
    user.until_indexed("keyword", 2)
    page, canvas = user.page, user.canvas
    user.search("bittern")
    user.until(lambda: canvas.sheet.links)

    QTest.mouseMove(
        user.window.windowHandle(), canvas.mapTo(user.window, middle_of(user, canvas.sheet.links[1].boxes[0]))
    )
    assert page.document.address.text() == "Opens in your browser: https://example.org/x"
    assert page.document.address.isVisible() and not browser.opened
    click_link(user, 1)
    assert browser.opened == ["https://example.org/x"]

    click_link(user, 0)
    at(user, "Heron.md", 1)
    user.press("Ctrl+1")
    user.until(page.contents.backlinks.isVisible)
    assert page.contents.backlinks.names.stringList() == ["Marsh: A bittern, a Heron and a site."]
    click_entry(user, page.contents.backlinks, 0)
    at(user, "Marsh.md", 1)
    user.qtbot.mouseClick(canvas.viewport(), Qt.MouseButton.BackButton)
    at(user, "Heron.md", 1)

    try:
        theme.apply(qapp, dark=True)
        user.until(lambda: canvas.sheet.drawn.is_dark)
        user.search("waits")
        user.until(lambda: canvas.heat and canvas.heat.glow)
        assert canvas.heat.over is None
    finally:
        theme.apply(qapp, dark=False)


@pytest.mark.parametrize(
    ("address", "opened"),
    [
        ("https://bücher.example/a b", "https://xn--bcher-kva.example/a%20b"),
        ("mailto:someone@example.org?attach=notes.txt", "mailto:someone@example.org"),
        ("file:///tmp/program", None),
        ("javascript:alert(1)", None),
        ("other.md", None),
    ],
)
def test_only_web_and_mail_links_open_and_as_they_are_shown(address, opened):
    url = addresses.outside(link := Link((), address))
    assert (url and url.toEncoded().toStdString()) == opened
    assert addresses.describe(link).endswith(opened or address)


def test_cells_stay_text_but_for_figures():
    data = as_cells([["=A1", "-2+3", "@x", "<b>", "-1,200.5", "+4%"]])
    assert data.text() == "'=A1\t'-2+3\t'@x\t<b>\t-1,200.5\t+4%\n"
    assert "<td>&#x27;=A1</td>" in data.html() and "<b>" not in data.html()
