"""How far each stage has come in a folder, and why some cannot run."""

from PySide6.QtWidgets import QFrame, QLabel, QProgressBar, QWidget

from desktop import abilities, wording
from desktop.abilities import Ability
from desktop.widgets import bar, column, empty, fill, frame, label, table
from retrieval.records import Folder, Progress, Status
from retrieval.stages.stage import Stage


class StageTable(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.rows: dict[Stage, tuple[QProgressBar, QLabel]] = {}
        grid = table(16, 8)
        for ability in abilities.every():
            grid.addWidget(label(ability.label), len(self.rows), 0)
            for stage in ability.stages:
                meter, text = bar(wording.stage(stage)), label(role="small")
                grid.addWidget(meter, len(self.rows), 1)
                grid.addWidget(text, len(self.rows), 2)
                self.rows[stage] = meter, text
        grid.setColumnStretch(1, 1)
        grid.setColumnMinimumWidth(2, 250)
        grid.setContentsMargins(0, 0, 0, 0)
        self.setLayout(grid)

    def show_folder(self, folder: Folder, status: Status, pace: dict[str, float]) -> None:
        for stage, (meter, text) in self.rows.items():
            progress = folder.stages.get(stage.name, Progress(0, 0))
            fill(meter, progress)
            state = wording.standing(stage, progress, status, pace.get(stage.name, 0))
            text.setText(wording.sentence(f"{stage.part} · {state}") if stage.part else state)


class Troubles(QFrame):
    """It is a warning only where an ability is lost, and not where another of its stages stands in."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: dict[str, str] = {}
        self._list = column(gap=12, margins=(20, 14, 20, 14))
        self.setLayout(self._list)

    def show_status(self, status: Status) -> None:
        reasons = {
            _headline(ability, stage, status): status.unavailable[stage.name]
            for ability in abilities.every()
            for stage in ability.stages
            if stage.name in status.unavailable
        }
        if reasons != self._shown:
            self._shown = reasons
            empty(self._list)
            for headline, reason in reasons.items():
                lines = (
                    label(headline, "strong", wrap=True),
                    label(wording.message(reason), "muted", wrap=True),
                )
                self._list.addWidget(frame("", column(*lines, gap=3)))
            self.setProperty("role", "notice" if abilities.lost(status) else "card")
            self.style().polish(self)
        self.setVisible(bool(reasons))


def _headline(ability: Ability, stage: Stage, status: Status) -> str:
    if ability.works(status):
        return f"{ability.label} works without the {stage.part} for now"
    return f"{wording.stage(stage)}: unavailable"
