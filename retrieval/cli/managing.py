"""The commands for settings, marks, purging, repairs and archives of results."""

import json
from argparse import Namespace
from pathlib import Path

from retrieval.cli import keeping, output
from retrieval.cli.output import note, say, styled
from retrieval.library import Library
from retrieval.text import reports
from retrieval.text.display import duration, plain


def config(library: Library, options: Namespace) -> None:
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
    say(
        options,
        values,
        shown[options.key] if options.key else "\n".join(f"{key} = {text}" for key, text in shown.items()),
    )


def never_send(library: Library, options: Namespace) -> None:
    for folder in options.folders:
        library.never_send(folder, not options.off)
    if options.moved:
        library.move_mark(*options.moved)
    if options.confirm:
        library.confirm_marks()
    status = library.status()
    for notice in status.notices:
        note(notice)
    say(options, {"marks": status.marks}, output.marks(status) or 'Nothing is marked "never send".')


def forget(library: Library, options: Namespace) -> None:
    # Inner folders go first, so that none is reported as kept and then purged. Outer ones take their rules along.
    folders = sorted(options.folders, key=lambda folder: -len(Path(folder).resolve().parts))
    keeping.announce_forgetting(library, folders)
    purges = [library.remove_folder(folder) for folder in folders] or [library.forget()]
    say(options, {"purged": options.folders, "outcomes": purges}, "\n".join(map(reports.purge, purges)))


def doctor(library: Library, options: Namespace) -> int:
    findings = library.doctor(thorough=options.thorough)
    lines = [
        f"{styled('ok ', 'good') if one.healthy else styled('BAD', 'bad')} {one.subject}: {plain(one.detail)}"
        for one in findings
    ]
    say(options, {"findings": findings}, "\n".join(lines))
    return int(not all(finding.healthy for finding in findings))


def export_results(library: Library, options: Namespace) -> None:
    count = library.export_results(options.archive)
    say(options, {"exported": count}, f"Wrote {count:,} results to {plain(options.archive)}.")


def import_results(library: Library, options: Namespace) -> None:
    count = library.import_results(options.archive)
    done = f"Imported {count:,} results. `pinleaf index FOLDER` matches them to your files."
    say(
        options,
        {"imported": count},
        done if count else "The archive holds no result that this library lacks.",
    )
