"""The `ask` command."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack

from retrieval.cli import output
from retrieval.cli.output import emit, note, styled
from retrieval.library import Library
from retrieval.records import Answer, Check, Download, Outgoing, Progress
from retrieval.text import answers
from retrieval.text.display import plain


def ask(library: Library, options: Namespace) -> None:
    with ExitStack() as downloading:
        pieces = _pieces(library, options)
        show = downloading.enter_context(output.progress_bars())
        for piece in pieces:
            if isinstance(piece, Download):
                show(piece)
            elif isinstance(piece, Progress):
                downloading.close()
                note(f"Step {piece.done + 1} of {piece.total}")
            elif isinstance(piece, Answer):
                for notice in piece.notices:
                    note(notice)
                if options.json:
                    fields = ("pages", "citations", "notices", "uncited", "text_only")
                    emit({"answer": piece.text} | {name: getattr(piece, name) for name in fields})
                else:
                    _print_checks(piece, every_page=not options.summarise)
            elif not options.json:
                downloading.close()
                print("\n".join(map(plain, piece.split("\n"))), end="", flush=True)


def _pieces(library: Library, options: Namespace) -> Iterator[Download | Progress | str | Answer]:
    if options.summarise:
        outgoing = _announced(library.outgoing_summary(options.summarise))
        return library.summarise(options.summarise, (*outgoing.pages, *outgoing.withheld))
    question = " ".join(options.query)
    outgoing = _announced(
        library.outgoing(question, within=library.board(options.board).places if options.board else "")
    )
    return library.ask(question, (*outgoing.pages, *outgoing.withheld))


def _announced(outgoing: Outgoing) -> Outgoing:
    for place in outgoing.pages if outgoing.leaves_machine else ():
        note(f"Sending page {place.page} of {place.path} to {outgoing.destination}")
    return outgoing


def _print_checks(answer: Answer, every_page: bool) -> None:
    print("\n")
    for number in range(1, len(answer.pages) + 1) if every_page else answers.cited_numbers(answer):
        place = answer.pages[number - 1]
        print(
            f"[{number}] {plain(place.path)}  p. {place.page}"
            + ("  (text only)" if place in answer.text_only else "")
        )
    print(f"\n{answers.tally(answer)}.")
    for fact, remark in answers.remarks(answer):
        print(styled(remark, "bad" if fact.check is Check.NOT_FOUND else "dim"))
    for citation in answer.citations:
        written = plain(answer.text[slice(*citation.span)])
        if not citation.place:
            print(styled(f"{written} names a page that was not sent.", "bad"))
        elif citation.named:
            print(f"{written}: the claim is {answers.redirection(answer, citation)} instead.")
