"""The pictures that notes show from other files. Only an indexed file can be one.

A note and its pictures are one document. Its digest is that of the note's own bytes, followed by a hash of theirs,
so a changed picture makes a new document, and a copy beside other pictures is another one.
"""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from retrieval.records import Embedded
from retrieval.store.database import IN, Database, listed
from retrieval.store.files import FileStore
from retrieval.store.paths import folded, within

_NAME = "substr(folded, length(rtrim(folded, replace(folded, '/', ''))) + 1)"
"""As the index `files_by_name` spells it."""
_ANYWHERE = "**/"


class ShownPicture(NamedTuple):
    """The picture that an address means."""

    document: int
    digest: bytes
    file: Embedded


def digest_with(own: bytes, pictures: Mapping[str, ShownPicture]) -> bytes:
    hashed = hashlib.sha256(repr(sorted((address, one.digest) for address, one in pictures.items())).encode())
    return own + hashed.digest() if pictures else own


class Embeds:
    def __init__(self, db: Database, files: FileStore) -> None:
        self._db, self._files = db, files

    def addresses(self, owns: Iterable[bytes]) -> dict[bytes, list[str]]:
        """For each digest of a file's own bytes that has been read, those that it has."""
        rows = self._db.rows_for(
            owns,
            f"""SELECT DISTINCT value, address FROM given
            CROSS JOIN documents ON digest BETWEEN value AND CAST(value || x'{"ff" * 32}' AS BLOB)
            LEFT JOIN embeds ON document = id""",
        )
        found: dict[bytes, list[str]] = {own: [] for own, _ in rows}
        for own, address in rows:
            if address is not None:
                found[own].append(address)
        return found

    def resolve(self, note: str, addresses: Iterable[str], folders: Sequence[str]) -> dict[str, ShownPicture]:
        found = {address: self._picture(note, address, folders) for address in addresses}
        return {address: picture for address, picture in found.items() if picture}

    def add(self, document: int, addresses: Iterable[str], pictures: Mapping[str, ShownPicture]) -> None:
        """Call it in the transaction that adds the document. Each of `pictures` must still be stored."""
        self._db.run_many(
            "INSERT INTO embeds (document, address, name, picture) VALUES (?, ?, ?, ?)",
            [
                (document, one, _name(_spelt(one)), pictures[one].document if one in pictures else None)
                for one in addresses
            ],
        )

    def are_stored(self, pictures: Mapping[str, ShownPicture]) -> bool:
        select = "SELECT 1 FROM documents WHERE id = ? AND live"
        return all(self._db.value(select, picture.document) for picture in pictures.values())

    def has_any(self, document: int) -> bool:
        return bool(self._db.value("SELECT 1 FROM embeds WHERE document = ?", document))

    def files_of(self, document: int) -> dict[str, Embedded | None]:
        """For each address that meant a picture, a file that still holds it."""
        linked = {address: picture for address, picture in self._linked(document).items() if picture}
        holding = self._files.holding(linked.values()) if linked else {}
        present = {
            picture: next((one for one in files if not one.inside and one.unchanged()), None)
            for picture, files in holding.items()
        }
        return {
            address: Embedded(file.path, *file.stat[:2]) if (file := present.get(picture)) else None
            for address, picture in linked.items()
        }

    def review(self, paths: Sequence[str], folders: Sequence[str]) -> bool:
        """After these files came or went: has the notes read again whose addresses now mean other pictures."""
        if not self._db.value("SELECT 1 FROM embeds LIMIT 1"):
            return False
        notes = self._db.rows(
            f"""SELECT id, path, document FROM files WHERE gone_at IS NULL AND NOT inside
            AND document IN (SELECT document FROM embeds WHERE name {IN})""",
            listed({_name(folded(path)) for path in paths}),
        )
        notes += self._db.rows_for(
            map(os.fsencode, paths),
            """SELECT id, path, document FROM files WHERE gone_at IS NULL AND NOT inside AND path IN given
            AND EXISTS (SELECT 1 FROM embeds WHERE embeds.document = files.document)""",
        )
        outdated = [file for file, path, document in set(notes) if self._is_outdated(path, document, folders)]
        for file in outdated:
            self._files.read_again(file)
        return bool(outdated)

    def _is_outdated(self, path: bytes, document: int, folders: Sequence[str]) -> bool:
        linked = self._linked(document)
        now = {
            address: one.document for address, one in self.resolve(os.fsdecode(path), linked, folders).items()
        }
        return now != {address: picture for address, picture in linked.items() if picture}

    def _linked(self, document: int) -> dict[str, int | None]:
        return dict(self._db.rows("SELECT address, picture FROM embeds WHERE document = ?", document))

    def _picture(self, note: str, address: str, folders: Sequence[str]) -> ShownPicture | None:
        """The address counts from the note's folder, or else from the nearest one above it, as from a vault's top.

        One that starts with **/ may then be anywhere in the note's watched folder, as Obsidian's are.
        """
        spelt = _spelt(address)
        rows = self._db.rows(
            f"""SELECT folded, path, size, modified, document, digest FROM files INDEXED BY files_by_name
            JOIN documents ON documents.id = document WHERE {_NAME} = ? AND gone_at IS NULL AND NOT inside""",
            _name(spelt),
        )
        if not rows:
            return None
        by_path = {row[0]: row for row in sorted(rows)}
        above = [folded(folder) for folder in Path(note).parents]
        places = [
            spelt,
            *(folded(os.path.normpath(f"{folder.rstrip('/')}/{spelt.lstrip('/')}")) for folder in above),
        ]
        if address.startswith(_ANYWHERE):
            roots = [folder for folder in folders if within(note, [folder])]
            named = [
                row[0] for row in rows if row[0].endswith(f"/{spelt}") and within(os.fsdecode(row[1]), roots)
            ]
            places += sorted(named, key=lambda one: (-len(os.path.commonpath([one, above[0]])), one))
        for place in places:
            if place in by_path:
                _, path, size, modified, document, digest = by_path[place]
                return ShownPicture(document, digest, Embedded(Path(os.fsdecode(path)), size, modified))
        return None


def _spelt(address: str) -> str:
    is_name = address.startswith(_ANYWHERE)
    return folded(address.removeprefix(_ANYWHERE) if is_name else unquote(address)).replace("\\", "/")


def _name(path: str) -> str:
    return path.rpartition("/")[2]
