"""The commands that find and show pages."""

import sys
from argparse import Namespace
from pathlib import Path

from retrieval.cli.output import list_hits, note, say
from retrieval.drafts import require_unwatched
from retrieval.errors import Refused
from retrieval.library import Library
from retrieval.records import Place, Results
from retrieval.text.display import plain


def search(library: Library, options: Namespace) -> None:
    if options.picture is not None:
        if options.using or options.all:
            raise Refused("--using and --all go with a query, and not with --picture.")
        list_hits(options, library.search_picture(options.picture, limit=options.limit))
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
            list_hits(options, results)


def similar(library: Library, options: Namespace) -> None:
    place = Place(Path(options.file), options.page)
    list_hits(options, library.similar(place, options.region, options.limit))


def related(library: Library, options: Namespace) -> None:
    words = library.related_words(query := " ".join(options.query))
    if not words:
        note(
            "No related words were found. They are learnt for common words, in a library of 20 pages or more."
        )
    say(options, {"query": query, "words": words}, "\n".join(words))


def show(library: Library, options: Namespace) -> None:
    from retrieval.colours import overlay

    place = Place(Path(options.file), options.page)
    require_unwatched(options.out, library.settings().folders)
    heatmap = library.heatmap(place, options.query, options.using)
    try:
        overlay(library.image(place), heatmap).save(options.out, "PNG")
    except OSError as error:
        raise Refused(f"Cannot write {options.out}: {error.strerror}.") from error
    record = {"peak": heatmap.peak, "source": heatmap.source, "matches": heatmap.matches}
    say(options, record, f"Saved {plain(options.out)} with the {heatmap.source} heatmap.")
