"""The scripts that only Tesseract reads, and where its language data lies. It stays light: the engine imports it."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

LATIN = "Latin"
_LANGUAGES = {
    "Cyrillic": "rus ukr bul srp bel mkd kaz mon Cyrillic",
    "Arabic": "ara fas urd Arabic",
    "Devanagari": "hin mar nep san Devanagari",
    "Hangul": "kor Hangul",
    LATIN: "vie Vietnamese",
    "Greek": "ell Greek",
    "Hebrew": "heb Hebrew",
    "Thai": "tha Thai",
    "Bengali": "ben Bengali",
    "Tamil": "tam Tamil",
}
"""By the script's name in Unicode. Of the languages in Latin letters, only Vietnamese needs Tesseract."""
_MOST_AT_ONCE = 2
"""Each further language is another pass over every word."""
_PREFIXES = ("/usr", "/usr/local", "/opt/homebrew", "/opt/local", "/home/linuxbrew/.linuxbrew")
_BENEATH = (
    "share/tessdata",
    "share/tesseract-ocr/*/tessdata",
    "share/tesseract/tessdata",
    "Library/share/tessdata",
    "Tesseract-OCR/tessdata",
    "Programs/Tesseract-OCR/tessdata",
    "tessdata",
)


class Script(NamedTuple):
    name: str
    folder: Path
    languages: tuple[str, ...]
    with_english: bool
    """The folder can also serve the addresses and names in Latin letters that stand between its words."""


def installed() -> list[Script]:
    folders = [(folder, {path.stem for path in folder.glob("*.traineddata")}) for folder in _folders()]
    found = []
    for name, languages in _LANGUAGES.items():
        for folder, present in folders:
            if usable := [language for language in languages.split() if language in present]:
                found.append(Script(name, folder, tuple(usable[:_MOST_AT_ONCE]), "eng" in present))
                break
    return found


def languages() -> tuple[str, ...]:
    return tuple(language for script in installed() for language in script.languages)


def _folders() -> Iterator[Path]:
    """As with Tesseract itself, TESSDATA_PREFIX takes the place of all others."""
    if named := os.environ.get("TESSDATA_PREFIX"):
        yield from (Path(named), Path(named, "tessdata"))
        return
    variables = ("CONDA_PREFIX", "HOMEBREW_PREFIX", "ProgramFiles", "ProgramFiles(x86)", "LOCALAPPDATA")
    roots = [sys.prefix, *filter(None, map(os.environ.get, variables)), *_PREFIXES]
    if program := shutil.which("tesseract"):
        roots += map(str, Path(program).resolve().parents[:2])
    for root in dict.fromkeys(roots):
        for pattern in _BENEATH:
            yield from sorted(Path(root).glob(pattern), reverse=True)
