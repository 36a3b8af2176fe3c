"""Says where a link goes, and opens one that leaves the machine."""

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QFontMetrics

from desktop import wording
from desktop.bridge import Bridge
from retrieval.records import Link
from retrieval.text.display import plain

_PROGRAMS = {"http": "browser", "https": "browser", "mailto": "mail program"}
"""Any other scheme could start a program of the document's choosing."""


def outside(link: Link) -> QUrl | None:
    """As it is shown and opened. A name before the host, or an attachment to a mail, would hide what it does."""
    url = QUrl(link.address.strip())
    if link.target or not url.isValid() or url.scheme() not in _PROGRAMS:
        return None
    if url.scheme() == "mailto":
        return QUrl(f"mailto:{url.path(QUrl.ComponentFormattingOption.FullyEncoded)}")
    url.setAuthority(url.authority().rpartition("@")[2])
    return url if url.host() else None


def describe(link: Link) -> str:
    if target := link.target:
        return (
            f"{plain(target.place.path.name)}, {plain(target.heading)}"
            if target.heading
            else wording.place(target.place)
        )
    if url := outside(link):
        # Encoded, so that a host in look-alike letters shows as what it is.
        return f"Opens in your {_PROGRAMS[url.scheme()]}: {url.toEncoded().toStdString()}"
    if len(QUrl(link.address).scheme()) > 1 and not link.address.lower().startswith("file:"):
        return f"Pinleaf does not open this kind of link: {plain(link.address)}"
    return f"Not in the library: {plain(link.address.strip('[]'))}"


def fitted(link: Link, metrics: QFontMetrics, width: int) -> str:
    """The end of a host says whose it is, so that is never the part to be cut."""
    text, url = describe(link), outside(link)
    if url and (host := url.host(QUrl.ComponentFormattingOption.FullyEncoded)):
        opening = text[: text.find(host, text.index("://")) + len(host)]
        if metrics.horizontalAdvance(f"{opening}/…") > width:
            return metrics.elidedText(opening, Qt.TextElideMode.ElideLeft, width)
    return metrics.elidedText(text, Qt.TextElideMode.ElideRight, width)


def open_outside(bridge: Bridge, link: Link) -> None:
    if not (url := outside(link)):
        bridge.told.emit(describe(link))
    elif not QDesktopServices.openUrl(url):
        bridge.failed.emit(f"No {_PROGRAMS[url.scheme()]} could be started for that link.")
