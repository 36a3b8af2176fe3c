"""Hands a file to the user's own programs. Commands are lists of arguments, and no shell sees them."""

import ctypes
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QMimeDatabase, QProcess, QUrl
from PySide6.QtGui import QDesktopServices

from desktop import wording
from desktop.bridge import Bridge
from retrieval import Library
from retrieval.errors import Refused
from retrieval.paths import on_disk
from retrieval.records import Place
from retrieval.text.display import plain

PDF_COMMAND, NOTE_COMMAND = "programs/pdf", "programs/note"
_AT_PAGE = {
    "--page-index={page} {path}": ("evince", "papers", "atril", "xreader"),
    "--page={page} {path}": ("okular", "zathura"),
    "{path}#{page}": ("qpdfview",),
    "{path} {page}": ("mupdf", "xpdf"),
    "-page {page} {path}": ("sumatrapdf",),
    "/A page={page} {path}": ("acrobat", "acrord32"),
    "{url}#page={page}": ("firefox", "firefox-esr", "chromium", "google-chrome", "chrome", "msedge"),
}
_AT_LINE = {
    "+{line} {path}": ("gedit", "gnome-text-editor", "xed", "pluma", "geany", "emacs", "gvim"),
    "--line {line} {path}": ("kate", "kwrite", "mousepad"),
    "--goto {path}:{line}": ("code", "codium"),
    "{path}:{line}": ("subl", "sublime_text", "zed"),
    "-n{line} {path}": ("notepad++",),
}


class _Way(NamedTuple):
    file: Path
    command: list[str]
    where: str
    """Where the user must go by hand, if there is no command."""


def fill(template: list[str], place: Place, line: int) -> list[str]:
    """One pass, so that braces in a file's name stay as they are."""
    values = {"path": place.path, "url": place.path.as_uri(), "page": place.page, "line": line}
    return [re.sub(r"\{(path|url|page|line)\}", lambda name: str(values[name[1]]), part) for part in template]


def default_program(path: Path) -> str | None:
    """The program that the system opens this kind of file with. macOS has no arguments to give it."""
    if sys.platform == "win32":
        found, executable = ctypes.create_unicode_buffer(1024), 2
        size = ctypes.byref(ctypes.c_ulong(len(found)))
        ctypes.windll.shlwapi.AssocQueryStringW(0, executable, path.suffix, None, found, size)
        return found.value or None
    if not shutil.which("xdg-mime"):
        return None
    kind = QMimeDatabase().mimeTypeForFile(str(path), QMimeDatabase.MatchMode.MatchExtension)
    for name in (kind.name(), *kind.parentMimeTypes()):
        query = subprocess.run(["xdg-mime", "query", "default", name], capture_output=True, text=True)
        if entry := query.stdout.strip().removesuffix(".desktop").split(".")[-1].lower():
            return shutil.which(
                {"texteditor": "gnome-text-editor"}.get(entry, entry.split("application_")[0])
            )
    return None


def command(place: Place, line: int | None, own: str) -> list[str]:
    """Empty if no known program can be sent to that page or line."""
    if own:
        try:
            template = shlex.split(own.replace("\\", "\\\\") if sys.platform == "win32" else own)
        except ValueError as error:
            raise Refused(f"The command “{own}” cannot be read: {error}.") from None
        return fill(
            template if "{path}" in own or "{url}" in own else [*template, "{path}"], place, line or 1
        )
    if program := default_program(place.path):
        for arguments, names in (_AT_LINE if line else _AT_PAGE).items():
            if Path(program).stem.lower() in names:
                return [program, *fill(arguments.split(), place, line or 1)]
    return []


def open_at(bridge: Bridge, place: Place, hit_line: int | None) -> None:
    own = {key: str(bridge.memory.value(key, "")).strip() for key in (PDF_COMMAND, NOTE_COMMAND)}
    is_pdf = place.path.suffix.lower() == ".pdf"

    def plan(library: Library) -> _Way:
        _require(place.path)
        file = library.file_to_open(place.path)
        try:
            line = None if is_pdf else hit_line or library.line(place)
        except Refused:  # It has no pages, and was found by its name.
            return _Way(file, [], "")
        program = own[PDF_COMMAND if is_pdf else NOTE_COMMAND]
        parts = command(Place(file, place.page), line, program) if is_pdf or line else []
        return _Way(file, parts, f"line {line}" if line else wording.page(place.page))

    def launch(way: _Way) -> None:
        """On the GUI thread, since a program would inherit a job's low priority."""
        try:
            if not Library.is_read(place.path):
                bridge.told.emit("Shown in its folder, since opening a file of an unknown type could run it")
                reveal(bridge, way.file)
            elif way.command:
                _start(way.command)
            elif _open_plainly(bridge, way.file) and way.where:
                bridge.told.emit(f"Opened. Go to {way.where}, or name your program in Library, under General")
        except Refused as error:
            bridge.failed.emit(str(error))

    bridge.run(plan, launch)


def reveal(bridge: Bridge, shown: Path) -> None:
    """For a file inside another, it shows that one."""

    def select(_: Library) -> Path | None:
        """The folder that is still to be opened, if the file manager cannot select the file."""
        _require(path := on_disk(shown))
        return None if selected(path) else path.parent

    def selected(path: Path) -> bool:
        if sys.platform == "win32" and re.search("[,=]", str(path)):
            return False  # Explorer splits its command line at these.
        if sys.platform in ("darwin", "win32"):
            _start(
                ["open", "-R", str(path)] if sys.platform == "darwin" else ["explorer", "/select,", str(path)]
            )
            return True
        manager = "org.freedesktop.FileManager1"
        call = ["dbus-send", "--session", "--print-reply", "--reply-timeout=5000", f"--dest={manager}"]
        call += [
            "/org/freedesktop/FileManager1",
            f"{manager}.ShowItems",
            f"array:string:{path.as_uri()}",
            "string:",
        ]
        return bool(shutil.which("dbus-send")) and subprocess.run(call, capture_output=True).returncode == 0

    bridge.run(select, lambda folder: folder and _open_plainly(bridge, folder))


def _require(path: Path) -> None:
    if not on_disk(path).exists():
        raise Refused(f"{plain(path.name)} is not there. If it is on another drive, connect that first.")


def _start(parts: list[str]) -> None:
    process = QProcess()
    process.setProgram(parts[0])
    process.setArguments(parts[1:])
    if not process.startDetached():
        raise Refused(f"{parts[0]} could not be started. Check the command in Library, under General.")


def _open_plainly(bridge: Bridge, path: Path) -> bool:
    opened = QDesktopServices.openUrl(QUrl.fromLocalFile(path))
    if not opened:
        bridge.failed.emit(f"No program on this system opens {plain(path.name)}.")
    return opened
