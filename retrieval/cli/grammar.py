"""The commands, their options and their help."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import Any

COMMANDS = {
    "index": (
        "add folders and bring the index up to date",
        "index ~/Papers ~/Notes",
        "index --until keyword",
        "index --watch",
    ),
    "search": (
        "find pages",
        "search 'heat pump noise'",
        """search '"exact phrase" -draft type:pdf after:2025'""",
        "search --picture photo.jpg",
        "search - --json < queries.txt",
    ),
    "show": ("save a page with its heatmap", "show paper.pdf --page 3 --query 'error bars' --out page.png"),
    "similar": (
        "find pages like a page, or like part of one",
        "similar paper.pdf --page 3",
        "similar paper.pdf --page 3 --region 0,0.5,1,1",
    ),
    "related": ("list words that your library uses like these", "related compressor"),
    "ask": (
        "put a question and the best pages to a multimodal model",
        "ask 'How loud is the heat pump?'",
        "ask --summarise manual.pdf",
    ),
    "pin": (
        "pin a page, or a region of it, to a board",
        "pin paper.pdf --page 3 --to 'Heat pumps'",
        "pin paper.pdf --page 3 --to 'Heat pumps' --region 0,0.5,1,1 --comment 'Check the units'",
    ),
    "pins": (
        "list, export, rename or delete boards",
        "pins",
        "pins 'Heat pumps' --pdf pumps.pdf",
        "pins --export kept.json",
    ),
    "repin": ("change a pin's comment or board", "repin 12 --comment 'Outdated' --to Archive"),
    "unpin": ("remove pins", "unpin 12 13"),
    "searches": (
        "list, run, save or delete saved searches",
        "searches Bills --save 'invoice type:pdf'",
        "searches Bills",
    ),
    "status": (
        "say how far indexing has come, or why a file is or is not found",
        "status",
        "status ~/Papers/scan.pdf",
    ),
    "look-closer": (
        "put a file or page at the front of indexing",
        "look-closer deck.pdf",
        "look-closer paper.pdf --page 3",
    ),
    "retry": ("try problem files again; with none named, all of them", "retry", "retry ~/Papers/scan.pdf"),
    "unlock": (
        "give the password of locked PDFs, or take it back",
        "unlock ~/Papers/statement.pdf",
        "unlock --off ~/Papers/statement.pdf",
    ),
    "config": (
        "show or change settings",
        "config",
        "config device cpu",
        "config semantic.model multilingual",
    ),
    "never-send": (
        "mark folders whose pages must stay on this machine, lift marks, or list them",
        "never-send ~/Papers/Medical",
        "never-send --off ~/Papers/Medical",
        "never-send",
    ),
    "forget": (
        "purge folders from the index, pins and conversations; with none, purge what is kept for deleted files",
        "forget ~/Old",
        "forget",
    ),
    "doctor": ("check the index, device and models, and repair what can be", "doctor"),
    "models": (
        "list, download, remove, export or import models",
        "models",
        "models download",
        "models export models.zip",
    ),
    "export": ("write all computed results to an archive", "export results.zip"),
    "import": ("take computed results from an archive", "import results.zip"),
    "mcp": ("serve search and pages to an MCP client on standard input and output", "mcp", "mcp --entry"),
    "menu-entry": ("put this copy of Pinleaf in the applications menu", "menu-entry", "menu-entry --off"),
    "completion": (
        "print a script that completes commands in your shell",
        "completion bash >> ~/.bash_completion",
    ),
}
_FILE, _FOLDER = (
    {"bash": "_shtab_compgen_files", "zsh": "_files"},
    {"bash": "_shtab_compgen_dirs", "zsh": "_files -/"},
)


def window_parser() -> argparse.ArgumentParser:
    window = argparse.ArgumentParser("pinleaf", usage="pinleaf [FOLDER...] | pinleaf COMMAND ...")
    window.add_argument("folders", nargs="*", type=_folder)
    return window


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        "pinleaf",
        usage="pinleaf [FOLDER...] | pinleaf COMMAND ...",
        description="Finds the right page in your own documents. Without a command it opens the window.",
        epilog="Exit codes: 0 done, 1 failed, 2 refused, 3 model unavailable, 4 data too new, 130 interrupted.",
    )
    top.add_argument("--version", action=_Version, nargs=0, help="print the version")
    choices = top.add_subparsers(dest="command", metavar="COMMAND", required=True, prog="pinleaf")
    commands = {}
    for name, (summary, *examples) in COMMANDS.items():
        commands[name] = choices.add_parser(
            name,
            help=summary,
            description=summary[0].upper() + summary[1:] + ".",
            epilog="examples:\n" + "\n".join(f"  pinleaf {example}" for example in examples),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    def add(names: str, *flags: str, complete: object = None, **options: Any) -> None:
        for name in names.split():
            action: Any = commands[name].add_argument(*flags, **options)
            if complete:
                action.complete = complete

    add("index forget never-send", "folders", nargs="*", metavar="FOLDER", complete=_FOLDER)
    add(
        "never-send",
        "--off",
        action="store_true",
        help="lift the marks, or let go of files that were moved out",
    )
    add("never-send", "--moved", nargs=2, metavar=("OLD", "NEW"), help="say where a marked folder is now")
    add("never-send", "--confirm", action="store_true", help="after damage, say that the marks are complete")
    add("index", "--until", choices=_Stages(), metavar="STAGE", help="the last stage to run: %(choices)s")
    add("doctor", "--thorough", action="store_true", help="also check each word, and try the page model")
    add("index", "--watch", action="store_true", help="go on, following changes")
    sought = commands["search"].add_mutually_exclusive_group(required=True)
    sought.add_argument("query", nargs="*", default=[], metavar="QUERY", help="- reads one query a line")
    picture: Any = sought.add_argument("--picture", metavar="FILE", help="a screenshot or photo of the page")
    picture.complete = _FILE
    add("related", "query", nargs="+", metavar="TEXT")
    asked = commands["ask"].add_mutually_exclusive_group(required=True)
    asked.add_argument("query", nargs="*", default=[], metavar="TEXT", help="it may hold a search's filters")
    document: Any = asked.add_argument("--summarise", metavar="FILE", help="a whole document, in steps")
    document.complete = _FILE
    add("ask", "--board", metavar="BOARD", help="keep to its pinned pages")
    add("show similar look-closer", "file", metavar="FILE", complete=_FILE)
    add("show similar", "--page", type=int, required=True, metavar="N", help="counted from 1")
    add("retry", "files", nargs="*", metavar="FILE", help="a folder stands for those in it", complete=_FILE)
    add("unlock", "files", nargs="+", metavar="FILE", complete=_FILE)
    add("unlock", "--off", action="store_true", help="erase the password and the text")
    add("look-closer", "--page", type=int, metavar="N", help="counted from 1")
    add("show", "--query", required=True)
    add("show", "--out", type=Path, required=True, metavar="PNG", complete=_FILE)
    add(
        "search searches show",
        "--using",
        type=lambda text: text.split(","),
        metavar="RANKERS",
        help="stages that rank, with commas between",
    )
    add(
        "search searches similar",
        "--limit",
        type=int,
        default=10,
        metavar="N",
        help="hits to list (default 10)",
    )
    add("search", "--all", action="store_true", help="list every page with an exact match")
    add("search", "--as-typed", action="store_true", help="do not correct misspelt words")
    add(
        "similar", "--region", type=_region, metavar="L,T,R,B", help="fractions of the page from its top left"
    )
    add("pin", "file", metavar="FILE", complete=_FILE)
    add("pin", "--page", type=int, required=True, metavar="N", help="counted from 1")
    add("pin", "--to", required=True, metavar="BOARD", help="it is made if there is none")
    add("pin", "--region", type=_region, metavar="L,T,R,B", help="fractions of the page from its top left")
    add("repin", "pin", type=int, metavar="PIN", help="its number, as `pins` lists it")
    add("repin", "--to", metavar="BOARD")
    add("pin repin", "--comment", metavar="TEXT")
    add("unpin", "pins", type=int, nargs="+", metavar="PIN", help="their numbers, as `pins` lists them")
    add("pins", "board", nargs="?", metavar="BOARD")
    add("pins", "--pdf", type=Path, metavar="OUT", help="write its pages as one PDF", complete=_FILE)
    add("pins", "--markdown", type=Path, metavar="OUT", help="write it with its pictures", complete=_FILE)
    change = commands["pins"].add_mutually_exclusive_group()
    change.add_argument("--rename", metavar="NAME")
    change.add_argument("--delete", action="store_true", help="with its pins and their comments")
    change.add_argument("--export", metavar="FILE", help="write every board, saved search and conversation")
    change.add_argument("--import", dest="take", metavar="FILE", help="add those of an export")
    add("searches", "name", nargs="?", metavar="NAME", help="the one to run, save or delete")
    add("searches", "--save", metavar="QUERY")
    add("searches", "--delete", action="store_true")
    add("status", "file", nargs="?", metavar="FILE", complete=_FILE)
    add("config", "key", nargs="?", metavar="KEY")
    add("config", "value", nargs="?", metavar="VALUE")
    add(
        "models",
        "action",
        nargs="?",
        default="list",
        choices=("list", "download", "remove", "export", "import"),
    )
    add(
        "models",
        "names",
        nargs="*",
        metavar="NAME",
        help="models, by default those in use; export and import take an archive first",
    )
    add("export import", "archive", type=Path, metavar="ARCHIVE", complete=_FILE)
    add("mcp", "--entry", action="store_true", help="print what a client's settings need to start this copy")
    add("menu-entry", "--off", action="store_true", help="take it out, and no longer start at login")
    add("completion", "shell", choices=("bash", "zsh", "fish", "tcsh"))
    add(
        " ".join(COMMANDS.keys() - {"mcp", "menu-entry", "completion"}),
        "--json",
        action="store_true",
        help="one JSON object a line",
    )
    return top


class _Stages:
    """Their names, looked up only if they are needed: importing the stages would slow every command."""

    def __iter__(self) -> Iterator[str]:
        from retrieval.stages import STAGES

        return (stage.name for stage in STAGES)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any) -> None:
        from importlib.metadata import version

        print(f"pinleaf {version('pinleaf')}")
        parser.exit()


def _folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text!r} is neither a folder nor a command; see pinleaf --help")
    return Path(text).absolute()


def _region(text: str) -> tuple[float, ...]:
    left, top, right, bottom = map(float, text.split(","))
    return left, top, right, bottom
