"""What the parts of `Library` share."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from retrieval.service.engine import Engine


class Part:
    home: Path
    _engine: "Engine"
    """A proxy: each call on it runs in whichever process owns the index."""
