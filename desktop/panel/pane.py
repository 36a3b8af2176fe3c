"""The library panel: a list of sections, and the chosen one."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QListWidget, QStackedWidget, QWidget

from desktop.link import Link
from desktop.panel.answering import Answering
from desktop.panel.folders import Folders
from desktop.panel.general import General
from desktop.panel.indexing import Indexing
from desktop.panel.models import Models
from desktop.panel.problems import Problems
from desktop.panel.section import Section
from desktop.widgets import row


class Panel(QWidget):
    def __init__(self, link: Link) -> None:
        super().__init__()
        self._link = link
        self.folders, self.problems, self.indexing = Folders(link), Problems(link), Indexing(link)
        self.models, self.answering, self.general = Models(link), Answering(link), General(link)
        self.sections = QListWidget()
        self.sections.setProperty("role", "sections")
        self.sections.setAccessibleName("Sections of the library")
        self.sections.setFixedWidth(170)
        self.sections.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._stack = QStackedWidget()
        for section in (
            self.folders,
            self.problems,
            self.indexing,
            self.models,
            self.answering,
            self.general,
        ):
            self.sections.addItem(section.title)
            self._stack.addWidget(section)
        self.sections.currentRowChanged.connect(self._stack.setCurrentIndex)
        self._stack.setMaximumWidth(800)
        layout = row(None, row(self.sections, margins=(14, 24, 0, 14)), self._stack, None, gap=0)
        layout.setStretch(2, 1000)
        self.setLayout(layout)
        link.status_changed.connect(self._count_problems)
        self._count_problems()
        self.show_section(self.folders)

    def show_section(self, section: Section) -> None:
        self.sections.setCurrentRow(self._stack.indexOf(section))

    def _count_problems(self) -> None:
        count = len(self._link.status.problems)
        entry = self.sections.item(self._stack.indexOf(self.problems))
        entry.setText(f"{self.problems.title} ({count:,})" if count else self.problems.title)
