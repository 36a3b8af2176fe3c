"""The YAML at the top of a note."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from retrieval.read import titles
from retrieval.read.flowing.blocks import Block, Content

_FENCED = re.compile(
    r"\s*+---[ \t]*\n(?=(?:#[^\n]*\n)*+[^\s:][^\n:]*:|---)(.{0,20000}?)^(?:---|\.\.\.)[ \t]*$",
    re.DOTALL | re.MULTILINE,
)
_KEY = re.compile(r"^([^\s:#-][^\n:]*):", re.MULTILINE)
_SIMPLE = re.compile(r""" +(?:(\w[\w ./()+,'?-]*)|'([\w ./()+,:?-]*)'|"([\w ./()+,:'?-]*)") *\n+""")
"""Most values are one line with nothing that YAML takes for syntax, and asking it costs far more."""
_BOOKKEEPING = {"id", "uid", "created", "updated", "modified", "cssclass", "cssclasses", "layout", "publish"}
_MOST_BRACKETS = 500
_SWALLOWED = re.compile(r"(?<= )(?=[#!&]\w)")
"""YAML would take "#sea" for a comment, "!urgent" for a type and "&co" for an anchor, and drop each."""
_SHIELD = "\u2060"


def split(text: str) -> tuple[Content, str]:
    """The front matter, and the text with blank lines in its place.

    Each key is parsed by itself, so that a broken one is kept as it was typed and spoils no other.
    """
    fenced = _FENCED.match(text)
    if not fenced:
        return Content([]), text
    blocks: list[Block] = []
    values = {}
    lead, *entries = _KEY.split(fenced[1])
    line = 1 + text.count("\n", 0, fenced.start(1)) + lead.count("\n")
    for key, typed in zip(entries[::2], entries[1::2], strict=True):
        name = key.strip().lower()
        values[name] = found = _values(typed)
        if name == "title":
            blocks.insert(0, Block("heading", " ".join(found), line, 0))
        elif found and name not in _BOOKKEEPING:
            blocks.append(Block("property", f"{key}: {', '.join(found)}", line))
        line += typed.count("\n")
    tags = [
        tag
        for key in ("tags", "tag")
        for value in values.get(key, [])
        for tag in re.findall(r"[^\s,#]+", value)
    ]
    content = replace(described(values, blocks), tags=tuple(tags))
    return content, "\n" * fenced[0].count("\n") + text[fenced.end() :]


def described(values: Mapping[str, list[str]], blocks: list[Block]) -> Content:
    """From a note's properties, by their names in lower case."""

    def given(*names: str) -> list[str]:
        return [value for name in names for value in values.get(name, [])]

    authors = (re.sub(r"^- name: |[\[\]]", "", name) for name in given("author", "authors"))
    days = map(titles.day, given("date", "published", "created", "date created"))
    return Content(
        blocks,
        " ".join(given("title")),
        aliases=tuple(given("aliases", "alias")),
        author=", ".join(authors),
        date=next(filter(None, days), ""),
    )


def _values(typed: str) -> list[str]:
    if simple := _SIMPLE.fullmatch(typed):
        words = simple[simple.lastindex or 0].split()
        return [" ".join(words)] if words else []
    import yaml

    parsed: Any = None
    if sum(map(typed.count, "[{-?")) < _MOST_BRACKETS:  # The C parser recurses without a limit.
        try:
            # Every scalar stays the text that was typed: "no" is not False, and 1.10 is not 1.1.
            loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
            parsed = yaml.load(f"key:{_SWALLOWED.sub(_SHIELD, typed)}", loader)["key"]
        except (yaml.YAMLError, TypeError, KeyError):
            parsed = None
    items = parsed if isinstance(parsed, list) else [parsed]
    texts = items if all(isinstance(item, str) for item in items) else [typed]
    return [" ".join(item.replace(_SHIELD, "").split()) for item in texts if item.strip()]
