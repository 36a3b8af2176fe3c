"""The commands for pins, boards and saved searches."""

from argparse import Namespace
from functools import partial

from retrieval.cli.output import emit, list_hits, note, say, styled
from retrieval.errors import NotRead, Refused
from retrieval.library import Library
from retrieval.library.arguments import absolute
from retrieval.records import Board, Holdings, Pin, Place
from retrieval.stages import STAGES
from retrieval.text import citing
from retrieval.text.display import plain

_QUOTED = 200


def pin(library: Library, options: Namespace) -> None:
    place = Place(absolute(options.file), options.page)
    attempt = partial(library.pin, place, options.to, options.comment or "", options.region)
    try:
        made = attempt()
    except NotRead:
        library.index(until=STAGES[0].name)
        made = attempt()
    board = library.board(options.to).name
    say(options, made, f"Pinned {citing.pin_name(made)} to “{board}” as pin {made.id}.")


def repin(library: Library, options: Namespace) -> None:
    if options.comment is None and options.to is None:
        raise Refused("Give --comment or --to.")
    changed = library.edit_pin(options.pin, comment=options.comment, to=options.to)
    if options.json:
        emit(changed)
    else:
        _print_pin(changed)


def unpin(library: Library, options: Namespace) -> None:
    library.unpin(*options.pins)
    say(options, {"removed": options.pins}, "Removed.")


def pins(library: Library, options: Namespace) -> None:
    name = options.board
    if options.export or options.take:
        if name is not None or options.pdf or options.markdown:
            raise Refused("--export and --import carry everything that is kept, and take no board.")
        _carry(library, options)
        return
    if options.delete or options.rename is not None:
        if name is None or options.pdf or options.markdown:
            raise Refused("--rename and --delete take a board's name, and nothing else.")
        if options.delete:
            library.delete_board(name)
            say(options, {"deleted": name}, "Deleted.")
            return
        library.rename_board(name, options.rename)
        name = options.rename
    boards = library.boards() if name is None else [library.board(name)]
    if options.pdf or options.markdown:
        _export(library, boards, options)
    for board in boards:
        if options.json:
            emit(board)
        elif not (options.pdf or options.markdown):
            _print_board(board)
    if not boards:
        note("There are no boards. Start one with: pinleaf pin FILE --page N --to BOARD")


def searches(library: Library, options: Namespace) -> None:
    if options.name is None and (options.save is not None or options.delete):
        raise Refused("Name the search.")
    if options.save is not None:
        library.save_search(options.name, options.save, using=options.using)
    elif options.delete:
        library.delete_search(options.name)
    elif options.name is not None:
        _run_saved(library, options)
        return
    for search in library.saved_searches():
        say(options, search, f"{styled(search.name, 'bold')}  {plain(search.query)}")


def announce_forgetting(library: Library, folders: list[str]) -> None:
    for folder in folders:
        if warning := citing.forgetting(library.kept_from(folder)):
            note(f"Forgetting {folder}. {warning}")


def _run_saved(library: Library, options: Namespace) -> None:
    for saved in library.saved_searches():
        if saved.name.casefold() == options.name.casefold():
            using = options.using or saved.using
            results = library.search(
                saved.query, using=using, limit=options.limit, exhaustive=saved.exhaustive
            )
            list_hits(options, results)
            return
    raise Refused(f"There is no saved search named “{plain(options.name)}”.")


def _carry(library: Library, options: Namespace) -> None:
    count: Holdings = (
        library.import_kept(options.take) if options.take else library.export_kept(options.export)
    )
    if options.json:
        emit(count)
    elif options.take:
        print(f"Imported {citing.holdings(count) or 'nothing new'}.")
    else:
        print(f"Wrote {citing.holdings(count) or 'no pins'} to {plain(options.export)}.")


def _export(library: Library, boards: list[Board], options: Namespace) -> None:
    if not boards:
        raise Refused("There is no board to export.")
    name = None if boards[1:] else boards[0].name
    for out, export, lack in (
        (options.pdf, library.export_board_pdf, "Left out"),
        (options.markdown, library.export_board_markdown, "No picture of"),
    ):
        if out:
            for missing in export(name, out):
                note(f"{lack} {citing.pin_name(missing)}. {citing.ABSENCES.get(missing.state, '')}")
            if not options.json:
                print(f"Saved {plain(out)}.")


def _print_board(board: Board) -> None:
    print(styled(board.name, "bold") + ("" if board.pins else "  no pins"))
    for one in board.pins:
        _print_pin(one)


def _print_pin(one: Pin) -> None:
    where = f"{plain(one.path)}  p. {one.page}" if one.path else ""
    absence = styled(citing.ABSENCES[one.state], "bad") if one.state in citing.ABSENCES else ""
    print(f"{one.id:>5}", *filter(None, (where, absence)), sep="  ")
    if one.quote:
        quote = plain(" ".join(one.quote.split()))
        print(styled(f"       “{quote[:_QUOTED]}{'…' if quote[_QUOTED:] else ''}”", "dim"))
    for line in one.comment.splitlines():
        print(f"       {plain(line)}")
