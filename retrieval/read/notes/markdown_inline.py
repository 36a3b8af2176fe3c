"""The inside of a Markdown paragraph: styles, links, pictures, maths, and the HTML that stands in for them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import pyromark

from retrieval.read import payloads
from retrieval.read.flowing import embeds
from retrieval.read.flowing.blocks import Runs, link_to
from retrieval.read.notes.markdown_blocks import WIKILINK

References = Mapping[str, str]
"""The address that each name stands for."""
_Aside = tuple[str, str, str]
"""What pulldown-cmark is not shown: its kind, its content, and all of it as it was typed."""

_SYNTAX = re.compile(r"[*_`\[<&~\\$]|  \n|==|\^\^")
_LONGEST_STYLED = 20_000
"""Some inline syntax takes quadratic time, so a longer paragraph is shown as it was typed."""
_SPACED_PICTURE = re.compile(r"!\[[^\[\]]{0,300}\]\(([^()]{1,300})\)")
"""Markdown allows no spaces in an address, but editors write them."""
_TAG = re.compile(r"<(/?)([A-Za-z][\w-]*)")
_STYLES = {
    **{tag: tag for tag in ("a", "b", "i", "s", "u", "mark", "sub", "sup", "code")},
    "strong": "b",
    "em": "i",
    "cite": "i",
    "del": "s",
    "strike": "s",
    "ins": "u",
    "kbd": "code",
    "tt": "code",
    **dict.fromkeys(("span", "font", "small", "big", "abbr", "q", "time", "var", "samp", "dfn"), ""),
    **dict.fromkeys(("acronym", "bdi", "bdo", "data", "label", "nobr", "ruby", "rb"), ""),
}
_APART = {
    "p",
    "div",
    "center",
    "summary",
    "details",
    "figure",
    "figcaption",
    "blockquote",
    "h1",
    "h2",
    "h3",
    "h4",
}
_APART |= {"table", "thead", "tbody", "tr", "th", "td", "ul", "ol", "li"}
_KNOWN = {*_STYLES, *_APART, "br", "wbr", "img"}
_SVG = re.compile(payloads.SVG)
_DEFINITION = re.compile(r"^ {0,3}\[([^\[\]\n^]{1,300})\]: *<?([^\s<>]+)>?(?: +[\"'(].*)? *$", re.MULTILINE)
_EXTENDED = rf"""(?P<kept>\\. | (?P<ticks>`++)(?:.*?(?<!`)(?P=ticks)(?!`))? | ~~++
        | \]\((?:<[^<>\n]*+>|[^()\s]++(?=\)|\ +["'])) | <(?:[A-Za-z][\w+.-]{{1,31}}:|[\w.+-]++@)[^\s<>]*+>
        | </?(?i:{"|".join(sorted(_KNOWN))})(?![\w-])(?:"[^"]*+"|'[^']*+'|[^<>])*+>)
    | <(?i:rt)>(?P<reading>[^<\n]{{0,200}})</(?i:rt)> | (?P<unshown><(?i:rp)>[^<\n]{{0,200}}</(?i:rp)>)
    | (?P<drawing>(?-x:{payloads.SVG}))
    | \$\$(?P<formula>\s*+[^$]++)\$\$ | (?<!\d)\$(?P<maths>(?!\s)(?:\\.|[^$\\])++)(?<!\s)\$(?!\d)
    | (?<![A-Za-z0-9=^])(?P<mark>==|\^\^)(?P<highlight>(?![\s=^])(?:[^`]|`[^`]*+`){{1,2000}}?)
        (?<![\s=^\\])(?P=mark)(?![=^])
    | (?P<literal>[<~])"""
"""Where Pinleaf's Markdown differs from pulldown-cmark's. Code, addresses and known tags are kept as they are."""
_MAY_BE_EXTENDED = ("<", "$", "~", "==", "^^")
_ASIDE = "<aside-"
_BLANK_LINE, _MAY_START_BLOCK = re.compile(r"\n[ \t]*(?![^\n])"), re.compile(r"\n(?![^\W\d_])")
_LEAD = "x "
_CONTROL = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f]")
_EMPHASES = {"Emphasis": "i", "Strong": "b", "Strikethrough": "s"}
_OPTIONS = pyromark.Options.ENABLE_STRIKETHROUGH
_PARSER = pyromark.Markdown(options=_OPTIONS)


def references_in(markdown: str) -> References:
    """What `[label][name]` leads to. Some editors also define each wikilink, which stays one."""
    defined = _DEFINITION.findall(markdown) if "]:" in markdown else []
    wikilinks = {link[0].strip("![]") for link in WIKILINK.finditer(markdown if defined else "")}
    return {_label(name): address for name, address in reversed(defined) if name not in wikilinks}


def add(typed: str, runs: Runs, references: References) -> None:
    if len(typed) > _LONGEST_STYLED:
        runs.add(_SVG.sub(lambda drawing: _breaks(drawing[0]) or " ", typed))
        return
    if not _SYNTAX.search(typed):
        runs.add(typed)
        return
    asides: list[_Aside] = []
    if any(sign in typed for sign in _MAY_BE_EXTENDED):
        typed = _in_common_mark(typed, asides)
    events = _events(typed, references)
    pairs = _pairs(events) if "<" in typed else {}
    opened: list[tuple[int, str]] = []
    starts: dict[int, int] = {}
    numbered = enumerate(events)
    for at, event in numbered:
        if isinstance(event, str):
            runs.add("\n", "br" if event == "HardBreak" else "")
            continue
        ((kind, value),) = event.items()
        if kind == "Text":
            _text(value, runs)
        elif kind == "Code":
            runs.add(value.replace(" \t", " "), "code")
        elif kind == "InlineHtml" and at in pairs:
            if _name(value) in _APART and runs.last.strip():
                runs.add(" ")
            runs.add(_breaks(value))
            starts[at] = runs.length
            if pairs[at] < at and (style := _style(events[pairs[at]]["InlineHtml"])):
                runs.mark(starts[pairs[at]], style)
        elif kind == "InlineHtml":
            _lone_tag(value, runs, asides)
        elif kind == "Start" and "Image" in value:
            _picture(value["Image"]["dest_url"], _description(numbered, asides), runs)
        elif kind == "Start":
            opened.append((runs.length, _link(value["Link"]) if "Link" in value else _EMPHASES[value]))
        else:
            start, style = opened.pop()
            if style:
                runs.mark(start, style)


def _label(name: str) -> str:
    return " ".join(name.split()).casefold()


def _breaks(typed: str) -> str:
    """Its line breaks stay, to keep later lines' numbers."""
    return "\n" * typed.count("\n")


def _in_common_mark(typed: str, asides: list[_Aside]) -> str:
    """Other tags than the known ones, and comments, become text like that around them."""

    def rewritten(found: re.Match[str]) -> str:
        match kind := found.lastgroup or "":
            case "kept":
                return found[0]
            case "literal":
                return f"\\{found[0]}"
            case "highlight":
                return f"<mark>{_in_common_mark(found[kind], asides)}</mark>"
        asides.append((kind, found[kind], found[0]))
        return f"{_ASIDE}{len(asides) - 1}>"

    return re.sub(_EXTENDED, rewritten, typed, flags=re.VERBOSE | re.DOTALL)


def _events(typed: str, references: References) -> list[Any]:
    """A lead and indents keep its lines from being taken for any other block than one paragraph."""

    def defined(link: Any) -> tuple[str, str] | None:
        address = references.get(_label(link["reference"]))
        return (address, "") if address else None

    parser = pyromark.Markdown(options=_OPTIONS, broken_link_callback=defined) if references else _PARSER
    if "\n" in typed:
        typed = _MAY_START_BLOCK.sub("\n\t", _BLANK_LINE.sub("&#10;", typed))
    events: list[Any] = list(parser.events(_LEAD + typed))
    events[1]["Text"] = events[1]["Text"][len(_LEAD) :]
    for event in events if "&#" in typed else ():
        if "Text" in event:
            event["Text"] = _CONTROL.sub("\ufffd", event["Text"])
    return events[1:-1]


def _pairs(events: Sequence[Any]) -> dict[int, int]:
    """From each tag to the other of its pair. One that is never closed stays text."""
    pairs = {}
    opened: dict[str, list[int]] = {}
    for at, event in enumerate(events):
        if "InlineHtml" in event and ((name := _name(event["InlineHtml"])) in _STYLES or name in _APART):
            waiting = opened.setdefault(name, [])
            if not event["InlineHtml"].startswith("</"):
                waiting.append(at)
            elif waiting:
                pairs[at] = waiting.pop()
                pairs[pairs[at]] = at
    return pairs


def _name(tag: str) -> str:
    found = _TAG.match(tag)
    return found[2].lower() if found else ""


def _link(link: Mapping[str, str]) -> str:
    address = link["dest_url"]
    return address and link_to(f"mailto:{address}" if link["link_type"] == "Email" else address)


def _style(opening: str) -> str:
    if _name(opening) == "a":
        address = _attributes(opening).get("href")
        return link_to(address) if address else ""
    return _STYLES.get(_name(opening), "")


def _attributes(tag: str) -> Mapping[str, str]:
    from retrieval.read.flowing.html_events import Events, StartTag

    starts = (event for event in Events(tag.encode()) if isinstance(event, StartTag))
    return next((start.attributes for start in starts if start.tag == _name(tag)), {})


def _aside(tag: str, asides: Sequence[_Aside]) -> _Aside | None:
    number = tag.removeprefix(_ASIDE)[:-1]
    return asides[int(number)] if number.isdecimal() and int(number) < len(asides) else None


def _lone_tag(tag: str, runs: Runs, asides: Sequence[_Aside]) -> None:
    match _aside(tag, asides) or _name(tag):
        case ("maths" | "formula", content, _):
            from retrieval.read.flowing import maths

            maths.add(content, runs)
        case ("reading", content, _):  # Ruby is set above its word. In the line it would break every phrase.
            runs.mark(runs.length, f"typed {content}")
        case ("drawing", content, _):
            runs.add(_breaks(content) or " ")
        case ("unshown", _, _):
            pass
        case "br":
            runs.add(" ", "br")
        case "wbr":
            runs.add("", "br")
        case "img" if (attributes := _attributes(tag)).get("src"):
            _picture(attributes["src"], attributes.get("alt", ""), runs)
        case _:
            _text(tag.replace("\n\t", "\n"), runs)


def _description(events: Iterator[tuple[int, Any]], asides: Sequence[_Aside]) -> str:
    """Takes the events up to the end of a picture, which may hold others."""
    texts, depth = [], 1
    for _, event in events:
        ((kind, value),) = [("Text", "\n")] if isinstance(event, str) else event.items()
        if kind not in ("Start", "End"):
            aside = _aside(value, asides) if kind == "InlineHtml" else None
            texts.append(aside[2] if aside else value)
        elif not (depth := depth + (1 if kind == "Start" else -1)):
            break
    return "".join(texts)


def _text(text: str, runs: Runs) -> None:
    if "[" not in text:
        runs.add(text)
        return
    for spaced in _SPACED_PICTURE.finditer(text):
        embeds.mark(runs, runs.length, spaced[1])
    _wikilinks(text, runs)


def _picture(address: str, description: str, runs: Runs) -> None:
    start = runs.length
    runs.add(description or ("" if address.startswith("data:") else address), "i")
    embeds.mark(runs, start, address)
    if description and not address.startswith("data:"):
        runs.mark(start, f"typed {address}")


def _wikilinks(text: str, runs: Runs) -> None:
    end = 0
    for link in WIKILINK.finditer(text):
        runs.add(text[end : link.start()])
        start, is_embedded = runs.length, link[0].startswith("!")
        is_size = is_embedded and re.fullmatch(r"[\dx]+", link[2] or "")
        # Programs disagree on which side of the bar is the label, and both are worth finding.
        runs.add(
            f"{link[2]} ({link[1]})" if link[2] and not is_size else link[1], link_to(link[0].lstrip("!"))
        )
        if is_embedded:
            embeds.mark(runs, start, f"**/{link[1].strip()}")
        end = link.end()
    runs.add(text[end:])
