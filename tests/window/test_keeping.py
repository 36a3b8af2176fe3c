import pymupdf
import pytest
from PySide6.QtWidgets import QApplication

from desktop import programs
from desktop.ask.scope import DOCUMENT
from desktop.keep.forms import NameForm, PinForm
from desktop.panel.folders import Folders
from retrieval import Library, Place
from retrieval.keep.keeper import ERASED
from tests.support.answer_server import AnswerServer, Reply
from tests.support.documents import write_pdf
from tests.support.library import prose, stored_bytes

HERON = "The heron nests beside the weir"
PAGES = [f"Otters. {prose(1)}", f"{HERON}. Otters too. {prose(2)}", prose(3)]


@pytest.fixture
def user(launch, folder):
    with pymupdf.open(write_pdf(folder / "river.pdf", PAGES)) as document:
        document.set_metadata({"title": "Life on the river"})
        document.saveIncr()
    user = launch(folder)
    user.until_indexed("keyword", 3)
    user.until(lambda: user.window.keeping.resuming.resumed)
    return user


def choose(widget, text):
    next(entry for entry in widget.actions() if entry.text() == text).trigger()


def fill(user, form, **fields):
    for name, text in fields.items():
        field = getattr(form, name)
        user.type(field.lineEdit() if name == "board" else field, text)
    stored = []
    form.accepted.connect(lambda: stored.append(True))
    user.qtbot.keyClick(field, "\r")
    user.until(lambda: stored)


def test_pages_are_cited_pinned_followed_and_taken_away(user, folder, tmp_path):
    pinning, start, clipboard = (
        user.window.keeping.pinning,
        user.window.workspace.start,
        QApplication.clipboard(),
    )
    board, path = pinning.board, folder / "river.pdf"
    user.search("heron")
    user.heatmap()
    choose(user.results.menu, "Copy citation")
    cited = f"Life on the river (river.pdf), p. 2. {path.as_uri()}#page=2"
    user.until(lambda: clipboard.text() == cited)
    user.until(lambda: user.press_in(user.canvas, "Ctrl+A") or user.page.selection.text)
    user.press("Ctrl+Shift+C")
    user.until(lambda: clipboard.text() == f"“{PAGES[1]}”\n{cited}")
    clipboard.clear()

    choose(user.results.menu, "Export chosen pages as PDF…")
    user.give_path(folder / "pages.pdf")
    user.until(lambda: "never writes in a watched folder" in user.window.notice.message.text())

    choose(user.results.menu, "Pin…")
    fill(user, user.dialog(PinForm), board="Birds & <b>", comment="Go in May")
    user.search("otters -heron")
    user.heatmap()
    choose(user.page, "Pin a region…")
    user.drag((0.05, 0.05), (0.95, 0.3))
    fill(user, user.dialog(PinForm), comment="")

    user.press_in(user.window.box, "Esc")
    user.until(lambda: start.boards.buttons and start.boards.buttons[0].isVisible())
    assert [(one.entry.name, one.entry.count) for one in start.boards.buttons] == [("Birds & <b>", 2)]
    user.click(start.boards.buttons[0])
    user.until(lambda: user.page.place == Place(path, 2) and board.isVisible())
    assert board.pins.rows[1].pin.quote == PAGES[0]
    user.bridge.memory.setValue(programs.PDF_COMMAND, f"ln -s {{path}} {tmp_path}/opened-{{page}}")
    choose(board.pins, "Open")
    user.until((tmp_path / "opened-2").exists)

    path = path.rename(folder / "second edition.pdf")
    write_pdf(path, [prose(8), prose(9), PAGES[1].replace("nests", "fishes"), PAGES[2]])
    user.until(lambda: user.page.place == Place(path, 3))
    user.press_in(board.pins, "Down")
    assert pinning.absent.isVisible() and pinning.absent.title.text() == "This page is gone"

    for export, name in ((board.pdf, "birds.pdf"), (board.markdown, "birds.md")):
        export.trigger()
        user.give_path(tmp_path / name)
        user.until(lambda name=name: name in user.window.notice.message.text())
    with pymupdf.open(tmp_path / "birds.pdf") as exported:
        assert "Go in May" in exported[0].get_text() and len(exported.get_toc()) == len(exported) == 1
    assert "This page is gone" in (tmp_path / "birds.md").read_text()

    user.press_in(board.pins, "Del")
    user.until(lambda: len(board.pins.rows) == 1 and user.page.isVisible())
    user.press("Return")
    fill(user, user.dialog(PinForm), comment="Go in June")
    board.rename.trigger()
    fill(user, user.dialog(NameForm), name="Waders")
    assert board.title.text() == "Waders" and board.isVisible()
    with Library(user.bridge.home) as other:
        assert [pin.comment for pin in other.pins("Waders")] == ["Go in June"]
        other.pin(Place(path, 1), "Waders")
    user.until(lambda: len(board.pins.rows) == 2)
    board.delete.trigger()
    user.click(user.dialog().yes)
    user.until(lambda: start.isVisible() and not start.boards.isVisible())


def test_the_search_and_the_place_come_back_until_their_folder_is_forgotten(user, launch, folder, tmp_path):
    user.choose(user.window.workspace.filters.type, "PDFs")
    listed = user.search("otters")
    user.press_in(user.hits, "Down")
    user.press("Ctrl+S")
    fill(user, user.dialog(NameForm), name="Mustelids")
    user.heatmap()
    user.until(lambda: user.press_in(user.canvas, "Ctrl+A") or user.page.selection.text)
    user.press("Ctrl+P")
    fill(user, user.dialog(PinForm), comment="my own words")
    user.press("Ctrl+D")
    home, page = user.bridge.home, listed[1][1]
    user.quit()

    moved = (folder / "river.pdf").rename(folder / "renamed.pdf")
    with Library(home) as library:
        library.index(until="keyword")
    user = launch(home=home)
    window, place = user.window, Place(moved, page)
    user.until(lambda: user.hits.current and user.hits.current.hit.place == place == user.page.place)
    assert window.box.selectedText() == "otters" and user.live.request.query == "type:pdf otters"
    assert user.ask.conversation.chosen == (place,)

    window.workspace.filters.clear()
    window.box.reset()
    user.until(window.workspace.start.isVisible)
    user.click(window.workspace.start.saved.buttons[0])
    assert len(user.settled(lambda request: request.query == "type:pdf otters")) == 2
    choose(user.results.more.menu(), "Delete this saved search")
    user.until(lambda: not window.keeping.collection.searches)

    user.choose(window.workspace.filters.folder, folder.name)
    window.library.trigger()
    window.panel.findChild(Folders).cards[folder].remove.trigger()
    assert "erased from 1 pin. Your own comments" in user.dialog().detail.text()
    user.click(user.dialog().yes)
    user.until(lambda: not user.bridge.status.folders)
    user.until(lambda: window.keeping.collection.boards[0].pins[0].state == "forgotten")
    assert not window.workspace.filters.any_set
    user.quit()
    stored = stored_bytes(home)
    assert b"my own words" in stored and not any(
        word in stored for word in (b"heron", b"renamed", b"Life on")
    )


def test_conversations_come_back_and_follow_their_files(launch, folder):
    (folder / "Private").mkdir()
    river = write_pdf(folder / "Private" / "river.pdf", PAGES[1:2])
    write_pdf(folder / "crows.pdf", ["Crows roost in the elms."])

    def ask(question):
        before = len(user.ask.transcript.turns)
        user.type(user.ask.question, question)
        user.press("Return")
        user.until(lambda: len(user.ask.transcript.turns) > before and not user.ask.asker.busy)

    def offered():
        user.ask.more.menu().aboutToShow.emit()
        user.until(lambda: user.idle("conversations"))
        return {one.text().split("\t")[0]: one for one in user.window.keeping.conversations.earlier.actions()}

    replies = ("They roost in elms [1].", "It nests beside the weir [1].", "In spring.")
    with AnswerServer(*map(Reply, replies)) as server:
        user = launch(folder, answer_url=server.url, answer_model="seer")
        user.until_indexed("keyword", 2)
        user.press("Ctrl+J")
        ask("Where do crows roost?")
        user.click(user.ask.fresh)
        user.search("heron")
        user.press("Ctrl+D")
        choose(user.page, "Ask about this document")
        ask("Where does the heron nest?")
        user.until(lambda: "Where does the heron nest?" in offered())
        home = user.bridge.home
        user.quit()

        place = Place(river.rename(river.with_name("stream.pdf")), 1)
        user = launch(home=home)
        transcript = user.ask.transcript
        user.until(lambda: [one.pages for one in transcript.turns] == [(place,)])
        user.until(lambda: user.ask.tray.pages == [place] and user.page.place == place)
        assert user.ask.isVisible() and user.ask.scope.value == f"{DOCUMENT}{place.path}"
        ask("When?")
        assert "It nests beside the weir" in str(server.requests[-1])

    with Library(home) as other:
        user.until(lambda: len(other.conversations()[0].turns) == 2)
        other.remove_folder(folder / "Private")
    user.until(lambda: [one.text for one in transcript.turns] == [ERASED] * 2)
    user.until(lambda: not (user.ask.tray.pages or user.ask.scope.value))
    offered()["Where do crows roost?"].trigger()
    user.until(lambda: "roost in elms" in transcript.toPlainText())
    offered()["Delete this conversation…"].trigger()
    user.click(user.dialog().yes)
    user.until(lambda: not transcript.turns)
    user.quit()
    stored = stored_bytes(home)
    assert b"Where does the heron nest?" in stored
    assert not any(word in stored for word in (b"weir", b"stream.pdf", b"river.pdf", b"They roost"))
