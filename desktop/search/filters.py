"""The filters under the search box. Each is query syntax that the user need not type."""

from datetime import date, timedelta
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from desktop import abilities, dialogs, wording
from desktop.bridge import Bridge
from desktop.choice import Choice, Options
from desktop.search.listing import SearchRequest
from desktop.widgets import row
from retrieval import stages
from retrieval.text.query import parse, quoted, without_filters

_TYPES = {
    "": "Any type",
    "type:pdf": "PDFs",
    "type:note": "Notes",
    "type:slides": "Slides",
    "type:sheet": "Spreadsheets",
    "type:image": "Images",
    "type:document": "Word documents",
    "type:mail": "Mail",
    "type:book": "Books",
    "type:web": "Web pages",
}
_EXACT = "exact"


def _inside(folder: Path) -> str:
    return f"in:{quoted(str(folder))}"


def _dates() -> Options:
    today = date.today()
    week, month, year = (today - timedelta(days) for days in (7, 31, 365))
    return {
        "": "Any date",
        **{f"dated:{one}": f"Dated {one}" for one in range(today.year, today.year - 3, -1)},
        f"added:{week}..": "Added in the past week",
        f"opened:{week}..": "Opened in the past week",
        f"after:{week}": "Changed in the past week",
        f"after:{month}": "Changed in the past month",
        f"after:{year}": "Changed in the past year",
        f"before:{year}": "Changed over a year ago",
    }


class FilterBar(QWidget):
    changed = Signal()

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self.folder = Choice("Folder", self._folders)
        self.folder.choices.aboutToShow.connect(self._offer_subfolder)
        self.type = Choice("Type", lambda: _TYPES)
        self.date = Choice("Date", _dates)
        self.match = Choice("Match", self._matches)
        self._all = (self.folder, self.type, self.date, self.match)
        self.sort = Choice("Sort", self._orders)
        """It stands above the list, where there is something to sort."""
        self._listing = False
        for choice in (*self._all, self.sort):
            choice.changed.connect(self.changed)
        self.setLayout(row(*self._all, gap=6))
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        bridge.status_changed.connect(self._drop_lost_match)
        self._watched = bridge.settings.folders
        bridge.settings_changed.connect(self._drop_lost_folder)

    @property
    def any_set(self) -> bool:
        return any(choice.value for choice in self._all)

    @property
    def chosen(self) -> dict[str, tuple[str, str]]:
        """The value and the caption of each that is set."""
        return {name: (one.value, one.chosen_text) for name, one in self._named().items() if one.value}

    def choose(self, chosen: dict[str, tuple[str, str]]) -> None:
        for name, choice in self._named().items():
            choice.choose(*chosen.get(name, ("", "")))
        self._drop_lost_match()

    def match_as(self, using: tuple[str, ...] | None, exhaustive: bool) -> None:
        """And clears the others, for a query that holds its own filters."""
        labels = {stages.named(name).label for name in using or ()}
        value = _EXACT if exhaustive else labels.pop() if len(labels) == 1 else ""
        self.choose({"match": (value, self._matches().get(value, ""))})

    def _named(self) -> dict[str, Choice]:
        return {
            "folder": self.folder,
            "type": self.type,
            "date": self.date,
            "match": self.match,
            "sort": self.sort,
        }

    def clear(self) -> None:
        for choice in self._all:
            choice.choose("", "")

    def request(self, text: str) -> SearchRequest:
        filters = " ".join(choice.value for choice in (self.folder, self.type, self.date) if choice.value)
        if self.sort.value and (filters or text.strip()):
            filters = f"{filters} {self.sort.value}".lstrip()
        self._listing = not without_filters(text)
        using = tuple(
            stage.name
            for ability in abilities.every()
            for stage in ability.rankers
            if ability.label == self.match.value and abilities.runs(stage, self._bridge.status)
        )
        return SearchRequest(text, filters, using or None, self.match.value == _EXACT and not self._listing)

    def _orders(self) -> Options:
        return {
            "": "Latest first" if self._listing else "Relevance",
            "sort:date": "Date",
            "sort:name": "Name",
        }

    def _matches(self) -> Options:
        only = {one.label: f"{one.label} only" for one in abilities.searchable(self._bridge.status)}
        return {"": "Best match", **only, _EXACT: "Every exact match"}

    def _drop_lost_match(self) -> None:
        if self.match.value not in self._matches():
            self.match.choose("", "")

    def _drop_lost_folder(self) -> None:
        before, self._watched = self._watched, self._bridge.settings.folders
        for one in parse(self.folder.value).filters:
            lies_in = Path(one.value).is_relative_to
            if any(map(lies_in, before)) and not any(map(lies_in, self._watched)):
                self.folder.choose("", "")

    def _folders(self) -> Options:
        paths = [folder.path for folder in self._bridge.status.folders]
        return {"": "Any folder", **{_inside(path): wording.folder(path) for path in paths}}

    def _offer_subfolder(self) -> None:
        self.folder.choices.addSeparator()
        self.folder.choices.addAction("A subfolder…").triggered.connect(self._pick_subfolder)

    def _pick_subfolder(self) -> None:
        def chosen(path: Path) -> None:
            self.folder.choose(_inside(path), wording.folder(path))

        dialogs.pick_folder(
            self, "Search in a subfolder", chosen, next(iter(self._bridge.settings.folders), "")
        )
