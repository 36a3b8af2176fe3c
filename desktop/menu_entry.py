"""This copy of Pinleaf in the applications menu, in the way that each system has for one user."""

import os
import plistlib
import re
import shlex
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import platformdirs

from retrieval.process import program

_SUMMARY = "Find the right page in your own documents"
_SHORTCUT = """
$link = (New-Object -ComObject WScript.Shell).CreateShortcut($env:ENTRY)
$link.TargetPath, $link.Arguments, $link.IconLocation = $env:TARGET, $env:ARGUMENTS, $env:ICON
$link.Save()
"""


def window_command() -> list[str]:
    first, *rest = program.command()
    # pythonw opens no console.
    return [str(Path(first).with_name("pythonw.exe")) if sys.platform == "win32" else first, *rest]


def desktop_entry(arguments: str = "") -> str:
    # It is unescaped twice: as a string, and then as a command line.
    escaped = (re.sub(r'(["`$\\])', r"\\\1", part).replace("\\", "\\\\") for part in window_command())
    line = " ".join(f'"{part}"' for part in escaped).replace("%", "%%")
    return (
        f"[Desktop Entry]\nType=Application\nName=Pinleaf\nComment={_SUMMARY}\nExec={line}{arguments}\n"
        "Icon=pinleaf\nCategories=Office;Viewer;\nKeywords=search;PDF;notes;\nStartupWMClass=pinleaf\n"
    )


def enabled() -> bool:
    """False too where the entry starts another copy, such as an older bundle."""
    entry, _ = _places()
    if sys.platform == "win32":
        return entry.exists()
    starter, text = _starter(entry)
    return starter.is_file() and starter.read_bytes() == os.fsencode(text)


def set_enabled(on: bool) -> None:
    entry, icon = _places()
    if not on:
        icon.unlink(missing_ok=True)
        if entry.is_dir():
            shutil.rmtree(entry)
        entry.unlink(missing_ok=True)
        return
    _write_icon(icon)
    if sys.platform == "win32":
        target, *arguments = window_command()
        facts = {"ENTRY": str(entry), "TARGET": target, "ARGUMENTS": " ".join(arguments), "ICON": str(icon)}
        call = ["powershell", "-NoProfile", "-Command", _SHORTCUT]
        if subprocess.run(call, env=os.environ | facts, creationflags=subprocess.CREATE_NO_WINDOW).returncode:
            raise OSError(f"PowerShell could not write {entry}")
    else:
        starter, text = _starter(entry)
        starter.parent.mkdir(parents=True, exist_ok=True)
        starter.write_bytes(os.fsencode(text))
        starter.chmod(0o755)
    if sys.platform == "darwin":
        info = {"Name": "Pinleaf", "Identifier": "local.pinleaf", "PackageType": "APPL"}
        info |= {"Executable": "Pinleaf", "IconFile": icon.name}
        listed = plistlib.dumps({f"CFBundle{key}": value for key, value in info.items()})
        (entry / "Contents" / "Info.plist").write_bytes(listed)


def _places() -> tuple[Path, Path]:
    """The entry's and its icon's. The uninstall scripts know them too."""
    data = platformdirs.user_data_path()
    if sys.platform == "win32":
        programs = platformdirs.user_data_path(roaming=True) / "Microsoft/Windows/Start Menu/Programs"
        return programs / "Pinleaf.lnk", data / "Programs/Pinleaf/pinleaf.ico"
    if sys.platform == "darwin":
        application = Path.home() / "Applications/Pinleaf.app"
        return application, application / "Contents/Resources/pinleaf.icns"
    return data / "applications/pinleaf.desktop", data / "icons/hicolor/scalable/apps/pinleaf.svg"


def _starter(entry: Path) -> tuple[Path, str]:
    """The file that names the command, and its text."""
    if sys.platform == "darwin":
        return entry / "Contents/MacOS/Pinleaf", f'#!/bin/sh\nexec {shlex.join(window_command())} "$@"\n'
    return entry, desktop_entry(" %F")


def _write_icon(target: Path) -> None:
    drawing = (files("resources") / "icons" / "pinleaf.svg").read_bytes()
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.suffix == ".svg":
        target.write_bytes(drawing)
        return

    from PIL import ImageQt
    from PySide6.QtGui import QImage, QPainter
    from PySide6.QtSvg import QSvgRenderer

    image = QImage(1024, 1024, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(drawing).render(painter)
    ImageQt.fromqimage(image).save(target)
