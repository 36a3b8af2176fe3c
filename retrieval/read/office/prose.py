"""The document model of anydoc, which reads RTF and OpenDocument text, as HTML for `markup`."""

import re
from collections.abc import Callable, Iterable
from html import escape

import anydoc

from retrieval.errors import Unreadable
from retrieval.read.flowing import markup
from retrieval.read.flowing.blocks import Blocks

_SHOWN = re.compile("image/(png|jpeg|gif|bmp|tiff|webp|(x-)?[ew]mf)")
_STYLES = {"bold": "b", "italic": "i", "strike": "s", "code": "code"}


def parse(
    data: bytes,
    form: anydoc.Format,
    blocks: Blocks,
    unpack: Callable[[str], bytes] | None = None,
    mend: Callable[[str], str] = str,
) -> None:
    """`unpack` gives a picture that was left out of `data`, by its name. `mend` may rewrite the HTML."""
    document = model(data, form)
    pictures = {str(asset.id): asset for asset in document.assets if _SHOWN.match(asset.media_type)}

    def find(number: str) -> Callable[[], bytes] | None:
        if not (asset := pictures.get(number)):
            return None
        return lambda: unpack(asset.origin_part) if unpack else asset.data

    # Headers come as notes too, once for each section.
    notes = dict.fromkeys(html(note.blocks) for note in document.notes)
    markup.parse(mend(html(document.blocks) + "".join(notes)).encode(), blocks, find)


def model(data: bytes, form: anydoc.Format) -> anydoc.Document:
    """Only `to_document` may be called: the library's other functions can send a file to its makers' service."""
    try:
        return anydoc.to_document(data, form)
    except anydoc.EncryptedError:
        raise Unreadable("locked with a password") from None
    except anydoc.ResourceLimitError as error:
        raise Unreadable(f"too large or too deeply nested: {error}") from None


def html(blocks: Iterable[anydoc.Block]) -> str:
    return "".join(map(_block, blocks))


def _block(block: anydoc.Block) -> str:
    if block.kind in ("heading", "paragraph"):
        tag = f"h{block.level}" if block.kind == "heading" else "p"
        return f"<{tag}>{_inlines(block.content)}</{tag}>"
    if items := block.list:
        tag = "ul" if items.marker == "bullet" else "ol"
        inner = "".join(f"<li>{html(item.blocks)}</li>" for item in items.items)
        return f'<{tag} start="{items.start}">{inner}</{tag}>'
    if table := block.table:
        rows = (
            "".join(f"<td>{html(slot.cell.blocks)}</td>" for slot in row if slot.cell) for row in table.grid
        )
        return f"<table><tr>{'</tr><tr>'.join(rows)}</tr></table>"
    if block.kind == "block_quote":
        return f"<blockquote>{html(block.blocks or ())}</blockquote>"
    return f"<pre>{escape(block.text or '')}</pre>"


def _inlines(content: list[anydoc.Inline] | None) -> str:
    return "".join(map(_inline, content or ()))


def _inline(inline: anydoc.Inline) -> str:
    match inline.kind:
        case "text":
            text, style = escape(inline.text or "").replace("\u2028", "<br>"), inline.style
            for name, tag in _STYLES.items():
                if getattr(style, name, False):
                    text = f"<{tag}>{text}</{tag}>"
            return text
        case "link":
            return f'<a href="{escape(inline.target.value if inline.target else "")}">{_inlines(inline.content)}</a>'
        case "image":
            return f'<img src="{inline.source and inline.source.asset_id}" alt="{escape(inline.alt or "")}">'
        case "math":
            return f' <script type="math/tex">{(inline.text or "").replace("</", "< /")}</script> '
        case "checkbox":
            return "☑ " if inline.checked else "☐ "
        case "line_break":
            return "<br>"
    return ""
