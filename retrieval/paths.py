"""A member is a file inside another, such as an attachment. Its path goes on from its container's: `a.zip/b.pdf`."""

import os
from pathlib import Path


def on_disk(path: Path) -> Path:
    """The outermost container of a member. Any other path, and one that is gone, is its own."""
    if os.path.lexists(path):
        return path
    there = next(filter(os.path.lexists, path.parents), path)
    return there if os.path.isfile(there) else path
