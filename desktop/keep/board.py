"""A board, in the place of the hits, with all that can be done to it."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QMenu, QStackedWidget

from desktop import dialogs, programs, wording
from desktop.bridge import Bridge
from desktop.keep import citing as clipboard
from desktop.keep.collection import Collection
from desktop.keep.forms import NameForm, PinForm
from desktop.keep.pins import PinList, PinRow
from desktop.messages import Blank, Question
from desktop.page.view import View
from desktop.thumbnails import Thumbnails
from desktop.widgets import Line, action, caption, column, frame, label, menu_tool, picture, row, tool
from retrieval import Library
from retrieval.paths import on_disk
from retrieval.records import Board, Pin, Place
from retrieval.text import citing
from retrieval.text.display import plain


def _rows(board: Board) -> list[PinRow]:
    rows = []
    for pin in board.pins:
        view, saved = None, 0
        if pin.place:
            with suppress(OSError):
                saved = on_disk(pin.place.path).stat().st_mtime_ns
            view = View(pin.place, saved=saved, passage="" if pin.region else pin.quote, region=pin.region)
        rows.append(PinRow(pin, view))
    return rows


class BoardPane(QFrame):
    close_wanted = Signal()
    ask_wanted = Signal(str)

    def __init__(self, bridge: Bridge, collection: Collection, thumbnails: Thumbnails) -> None:
        super().__init__()
        self._bridge, self._collection = bridge, collection
        self.name = ""
        """Empty while it is closed."""
        self._board: Board | None = None
        self._wanted: Place | None = None
        self.setProperty("role", "surface")
        self.setMinimumWidth(290)
        self.title, self.summary = Line("strong"), label(role="muted")
        self.pins, blank = PinList(thumbnails), Blank()
        blank.tell("pin", "Nothing is pinned here", "Choose Pin in the menu of a hit or of a page.")
        self._stack = QStackedWidget()
        self._stack.addWidget(self.pins)
        self._stack.addWidget(blank)

        self._on_page = [
            action(
                self.pins, "Open", lambda: self._with_place(lambda at: programs.open_at(bridge, at, None))
            ),
            action(
                self.pins,
                "Show in folder",
                lambda: self._with_place(lambda at: programs.reveal(bridge, at.path)),
            ),
            action(self.pins, "Copy citation", self._cite),
        ]
        self.edit = action(self.pins, "Edit comment or board…", self._edit, "F2")
        self.remove = action(self.pins, "Remove pin", self._remove)
        self.ask = action(self, "Ask about this board", lambda: self.ask_wanted.emit(self.name))
        self.pdf = action(self, "Export as PDF…", partial(self._export, "pdf", Library.export_board_pdf))
        self.markdown = action(
            self, "Export as Markdown…", partial(self._export, "md", Library.export_board_markdown)
        )
        self.rename = action(self, "Rename…", self._rename)
        self.delete = action(self, "Delete board…", self._delete)
        entries = (self.ask, None, self.pdf, self.markdown, None, self.rename, self.delete)
        self.more = menu_tool("More about this board", "more", *entries)
        self.others = menu_tool("Other boards", "down")
        self.others.menu().aboutToShow.connect(partial(self._offer_others, self.others.menu()))
        close = tool(action(self, "Close the board", self.close_wanted.emit, icon="close"))
        tools = row(self.others, self.more, close, gap=0)
        top = row(picture("pin", 18), self.title, self.summary, tools, margins=(16, 8, 10, 8))
        self.setLayout(column(frame("top", top), self._stack, gap=4))

        self.pins.current_changed.connect(self._enable)
        self.pins.entered_pin.connect(self.edit.trigger)
        self.pins.removal_wanted.connect(self.remove.trigger)
        collection.changed.connect(self._update)

    def show_board(self, name: str, at: Place | None = None) -> None:
        if name != self.name:
            self.name, self._board, self._wanted = name, None, at
            self._bridge.jobs.cancel("board")
            self.pins.replace([])
            self._update()

    def _update(self) -> None:
        if not self.name:
            return
        before, board = self._board, self._collection.board(self.name)
        if before and not board:  # It may have been renamed, here or by another program.
            board = next((one for one in self._collection.boards if one.changed == before.changed), None)
        self.others.setVisible(len(self._collection.boards) > 1)
        if not board:
            self.close_wanted.emit()
        elif board != before:
            self.name, self._board = board.name, board
            self.title.setText(board.name)
            self.summary.setText(wording.count(len(board.pins), "pin"))
            for entry in (self.ask, self.pdf):
                entry.setEnabled(bool(board.places))
            self._bridge.run(lambda _: _rows(board), self._list, lane="board")

    def _list(self, rows: list[PinRow]) -> None:
        wanted = self._wanted
        self._stack.setCurrentIndex(0 if rows else 1)
        self.pins.replace(rows)
        places, self._wanted = [row.pin.place for row in rows], None
        if wanted and wanted in places:
            self.pins.go_to(places.index(wanted))

    def _enable(self) -> None:
        for entry in self._on_page:
            entry.setEnabled(bool(self.pins.current and self.pins.current.view))

    def _offer_others(self, menu: QMenu) -> None:
        menu.clear()
        for board in self._collection.boards:
            entry = menu.addAction(caption(board.name), partial(self.show_board, board.name))
            entry.setCheckable(True)
            entry.setChecked(board.name == self.name)

    def _with_place(self, act: Callable[[Place], object]) -> None:
        if (current := self.pins.current) and current.pin.place:
            act(current.pin.place)

    def _cite(self) -> None:
        if (current := self.pins.current) and current.pin.place:
            clipboard.copy(self._bridge, current.pin.place, current.pin.quote)

    def _edit(self) -> None:
        if not self.pins.current:
            return
        pin, board = self.pins.current.pin, self.name

        def work(to: str, comment: str) -> Callable[[Library], Pin]:
            return lambda library: library.edit_pin(pin.id, comment=comment, to=None if to == board else to)

        PinForm(self, self._collection, citing.pin_name(pin), work, pin.quote, (board, pin.comment))

    def _remove(self) -> None:
        if not self.pins.current:
            return
        pin = self.pins.current.pin
        remove = partial(self._collection.change, lambda library: library.unpin(pin.id), "Pin removed")
        if pin.comment:
            question = Question(
                self.window(), "Remove this pin?", "Your comment goes with it.", "Remove", pin.comment
            )
            question.accepted.connect(remove)
        else:
            remove()

    def _rename(self) -> None:
        old = self.name
        NameForm(
            self,
            self._collection,
            "Rename board",
            old,
            old,
            lambda new: lambda one: one.rename_board(old, new),
        )

    def _delete(self) -> None:
        name, pins = self.name, wording.count(len(self.pins.rows), "pin")
        detail = f"Its {pins} and your comments are deleted for good. Your files stay as they are."
        question = Question(self.window(), f"Delete “{name}”?", detail, "Delete")
        question.accepted.connect(
            lambda: self._collection.change(lambda one: one.delete_board(name), "Board deleted")
        )

    def _export(self, suffix: str, export: Callable[[Library, str, Path], list[Pin]]) -> None:
        bridge, name = self._bridge, self.name

        def tell(path: Path, missing: list[Pin]) -> None:
            if missing:
                pages = "; ".join(map(citing.pin_name, missing))
                bridge.failed.emit(
                    f"Saved {plain(path.name)}, without the pages that cannot be had: {pages}."
                )
            else:
                bridge.told.emit(f"Saved {plain(path.name)}")

        def write(path: Path) -> None:
            bridge.run(lambda library: export(library, name, path), partial(tell, path))

        stem = (
            "".join(" " if letter in '/\\:*?"<>|' else letter for letter in name[:60]).strip(" .") or "Board"
        )
        dialogs.save_as(self, bridge, f"{stem}.{suffix}", write)
