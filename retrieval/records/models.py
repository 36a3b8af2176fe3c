"""What models take and give."""

from dataclasses import dataclass
from pathlib import Path

from retrieval.records.plain import Box, Floats, Span


@dataclass(frozen=True)
class Model:
    """A model whose files are all on this machine."""

    name: str
    folder: Path
    fingerprint: str
    """Covers weights and prompts. Leaves out path, device, precision and runtime."""
    base: Path | None = None
    """The folder of the model that an adapter applies to."""


@dataclass(frozen=True)
class Download:
    model: str
    done: int
    total: int
    """In bytes; 0 where the hub does not say."""


@dataclass(frozen=True)
class Stretch:
    """Text to encode in one piece. The lead-in is attended to but not pooled."""

    text: str
    lead_in: str = ""


@dataclass(frozen=True)
class Passages:
    spans: tuple[Span, ...]
    vectors: Floats
    """Passages x dimensions, each of unit length."""


@dataclass(frozen=True)
class PageVectors:
    vectors: Floats
    """Tokens x dimensions, each of unit length. The first rows x columns are the patches, row by row."""
    rows: int
    columns: int
    area: Box = (0.0, 0.0, 1.0, 1.0)
    """The part of the page that the patches cover."""


@dataclass(frozen=True)
class QueryVectors:
    vectors: Floats
    """Tokens x dimensions, each of unit length."""
    words: tuple[str, ...]
    """For each token the query word it belongs to, or "" for prompt and filler tokens."""
