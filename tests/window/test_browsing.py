from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication

from desktop import programs, theme
from desktop.keys import KeySheet
from desktop.panel.section import Picker
from retrieval import Library
from tests.support.documents import write_pdf


def listed(names):
    return [(one.entry.name, one.entry.count) for one in names.buttons]


def tiles(pages):
    return [(tile.shown.hit.path.name, tile.shown.hit.page) for tile in pages.tiles if pages.isVisible()]


def test_browsing_from_the_first_screen(launch, folder, tmp_path):
    write_pdf(folder / "birds.pdf", ["Wading birds\nDate: 3 March 2024", "The heron waits.", "A crow."])
    (folder / "Home").mkdir()
    (folder / "Home" / "a.md").write_text("# Pond\n\n5 May 2025\n\nA heron came. #garden")
    (folder / "Home" / "b.md").write_text("# Gate\n\n2019-01-02\n\nIt needs paint. #garden #jobs")
    user = launch(folder)
    space, box = user.window.workspace, user.window.box
    start = space.start
    user.until(lambda: len(tiles(start.added)) == 3)
    assert listed(start.folders) == [("Papers", 3), ("Home", 2)]
    assert listed(start.tags) == [("garden", 2), ("jobs", 1)]
    assert not start.opened.isVisible()

    user.click(start.tags.buttons[0])
    assert user.settled() == [("a.md", 1), ("b.md", 1)]
    assert user.results.summary.text() == "2 documents"
    assert user.live.listing.names[0].startswith("Pond, a.md, page 1, 5 May 2025")
    user.choose(space.filters.sort, "Name")
    assert user.settled(lambda request: request.filters) == [("b.md", 1), ("a.md", 1)]
    user.choose(space.filters.sort, "Latest")
    box.wipe.trigger()
    user.until(start.isVisible)

    user.choose(space.filters.type, "PDFs")
    assert user.settled() == [("birds.pdf", 1)]
    user.press_in(box, "Escape")
    user.until(start.isVisible)
    user.choose(space.filters.type, "Notes")
    assert len(user.settled()) == 2
    user.hits.setFocus()
    user.choose(space.filters.type, "Any type")
    user.until(lambda: start.isVisible() and box.hasFocus())

    assert user.search("heron waits")[0] == ("birds.pdf", 2)
    user.press("Return")
    box.wipe.trigger()
    user.until(lambda: tiles(start.opened) == [("birds.pdf", 2)])
    user.click(next(tile for tile in start.added.tiles if tile.text() == "Gate"))
    user.until(lambda: user.page.place and user.page.place.path.name == "b.md")
    box.wipe.trigger()
    user.until(lambda: tiles(start.opened) == [("b.md", 1), ("birds.pdf", 2)])
    user.click(start.opened.tiles[1])
    user.until(lambda: (place := user.page.place) and (place.path.name, place.page) == ("birds.pdf", 2))

    user.bridge.memory.setValue(programs.PDF_COMMAND, f"ln -s {{path}} {tmp_path}/opened-{{page}}")
    menu = {entry.text(): entry for entry in user.results.menu.actions()}
    assert "Show in folder" in menu
    menu["Open"].trigger()
    user.until(Path(f"{tmp_path}/opened-2").exists)
    box.wipe.trigger()
    user.until(lambda: tiles(start.opened)[:1] == [("birds.pdf", 2)])
    user.click(start.opened.links["Clear"])
    user.until(lambda: not start.opened.isVisible())


def test_filters_complete_and_an_empty_list_says_why(launch, folder):
    (folder / "a.md").write_text("A heron. #garden")
    (folder / "b.md").write_text("A heron and a gate. #garden #gates")
    user = launch(folder)
    user.until_indexed("keyword", 2)
    box, offers, blank = user.window.box, user.window.completions, user.results.blank

    def offered(text):
        user.type(box, text)
        user.until(lambda: offers.isVisible() and user.idle("completions"))
        return [(one.name, one.documents) for one in offers.offered]

    user.press("Ctrl+F")
    assert offered("heron tag:ga") == [("garden", 2), ("gates", 1)]
    user.press("Down")
    user.press("Tab")
    assert box.text() == "heron tag:gates " and box.hasFocus() and not offers.isVisible()
    assert user.settled(lambda request: request.text == box.text()) == [("b.md", 1)]

    assert offered("type:") == [("note", 2)]
    user.press("Escape")
    assert box.text() == "type:" and not offers.isVisible()
    user.settled(lambda request: request.text == "type:")
    assert blank.title.text() == "Nothing to look for yet"

    assert user.search("heron dated:soon") == []
    assert "takes a date" in blank.detail.text()
    assert user.search("heron dated:1999") == []
    assert (blank.title.text(), blank.detail.text()) == (
        "Nothing with these filters",
        "No file matches the filters.",
    )
    user.click(blank.button)
    assert len(user.settled(lambda request: request.text == "heron")) == 2


def test_the_keys_the_theme_and_coming_back(launch, folder):
    user = launch(folder)
    window = user.window
    user.press("F1")
    sheet = user.dialog(KeySheet)
    meanings = {meaning for rows in sheet.groups.values() for meaning in rows.values()}
    assert {one.text().rstrip("…") for one in window.findChildren(QAction) if one.shortcuts()} <= meanings
    assert sheet.groups["Hits"]["Ctrl+Shift+D"] == "Group by document"
    user.qtbot.keyClick(sheet, Qt.Key.Key_Escape)

    user.press("Ctrl+,")
    window.panel.sections.setCurrentRow(window.panel.sections.count() - 1)
    (picker,) = [one for one in window.findChildren(Picker) if one.accessibleName() == "Theme"]
    user.press_in(picker, "End")
    assert theme.is_dark() and user.bridge.memory.value(theme.KEY) == "dark"
    user.press("Home")
    assert not theme.is_dark()

    window.hide()
    with Library(user.bridge.home) as second_launch:
        assert second_launch.summon()
    user.until(lambda: window.isVisible() and QApplication.focusWidget() is window.box)
