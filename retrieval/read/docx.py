"""Word documents, through mammoth's HTML. Pages are not Word's, which exist only in its layout."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import mammoth

from retrieval.read import archive, markup, titles
from retrieval.read.blocks import Block, Content
from retrieval.read.flow import Flow

_STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name='Quote'] => blockquote:fresh
comment-reference => sup
"""


class Docx(Flow):
    def parse(self, path: Path, legacy_encoding: str) -> Content:
        with archive.checked(path, "a Word document", holding="word/") as package:
            title = titles.trusted(archive.xml(package, "docProps/core.xml").findtext("{*}title"))
            members = set(package.namelist())
            # mammoth leaves out headers and footers, where letters keep addresses and reference numbers.
            margins = [
                "".join(run.text or " " for run in paragraph.iter("{*}t", "{*}tab")).strip()
                for name in sorted(members)
                if name.startswith(("word/header", "word/footer"))
                for paragraph in archive.xml(package, name).iter("{*}p")
            ]
        with path.open("rb") as file:
            html = mammoth.convert_to_html(
                file,
                style_map=_STYLES,
                convert_image=mammoth.images.img_element(_member_name),
                include_embedded_style_map=False,
                external_file_access=False,
            ).value
        content = markup.parse(
            html, lambda name: partial(archive.member, path, name) if name in members else None
        )
        ending = [Block("property", text) for text in dict.fromkeys(margins) if not text.isdigit()]
        return replace(content, blocks=content.blocks + ending, title=title)


def _member_name(image: Any) -> dict[str, str]:
    """Names the picture's place in the archive, so that it is unpacked only when its page is drawn."""
    try:
        with image.open() as member:
            return {"src": member.name}
    except KeyError:
        return {}
