"""Saves the chosen pages as one PDF, or the hits as Markdown or CSV."""

from collections.abc import Callable
from pathlib import Path

from desktop import dialogs
from desktop.bridge import Bridge
from desktop.search.hits import HitList
from desktop.search.live import LiveSearch
from desktop.widgets import action
from retrieval import Library
from retrieval.cli import exports
from retrieval.records import Hit
from retrieval.text.display import plain


class Exporting:
    def __init__(self, bridge: Bridge, live: LiveSearch, hits: HitList) -> None:
        self._bridge, self._live, self._hits = bridge, live, hits
        self.pdf = action(hits, "Export chosen pages as PDF…", self._pdf, "Ctrl+E")
        self.markdown = action(hits, "Export hits as Markdown…", self._markdown)
        self.csv = action(hits, "Export hits as CSV…", self._csv)
        self.actions = [self.pdf, self.markdown, self.csv]
        hits.current_changed.connect(self._enable)

    def _enable(self) -> None:
        for entry in self.actions:
            entry.setEnabled(bool(self._hits.rows))

    def _listed(self) -> list[Hit]:
        """Several chosen hits, or else all of them."""
        chosen, listing = self._hits.chosen, self._live.listing
        return list(listing.results.hits) if listing and len(chosen) < 2 else chosen

    def _pdf(self) -> None:
        places = [hit.place for hit in self._hits.chosen if not hit.pageless]
        self._save("Pages.pdf", lambda library: library.export_pdf(places))

    def _markdown(self) -> None:
        hits = self._listed()
        self._save("Hits.md", lambda _: exports.as_markdown(hits).encode())

    def _csv(self) -> None:
        hits = self._listed()
        # Spreadsheets read a CSV file as Unicode only if it starts with a byte-order mark.
        self._save("Hits.csv", lambda _: exports.as_csv(hits).encode("utf-8-sig"))

    def _save(self, name: str, make: Callable[[Library], bytes]) -> None:
        def write(path: Path) -> None:
            self._bridge.run(
                lambda library: library.write_export(make(library), path),
                lambda _: self._bridge.told.emit(f"Saved {plain(path.name)}"),
            )

        dialogs.save_as(self._hits, self._bridge, name, write)
