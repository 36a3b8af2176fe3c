"""Before the first question: which model answers. Nothing connects until a server is chosen."""

from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QDialog, QLayout, QLineEdit, QRadioButton, QWidget

from desktop.bridge import Bridge
from desktop.panel.section import Picker
from desktop.widgets import button, column, frame, label, row, say
from retrieval import Library
from retrieval.records import ModelInfo, Speed
from retrieval.settings import Settings
from retrieval.text import display
from retrieval.text.display import plain

_LANE = "vision models"


@dataclass(frozen=True)
class Way:
    title: str
    detail: str
    address: str = ""
    unreachable: str = ""
    """What to do if it lists nothing, as is `empty` if it lists no vision model."""
    empty: str = ""


WAYS = {
    "ollama": Way(
        "Ollama, on this machine",
        "Pages stay here, and its quantised models suit a laptop.",
        "http://127.0.0.1:11434",
        "Install Ollama from ollama.com and start it, then look again.",
        "It has no vision model. Run “ollama pull qwen3-vl:4b-instruct”, then look again.",
    ),
    "studio": Way(
        "LM Studio, on this machine",
        "The same, with the models that you have there.",
        "http://127.0.0.1:1234/v1",
        "Start the server on LM Studio’s Developer tab, then look again.",
        "It has no vision model. Download one in LM Studio, such as Qwen3-VL, then look again.",
    ),
    "hosted": Way(
        "A hosted service",
        "Any with an OpenAI-compatible address. Pages leave this machine, and you see which beforehand.",
        "",
        "Check the address and the key, or type the model’s name.",
        "It lists no vision model. Type the name of one.",
    ),
}


class FirstChoice(QDialog):
    """Accepted once the settings name a model that answers, or the download is agreed to."""

    def __init__(self, bridge: Bridge, parent: QWidget, absent: ModelInfo) -> None:
        super().__init__(parent)
        self.setWindowTitle("Pinleaf")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._bridge, self._name = bridge, plain(absent.name.rsplit("/", 1)[-1])
        size = f", {display.size(absent.size)}" if absent.size else ""
        ways = WAYS | {"download": Way(f"Download a model{size}", f"{self._name} runs inside Pinleaf.")}
        self.options = {key: QRadioButton(way.title) for key, way in ways.items()}
        self.details = {key: label(way.detail, "small", wrap=True) for key, way in ways.items()}
        self.address = QLineEdit(placeholderText="https://api.example.com/v1")
        self.address.setAccessibleName("Address")
        self.key = QLineEdit(echoMode=QLineEdit.EchoMode.Password, placeholderText="Key")
        self.key.setAccessibleName("Key")
        self.key.setToolTip("Kept in the system’s keyring, for this server alone.")
        self.models = Picker({})
        self.models.setEditable(True)
        self.models.setAccessibleName("Model")
        self.look = button("List its models", self._list)
        self.outcome = label(role="muted", wrap=True)
        self.yes, self.no = button("Use it", self._use, "primary"), button("Cancel", self.reject)
        self._server = frame("", column(row(self.address, self.key), row(self.models, self.look)))
        layout = column(label("Which model should answer?", "title"), gap=12, margins=(24, 22, 24, 20))
        group = QButtonGroup(self)
        for key, option in self.options.items():
            group.addButton(option)
            self.details[key].setFixedWidth(440)
            layout.addLayout(column(option, row(self.details[key], margins=(26, 0, 0, 0)), gap=1))
        for part in (self._server, self.outcome):
            part.hide()
            part.setFixedWidth(466)
            layout.addWidget(part)
        layout.addLayout(row(None, self.no, self.yes, margins=(0, 6, 0, 0)))
        layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(layout)
        self.yes.setEnabled(False)
        self.yes.setDefault(True)
        self.no.setFocus()
        group.buttonToggled.connect(lambda _, on: self._switch() if on else None)
        self.models.editTextChanged.connect(self._enable)
        for lane in (_LANE, "speed"):
            self.finished.connect(lambda _, lane=lane: bridge.jobs.cancel(lane))
        if absent.name == Settings().answer_model:
            bridge.run(lambda library: library.answering_speed(), self._tell_speed, lane="speed")
        self.open()

    @property
    def _chosen(self) -> str:
        return next((key for key, option in self.options.items() if option.isChecked()), "")

    def _tell_speed(self, speed: Speed) -> None:
        told = (
            f"On this processor, expect roughly {display.duration(speed.first_word)} before the first word, "
            f"and then {60 * speed.words_a_second:.0f} words a minute. "
            "A GPU is used if there is one, and is far quicker."
        )
        if not speed.enough_memory:
            told = "This machine has too little memory for it."
        self.details["download"].setText(f"{self._name} runs inside Pinleaf. {told}")

    def _switch(self) -> None:
        way = WAYS.get(self._chosen)
        self._bridge.jobs.cancel(_LANE)
        self._server.setVisible(way is not None)
        self.key.setVisible(self._chosen == "hosted")
        self.key.clear()
        self.address.setText(way.address if way else "")
        self.models.clear()
        self.yes.setText("Use it" if way else "Download")
        self._report("")
        self._enable()
        if way and way.address:
            self._list()

    def _enable(self) -> None:
        self.yes.setEnabled(self._chosen == "download" or bool(self.models.currentText().strip()))

    def _list(self) -> None:
        way, url, key = WAYS[self._chosen], self.address.text().strip(), self.key.text()

        def ask(library: Library) -> list[str]:
            library.settings().changed("answer.url", url or "none")
            if key.strip():
                library.store_key(key, url)
            return library.vision_models(url)

        def listed(names: list[str]) -> None:
            self.models.clear()
            self.models.addItems([plain(name) for name in names])
            self._report("" if names else way.empty, "warning")

        self._report("Asking for its models…")
        self._bridge.run(ask, listed, lambda reason: self._refuse(f"{reason} {way.unreachable}"), _LANE)

    def _use(self) -> None:
        url, model, key = self.address.text().strip(), self.models.currentText().strip(), self.key.text()

        def save(library: Library) -> None:
            library.settings().changed("answer.url", url or "none")
            if key.strip():
                library.store_key(key, url)
            before = library.settings()
            library.configure("answer.model", model)
            library.configure("answer.url", url)
            try:
                library.check_answering()
            except Exception:
                library.configure("answer.url", before.answer_url)
                library.configure("answer.model", before.answer_model)
                raise

        if self._chosen == "download":
            self.accept()
        else:
            self._report("Trying it with a blank picture…")
            self._bridge.run(save, lambda _: self.accept(), self._refuse, _LANE)

    def _refuse(self, reason: str) -> None:
        # The library's messages name settings, for which this dialog has fields.
        self._report(
            reason.replace("answer.url", "the address").replace("answer.model", "the model"), "warning"
        )

    def _report(self, text: str, role: str = "muted") -> None:
        self.outcome.setProperty("role", role)
        self.outcome.style().polish(self.outcome)
        say(self.outcome, text[:1].upper() + text[1:] if text.startswith("the ") else text)
