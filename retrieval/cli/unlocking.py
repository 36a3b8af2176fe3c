"""The command for locked PDFs."""

import getpass
import sys
from argparse import Namespace

from retrieval.cli.output import emit, note
from retrieval.errors import Refused
from retrieval.library import Library
from retrieval.text import reports
from retrieval.text.display import plain


def unlock(library: Library, options: Namespace) -> int:
    """One password is tried on all the files. It is never an argument, which other users could see."""
    from retrieval.stages import STAGES

    password, done = "", []
    if not options.off:
        note(reports.UNLOCKING)
        password = getpass.getpass() if sys.stdin.isatty() else sys.stdin.readline().rstrip("\r\n")
        if not password:
            raise Refused("No password was given.")
    for file in options.files:
        try:
            library.lock(file) if options.off else library.unlock(file, password)
            done.append(file)
        except Refused as error:
            note(str(error))
    if done:
        library.index(until=STAGES[0].name)
    if options.json:
        emit({"locked" if options.off else "unlocked": done})
    else:
        outcome = "is locked again: its password and text are erased" if options.off else "is unlocked"
        print("".join(f"{plain(file)} {outcome}.\n" for file in done), end="")
    return 0 if len(done) == len(options.files) else 2
