"""Exports and imports pins, saved searches and conversations."""

from pathlib import Path

from PySide6.QtWidgets import QFrame

from desktop import dialogs
from desktop.bridge import Bridge
from desktop.widgets import button, column, label, row
from retrieval.records import Holdings
from retrieval.text import citing
from retrieval.text.display import plain


class CarryingCard(QFrame):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self.setProperty("role", "card")
        self.export = button(
            "Export…", lambda: dialogs.save_as(self, bridge, "Pinleaf pins.json", self._write)
        )
        self.take = button("Import…", lambda: dialogs.pick_file(self, "Import pins", "*.json", self._read))
        about = "They cannot be computed again from your files. An import only adds to them."
        words = column(
            label("Pins, saved searches and conversations", "strong"), label(about, "small", True), gap=4
        )
        self.setLayout(layout := row(words, self.export, self.take, margins=(20, 16, 20, 18)))
        layout.setStretch(0, 1)

    def _write(self, path: Path) -> None:
        def tell(count: Holdings) -> None:
            self._bridge.told.emit(f"Saved {citing.holdings(count) or 'no pins'} in {plain(path.name)}")

        self._bridge.run(lambda library: library.export_kept(path), tell)

    def _read(self, path: Path) -> None:
        def tell(count: Holdings) -> None:
            self._bridge.told.emit(f"Imported {citing.holdings(count) or 'nothing new'}")

        self._bridge.run(lambda library: library.import_kept(path), tell)
