"""What the commands print: JSON lines for programs, and text for people. Colour and bars are for terminals only."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from itertools import pairwise
from typing import Any

from retrieval.cli.exports import position
from retrieval.records import Download, Progress, Results, Status
from retrieval.text import reports
from retrieval.text.display import duration, plain, size

_STYLES = {"bold": "1", "dim": "2", "mark": "1;33", "bad": "31", "good": "32"}


def styled(text: str, style: str) -> str:
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if coloured else text


def emit(record: object) -> None:
    def fields(value: Any) -> object:
        return asdict(value) if is_dataclass(value) and not isinstance(value, type) else str(value)

    print(json.dumps(record, default=fields), flush=True)


def say(options: Namespace, record: object, text: str) -> None:
    """The record under `--json`, and else the text."""
    if options.json:
        emit(record)
    elif text:
        print(text)


def note(text: str) -> None:
    print(plain(text), file=sys.stderr, flush=True)


def report_status(options: Namespace, status: Status, with_computed: bool = False) -> None:
    if options.json:
        emit(_status_record(status, with_computed))
    else:
        _print_status(status)


def _status_record(status: Status, with_computed: bool) -> dict[str, object]:
    left_out = {"summons", "kept"} if with_computed else {"summons", "kept", "computed"}
    return {key: value for key, value in asdict(status).items() if key not in left_out} | {
        "coverage": status.coverage
    }


def list_hits(options: Namespace, results: Results) -> None:
    if options.json:
        emit(results)
    else:
        _print_results(results)


def _print_results(results: Results) -> None:
    for notice in results.notices:
        note(notice)
    if results.corrected:
        note(f"Searched for: {results.suggestion}. To search for what you typed, add --as-typed.")
    elif results.suggestion:
        note(f"Did you mean: {results.suggestion}")
    for hit in results.hits:
        flags = [name for name in ("offline", "weak", "closest") if getattr(hit, name)]
        print(
            f"{styled(plain(hit.path), 'bold')}  {position(hit)}  {styled(', '.join([*hit.matched, *flags]), 'dim')}"
        )
        if about := " · ".join(filter(None, (hit.title, hit.date))):
            print(f"    {styled(plain(about), 'dim')}")
        edges = [0, *(edge for mark in hit.marks for edge in mark), len(hit.snippet)]
        parts = [plain(hit.snippet[start:end]) for start, end in pairwise(edges)]
        if hit.snippet:
            print("    " + "".join(styled(part, "mark") if at % 2 else part for at, part in enumerate(parts)))
        if hit.region:
            print(styled("    region " + ",".join(f"{edge:.2f}" for edge in hit.region), "dim"))
        for other in hit.other_places[:3]:
            print(styled(f"    also {plain(other.path)}  p. {other.page}", "dim"))
    if (results.documents or 0) > len(results.hits):
        note(f"These are {len(results.hits):,} of {results.documents:,} documents. --all lists every one.")
    if results.unreached and results.documents is None:
        reached = ", ".join(f"{stage} {results.coverage[stage]:,}" for stage in results.unreached)
        note(f"Not every stage has reached all {results.pages:,} pages: {reached}.")
    sys.stdout.flush()


def print_stages(stages: dict[str, Progress]) -> None:
    for stage, progress in stages.items():
        print(f"  {stage:<9}{progress.done:>8,} of {progress.total:,} pages{_ahead(progress)}")


def _ahead(progress: Progress) -> str:
    begun = f", {progress.begun:,} more in part" if progress.begun else ""
    return (
        f"{begun}, about {duration(progress.seconds_left)} of work left" if progress.seconds_left else begun
    )


def marks(status: Status) -> str:
    lines = [f"  {plain(mark.path)}  {reports.withholding(mark)}" for mark in status.marks]
    return "\n".join(["Never sent:", *lines]) if lines else ""


def _print_status(status: Status) -> None:
    online = f", {status.online_only:,} online-only files left unopened" if status.online_only else ""
    unread = f", {status.unread:,} files still to read" if status.unread else ""
    print(styled(f"{status.files:,} files, {status.pages:,} pages", "bold") + unread + online)
    for folder in status.folders:
        flags = {"(offline)": folder.offline, "(never send)": folder.never_send}
        print("", plain(folder.path), *(flag for flag, holds in flags.items() if holds), sep="  ")
    if not status.folders:
        print("  No folders yet. Add one with: pinleaf index FOLDER")
    print_stages(status.stages)
    if status.marks:
        print(marks(status))
    for stage, reason in status.unavailable.items():
        print(styled(f"The {stage} stage cannot run: ", "bad") + plain(reason))
    for stage, offer in status.offered.items():
        download = f"downloads {size(offer.download)} and " if offer.download else ""
        news, command = f"The {stage} stage is new.", f"index --until {stage}"
        if offer.preset:
            news = f"The {offer.preset} model suits your pages' languages better."
            command = f"config {stage}.model {offer.preset}"
        cost = f"It {download}takes about {duration(offer.seconds)} for your pages."
        print(f"{news} {cost} To accept: pinleaf {command}")
    for notice in filter(None, (reports.skipped(status.skipped), status.paused, *status.notices)):
        print(plain(notice))
    for problem in status.problems:
        remedy = "; `pinleaf unlock FILE` takes it" if problem.locked else ""
        print(f"{styled(plain(problem.path), 'bad')}: {plain(problem.reason)}{remedy}")
    sys.stdout.flush()


@contextmanager
def progress_bars() -> Iterator[Callable[[Status | Download], None]]:
    """Without a terminal, only a download is announced."""
    announced: set[str] = set()
    tasks: dict[str, Any] = {}
    bars = None
    if sys.stderr.isatty():
        from rich import console, progress

        columns = (
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TextColumn("{task.fields[detail]}"),
        )
        bars = progress.Progress(
            *columns,
            console=console.Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            auto_refresh=False,
        )

    def bar(name: str, done: int, total: int, detail: str) -> None:
        if bars:
            bars.start()
            tasks[name] = tasks[name] if name in tasks else bars.add_task(name, detail="")
            bars.update(tasks[name], completed=done, total=total or None, detail=detail, refresh=True)

    def show(state: Status | Download) -> None:
        if isinstance(state, Status):
            for at, (stage, one) in enumerate(state.stages.items()):
                left = _ahead(one)
                if state.unread and at == 0:  # The first stage is the reading of files.
                    left = f", {state.unread:,} files to read"
                if one.total:
                    bar(stage, one.done, one.total, f"{one.done:,} of {one.total:,} pages{left}")
        if download := state.download if isinstance(state, Status) else state:
            if download.model not in announced:
                announced.add(download.model)
                note(
                    f"Downloading {download.model}" + (f" ({size(download.total)})" if download.total else "")
                )
            bar(plain(download.model), download.done, download.total, size(download.done))

    try:
        yield show
    finally:
        if bars:
            bars.stop()
