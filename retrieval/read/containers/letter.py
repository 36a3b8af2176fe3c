"""What a message looks like, whichever program saved it: its subject, its headers, its body and its attachments."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from retrieval.read.containers import mime
from retrieval.read.flowing import markup
from retrieval.read.flowing.blocks import Block, Blocks, Content
from retrieval.read.flowing.flow import Flow
from retrieval.read.formats import FORMATS, own_suffix
from retrieval.read.members import Member, held, lacks_suffix, suffix_by_content
from retrieval.read.notes.plain import paragraphs
from retrieval.read.payloads import without_payloads

_LARGEST_ORNAMENT = 2500
"""In bytes. A picture in the body that is no larger is an icon or a spacer."""
_MOST_NAMED = 30
_ADDRESS = re.compile(r"\s*<[^<>]*>|\"")


@dataclass
class Letter:
    subject: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    """Such as From and To, in the order in which they are shown."""
    written: datetime | None = None
    body: Blocks = field(default_factory=Blocks)
    attachments: list[Member] = field(default_factory=list)
    tags: tuple[str, ...] = ()
    damage: str = ""
    _listed: list[str] = field(default_factory=list)

    def add_html(self, utf8: bytes) -> None:
        markup.parse(utf8, self.body)

    def add_text(self, utf8: bytes) -> None:
        for block in paragraphs(without_payloads(utf8)):
            self.body.add(replace(block, line=0))

    def attach(self, name: str, content_type: str, data: bytes, in_body: bool = False) -> None:
        """A picture in the body is a member too, so that a logo in a thousand messages is read once."""
        if len(data) > (_LARGEST_ORNAMENT if in_body else 0):
            name = _named(name, suffix_by_content(data) or mime.suffix(content_type.lower()))
            self.attachments.append(held(name, data, self.written.timestamp() if self.written else None))
            if not in_body:
                self._listed.append(name)

    def content(self) -> Content:
        sender = self.fields.get("From", "")
        return Content(
            [*self._head(), *self.body.all],
            self.subject,
            self.tags,
            damage=self.damage,
            author=_ADDRESS.sub("", sender) or sender.strip("<>"),
            date=self.written.date().isoformat() if self.written else "",
        )

    def _head(self) -> Iterator[Block]:
        yield Block("heading", " ".join(self.subject.split()), level=1)
        shown = self.fields | {
            "Date": self.written.replace(tzinfo=None).isoformat(" ", "minutes") if self.written else "",
            "Tags": ", ".join(self.tags),
            "Attached": ", ".join(self._listed[:_MOST_NAMED]),
        }
        for label, value in shown.items():
            if value := " ".join(value.split()):
                yield Block("property", f"{label}: {value}", callout="quote")


def _named(name: str, suffix: str) -> str:
    """With the suffix of its type, if it has none or only that says how to read it."""
    name = re.split(r"[/\\]", name)[-1] or "attachment"
    readable = suffix in FORMATS and suffix != ".txt" and own_suffix(name) not in FORMATS
    return name + suffix if readable or lacks_suffix(name) else name


class Letters(Flow):
    """A format whose files each hold one letter."""

    @abstractmethod
    def letter(self, path: Path, legacy_encoding: str) -> Letter: ...

    def parse(self, path: Path, legacy_encoding: str) -> Content:
        letter = self.letter(path, legacy_encoding)
        self._attachments = letter.attachments
        return letter.content()

    def members(self) -> Iterable[Member]:
        return self._attachments
