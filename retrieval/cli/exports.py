"""Hits as text for other programs. What a user wrote stays text in each of them."""

import csv
import io
from collections.abc import Sequence

from retrieval.records import Hit
from retrieval.text import citing
from retrieval.text.citing import escaped
from retrieval.text.display import plain, sheet_and_row


def position(hit: Hit) -> str:
    if hit.pageless:
        return "name only"
    if hit.row is not None:
        return sheet_and_row(hit.sheet, hit.row)
    return citing.position(hit.page, hit.label, hit.line)


def citation(hit: Hit) -> str:
    name = plain(hit.path.name)
    return f"{plain(hit.title)} ({name}), {position(hit)}" if hit.title else f"{name}, {position(hit)}"


def as_markdown(hits: Sequence[Hit]) -> str:
    return "\n".join(
        f"{rank}. [{escaped(citation(hit))}](<{citing.link(hit.place)}>)\n"
        + (f"\n    > {escaped(hit.snippet)}\n" if hit.snippet else "")
        for rank, hit in enumerate(hits, 1)
    )


def as_csv(hits: Sequence[Hit]) -> str:
    out = io.StringIO()
    table = csv.writer(out)
    table.writerow(["path", "page", "label", "line", "title", "score", "snippet"])
    for hit in hits:
        path, label, title, snippet = map(
            _cell, (str(hit.path), hit.label or hit.sheet, hit.title, hit.snippet)
        )
        table.writerow([path, hit.page, label, hit.line or hit.row or "", title, f"{hit.score:.3f}", snippet])
    return out.getvalue()


def _cell(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = plain(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text
