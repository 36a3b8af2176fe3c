"""Keeps Chroma a faithful copy of the live vectors in SQLite, and builds it anew whenever that is in doubt."""

import logging
import shutil
import threading
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from retrieval.errors import ChildFailed, Unreachable
from retrieval.process.child import Child, Recipe
from retrieval.records import Floats
from retrieval.settings import is_local
from retrieval.store.copying import Copier, Mirrored
from retrieval.store.database import IN, Database, listed
from retrieval.store.meta import Meta
from retrieval.store.results import KEEP_SECONDS
from retrieval.store.shards import Shard, Shards
from retrieval.store.stage import Collection, StoredStage
from retrieval.store.withheld import Withheld

if TYPE_CHECKING:
    from retrieval.store.chroma import Chroma

log = logging.getLogger(__name__)
_RETRY_SECONDS = 5
# A server gets one call at a time, so writes to it are small while someone is searching.
_RESULTS_A_WRITE, _WHILE_SEARCHING = 64, 3
_PATIENCE_SECONDS = 0.02
"""Another ranker's query is worth waiting for, and a write is not."""


def _chroma_store(folder: str, url: str, library: str, collections: Mapping[str, Collection]) -> "Chroma":
    from retrieval.store.chroma import Chroma

    return Chroma(folder, url, library, collections)


class Mirror:
    """SQLite commits first. `chroma.writing` stays set across each write, so that a kill in one is noticed."""

    def __init__(
        self, db: Database, home: Path, url: str, stages: Sequence[StoredStage], withheld: Withheld
    ) -> None:
        self._db, self._meta, self._folder, self._url = db, Meta(db), home / "chroma", url
        self._stages = {stage.name: stage for stage in stages if stage.collection}
        self._copier = Copier(db, self._folder, self._stages, lambda: self._child.remote())
        self._shards = Shards(db)
        self._withheld = withheld
        self._divided_at = -1
        """The count of `Withheld.changes` that the queue for a remote server takes in."""
        self._turn = threading.RLock()
        self._retry_at = self._searched_at = 0.0
        self._catching_up = False
        self._checked: set[Shard] = set()
        """Those found whole since Chroma started. A check loads all their vectors, so it waits for a need."""
        self.trouble = ""
        """Why Chroma is out of use for the moment."""
        self._meta.remember("library", self._meta.recall("library") or uuid.uuid4().hex[:12])
        self._child = self._new_child()

    @property
    def remote(self) -> bool:
        """Chroma runs on another machine, and gets nothing of a withheld page."""
        with suppress(ValueError):
            return bool(self._url) and not is_local(urlsplit(self._url).hostname or "")
        return True

    @property
    def owes_server(self) -> bool:
        """Its collections are to be emptied, and it has not answered yet."""
        return bool(self._url and self.trouble) and self._meta.recall("chroma.place") != self._url

    def behind(self) -> bool:
        # A write in flight has left `unsynced`, and may end in a rebuild that fills it again.
        return self._in_use() and (self._queued() or self._catching_up or self._queued())

    def unchecked(self) -> bool:
        due = self._in_use() and not self._checked.issuperset(self._asked())
        return due and bool(self._db.value("SELECT 1 FROM mirrored LIMIT 1"))

    def catch_up(self, most: int = _RESULTS_A_WRITE) -> None:
        """One write, of so many results."""
        searching = self._url and time.monotonic() - self._searched_at < 10
        size = _WHILE_SEARCHING if searching else most
        touched = self._db.rows(
            """WITH due AS (SELECT result FROM unsynced LIMIT ?) SELECT id, stage FROM results WHERE id IN due
            UNION SELECT result, stage FROM mirrored WHERE result IN due""",
            size,
        )
        shards = [shard for shard in self._shards.of_results(touched) if shard.stage in self._stages]
        with suppress(Unreachable), self._chroma(shards or self._asked()):
            self._catching_up = True
            try:
                self._divide()
                with self._db.transaction():
                    results = self._db.column(
                        "DELETE FROM unsynced WHERE result IN (SELECT result FROM unsynced LIMIT ?) RETURNING result",
                        size,
                    )
                    self._meta.remember("chroma.writing", results)
                self._write(results)
                deleted = self._meta.recall("chroma.deleted", {"records": 0})["records"]
                if deleted > 64 and deleted > 64 + self._db.value("SELECT total(records) FROM mirrored") / 2:
                    self.rebuild()
                for stage in {shard.stage for shard in shards}:
                    self._copier.merge(stage)
            finally:
                self._catching_up = False

    def nearest(self, stage: str, probes: Floats, count: int) -> list[list[int]]:
        """About `count` results or more, best first: by the compact copy, by Chroma, or by each. Raises Unreachable.

        Where there is a compact copy, Chroma is asked only if that takes no loading and no waiting.
        """
        self._searched_at = time.monotonic()
        if (found := self._copier.compact[stage].nearest(probes, count)) is None:
            if not self._url:
                self._checked = self._checked - {Shard(stage)}
            return [self._ask(stage, probes, count)]
        ready = self._child.running and Shard(stage) in self._checked and Shard(stage) in self._asked()
        if ready and self._turn.acquire(timeout=_PATIENCE_SECONDS):
            try:
                with suppress(Unreachable):
                    return [found, self._ask(stage, probes, count)]
            finally:
                self._turn.release()
        return [found]

    def unmirrored(self, stage: str) -> list[int]:
        """The results that a search cannot count on finding in Chroma."""
        return self._db.column(
            """SELECT id FROM results WHERE stage = ? AND id IN (
                SELECT result FROM unsynced UNION SELECT value FROM json_each(?))""",
            stage,
            listed(self._meta.recall("chroma.writing", [])),
        )

    def warm(self, stages: Sequence[str] = ()) -> None:
        """Loads and checks the collections that searches ask Chroma for: all, unless some are named."""
        if asked := [shard for shard in self._asked() if shard.stage in stages or not stages]:
            with suppress(Unreachable), self._chroma(asked):
                pass

    def check(self, thorough: bool = True) -> bool:
        """False if only the compact copy of a large collection was checked. Even counting its records loads it."""
        self._checked, self._retry_at = set(), 0
        every = [shard for stage in self._stages for shard in self._shards.of_stage(stage)]
        loaded = every if thorough else self._asked()
        unloaded = {shard.stage for shard in every if shard not in loaded}
        with suppress(Unreachable), self._chroma(loaded):
            if not all(map(self._copier.is_compact_whole, unloaded)):
                self.rebuild()
        return not unloaded

    def expire(self) -> None:
        """Deleted records stay in Chroma's files until it is rebuilt."""
        deleted = self._meta.recall("chroma.deleted")
        if deleted and deleted["since"] < time.time() - KEEP_SECONDS:
            self.rebuild()

    def rebuild(self) -> None:
        """Discards Chroma's copy. `catch_up` fills a new one, and meanwhile searches score from SQLite."""
        with self._turn:
            self._child.stop()
            with self._db.transaction():
                self._db.run("DELETE FROM mirrored")
                self._db.run("DELETE FROM unsynced")
                self._db.run(
                    """INSERT INTO unsynced (result) SELECT DISTINCT result FROM inputs
                    WHERE result IS NOT NULL AND live AND stage IN (SELECT name FROM stages WHERE mirrored)"""
                )
                self._meta.forget("chroma.*")
            for compact in self._copier.compact.values():
                compact.remove()
            shutil.rmtree(self._folder, ignore_errors=True)
            self._checked = set()

    def purge(self) -> None:
        """Leaves no trace in Chroma of what is no longer live. Refilling is slow, so it is spared if clean."""
        with self._turn:
            stale = self._db.value(
                """SELECT 1 FROM unsynced JOIN mirrored USING (result)
                WHERE NOT EXISTS (SELECT 1 FROM inputs WHERE result = mirrored.result AND live)"""
            )
            unsure = self._meta.recall("chroma.writing") or self._meta.recall("chroma.place") != self._url
            if stale or unsure or self._meta.recall("chroma.deleted"):
                self._empty()

    def withdraw(self) -> None:
        """Takes back from a remote server what it got before a mark was made."""
        with self._turn:
            if self._holds_withheld():
                self._empty()

    def move(self, url: str) -> None:
        with self._turn:
            self._empty()
            self._child.close()
            self._url, self._checked, self._retry_at = url, set(), 0
            self._child = self._new_child()

    def close(self) -> None:
        # A write that is cut off costs a rebuild, so it gets a moment to finish.
        waited = self._turn.acquire(timeout=1)
        self._child.close()
        if waited:
            self._turn.release()
        for compact in self._copier.compact.values():
            compact.rest()

    def _ask(self, stage: str, probes: Floats, count: int) -> list[int]:
        with self._chroma([Shard(stage)]):
            if Shard(stage) not in self._asked():
                raise Unreachable("the compact copy cannot be read")
            return self._child.remote(60).nearest(Shard(stage), probes, count)

    def _asked(self) -> list[Shard]:
        """The collections that are small enough to be loaded for searches."""
        return [Shard(stage) for stage in self._stages if len(self._shards.of_stage(stage)) == 1]

    def _empty(self) -> None:
        """As `rebuild`, and empties a server's collections now if it can be reached."""
        self.rebuild()
        if self._url:
            self.check()

    def _new_child(self) -> "Child[Chroma]":
        collections = {name: stage.collection for name, stage in self._stages.items() if stage.collection}
        library = self._meta.recall("library")
        return Child(Recipe(_chroma_store, str(self._folder), self._url, library, collections))

    def _queued(self) -> bool:
        if self.remote and self._divided_at != self._withheld.changes:
            return True
        return bool(self._db.value("SELECT 1 FROM unsynced LIMIT 1") or self._meta.recall("chroma.writing"))

    def _in_use(self) -> bool:
        return time.monotonic() >= self._retry_at

    def _holds_withheld(self) -> bool:
        select = f"SELECT 1 FROM mirrored WHERE result {IN}"
        return self.remote and bool(self._db.value(select, listed(self._withheld.results())))

    def _divide(self) -> None:
        """Queues what a remote server has and must not, and what it lacks and may now have."""
        if self.remote and self._divided_at != (changes := self._withheld.changes):
            self._db.run(
                f"""INSERT OR IGNORE INTO unsynced (result) SELECT result FROM inputs
                WHERE result IS NOT NULL AND live AND stage IN (SELECT name FROM stages WHERE mirrored)
                AND (result IN (SELECT result FROM mirrored)) = (result {IN})""",
                listed(self._withheld.results()),
            )
            self._divided_at = changes

    def _write(self, results: list[int]) -> None:
        wanted = set(
            self._db.column(f"SELECT result FROM inputs WHERE live AND result {IN}", listed(results))
        )
        if self.remote:
            wanted -= self._withheld.results_among(wanted)
        select = f"SELECT result, stage, records FROM mirrored WHERE result {IN}"
        held = [Mirrored(*row) for row in self._db.rows(select, listed(results))]
        self._copier.delete(stale := [one for one in held if one.result not in wanted])
        added = self._copier.add(wanted - {one.result for one in held}, compact=not self._url)
        with self._db.transaction():
            self._db.run_many("INSERT INTO mirrored (result, stage, records) VALUES (?, ?, ?)", added)
            for stage in () if self._url else {stage for _, stage, _ in added}:
                self._shards.extend(stage)
            self._db.run_many("DELETE FROM mirrored WHERE result = ?", [row[:1] for row in stale])
            if stale:
                deleted = self._meta.recall("chroma.deleted", {"records": 0, "since": time.time()})
                self._meta.remember(
                    "chroma.deleted", deleted | {"records": deleted["records"] + sum(row[2] for row in stale)}
                )
            self._meta.remember("chroma.writing", [])

    @contextmanager
    def _chroma(self, shards: Sequence[Shard]) -> Iterator[None]:
        with self._turn:
            if not self._in_use():
                raise Unreachable(self.trouble)
            try:
                if len(self._checked - {*shards}) > len(self._stages):
                    self._child.stop()  # Chroma unloads nothing.
                checked = self._checked if self._child.running else set()
                if (due := {*shards} - checked) or not checked:
                    self._open([*due])
                    self._checked = checked | due
                yield
                self.trouble = ""
            except (ChildFailed, Unreachable) as error:
                log.warning("Chroma failed: %s", error)
                if self.trouble or isinstance(error, Unreachable):
                    self._retry_at = time.monotonic() + _RETRY_SECONDS
                self.trouble = str(error) if isinstance(error, Unreachable) else f"Chroma failed: {error}."
                if isinstance(error, ChildFailed) and not self._url:
                    self.rebuild()
                self._checked = set()
                raise Unreachable(self.trouble) from None
            except BaseException:
                self._checked = set()
                raise

    def _open(self, shards: Sequence[Shard]) -> None:
        moved, cut_off = self._meta.recall("chroma.place") != self._url, self._meta.recall("chroma.writing")
        if moved or cut_off or self._holds_withheld() or not self._whole(shards):
            self.rebuild()
            if self._url:
                self._child.remote(60).clear()
            self._meta.remember("chroma.place", self._url)

    def _whole(self, shards: Sequence[Shard]) -> bool:
        if not (self._url or all(map(self._copier.is_compact_whole, {one.stage for one in shards}))):
            return False
        try:
            return all(self._child.remote(120).holds(one, *self._shards.contents(one)) for one in shards)
        except ChildFailed:
            return False
