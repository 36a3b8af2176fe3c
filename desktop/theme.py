"""Colours, type sizes and icons, light or dark as the user or the system has chosen."""

import sys
from functools import cache, partial
from importlib import resources
from pathlib import Path
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPalette
from PySide6.QtWidgets import QApplication

KEY = "theme"
CHOICES = {"As the system": "", "Light": "light", "Dark": "dark"}
_COLOURS = {  # light, dark
    "window": ("#f7f7f4", "#191c1b"),
    "surface": ("#ffffff", "#202423"),
    "desk": ("#ecede8", "#121413"),
    "hover": ("#eff0ec", "#2a2f2d"),
    "chosen": ("#e4f1e9", "#253a31"),
    "line": ("#e4e5e0", "#2f3532"),
    "edge": ("#cfd2cb", "#444c48"),
    "faint": ("#9aa19c", "#6b746f"),
    "muted": ("#5f6863", "#a0a9a4"),
    "text": ("#1c221f", "#e8ebe8"),
    "accent": ("#226c4c", "#74cda1"),
    "accent_hover": ("#1a573d", "#92dbb7"),
    "on_accent": ("#ffffff", "#0f1f17"),
    "warning": ("#96470f", "#f0b57a"),
    "alarm": ("#b3261e", "#ffb0a8"),
    "alarming": ("#fde7e4", "#4a2523"),
    "caution": ("#fbf1df", "#382e1f"),
}
_SCHEMES = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
_SIZES = {"small": 0.9, "large": 1.2, "title": 1.4, "hero": 2.3}
_ICONS = Path(str(resources.files("resources") / "icons"))
_Role = QPalette.ColorRole
_ROLES = {
    _Role.Window: "window",
    _Role.Base: "surface",
    _Role.Button: "surface",
    _Role.WindowText: "text",
    _Role.Text: "text",
    _Role.ButtonText: "text",
    _Role.PlaceholderText: "muted",
    _Role.Highlight: "accent",
    _Role.HighlightedText: "on_accent",
    _Role.Accent: "accent",
    _Role.Link: "accent",
}


def _shade(name: str, dark: bool) -> str:
    by_day, by_night = _COLOURS[name]
    return by_night if dark else by_day


def is_dark() -> bool:
    return QApplication.palette().window().color().lightness() < 128


def colour(name: str) -> QColor:
    return QColor(_shade(name, is_dark()))


def font(size: str = "", strong: bool = False) -> QFont:
    chosen = QApplication.font()
    chosen.setPointSizeF(chosen.pointSizeF() * _SIZES.get(size, 1))
    if strong:
        chosen.setWeight(QFont.Weight.DemiBold)
    return chosen


@cache
def icon(name: str) -> QIcon:
    """The symbols are one grey that has enough contrast in both themes."""
    return QIcon(str(_ICONS / f"{name}.svg"))


def follow_system(application: QApplication) -> None:
    application.setStyle("Fusion")
    base = application.font()
    if sys.platform == "linux" and base.family() == "Sans Serif":
        # The desktop named no font, and Qt's own choice is wide and small.
        base.setFamilies(["Inter", "Noto Sans", "Sans Serif"])
    base.setPointSizeF(max(base.pointSizeF(), 10))
    application.setFont(base)
    application.styleHints().colorSchemeChanged.connect(partial(_follow, application))
    _follow(application, application.styleHints().colorScheme())


def choose(name: str) -> None:
    """Takes a value of `CHOICES`. Where the system can, the title bar and the file dialogs follow."""
    application = QApplication.instance()
    if isinstance(application, QApplication) and name != (application.property(KEY) or ""):
        application.setProperty(KEY, name)
        application.styleHints().setColorScheme(_SCHEMES.get(name, Qt.ColorScheme.Unknown))
        _follow(application, application.styleHints().colorScheme())


def _follow(application: QApplication, system: Qt.ColorScheme) -> None:
    apply(application, _SCHEMES.get(application.property(KEY), system) == Qt.ColorScheme.Dark)


def apply(application: QApplication, dark: bool) -> None:
    colours = {name: _shade(name, dark) for name in _COLOURS}
    palette = QPalette(QColor(colours["surface"]), QColor(colours["window"]))
    for role, name in _ROLES.items():
        palette.setColor(role, QColor(colours[name]))
    application.setPalette(palette)
    sizes = {name: f"{font(name).pointSizeF():.1f}pt" for name in _SIZES}
    sheet = Template((resources.files("resources") / "style.qss").read_text(encoding="utf-8"))
    application.setStyleSheet(sheet.substitute(colours, icons=_ICONS.as_posix(), **sizes))
