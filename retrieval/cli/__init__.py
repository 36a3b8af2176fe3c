"""The command line. docs/command-line.md is its contract."""

import atexit
import gc
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from retrieval.cli.grammar import COMMANDS, parser, window_parser
from retrieval.errors import AnswerFailed, ModelUnavailable, NotRead, PinleafError, Refused, TooNew, worded
from retrieval.text.display import plain

FAILED, REFUSED, NO_MODEL, TOO_NEW, INTERRUPTED = 1, 2, 3, 4, 130
_CODES = {
    Refused: REFUSED,
    NotRead: REFUSED,
    ModelUnavailable: NO_MODEL,
    AnswerFailed: NO_MODEL,
    TooNew: TOO_NEW,
}


def main(
    argv: Sequence[str], open_window: Callable[[list[Path]], int], set_menu_entry: Callable[[bool], None]
) -> int:
    # Matrices here are small, and a pool of BLAS threads would only spin beside the models.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if not argv or not (argv[0] in COMMANDS or argv[0].startswith("-")):
        return open_window(window_parser().parse_args(argv).folders)
    gc.set_threshold(50_000)  # Importing and scanning make many objects, and few cycles.
    atexit.register(gc.freeze)  # Nor are they worth collecting at the end.
    options = parser().parse_args(_with_query_kept(argv))
    try:
        if options.command == "menu-entry":
            set_menu_entry(not options.off)
            print(f"Pinleaf is {'no longer' if options.off else 'now'} in the applications menu.")
            return 0
        return _run(options)
    except PinleafError as error:
        print(f"pinleaf: {plain(str(error))}", file=sys.stderr)
        return _CODES.get(type(error), FAILED)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        print(f"pinleaf: {plain(worded(error))}", file=sys.stderr)
        return FAILED


def _run(options: Namespace) -> int:
    """Where files are about to be read, the readers start on other cores while the library is imported."""
    with ExitStack() as stack:
        if options.command == "index" and options.folders and not options.watch:
            from retrieval.indexing import readers

            stack.enter_context(readers.started_ahead())
        from retrieval.cli import commands

        return commands.run(options)


def _with_query_kept(argv: Sequence[str]) -> list[str]:
    """In a search, `-word` is the query's own syntax. A space keeps argparse from taking it for an option."""
    ours = argv[0] == "search"
    return [
        f"{word} " if ours and word[:1] == "-" and word[1:2].strip("-") and word != "-h" else word
        for word in argv
    ]
