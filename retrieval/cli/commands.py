"""What each command does. Each returns its exit code, or None for 0."""

import json
import signal
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from retrieval.cli import asking, grammar, keeping, output, unlocking
from retrieval.cli.output import emit, note, styled
from retrieval.encode import hub
from retrieval.errors import Refused
from retrieval.library import Library
from retrieval.records import Place, Results
from retrieval.text import reports
from retrieval.text.display import duration, plain, size

_SILENT_ON_DAMAGE = ("show", "related", "ask", "look-closer", "export")
"""These use the catalog, and list no notices of their own."""


def run(options: Namespace) -> int:
    if options.command == "completion":
        import shtab

        print(shtab.complete(grammar.parser(), options.shell))
        return 0
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for stream in (sys.stdin, sys.stdout):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    with Library() as library:
        try:
            return _COMMANDS[options.command](library, options) or 0
        finally:
            if options.command in _SILENT_ON_DAMAGE and (damage := library.status().damage):
                note(reports.damage(damage))


def _index(library: Library, options: Namespace) -> None:
    for folder in options.folders:
        library.add_folder(folder)
    status = reported = None

    def report() -> None:
        if status and options.json:
            emit(output.status_record(status, with_computed=True))
        elif status:
            output.print_status(status)

    try:
        with output.progress_bars() as show:
            for status in library.watch(options.until) if options.watch else library.indexing(options.until):
                show(status)
                if (
                    options.watch
                    and status != reported
                    and not status.working
                    and (options.json or not sys.stderr.isatty())
                ):
                    report()
                    reported = status
    finally:
        if not options.watch:
            report()


def _search(library: Library, options: Namespace) -> None:
    if options.picture is not None:
        if options.using or options.all:
            raise Refused("--using and --all go with a query, and not with --picture.")
        _list(library.search_picture(options.picture, limit=options.limit), options)
        return
    batch = options.query == ["-"]
    for query in (line.rstrip("\r\n") for line in sys.stdin) if batch else [" ".join(options.query).strip()]:
        try:
            results = library.search(
                query,
                using=options.using,
                limit=options.limit,
                exhaustive=options.all,
                as_typed=options.as_typed,
            )
        except Refused as error:
            if not batch:
                raise
            status = library.status()  # Each query gets its line.
            results = Results(query, (), status.pages, status.coverage, (str(error),))
        if batch and not options.json:
            for notice in results.notices:
                note(notice)
            print("\t".join(f"{plain(hit.path)}:{hit.page}" for hit in results.hits), flush=True)
        else:
            _list(results, options)


def _list(results: Results, options: Namespace) -> None:
    (emit if options.json else output.print_results)(results)


def _similar(library: Library, options: Namespace) -> None:
    _list(library.similar(Place(Path(options.file), options.page), options.region, options.limit), options)


def _related(library: Library, options: Namespace) -> None:
    words = library.related_words(query := " ".join(options.query))
    if not words:
        note("No related words were found. They are learnt from a library of 20 pages or more.")
    _say(options, {"query": query, "words": words}, "\n".join(words))


def _show(library: Library, options: Namespace) -> None:
    from retrieval.colours import overlay

    place = Place(Path(options.file), options.page)
    heatmap = library.heatmap(place, options.query, options.using)
    try:
        overlay(library.image(place), heatmap).save(options.out, "PNG")
    except OSError as error:
        raise Refused(f"Cannot write {options.out}: {error.strerror}.") from error
    record = {"peak": heatmap.peak, "source": heatmap.source, "matches": heatmap.matches}
    _say(options, record, f"Saved {plain(options.out)} with the {heatmap.source} heatmap.")


def _status(library: Library, options: Namespace) -> None:
    if not options.file:
        status = library.status()
        emit(output.status_record(status)) if options.json else output.print_status(status)
        return
    file = library.file_status(options.file)
    verdict = styled("searchable", "good") if file.searchable else styled("not searchable", "bad")
    _say(
        options, file, f"{plain(file.path)} is {verdict}" + (f": {plain(file.reason)}" if file.reason else "")
    )
    if not options.json:
        output.print_stages(file.stages)


def _look_closer(library: Library, options: Namespace) -> None:
    library.look_closer([Place(Path(options.file), options.page) if options.page else options.file])
    _say(options, {"queued": options.file}, "It is first in line whenever indexing runs.")


def _retry(library: Library, options: Namespace) -> None:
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
    status = library.index(until=STAGES[0].name)
    emit(output.status_record(status)) if options.json else output.print_status(status)


def _config(library: Library, options: Namespace) -> None:
    if options.key:
        library.settings().require_key(options.key)
    if options.value is not None:
        if (cost := library.cost(options.key, options.value)).pages:
            note(
                f"{cost.pages:,} pages will be encoded with it, in about {duration(cost.seconds)}. "
                "Earlier results stay for 14 days."
            )
        library.configure(options.key, options.value)
    values = {key: value for key, value in library.settings().by_key().items() if options.key in (None, key)}
    shown = {
        key: plain(value if isinstance(value, str) else json.dumps(value)) for key, value in values.items()
    }
    _say(
        options,
        values,
        shown[options.key] if options.key else "\n".join(f"{key} = {text}" for key, text in shown.items()),
    )


def _never_send(library: Library, options: Namespace) -> None:
    for folder in options.folders:
        library.never_send(folder, not options.off)
    if options.moved:
        library.move_mark(*options.moved)
    if options.confirm:
        library.confirm_marks()
    status = library.status()
    for notice in status.notices:
        note(notice)
    _say(options, {"marks": status.marks}, output.marks(status) or 'Nothing is marked "never send".')


def _forget(library: Library, options: Namespace) -> None:
    # Inner folders go first, so that none is reported as kept and then purged. Outer ones take their rules along.
    folders = sorted(options.folders, key=lambda folder: -len(Path(folder).resolve().parts))
    keeping.announce_forgetting(library, folders)
    purges = [library.remove_folder(folder) for folder in folders] or [library.forget()]
    _say(options, {"purged": options.folders, "outcomes": purges}, "\n".join(map(reports.purge, purges)))


def _doctor(library: Library, options: Namespace) -> int:
    findings = library.doctor()
    lines = [
        f"{styled('ok ', 'good') if one.healthy else styled('BAD', 'bad')} {one.subject}: {plain(one.detail)}"
        for one in findings
    ]
    _say(options, {"findings": findings}, "\n".join(lines))
    return int(not all(finding.healthy for finding in findings))


def _models(library: Library, options: Namespace) -> None:
    from retrieval.encode import manage

    names = [_model_named(library, name) for name in options.names]
    if options.action in ("remove", "export", "import") and not names:
        raise Refused(
            f"`models {options.action}` needs {'a name' if options.action == 'remove' else 'an archive'}."
        )
    if options.action == "download":
        with output.progress_bars() as show:
            left_out = ("answer", *library.settings().index_offered)
            for name in names or [model.name for model in library.models() if model.role not in left_out]:
                for progress in hub.download(name):
                    show(progress)
    elif options.action == "remove":
        for name in names:
            manage.remove(name)
    elif options.action == "export":
        downloaded = [
            one.name for one in library.models() if one.present and not Path(one.name).is_absolute()
        ]
        manage.export_models(names[1:] or downloaded, Path(options.names[0]))
    elif options.action == "import":
        note("Imported " + ", ".join(manage.import_models(Path(options.names[0]))))
    models = library.models()
    lines = [
        f"{one.role:<9} {plain(one.name)}  {'on this machine' if one.present else 'not downloaded'}"
        + (f", {size(one.size)}" if one.size else "")
        for one in models
    ]
    _say(options, {"models": models}, "\n".join(lines))


def _model_named(library: Library, name: str) -> str:
    """A preset's short name stands for its model, unless several roles have such a preset."""
    meant = [choice.presets[name] for choice in library.settings().models if name in choice.presets]
    return meant[0] if len(meant) == 1 else name


def _export(library: Library, options: Namespace) -> None:
    count = library.export_results(options.archive)
    _say(options, {"exported": count}, f"Wrote {count:,} results to {plain(options.archive)}.")


def _import(library: Library, options: Namespace) -> None:
    count = library.import_results(options.archive)
    _say(
        options,
        {"imported": count},
        f"Imported {count:,} results. `pinleaf index FOLDER` matches them to your files.",
    )


def _mcp(library: Library, options: Namespace) -> None:
    from retrieval.cli.mcp_server import serve

    serve(library)


def _say(options: Namespace, record: object, text: str) -> None:
    if options.json:
        emit(record)
    elif text:
        print(text)


_COMMANDS: dict[str, Callable[[Library, Namespace], int | None]] = {
    "index": _index,
    "search": _search,
    "show": _show,
    "similar": _similar,
    "related": _related,
    "ask": asking.ask,
    "pin": keeping.pin,
    "pins": keeping.pins,
    "repin": keeping.repin,
    "unpin": keeping.unpin,
    "searches": keeping.searches,
    "status": _status,
    "look-closer": _look_closer,
    "retry": _retry,
    "unlock": unlocking.unlock,
    "config": _config,
    "never-send": _never_send,
    "forget": _forget,
    "doctor": _doctor,
    "models": _models,
    "export": _export,
    "import": _import,
    "mcp": _mcp,
}
