"""Documents and their pages, and how results reach them."""

import json
import re
from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from retrieval.records import Document, ReadPage, Recognised, Word
from retrieval.store.database import IN, PAGE_BITS, Database, listed
from retrieval.store.ids import document_of, number_of, page_id, page_range
from retrieval.store.inputs import BY_LOOK, BY_SCAN, PAGES_OF, InputStore, Offered
from retrieval.store.naming import About
from retrieval.store.packing import unpack_recognised
from retrieval.store.results import ResultStore
from retrieval.store.scans import Scans
from retrieval.store.stage import Signs
from retrieval.text.dates import own_date
from retrieval.text.headline import headline, is_scanners
from retrieval.text.keys import terms_of_page
from retrieval.text.languages import sample
from retrieval.text.terms import fold

_PAGES_AROUND = 12
_PAGES_AT_ONCE, _DOCUMENTS_AT_ONCE = 500, 50
Look = tuple[bytes, int, bytes]
"""A document's digest, a page's number, and that page's look."""


@dataclass(frozen=True)
class StoredPage:
    id: int
    look: bytes | None
    pictorial: bool
    label: str
    lines: str
    text: str

    def line_at(self, offset: int) -> int | None:
        lines = json.loads(self.lines)
        return lines[max(bisect_right(lines, offset, key=lambda pair: pair[0]) - 1, 0)][1] if lines else None


class NewDocument(NamedTuple):
    digest: bytes
    document: Document
    """With the date that its first page gives it."""
    batches: Iterable[Sequence[ReadPage]]


class DocumentStore:
    def __init__(self, db: Database, inputs: InputStore, results: ResultStore) -> None:
        self._db, self._inputs, self._results = db, inputs, results
        self.scans = Scans(db, inputs)

    def find(self, digests: Iterable[bytes]) -> dict[bytes, int]:
        return dict(self._db.rows_for(digests, "SELECT digest, id FROM documents WHERE digest IN given"))

    def add(self, new: Sequence[NewDocument]) -> dict[bytes, int]:
        """Call it in the transaction in which files come to hold them."""
        self._db.run_many(
            """INSERT INTO documents (digest, pages, title, aliases, tags, author, damage, date, deck)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            [
                (digest, one.page_count, *About.of(one), one.damage, one.date, one.deck)
                for digest, one, _ in new
            ],
        )
        added = self.find(one.digest for one in new)
        pages = ((added[one.digest], read) for one in new for batch in one.batches for read in batch)
        while some := list(islice(pages, _PAGES_AT_ONCE)):
            self._add_pages(some)
        return added

    def identify(self, document: int) -> None:
        """Takes its date, and a scan's title, from what is stored of its first page."""
        first = page_id(document, 1)
        page, about = self.pages([first]).get(first), self.described([document]).get(document)
        if not (page and about):
            return
        scan = unpack_recognised(data) if (data := self._recognised(first)) else Recognised("", ())
        if 2 * len(scan.text) < len(page.text):  # It is only a picture beside the page's own text.
            scan = Recognised("", ())
        title = about.title
        if not title or is_scanners(title):
            title = headline(scan) or title
        date = own_date(about.date, page.text, page.pictorial, scanned=bool(scan.text))
        self._db.run("UPDATE documents SET title = ?, date = ? WHERE id = ?", title, date, document)

    def pages(self, ids: Iterable[int]) -> dict[int, StoredPage]:
        select = f"SELECT id, look, pictorial, label, lines, text FROM pages WHERE id {IN}"
        return {row[0]: StoredPage(*row) for row in self._db.rows(select, listed(ids))}

    def described(self, ids: Iterable[int]) -> dict[int, Document]:
        """With what a citation needs, and their numbers of pages."""
        rows = self._db.rows(
            f"SELECT id, pages, title, author, date FROM documents WHERE id {IN}", listed(ids)
        )
        return {
            document: Document(pages, title, author=author, date=date)
            for document, pages, title, author, date in rows
        }

    def labels(self, document: int) -> list[str]:
        """Each page's printed number, or ""."""
        return self._db.column(
            "SELECT label FROM pages WHERE id BETWEEN ? AND ? ORDER BY id", *page_range(document)
        )

    def recognised_words(self, page: int) -> tuple[Word, ...]:
        data = self._recognised(page)
        return unpack_recognised(data).words if data else ()

    def has_recognised(self, document: int) -> bool:
        select = (
            f"SELECT 1 FROM inputs WHERE page BETWEEN ? AND ? AND {BY_SCAN} AND result IS NOT NULL LIMIT 1"
        )
        return bool(self._db.value(select, *page_range(document)))

    def show(self, documents: Iterable[int], fresh: Collection[int]) -> None:
        """Makes them searchable and queues their pages, those of the `fresh` ones first."""
        update = f"UPDATE documents SET live = 1 WHERE NOT live AND id {IN} RETURNING id"
        if not (shown := self._db.column(update, listed(documents))):
            return
        for document in self._db.column(
            f"""SELECT value FROM json_each(?)
            WHERE NOT EXISTS (SELECT 1 FROM page_terms_docsize WHERE id = value << {PAGE_BITS} | 1)""",
            listed(shown),
        ):
            select = "SELECT id, text FROM pages WHERE id BETWEEN ? AND ?"
            for page, text in self._db.rows(select, *page_range(document)):
                self.index(page, text)
        self._inputs.show(shown, [document for document in shown if document in fresh])
        self._find_results(shown)

    def hide(self, documents: Sequence[int]) -> None:
        """All in one statement, since FTS5 writes out its changes after each."""
        self._db.run(f"UPDATE documents SET live = 0 WHERE id {IN}", listed(documents))
        self._db.run(f"DELETE FROM page_terms WHERE rowid IN ({PAGES_OF})", listed(documents))
        self._inputs.hide(documents)

    def drop(self, documents: Sequence[int]) -> None:
        with self._db.transaction():
            self.hide(documents)
            self._results.release(self._inputs.drop(documents))
            self._db.run(f"DELETE FROM pages WHERE id IN ({PAGES_OF})", listed(documents))
            digests = self._db.rows(
                f"DELETE FROM documents WHERE id {IN} RETURNING digest", listed(documents)
            )
            self._db.run_many("DELETE FROM imported_looks WHERE digest = ?", digests)

    def hollow(self, document: int, spare_scans: bool) -> None:
        """Erases the text of a hidden document. It keeps its results alive, and is never shown again."""
        span = page_range(document)
        with self._db.transaction():
            self._db.run(
                """UPDATE documents SET hollow = 1, digest = randomblob(32), title = '', tags = '', aliases = '',
                author = '', date = '' WHERE id = ?""",
                document,
            )
            self._db.run(
                "UPDATE pages SET text = '', label = '', lines = '[]' WHERE id BETWEEN ? AND ?", *span
            )
            self._db.run("DELETE FROM embeds WHERE document = ?", document)
            self._db.run("UPDATE inputs SET lead_in = '' WHERE page BETWEEN ? AND ?", *span)
            scans = (
                f"DELETE FROM inputs WHERE page BETWEEN ? AND ? AND {BY_SCAN} AND (result IS NULL OR NOT ?)"
            )
            self._results.release_scans(self._db.column(f"{scans} RETURNING key", *span, spare_scans))

    def set_looks(self, looks: Mapping[int, bytes]) -> None:
        """Each page takes the results that exist for its look."""
        if not looks:
            return
        with self._db.transaction():
            for page, look in looks.items():
                self._db.run("UPDATE pages SET look = ? WHERE id = ?", look, page)
                self._inputs.set_look(page, look)
            self._inputs.count_pages(self._attach(f"page {IN}", listed(looks)))

    def looks(self) -> list[Look]:
        return self._db.rows(
            f"""SELECT digest, pages.id - (documents.id << {PAGE_BITS}), look
            FROM pages JOIN documents ON documents.id = pages.id >> {PAGE_BITS} WHERE live AND look IS NOT NULL"""
        )

    def import_looks(self, looks: Iterable[Look]) -> None:
        """Gives every page what was computed for the same content on another machine."""
        self._db.run_many("REPLACE INTO imported_looks (digest, number, look) VALUES (?, ?, ?)", looks)
        live = self._db.column("SELECT id FROM documents WHERE live")
        for at in range(0, len(live), _DOCUMENTS_AT_ONCE):
            self._find_results(live[at : at + _DOCUMENTS_AT_ONCE])

    def save_results(self, stage: str, fingerprint: str, results: Mapping[bytes, bytes]) -> None:
        """Takes each key's bytes."""
        with self._db.transaction():
            pages = []
            for key, data in results.items():
                # The folder may have been purged while the model ran.
                if self._db.value("SELECT 1 FROM inputs WHERE key = ?", key):
                    self._results.add(stage, fingerprint, key, data)
                    pages += self._attach("inputs.key = ?", key, fresh=True)
            self._inputs.count_pages(pages)

    def use_model(self, stage: str, fingerprint: str) -> None:
        with self._db.transaction():
            self._results.use_model(stage, fingerprint)
            self._results.release(self._inputs.drop_skims())
            self._inputs.count(self._db.column("SELECT id FROM documents"))

    def give_up_scan(self, page: int) -> None:
        """The stages that take text can still have the page's own."""
        with self._db.transaction():
            self._add_recognised(page, Recognised("", ()))
            self._inputs.count_pages([page])

    def give_up_drawing(self, page: int, reason: str) -> None:
        """Fails every stage that needs its picture."""
        with self._db.transaction():
            self._db.run(f"UPDATE inputs SET error = ? WHERE page = ? AND {BY_LOOK}", reason, page)
            if self._db.value(f"SELECT 1 FROM inputs WHERE page = ? AND {BY_SCAN}", page):
                self.give_up_scan(page)

    def index(self, page: int, text: str) -> None:
        def around() -> str:
            first, last = page_range(document_of(page))
            select = "SELECT text FROM pages WHERE id BETWEEN ? AND ?"
            return sample(
                self._db.column(select, max(first, page - _PAGES_AROUND), min(last, page + _PAGES_AROUND))
            )

        terms = terms_of_page(text, around)
        self._db.run("REPLACE INTO page_terms (rowid, stems, words) VALUES (?, ?, ?)", page, *terms)

    def _add_pages(self, pages: Sequence[tuple[int, ReadPage]]) -> None:
        """Each with its document."""
        rows, terms, offered = [], [], []
        for document, read in pages:
            page, at = read.page, page_id(document, read.page.number)
            rows.append((at, page.pictorial, page.label, json.dumps(page.lines), page.text))
            terms.append((at, read.stems, read.words))
            if not page.words_only:
                scan = page.needs_ocr
                offered.append(Offered(at, page.text, page.pictorial, read.stretches, scan, scan, live=True))
        self._db.run_many(
            "INSERT INTO pages (id, pictorial, label, lines, text) VALUES (?, ?, ?, ?, ?)", rows
        )
        self._inputs.add(offered)
        self._db.run_many("INSERT INTO page_terms (rowid, stems, words) VALUES (?, ?, ?)", terms)

    def _find_results(self, documents: Sequence[int]) -> None:
        """Gives their pages whatever was computed for the same content before, here or on another machine."""
        with self._db.transaction():
            imported = self._db.rows(
                f"""SELECT pages.id, imported_looks.look FROM documents CROSS JOIN imported_looks USING (digest)
                CROSS JOIN pages ON pages.id = documents.id << {PAGE_BITS} | number
                WHERE documents.id {IN} AND NOT EXISTS (
                    SELECT 1 FROM inputs WHERE page = pages.id AND {BY_LOOK} AND result IS NOT NULL)""",
                listed(documents),
            )
            self.set_looks(dict(imported))
            self._attach(f"page IN ({PAGES_OF})", listed(documents))
            self._inputs.count(documents)

    def _attach(self, where: str, *args: object, fresh: bool = False) -> list[int]:
        """Returns the pages that got a result. One that is not `fresh` may lack what OCR can read by now."""
        attached = self._results.attach(where, *args)
        scans = [page for page, is_scan in attached if is_scan]
        for page in scans:
            self._add_recognised(page, unpack_recognised(self._recognised(page)))
        if scans and not fresh:
            self.scans.reconsider(scans)
        for page in scans:
            if number_of(page) == 1:
                self.identify(document_of(page))
        if pages := [page for page, _ in attached]:
            self._results.release(self._inputs.drop_skims(pages))
        return pages

    def _recognised(self, page: int) -> bytes:
        select = f"SELECT data FROM inputs JOIN payloads ON payloads.id = result WHERE page = ? AND {BY_SCAN}"
        return self._db.value(select, page) or b""

    def _add_recognised(self, page: int, found: Recognised) -> None:
        """Adds the lines that the page's own text lacks, and releases the page to the stages that take text."""
        if not (stored := self.pages([page]).get(page)):
            return
        own = self.scans.own_text(page, stored.text)
        known = _squeezed(own)
        text = "\n".join(
            [own, *(line for line in found.text.splitlines() if _squeezed(line) not in known)]
        ).lstrip("\n")
        self._db.run("UPDATE pages SET text = ? WHERE id = ?", text, page)
        self.scans.note(page, own, text, found)
        if self._db.value("SELECT 1 FROM page_terms WHERE rowid = ?", page):
            self.index(page, text)
        signs = Signs(number_of(page), text, stored.pictorial, is_scan=True)
        self._results.release(self._inputs.release_text(page, signs))
        self._inputs.reorder(page, signs)
        self._results.attach("page = ?", page)
        self._results.release(self._inputs.drop_skims([page]))


def _squeezed(text: str) -> str:
    return re.sub(r"\W", "", fold(text))
