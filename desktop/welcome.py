"""The first screen: choose folders or the samples, knowing what will be downloaded and how long it takes."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from desktop import abilities, dialogs, samples, wording
from desktop.bridge import Bridge
from desktop.widgets import button, column, frame, label, picture, row, sheet, table, tip
from retrieval.records import ModelInfo
from retrieval.stages import STAGES
from retrieval.text import display

if TYPE_CHECKING:
    from retrieval import Library

_PAGES = 1000


def _download(models: list[ModelInfo]) -> str:
    missing = [model.size for model in models if not model.present]
    if not missing:
        return "None"
    return display.size(sum(missing)) if all(missing) else "Size unknown"


def _pace(library: "Library") -> dict[str, float]:
    """Of the stages that are switched on."""
    off = {choice.role for choice in library.settings().models if not choice.name}
    return {stage: seconds for stage, seconds in library.pace().items() if stage not in off}


class Welcome(QWidget):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self.choose = button("Choose a folder…", lambda: dialogs.add_folder(self, bridge), "primary")
        self.samples = button("Try the sample documents", self._try_samples)
        self.setFocusProxy(self.choose)
        self.downloads = {stage.name: label("…", "muted") for stage in STAGES}
        self.times = {stage.name: label("…", "muted") for stage in STAGES}
        stages = table(20, 9)
        right = Qt.AlignmentFlag.AlignRight
        stages.addWidget(label("Search improves in stages", "small"), 0, 0, 1, 2)
        stages.addWidget(label("Download", "small"), 0, 2, right)
        stages.addWidget(label(f"Time for {_PAGES:,} pages", "small"), 0, 3, right)
        for ability in abilities.every():
            first = stages.rowCount()
            stages.addWidget(label(ability.label, "strong"), first, 0)
            for number, stage in enumerate(ability.stages, first):
                purpose = f"{stage.part}: {stage.purpose.lower()}" if stage.part else stage.purpose
                stages.addWidget(label(wording.sentence(purpose), "muted"), number, 1)
                stages.addWidget(self.downloads[stage.name], number, 2, right)
                stages.addWidget(self.times[stage.name], number, 3, right)
        stages.setColumnStretch(1, 1)
        stages.setContentsMargins(8, 0, 8, 0)
        heading = column(
            picture("pinleaf", 64),
            label("Find the right page", "hero", centred=True),
            label(
                "Pinleaf searches your PDFs, slides, scans and notes, on this machine.", "lead", True, True
            ),
        )
        invitation = label("Drop folders here, or", "muted", centred=True)
        drop = frame(
            "drop",
            column(invitation, row(None, self.choose, self.samples, None), gap=14, margins=(20, 26, 20, 28)),
        )
        promise = "Your files are only read. Nothing leaves this machine unless you send it."
        parts = (None, heading, drop, stages, label(promise, "small", True, True), None)
        self.setLayout(column(sheet(column(*parts, gap=26, margins=(24, 20, 24, 28)), 660)))

    def showEvent(self, event: QShowEvent) -> None:
        self._bridge.run(lambda library: library.models(), self._show_downloads, lane="downloads")
        self._bridge.run(_pace, self._show_times, lane="pace")

    def _show_downloads(self, models: list[ModelInfo]) -> None:
        for stage, text in self.downloads.items():
            needed = [model for model in models if model.role == stage]
            text.setText(_download(needed))
            text.setToolTip(tip("\n".join(model.name for model in needed)))

    def _show_times(self, pace: dict[str, float]) -> None:
        for stage, text in self.times.items():
            text.setText(
                f"about {display.duration(pace[stage] * _PAGES)}" if stage in pace else "Switched off"
            )

    def _try_samples(self) -> None:
        self._bridge.run(
            lambda library: library.add_folder(samples.unpack(self._bridge.home)), lane="samples"
        )
