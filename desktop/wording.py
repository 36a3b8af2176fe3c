"""Numbers, places and states in the words a user would use."""

import re
from collections.abc import Iterable
from pathlib import Path

from desktop import abilities
from retrieval import stages
from retrieval.records import Download, Hit, Place, Progress, Status
from retrieval.stages.stage import Stage
from retrieval.text.display import duration, plain, size

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def sentence(text: str) -> str:
    return message(text[:1].upper() + text[1:])


def message(text: str) -> str:
    """One that was written for the terminal too, where backticks mark a command."""
    return re.sub(r"`(pinleaf [^`]*)`", r"“\1”", plain(text))


def listed(items: Iterable[str], joint: str = "and") -> str:
    """Each once: "a, b and c"."""
    *first, last = dict.fromkeys(items)
    return f"{', '.join(first)} {joint} {last}" if first else last


def stage(one: Stage) -> str:
    return f"{one.label}, {one.part}" if one.part else one.label


def folder(path: Path) -> str:
    home = Path.home()
    return plain("~" / path.relative_to(home) if path.is_relative_to(home) else path)


def page(number: int, label: str = "") -> str:
    return f"page {number} (printed {plain(label)})" if label else f"page {number}"


def position(hit: Hit) -> str:
    if hit.pageless:
        return "Found by its name"
    if hit.row:
        return f"{plain(hit.sheet)}, row {hit.row:,}" if hit.sheet else f"Row {hit.row:,}"
    if hit.line and hit.page_count == 1:
        return f"Line {hit.line}"
    return sentence(page(hit.page, hit.label)) + (f", line {hit.line}" if hit.line else "")


def title(hit: Hit) -> str:
    return plain(hit.title or hit.path.name)


def day(date: str) -> str:
    """Takes YYYY, YYYY-MM or YYYY-MM-DD."""
    year, *rest = date.split("-")
    month = [_MONTHS[int(number) - 1] for number in rest[:1]]
    return " ".join([*(number.lstrip("0") for number in rest[1:]), *month, year])


def dated(hit: Hit) -> str:
    """The document's own date, or else its file's."""
    return day(hit.date) if hit.date else hit.changed and f"Changed {day(hit.changed)}"


def about(hit: Hit) -> str:
    """All that a short line may have cut off."""
    return "\n".join(filter(None, (plain(hit.title), plain(hit.author), dated(hit), folder(hit.path))))


def place(where: Place) -> str:
    return f"{plain(where.path.name)}, {page(where.page)}"


def progress(state: Progress, guess: float = 0) -> str:
    """`guess` is the seconds a page to assume until the stage has been timed."""
    if state.done >= state.total:
        return count(state.total, "page") if state.total else "None needed"
    left = f" · perhaps {duration(guess * (state.total - state.done))}" if guess else ""
    if state.seconds_left:
        left = f" · about {duration(state.seconds_left)} of work left"
    begun = f", {state.begun:,} more in part" if state.begun else ""
    return f"{state.done:,} of {state.total:,}{begun}{left}"


def standing(one: Stage, state: Progress, status: Status, guess: float = 0) -> str:
    """As `progress`, but promises no time for a stage that does not run."""
    if abilities.runs(one, status) or state.done >= state.total:
        return progress(state, guess)
    return f"{state.done:,} of {state.total:,} · {'not started' if abilities.waits(one, status) else 'unavailable'}"


def download(state: Download) -> str:
    total = f" of {size(state.total)}" if state.total else ""
    return f"Downloading {plain(state.model)} · {size(state.done)}{total}"


def coverage(pages: int, reached: dict[str, int], status: Status) -> str:
    """Shares are rounded down, so that 100% means every page."""
    shares = []
    for ability in abilities.every():
        if ability.rankers:
            furthest = max(
                reached.get(one.name, 0) if abilities.runs(one, status) else 0 for one in ability.rankers
            )
            shares.append(f"{ability.label.lower()} {100 * furthest // max(pages, 1)}%")
    so_far = " so far" if status.unread else ""
    return f"{count(pages, 'page')}{so_far} · searched by {', '.join(shares)}"


def activity(status: Status) -> str:
    if status.paused:
        return sentence(status.paused)
    if status.download:
        return download(status.download)
    if status.unread:
        return f"Reading files · {status.unread:,} to go"
    if status.working and status.working not in status.unavailable:
        return f"{stages.named(status.working).activity} · {progress(status.stages[status.working])}"
    running = [state for name, state in status.stages.items() if abilities.runs(stages.named(name), status)]
    return "Some pages are waiting" if any(state.done < state.total for state in running) else "Up to date"
