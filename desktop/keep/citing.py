"""Copies a citation, with its quotation if there is one."""

from dataclasses import replace

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication

from desktop.bridge import Bridge
from retrieval.records import Place, Reference
from retrieval.text import citing


def copy(bridge: Bridge, place: Place, quote: str = "", line: int | None = None) -> None:
    def put(reference: Reference) -> None:
        reference = replace(reference, line=line or reference.line)
        data = QMimeData()
        data.setText(citing.citation(reference, quote))
        data.setHtml(citing.citation_html(reference, quote))
        QGuiApplication.clipboard().setMimeData(data)
        bridge.told.emit("Quotation and citation copied" if quote.strip() else "Citation copied")

    bridge.run(lambda library: library.reference(place, quote), put, lane="citation")
