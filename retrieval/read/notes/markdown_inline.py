"""The inside of a Markdown paragraph: styles, links, pictures, maths, and the HTML that stands in for them."""

import re
from collections.abc import Mapping, Sequence

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_inline import StateInline, html_inline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

from retrieval.read.flowing import embeds
from retrieval.read.flowing.blocks import Runs, link_to
from retrieval.read.notes import markdown_syntax

References = Mapping[str, Mapping[str, str]]
_SYNTAX = re.compile(r"[*_`\[<&~\\$]|  \n|==|\^\^")
_LONGEST_STYLED = 20_000
"""Some inline syntax takes quadratic time, so a longer paragraph is shown as it was typed."""
_HIGHLIGHT = re.compile(r"(?<![A-Za-z0-9=^])(==|\^\^)(?![\s=^]).{1,2000}?(?<![\s=^])\1(?![=^])", re.DOTALL)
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
_READING = re.compile(r"<(r[tp])>([^<\n]{0,200})</\1>", re.IGNORECASE)
_DEFINITION = re.compile(r"^ {0,3}\[([^\[\]\n^]{1,300})\]: *<?([^\s<>]+)>?(?: +[\"'(].*)? *$", re.MULTILINE)


def _highlight(state: StateInline, silent: bool) -> bool:
    found = _HIGHLIGHT.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        outer = state.posMax
        state.pos, state.posMax = found.start() + 2, found.end() - 2
        state.push("mark_open", "mark", 1)
        state.md.inline.tokenize(state)
        state.push("mark_close", "mark", -1)
        state.posMax = outer
    state.pos = found.end()
    return True


def _reading(state: StateInline, silent: bool) -> bool:
    """Ruby, which is set above its word. In the line it would break every phrase."""
    found = _READING.match(state.src, state.pos, state.posMax)
    if not found:
        return False
    if not silent:
        state.push("reading", "", 0).content = found[2] if found[1].lower() == "rt" else ""
    state.pos = found.end()
    return True


def _known_tag(state: StateInline, silent: bool) -> bool:
    """Other tags, and comments, are Markdown like the text around them."""
    tag = _TAG.match(state.src, state.pos)
    return bool(tag and tag[2].lower() in _KNOWN) and html_inline(state, silent)


_INLINE = MarkdownIt("js-default", {"maxNesting": 20, "html": True})
_INLINE.use(dollarmath_plugin, allow_space=False, allow_digits=False)
_INLINE.inline.ruler.before("math_inline", "display_maths", markdown_syntax.display_maths)
_INLINE.inline.ruler.at("html_inline", _known_tag)
_INLINE.inline.ruler.before("html_inline", "svg", markdown_syntax.inline_svg)
_INLINE.inline.ruler.before("html_inline", "reading", _reading)
_INLINE.inline.ruler.push("highlight", _highlight)
# Every rule is tried at each of these. Its own set also has the hyphens and colons that no rule here starts with.
_INLINE.inline.terminator_re = re.compile(r"[\n\\`*_~\[\]<&$]|!\[|==|\^\^")
# A link is judged when it is followed, so its address is taken as it was typed.
_INLINE.normalizeLink = str  # type: ignore[method-assign, assignment]
_INLINE.validateLink = bool  # type: ignore[method-assign, assignment]


def references_in(markdown: str) -> References:
    """What `[label][name]` leads to. Some editors also define each wikilink, which stays one."""
    defined = _DEFINITION.findall(markdown) if "]:" in markdown else []
    wikilinks = {
        link[0].strip("![]") for link in markdown_syntax.WIKILINK.finditer(markdown if defined else "")
    }
    return {
        normalizeReference(name): {"href": address, "title": ""}
        for name, address in reversed(defined)
        if name not in wikilinks
    }


def add(typed: str, runs: Runs, references: References) -> None:
    if len(typed) > _LONGEST_STYLED or not _SYNTAX.search(typed):
        runs.add(typed)
        return
    tokens = _INLINE.parseInline(typed, {"references": references})[0].children or []
    pairs = _pairs(tokens)
    paired, starts = {*pairs, *pairs.values()}, {}
    for at, token in enumerate(tokens):
        if at in paired:
            if _name(token) in _APART and runs.last.strip():
                runs.add(" ")
            runs.add("\n" * token.content.count("\n"))
            starts[at] = runs.length
            if at in pairs and (style := _style(tokens[pairs[at]])):
                runs.mark(starts[pairs[at]], style)
        elif token.type in ("softbreak", "hardbreak"):
            runs.add("\n", "br" if token.type == "hardbreak" else "")
        elif token.type == "code_inline":
            runs.add(token.content, "code")
        elif token.type == "math_inline":
            from retrieval.read.flowing import maths

            maths.add(token.content, runs)
        elif token.type == "image":
            _picture(str(token.attrs["src"]), token.content, runs)
        elif token.type == "reading":
            runs.mark(runs.length, f"typed {token.content}")
        elif token.type == "html_inline" and _name(token) in ("br", "wbr"):
            runs.add(" " if _name(token) == "br" else "", "br")
        elif token.type == "html_inline" and _name(token) == "img" and _attributes(token).get("src"):
            _picture(_attributes(token)["src"], _attributes(token).get("alt", ""), runs)
        else:
            for spaced in _SPACED_PICTURE.finditer(token.content):
                embeds.mark(runs, runs.length, spaced[1])
            _wikilinks(token.content, runs)


def _pairs(tokens: Sequence[Token]) -> dict[int, int]:
    """From each closing token to its opening one. A tag that is never closed stays text."""
    pairs = {}
    opened: dict[tuple[bool, str], list[int]] = {}
    for at, token in enumerate(tokens):
        is_html, name = token.type == "html_inline", _name(token)
        if token.nesting or (is_html and (name in _STYLES or name in _APART)):
            waiting = opened.setdefault((is_html, name), [])
            if token.nesting >= 0 and not token.content.startswith("</"):
                waiting.append(at)
            elif waiting:
                pairs[at] = waiting.pop()
    return pairs


def _name(token: Token) -> str:
    tag = _TAG.match(token.content) if token.type == "html_inline" else None
    return tag[2].lower() if tag else token.tag


def _style(opening: Token) -> str:
    if _name(opening) == "a":
        address = _attributes(opening).get("href") if opening.content else opening.attrs["href"]
        return link_to(str(address)) if address else ""
    return _STYLES.get(_name(opening), "")


def _attributes(token: Token) -> Mapping[str, str]:
    from retrieval.read.flowing.html_events import Events, StartTag

    tags = (event for event in Events(token.content.encode()) if isinstance(event, StartTag))
    return next((tag.attributes for tag in tags if tag.tag == _name(token)), {})


def _picture(address: str, description: str, runs: Runs) -> None:
    start = runs.length
    runs.add(description or ("" if address.startswith("data:") else address), "i")
    embeds.mark(runs, start, address)
    if description and not address.startswith("data:"):
        runs.mark(start, f"typed {address}")


def _wikilinks(text: str, runs: Runs) -> None:
    end = 0
    for link in markdown_syntax.WIKILINK.finditer(text):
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
