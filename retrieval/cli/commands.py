"""Runs the function for a command. Each returns its exit code, or None for 0."""

import json
import signal
import sys
from argparse import Namespace
from collections.abc import Callable

from retrieval.cli import asking, grammar, indexing, keeping, managing, models, searching, unlocking
from retrieval.cli.output import note
from retrieval.library import Library
from retrieval.process import program
from retrieval.text import reports

_SILENT_ON_DAMAGE = ("show", "related", "ask", "look-closer", "export")
"""These use the catalog, and list no notices of their own."""


def run(options: Namespace) -> int:
    if options.command == "completion":
        import shtab

        print(shtab.complete(grammar.parser(), options.shell))
        return 0
    if options.command == "mcp" and options.entry:
        command, *arguments = program.command()
        print(json.dumps({"mcpServers": {"pinleaf": {"command": command, "args": [*arguments, "mcp"]}}}))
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


def _mcp(library: Library, options: Namespace) -> None:
    from retrieval.cli.mcp_server import serve

    serve(library)


_COMMANDS: dict[str, Callable[[Library, Namespace], int | None]] = {
    "index": indexing.index,
    "search": searching.search,
    "show": searching.show,
    "similar": searching.similar,
    "related": searching.related,
    "ask": asking.ask,
    "pin": keeping.pin,
    "pins": keeping.pins,
    "repin": keeping.repin,
    "unpin": keeping.unpin,
    "searches": keeping.searches,
    "status": indexing.status,
    "look-closer": indexing.look_closer,
    "retry": indexing.retry,
    "unlock": unlocking.unlock,
    "config": managing.config,
    "never-send": managing.never_send,
    "forget": managing.forget,
    "doctor": managing.doctor,
    "models": models.models,
    "export": managing.export_results,
    "import": managing.import_results,
    "mcp": _mcp,
}
