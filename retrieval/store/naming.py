"""What a file is found by beside its pages. Readers' processes import this, so it stays light."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from retrieval.records import Document
from retrieval.text.display import plain
from retrieval.text.keys import stems_of, terms_of
from retrieval.text.languages import recognise
from retrieval.text.terms import fold

OPENING_PAGES, OPENING_CHARACTERS = 3, 1500
_LONGEST_AUTHOR = 300
_INSIDE_NAME = re.compile(r"(?<=[a-z])(?=[A-Z])|\.")


class About(NamedTuple):
    """As the catalog has them."""

    title: str
    aliases: str
    tags: str
    author: str

    @classmethod
    def of(cls, document: Document) -> "About":
        return cls(
            document.title,
            "\n".join(document.aliases),
            "".join(f"\n{fold(tag).lstrip('#')}/" for tag in document.tags),
            " ".join(document.author.encode(errors="replace").decode().split())[:_LONGEST_AUTHOR],
        )


def terms_of_file(path: str, about: About, pages: Sequence[str]) -> str:
    """Its row in `file_terms`. Takes the text of its opening pages."""
    name = plain(os.path.splitext(os.path.basename(path))[0])
    opening = " ".join(text[:OPENING_CHARACTERS] for text in pages)
    spellings = dict.fromkeys((name, _INSIDE_NAME.sub(" ", name)))
    language = recognise(opening) or recognise(opening, guess=True)
    names = " ".join(terms_of(" ".join([*spellings, *about]), language)).split()
    return " ".join([f"#{name}" for name in names]) + " " + stems_of(opening[:OPENING_CHARACTERS])
