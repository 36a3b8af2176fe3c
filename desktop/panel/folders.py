"""The watched folders, and how far each stage has come in each."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QFrame

from desktop import dialogs, programs, wording
from desktop.bridge import Bridge
from desktop.messages import Question
from desktop.panel.marks import MarkList
from desktop.panel.progress import StageTable, Troubles
from desktop.panel.section import Section
from desktop.widgets import (
    Line,
    action,
    button,
    column,
    empty,
    menu_tool,
    picture,
    row,
)
from retrieval.records import Folder, Holdings, Purge, Status
from retrieval.text import citing, display, reports
from retrieval.text.display import plain


class FolderCard(QFrame):
    def __init__(self, bridge: Bridge, path: Path) -> None:
        super().__init__()
        self._bridge, self._path = bridge, path
        self.setProperty("role", "card")
        name, self.where = Line("strong"), Line("small")
        name.setText(plain(path.name or path))
        self.never_send = QCheckBox("Never send these pages off this machine")
        self.never_send.clicked.connect(self._mark)
        self.remove = action(self, "Remove from Pinleaf…", self._weigh_removal)
        reveal = action(self, "Show in the file manager", lambda: programs.reveal(bridge, path))
        more = menu_tool(f"More about {plain(path.name)}", "more", reveal, self.remove)
        self.stages = StageTable()
        heading = row(picture("folder", 24), column(name, self.where, gap=1), more, gap=12)
        self.setLayout(column(heading, self.stages, self.never_send, gap=16, margins=(20, 16, 14, 18)))

    def show_folder(self, folder: Folder, status: Status, pace: dict[str, float]) -> None:
        offline = "Offline: connect its drive to see its pages · " if folder.offline else ""
        self.where.setText(f"{offline}{wording.count(folder.files, 'file')} · {wording.folder(folder.path)}")
        self.never_send.setChecked(folder.never_send)
        self.stages.show_folder(folder, status, pace)

    def _mark(self, on: bool) -> None:
        def refused(reason: str) -> None:
            self.never_send.setChecked(not on)
            self._bridge.failed.emit(reason)

        path = self._path
        self._bridge.run(lambda library: library.never_send(path, on), failed=refused)

    def _weigh_removal(self) -> None:
        path = self._path
        self._bridge.run(lambda library: library.kept_from(path), self._confirm_removal, lane="removal")

    def _confirm_removal(self, kept: Holdings) -> None:
        bridge, path = self._bridge, self._path
        detail = (
            "Your files stay as they are. Pinleaf erases what it has read from them, "
            "and would have to index them from the start if you added the folder again."
        )
        detail = f"{detail}\n\n{citing.forgetting(kept)}".strip()
        question = Question(self.window(), f"Remove “{plain(path.name)}”?", detail, "Remove")
        question.accepted.connect(
            lambda: bridge.run(lambda library: library.remove_folder(path), partial(_tell, bridge))
        )


def _tell(bridge: Bridge, purge: Purge) -> None:
    """Anything but a plain purge stays on screen until it is dismissed."""
    (bridge.told if purge == Purge(purge.folder) else bridge.failed).emit(reports.purge(purge))


class Folders(Section):
    title = "Folders"

    def __init__(self, bridge: Bridge) -> None:
        self.pause = button("Pause", bridge.toggle_pause)
        add = button("Add a folder…", lambda: dialogs.add_folder(self, bridge), "primary")
        super().__init__(bridge, "", self.pause, add)
        self.cards: dict[Path, FolderCard] = {}
        self._disk = ""
        self._pace: dict[str, float] = {}
        self.troubles = Troubles()
        self._list = column(gap=14)
        self.add(self.troubles)
        self.body.addLayout(self._list)
        self.marks = MarkList(bridge)
        self.add(self.marks)
        self.refreshed.connect(self._update)
        self.refreshed.connect(self._measure)
        bridge.status_changed.connect(lambda: self._update() if self.isVisible() else None)

    def _measure(self) -> None:
        self.bridge.run(lambda library: (library.disk_use(), library.pace()), self._measured, lane="disk")

    def _measured(self, measures: tuple[int, dict[str, float]]) -> None:
        size, self._pace = measures
        self._disk = f"{display.size(size)} on disk"
        self._update()

    def _update(self) -> None:
        status = self.bridge.status
        cloud = (
            f"{wording.count(status.online_only, 'online-only file')} not opened"
            if status.online_only
            else ""
        )
        facts = (
            f"{wording.count(status.pages, 'page')} in {wording.count(status.files, 'file')}",
            self._disk,
            cloud,
            f"{wording.count(sum(status.skipped.values()), 'other file')} found by name only"
            if status.skipped
            else "",
        )
        self.purpose.setText(
            " · ".join(filter(None, facts)) if status.folders else "Add a folder, or drop one here."
        )
        self.pause.setText("Resume" if self.bridge.settings.index_paused else "Pause")
        self.troubles.show_status(status)
        self.marks.refresh()
        if [folder.path for folder in status.folders] != list(self.cards):
            empty(self._list)
            self.cards = {folder.path: FolderCard(self.bridge, folder.path) for folder in status.folders}
            for card in self.cards.values():
                self._list.addWidget(card)
        for folder in status.folders:
            self.cards[folder.path].show_folder(folder, status, self._pace)
