"""The command line. docs/command-line.md is its contract."""

import os
import sys
from collections.abc import Callable, Sequence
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


def main(argv: Sequence[str], open_window: Callable[[list[Path]], int]) -> int:
    # Matrices here are small, and a pool of BLAS threads would only spin beside the models.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if not argv or not (argv[0] in COMMANDS or argv[0].startswith("-")):
        return open_window(window_parser().parse_args(argv).folders)
    options = parser().parse_args(_with_query_kept(argv))
    from retrieval.cli import commands

    try:
        return commands.run(options)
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


def _with_query_kept(argv: Sequence[str]) -> list[str]:
    """In a search, `-word` is the query's own syntax. A space keeps argparse from taking it for an option."""
    ours = argv[0] == "search"
    return [
        f"{word} " if ours and word[:1] == "-" and word[1:2].strip("-") and word != "-h" else word
        for word in argv
    ]
