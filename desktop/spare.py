"""A Linux bundle carries the system libraries that Qt needs, for a system that lacks some.

The system's own always come first, since they know its fonts, keyboard layouts and graphics drivers.
"""

import ctypes
import os
import sys
from contextlib import suppress
from pathlib import Path


def load_missing() -> None:
    """Call before importing Qt. A library that is loaded already is never looked for again."""
    folder = Path(sys.prefix, "spare")
    missing = [path for path in sorted(folder.glob("lib*")) if not _on_system(path.name)]
    for path in missing:
        with suppress(OSError):  # It may be one that this desktop never needs. If not, Qt names it.
            library = ctypes.CDLL(str(path))
            if path.name.startswith("libfontconfig."):
                _configure_fonts(library, folder / "fonts.conf")


def _on_system(name: str) -> bool:
    try:
        return bool(ctypes.CDLL(name))
    except OSError:
        return False


def _configure_fonts(fontconfig: ctypes.CDLL, file: Path) -> None:
    """Without FONTCONFIG_FILE, which the programs that Pinleaf opens would inherit."""
    fontconfig.FcConfigCreate.restype = ctypes.c_void_p
    config = ctypes.c_void_p(fontconfig.FcConfigCreate())
    fontconfig.FcConfigParseAndLoad(config, os.fsencode(file), True)
    fontconfig.FcConfigSetCurrent(config)
