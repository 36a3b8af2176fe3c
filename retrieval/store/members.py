"""The rows of `files` that lie inside a container. Their paths go on from its own."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from retrieval.store.database import Database
from retrieval.store.paths import beneath

UNREAD = -1
"""In `files.changed`: the next scan has the file read again, and for a member its container too."""


class Members:
    def __init__(self, db: Database) -> None:
        self._db = db

    def of(self, container: str) -> list[str]:
        """At any depth."""
        return [member for _, member in self.of_each([container])]

    def of_each(self, containers: Iterable[str]) -> list[tuple[str, str]]:
        """Each member after its container."""
        rows = self._db.rows_for(
            map(os.fsencode, containers),
            """SELECT value, path FROM given CROSS JOIN files INDEXED BY files_present
            ON path >= CAST(value || ? AS BLOB) AND path < CAST(value || ? AS BLOB) WHERE gone_at IS NULL AND inside""",
            os.sep,
            chr(ord(os.sep) + 1),
        )
        return [(os.fsdecode(container), os.fsdecode(member)) for container, member in rows]

    def digests(self, container: str) -> dict[str, bytes]:
        """Of those that need not be read again while they stay the same. A skipped one's is empty."""
        rows = self._db.rows(
            """SELECT path, coalesce(digest, x''), changed, problem FROM files
            LEFT JOIN documents ON documents.id = document WHERE gone_at IS NULL AND path >= ? AND path < ?""",
            *beneath(container),
        )
        digests = {os.fsdecode(path): digest for path, digest, _, problem in rows if not problem}
        for path in (os.fsdecode(path) for path, _, changed, _ in rows if changed == UNREAD):
            for due in _up_to(path, container):
                digests.pop(due, None)
        return digests

    def other_than(self, members: Mapping[str, Collection[str]]) -> list[str]:
        """Takes each container's. Gives those that are neither among these nor inside one of them."""
        return [
            path
            for container, path in self.of_each(members)
            if not any(one in members[container] for one in _up_to(path, container))
        ]

    def containers_due(self) -> set[str]:
        """The files on disk with a member that is to be read again."""
        rows = self._db.rows(
            f"""SELECT path, inside FROM files INDEXED BY files_due
            WHERE changed = {UNREAD} AND inside AND gone_at IS NULL"""
        )
        return {outermost(os.fsdecode(path), inside) for path, inside in rows}

    def list_again(self) -> None:
        self._db.run(
            f"""UPDATE files SET changed = {UNREAD} WHERE gone_at IS NULL
            AND (inside OR document IN (SELECT id FROM documents WHERE pages = 0))"""
        )


def outermost(path: str, inside: int) -> str:
    return path.rsplit(os.sep, inside)[0]


def containers(path: str, inside: int) -> list[bytes]:
    """Every path that may be one of its containers."""
    return [os.fsencode(one) for one in Path(path).parents[:inside]]


def _up_to(path: str, container: str) -> Iterator[str]:
    while len(path) > len(container):
        yield path
        path = os.path.dirname(path)
