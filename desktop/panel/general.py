"""The window's habits, and the programs that it opens files with."""

from types import ModuleType

from PySide6.QtWidgets import QCheckBox, QLayout, QLineEdit, QSystemTrayIcon

from desktop import autostart, menu_entry, programs, theme, wording
from desktop.bridge import Bridge
from desktop.panel.carrying import CarryingCard
from desktop.panel.section import Picker, Section, field
from desktop.widgets import card, label

STAY_IN_TRAY = "stay_in_tray"


class General(Section):
    title = "General"

    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge, f"The index and the settings are in {wording.folder(bridge.home)}.")
        self.menu = self._system_switch("Show Pinleaf in the applications menu", menu_entry, "menu")
        self.login = self._system_switch("Start Pinleaf when I log in", autostart, "login")
        self.tray = QCheckBox("Keep indexing in the tray when the window is closed")
        self.tray.setChecked(bridge.flag(STAY_IN_TRAY))
        self.tray.toggled.connect(lambda on: bridge.memory.setValue(STAY_IN_TRAY, on))
        self.theme = Picker({**theme.CHOICES})
        self.theme.setCurrentIndex(max(self.theme.findData(bridge.memory.value(theme.KEY, "")), 0))
        self.theme.activated.connect(self._choose_theme)
        summons = "A system shortcut that runs “pinleaf” brings the window back, ready to search."
        hint = (
            "Left empty, files open in your usual program, at the right place where it allows that. "
            "A command may use {path}, {url}, {page} and {line}."
        )
        self.carrying = CarryingCard(bridge)
        self.add(
            card(field("Theme", self.theme)),
            card(self.menu, self.login, self.tray, label(summons, "small", wrap=True)),
            card(
                self._command("Open PDFs with", programs.PDF_COMMAND, "okular --page={page} {path}"),
                self._command("Open notes with", programs.NOTE_COMMAND, "code --goto {path}:{line}"),
                label(hint, "small", wrap=True),
                gap=16,
            ),
            self.carrying,
        )
        self.refreshed.connect(lambda: self.tray.setEnabled(QSystemTrayIcon.isSystemTrayAvailable()))

    def _choose_theme(self) -> None:
        self.bridge.memory.setValue(theme.KEY, self.theme.currentData())
        theme.choose(self.theme.currentData())

    def _system_switch(self, text: str, entry: ModuleType, lane: str) -> QCheckBox:
        """For something that the system keeps: `entry` has `enabled` and `set_enabled`."""

        def refused(reason: str) -> None:
            self.bridge.failed.emit(reason)
            self.refresh()

        def switch(on: bool) -> None:
            self.bridge.jobs.cancel(f"at {lane}")
            self.bridge.run(lambda _: entry.set_enabled(on), failed=refused, lane=lane)

        box = QCheckBox(text)
        box.clicked.connect(switch)
        self.refreshed.connect(
            lambda: self.bridge.run(lambda _: entry.enabled(), box.setChecked, lane=f"at {lane}")
        )
        return box

    def _command(self, name: str, key: str, example: str) -> QLayout:
        edit = QLineEdit(str(self.bridge.memory.value(key, "")), placeholderText=f"For example: {example}")
        edit.textEdited.connect(lambda text: self.bridge.memory.setValue(key, text))
        return field(name, edit)
