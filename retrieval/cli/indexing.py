"""The commands that index, and say how far that has come."""

import sys
from argparse import Namespace
from pathlib import Path

from retrieval.cli import output
from retrieval.cli.output import say, styled
from retrieval.errors import Refused
from retrieval.library import Library
from retrieval.records import Place
from retrieval.text.display import plain


def index(library: Library, options: Namespace) -> None:
    for folder in options.folders:
        library.add_folder(folder)
    if options.watch:
        _watch(library, options)
        return
    latest = None
    try:
        with output.progress_bars() as show:
            for latest in library.indexing(options.until):
                show(latest)
    finally:
        if latest:
            output.report_status(options, latest, with_computed=True)


def _watch(library: Library, options: Namespace) -> None:
    """Reports each time that indexing comes to rest, unless a terminal's bars show that already."""
    wants_reports, reported = options.json or not sys.stderr.isatty(), None
    with output.progress_bars() as show:
        for latest in library.watch(options.until):
            show(latest)
            if wants_reports and not latest.working and latest != reported:
                output.report_status(options, latest, with_computed=True)
                reported = latest


def status(library: Library, options: Namespace) -> None:
    if not options.file:
        output.report_status(options, library.status())
        return
    file = library.file_status(options.file)
    verdict = styled("searchable", "good") if file.searchable else styled("not searchable", "bad")
    say(
        options, file, f"{plain(file.path)} is {verdict}" + (f": {plain(file.reason)}" if file.reason else "")
    )
    if not options.json:
        output.print_stages(file.stages)


def look_closer(library: Library, options: Namespace) -> None:
    library.look_closer([Place(Path(options.file), options.page) if options.page else options.file])
    say(options, {"queued": options.file}, "It is first in line whenever indexing runs.")


def retry(library: Library, options: Namespace) -> None:
    from retrieval.stages import STAGES

    problems = [problem.path for problem in library.status().problems]
    chosen = [] if options.files else problems
    for name in options.files:
        spellings = (library.file_status(name).path, Path(name).expanduser().resolve())
        if not (within := [path for path in problems if any(map(path.is_relative_to, spellings))]):
            raise Refused(f"{plain(name)} is no problem file, and holds none. `pinleaf status` lists them.")
        chosen += within
    for path in chosen:
        library.retry(path)
    output.report_status(options, library.index(until=STAGES[0].name))
