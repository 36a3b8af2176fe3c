"""Org notes, line by line. Source blocks are shown and never run, and includes are never followed."""

import re
from collections.abc import Iterator
from pathlib import Path

from retrieval.read import titles
from retrieval.read.decoding import note_text
from retrieval.read.flowing import embeds
from retrieval.read.flowing.blocks import Block, Blocks, Content, Kind, Runs, link_to
from retrieval.read.flowing.flow import Note

_HEADING = re.compile(r"(\*+) +(.*)")
_TAGS = re.compile(r":(?:[\w@#%]++:)++")
_PROPERTY = re.compile(r"\s*+(?:#\+|:)([\w-]++):(?:\s++(.*)|$)")
_ITEM = re.compile(r"(\s*+)([-+*]|\d++[.)]) +(.*)")
_BEGIN = re.compile(r"\s*+#\+begin_(src|example|export)", re.IGNORECASE)
_FRAME = re.compile(r"\s*+(#\+(begin|end)_|\|-[-+| ]*+$|-{5,}$)", re.IGNORECASE)
_INLINE = re.compile(
    r"\[\[([^\[\]\n]{1,500})\](?:\[([^\[\]]{1,500})\])?\]"
    r"|(?<![^\s(\"'])([*/=~+])(\S(?:[^\t\n]{0,200}?\S)??)\3(?![^\s.,;:!?)\"'-])"
)
_STYLES = {"*": "b", "/": "i", "=": "code", "~": "code", "+": "s"}
_DESCRIBING = ("title", "filetags", "tags", "roam_aliases", "author", "date")
_BOXES = {"[ ] ": "☐", "[X] ": "☑", "[x] ": "☑"}
_BOOKKEEPING = {"id", "custom_id", "startup", "options", "results"}


class Org(Note):
    def parse(self, path: Path, legacy_encoding: str) -> Content:
        lines = note_text(path, legacy_encoding).split("\n")
        found: dict[str, list[str]] = {name: [] for name in _DESCRIBING}
        blocks = Blocks(_blocks(lines, found)).all
        tags = re.findall(r"[^\s:,{}\[\]]+", " ".join(found["filetags"] + found["tags"]))
        aliases = (
            quoted or bare for quoted, bare in re.findall(r'"([^"]+)"|(\S+)', " ".join(found["roam_aliases"]))
        )
        title, author, date = (" ".join(found[name]) for name in ("title", "author", "date"))
        return Content(blocks, title, tuple(tags), tuple(aliases), author=author, date=titles.day(date))


def _blocks(lines: list[str], found: dict[str, list[str]]) -> Iterator[Block]:
    """Adds to `found` the values of the properties that it names; headings' tags count as the file's."""
    at = 0
    while at < len(lines):
        line, start = lines[at].rstrip(), at + 1
        at += 1
        if heading := _HEADING.match(line):
            if _TAGS.fullmatch(tags := line.split()[-1]):
                found["filetags"].append(tags)
            yield _block("heading", heading[2], start, len(heading[1]))
        elif _BEGIN.match(line):
            while at < len(lines) and not lines[at].lstrip().lower().startswith("#+end_"):
                at += 1
            yield Block("code", "\n".join(lines[start:at]).rstrip(), start + 1)
        elif entry := _PROPERTY.match(line):
            name, value = entry[1].lower(), entry[2]
            if value and name not in _BOOKKEEPING:
                found.get(name, []).append(value)
                yield (
                    Block("heading", value, start)
                    if name == "title"
                    else Block("property", f"{name}: {value}", start)
                )
        elif not line or _FRAME.match(line):
            continue
        elif line.lstrip().startswith("|"):
            yield _block(
                "row", "\t".join(" ".join(cell.split()) for cell in line.strip()[1:].split("|")), start
            )
        else:
            while at < len(lines) and _continues(lines[at]):
                at += 1
            item = _ITEM.match(line)
            text = "\n".join(part.strip() for part in [item[3] if item else line, *lines[start:at]])
            if item:
                marker = item[2] if item[2][0].isdigit() else "•"
                if text[:4] in _BOXES:
                    marker, text = _BOXES[text[:4]], text[4:]
                yield _block("text", text, start, len(item[1]) // 2 + 1, marker)
            else:
                yield _block("text", text, start)


def _continues(line: str) -> bool:
    starts_another = any(pattern.match(line) for pattern in (_HEADING, _PROPERTY, _ITEM, _FRAME))
    return line.strip()[:1] not in ("", "|") and not starts_another


def _block(kind: Kind, text: str, line: int, level: int = 0, marker: str = "") -> Block:
    runs, end = Runs(), 0
    for match in _INLINE.finditer(text):
        runs.add(text[end : match.start()])
        address, label, sign, styled = match.groups()
        runs.add(styled or label or address, _STYLES[sign] if sign else link_to(address))
        if address and not label:
            embeds.mark(runs, runs.length - len(address), address)
        end = match.end()
    runs.add(text[end:])
    return runs.block(kind, line, level, marker)
