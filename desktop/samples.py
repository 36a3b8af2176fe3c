"""The documents that come with Pinleaf, for a first try."""

from importlib import resources
from pathlib import Path

QUERIES = (
    "how much cooler is a street with trees",
    "what to do when the starter smells of acetone",
    "chart of rainfall by month",
    '"frost date"',
)


def folder(home: Path) -> Path:
    return home.absolute() / "Sample documents"


def unpack(home: Path) -> Path:
    """A copy, because the installed package moves with each upgrade and the user may want to edit a note."""
    target = folder(home)
    target.mkdir(exist_ok=True)
    for sample in (resources.files("resources") / "samples").iterdir():
        if not (target / sample.name).exists():
            (target / sample.name).write_bytes(sample.read_bytes())
    return target
