import csv
import os
import random
from dataclasses import replace

import pymupdf
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QAbstractItemView, QComboBox, QLineEdit, QSlider, QSpinBox

from desktop.search.listing import arrange
from retrieval import Library
from tests.support.documents import write_pdf
from tests.support.library import SMALL_MODEL
from tests.support.model_hub import real_model


def test_filters_grouping_spelling_and_history(launch, folder, tmp_path):
    write_pdf(folder / "birds.pdf", ["A heron waits.", "The heron fishes.", "Heron, heron."])
    (other := tmp_path / "Notes & more").mkdir()
    (old := other / "old.md").write_text("An old heron.")
    os.utime(old, (1e9, 1e9))
    user = launch(folder, other)
    user.until_indexed("keyword", 4)
    filters = user.window.workspace.filters
    assert len(user.search("heron")) == 4

    for choice, text in ((filters.folder, "Notes"), (filters.type, "Notes"), (filters.date, "over a year")):
        user.choose(choice, text)
        assert user.settled(lambda request: request.filters) == [(old.name, 1)]
        user.choose(choice, "Any")
        user.settled(lambda request: not request.filters)
    user.choose(filters.type, "Slides")
    assert user.settled(lambda request: request.filters) == []
    user.click(user.results.blank.button)
    assert len(user.settled(lambda request: not request.filters)) == 4

    user.press("Ctrl+Shift+D")
    user.until(lambda: len(user.hits.rows) == 2)
    assert user.hits.current.others == 2
    user.press("Return")
    user.press("Space")
    user.until(lambda: len(user.hits.rows) == 4)

    assert user.search("herron")
    user.click(user.window.workspace.suggestions.buttons[0])
    assert not user.settled(lambda request: request.as_typed)
    user.choose(filters.type, "PDFs")
    assert not user.settled(lambda request: request.filters) and user.live.request.as_typed
    user.choose(filters.type, "Any")
    user.settled(lambda request: not request.filters)
    user.click(user.window.workspace.suggestions.buttons[0])
    assert user.window.box.text() == "heron"

    user.press("Ctrl+Shift+T")
    home = user.bridge.home
    user.quit()
    user = launch(home=home)
    assert user.hits.isWrapping()
    assert user.results.grouped.isChecked()
    assert user.window.box.history == ["heron"]
    user.press("Down")
    user.window.box.menu.actions()[-1].trigger()
    user.window.box.menu.close()
    assert user.window.box.history == []


def test_a_long_list_grows_on_scrolling_and_a_new_order_leaves_the_selection(launch, folder):
    with pymupdf.open() as document:
        for number in range(200):
            document.new_page().insert_text((72, 72), f"heron number {number}")
        document.save(folder / "many.pdf")
    user = launch(folder)
    user.until_indexed("keyword", 200)
    assert len(user.search("heron")) < 200
    scroll = user.hits.verticalScrollBar()
    user.until(lambda: scroll.setValue(scroll.maximum()) or len(user.hits.rows) == 200)

    for _ in range(12):
        user.press("PgDown")
    chosen, top = user.hits.current.hit.place, user.hits.visualRect(user.hits.currentIndex()).top()
    shown = user.live.listing
    reordered = replace(shown.results, hits=shown.results.hits[::-1])
    user.live.listed.emit(arrange(shown.request, reordered, None), True)
    assert user.hits.currentIndex().row() == 139
    assert [hit.place for hit in user.hits.chosen] == [chosen] == [user.page.place]
    assert user.hits.visualRect(user.hits.currentIndex()).top() == top


def test_exports_keep_text_as_text(launch, folder, tmp_path):
    write_pdf(folder / "birds.pdf", ["=heron one", "heron two", "a crow"])
    user = launch(folder)
    user.until_indexed("keyword", 3)
    user.search("heron")
    user.press("Return")
    user.qtbot.keyClick(user.hits, Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    exporting = user.results.exporting
    for export, name in (
        (exporting.pdf, "out.pdf"),
        (exporting.csv, "out.csv"),
        (exporting.markdown, "out.md"),
    ):
        export.trigger()
        user.give_path(tmp_path / name)
        user.until(lambda name=name: user.window.footer.coverage.text() == f"Saved {name}")
    with pymupdf.open(tmp_path / "out.pdf") as document:
        assert sorted(page.get_text().splitlines()[0] for page in document) == ["=heron one", "heron two"]
    table = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert sorted(line["snippet"] for line in table) == ["'=heron one", "heron two"]
    assert (tmp_path / "out.md").read_text().count("#page=") == 2


def test_every_control_has_a_name(launch, folder):
    user = launch(folder)
    user.press("Ctrl+,")
    for _ in range(user.window.panel.sections.count()):
        user.press("Down")
    nameless = [
        (control, control.parent())
        for kind in (QAbstractButton, QLineEdit, QComboBox, QSlider, QSpinBox, QAbstractItemView)
        for control in user.window.findChildren(kind)
        if not (
            control.accessibleName() or (kind is QAbstractButton and (control.text() or control.isHidden()))
        )
        and control.window() is user.window
        and not isinstance(control.parent(), QSpinBox)
    ]
    assert nameless == []


def test_related_words_are_offered_for_a_topic_and_not_for_a_description(launch, configure, folder):
    real_model(SMALL_MODEL)
    dice = random.Random(0)
    topics = ("valve pressure pipe leak flange gasket pump seal", "wing nest prey hover feather talon beak")
    for number in range(20):
        (folder / f"{number}.md").write_text(" ".join(dice.choices(topics[number % 2].split(), k=120)))
    with Library(home := configure(folder, semantic_model=SMALL_MODEL)) as library:
        library.index(until="semantic")
    user = launch(home=home)
    suggestions = user.window.workspace.suggestions
    user.search("valve")
    user.until(lambda: suggestions.buttons)
    user.search("leak in a pipe under the valve")
    user.until(lambda: user.idle("related"))
    assert not suggestions.buttons
