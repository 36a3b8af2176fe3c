"""Start at login, in the way that each system has for one user."""

import os
import plistlib
import subprocess
import sys
from pathlib import Path

import platformdirs

from desktop.menu_entry import desktop_entry, window_command

if sys.platform == "win32":
    from PySide6.QtCore import QSettings

    def _run_key() -> QSettings:
        key = r"HKEY_CURRENT_USER\Software\Microsoft\Windows\CurrentVersion\Run"
        return QSettings(key, QSettings.Format.NativeFormat)

    def has_entry() -> bool:
        return _run_key().contains("Pinleaf")

    def enabled() -> bool:
        return bool(_run_key().value("Pinleaf") == subprocess.list2cmdline(window_command()))

    def set_enabled(on: bool) -> None:
        if on:
            _run_key().setValue("Pinleaf", subprocess.list2cmdline(window_command()))
        else:
            _run_key().remove("Pinleaf")

else:

    def _file() -> Path:
        if sys.platform == "darwin":
            return Path.home() / "Library" / "LaunchAgents" / "pinleaf.plist"
        return platformdirs.user_config_path() / "autostart" / "pinleaf.desktop"

    def _entry() -> bytes:
        if sys.platform == "darwin":
            job = {"Label": "pinleaf", "ProgramArguments": window_command(), "RunAtLoad": True}
            # Without a type, launchd throttles the job's use of the CPU and the disk.
            return plistlib.dumps(job | {"ProcessType": "Interactive"})
        return os.fsencode(desktop_entry())

    def has_entry() -> bool:
        return _file().exists()

    def enabled() -> bool:
        """False too where the entry starts another copy, such as one that has been moved."""
        return has_entry() and _file().read_bytes() == _entry()

    def set_enabled(on: bool) -> None:
        if on:
            _file().parent.mkdir(parents=True, exist_ok=True)
            _file().write_bytes(_entry())
        else:
            _file().unlink(missing_ok=True)
