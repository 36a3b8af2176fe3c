"""A member is a file inside another, such as an attachment. Its path goes on from its container's: `a.zip/b.pdf`."""

import os
from contextlib import suppress
from pathlib import Path

from retrieval.drives import hangs


def on_disk(path: Path) -> Path:
    """The outermost container of a member. Any other path, and one that is gone, is its own."""
    if hangs(path) or os.path.lexists(path):
        return path
    there = next(filter(os.path.lexists, path.parents), path)
    return there if os.path.isfile(there) else path


def found_on_disk(path: Path) -> os.stat_result | None:
    """Of the file, or a member's container. None if it is gone or offline."""
    with suppress(OSError, ValueError):
        return None if hangs(path) else on_disk(path).stat()
    return None
