"""The search models, where they run, and the doctor."""

from PySide6.QtWidgets import QLayout, QLineEdit

from desktop import wording
from desktop.bridge import Bridge
from desktop.panel.section import Picker, Section, field
from desktop.widgets import button, card, column, empty, frame, label, picture, row
from retrieval.records import Finding, ModelInfo
from retrieval.settings import ModelChoice
from retrieval.stages import default_settings
from retrieval.text import display

_DEVICES: dict[str, object] = {
    "The fastest available": "auto",
    "The processor": "cpu",
    "An NVIDIA graphics card": "cuda",
    "Apple graphics": "mps",
}


def _state(model: ModelInfo) -> str:
    where = "On this machine" if model.present else "Not downloaded yet"
    return f"{where} · {display.size(model.size)}" if model.size else where


class ModelSettings(Section):
    title = "Models"

    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge, "Each is downloaded once, and then works offline.")
        self.pickers: dict[str, Picker] = {}
        self.others: dict[str, QLineEdit] = {}
        self._described: object = None
        choices = default_settings().models
        self._states = {choice.role: label(role="small", wrap=True) for choice in choices}
        self.check = button("Check and repair", self._check)
        self.findings = column(gap=8)
        purpose = label(
            "Tests the index, the device and the models, and mends what it can.", "muted", wrap=True
        )
        self.add(
            card(
                *map(self._model, choices),
                field("Run models on", self.picker("device", _DEVICES)),
                gap=18,
            ),
            card(row(purpose, self.check), self.findings),
        )
        self.refreshed.connect(self._look_up)
        bridge.status_changed.connect(self._status_changed)

    def _model(self, choice: ModelChoice) -> QLayout:
        name, role, key = choice.title, choice.role, choice.key
        if not choice.presets:
            return field(name, self.picker(key, {choice.name: choice.name, "None": ""}), self._states[role])
        presets: dict[str, object] = {
            f"{model}  ({preset})": model for preset, model in choice.presets.items()
        }
        self.pickers[role] = self.picker(key, presets)
        other = self.others[role] = QLineEdit(placeholderText="A hub name or a folder, then Enter")
        other.hide()
        other.setAccessibleName(f"{name}: another")
        other.returnPressed.connect(lambda: self.change(key, other.text().strip() or self.value(key)))
        another = button("Use another…", other.show, "link")
        another.clicked.connect(lambda: other.setFocus())
        return field(name, self.pickers[role], row(self._states[role], another), other)

    def _status_changed(self) -> None:
        """Only a failure or the end of a download changes what is said of a model."""
        status = self.bridge.status
        state = status.unavailable, status.download and status.download.model
        if self.isVisible() and state != self._described:
            self._described = state
            self._look_up()

    def _look_up(self) -> None:
        self.bridge.run(lambda library: library.models(), self._describe, lane="models")

    def _describe(self, models: list[ModelInfo]) -> None:
        states: dict[str, str] = {model.role: _state(model) for model in models}
        states.update(self.bridge.status.unavailable.items())
        for role, state in self._states.items():
            state.setText(wording.message(states.get(role, "")))

    def _check(self) -> None:
        self.check.setEnabled(False)
        self.check.setText("Checking…")
        self.bridge.run(
            lambda library: library.doctor(thorough=True),
            self._report,
            lambda why: self._report([Finding("Check", False, why)]),
        )

    def _report(self, findings: list[Finding]) -> None:
        self.check.setEnabled(True)
        self.check.setText("Check again")
        empty(self.findings)
        titles = {choice.role: choice.title for choice in default_settings().models}
        for finding in findings:
            said = wording.sentence(f"{titles.get(finding.role, finding.subject)}: {finding.detail}")
            text = label(said, "" if finding.healthy else "warning", wrap=True)
            line = row(picture("done" if finding.healthy else "warning", 18), text)
            line.setStretch(1, 1)
            self.findings.addWidget(frame("", line))
