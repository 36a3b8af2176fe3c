"""The SQLite file: opening it, transactions, and what happens when it is damaged or the disk is full."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

from retrieval.errors import Closed, Damaged, PinleafError
from retrieval.home import set_aside
from retrieval.store import migrations
from retrieval.text.dates import named_date

PAGE_BITS = 20
"""A page's id is `document << PAGE_BITS | number`."""
IN = "IN (SELECT value FROM json_each(?))"
"""Takes `listed(values)`, and has no limit on their number."""
_PAGE_BYTES, _GIVEN_AT_ONCE, _QUICKLY_READ = 4096, 500, 2**30
_WRITING = """PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;
    PRAGMA journal_size_limit = 4000000; PRAGMA cache_size = -16000; PRAGMA temp_store = MEMORY"""
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_DISK = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY)


def listed(values: Iterable[int | str]) -> str:
    return json.dumps(list(values))


class Database:
    """Any thread may call. Writers take turns, and readers never wait for them."""

    def __init__(self, home: Path, in_use: bool = False) -> None:
        """`in_use` says that an empty file is not merely a new one."""
        self._path = home / "catalog.sqlite"
        self._verdict = home / "catalog.is-damaged"
        self._copy = home / "catalog.copy"
        self._copy.unlink(missing_ok=True)  # A kill may have left it.
        self.turn = threading.RLock()
        """No other thread writes while one holds it."""
        self._writer: sqlite3.Connection
        self._writing: int | None = None
        self._readers: list[sqlite3.Connection] = []
        self._closed = False
        self.version = 0
        """Rises with each commit."""
        if in_use and self._is_cut_short():
            self._verdict.touch()
        if not self._verdict.exists():
            with suppress(Damaged):
                self._open()
                return
        self._start_again()

    def rows(self, sql: str, *args: object) -> list[Any]:
        with self._faults():
            if self._writing == threading.get_ident():
                return self._writer.execute(sql, args).fetchall()
            try:
                reader = self._readers.pop()
            except IndexError:
                reader = self._connect(self._path)
                reader.executescript("PRAGMA cache_size = -8000; PRAGMA temp_store = MEMORY")
                reader.execute(
                    "CREATE VIRTUAL TABLE temp.occurrences USING fts5vocab(main, page_terms, instance)"
                )
            try:
                return reader.execute(sql, args).fetchall()
            finally:
                self._readers.append(reader)
                if self._closed:
                    reader.close()

    def rows_for(self, values: Iterable[bytes], sql: str, *args: object) -> list[Any]:
        """For what JSON cannot list. The statement finds some of the values at a time in `given (value)`."""
        distinct, rows = [*dict.fromkeys(values)], []
        for at in range(0, len(distinct), _GIVEN_AT_ONCE):
            some = distinct[at : at + _GIVEN_AT_ONCE]
            rows += self.rows(
                f"WITH given (value) AS (VALUES {', '.join(['(?)'] * len(some))}) {sql}", *some, *args
            )
        return rows

    def column(self, sql: str, *args: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *args)]

    def value(self, sql: str, *args: object) -> Any:
        return next(iter(self.column(sql, *args)), None)

    def run(self, sql: str, *args: object) -> int:
        """Returns the id of the row that was inserted, if one was."""
        with self.transaction():
            return self._writer.execute(sql, args).lastrowid or 0

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction():
            self._writer.executemany(sql, rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.turn, self._faults():
            if self._writing:
                yield
                return
            self._writer.execute("BEGIN IMMEDIATE")
            self._writing = threading.get_ident()
            try:
                yield
                self._writer.commit()
                self.version += 1
            finally:
                self._writing = None
                self._writer.rollback()

    @contextmanager
    def rewritten(self) -> Iterator[None]:
        """A transaction on an empty catalog, beside which the present one is `old`. It then takes that one's place."""
        with self.turn, self._faults():
            writer, self._writer = self._writer, self._connect(self._copy)
            try:
                self._writer.executescript(
                    f"PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = MEMORY; {_WRITING};"
                    f"PRAGMA synchronous = OFF; PRAGMA user_version = {migrations.FORMAT}"
                )
                self._writer.execute("ATTACH ? AS old", (str(self._path),))
                with self.transaction():
                    yield
                self._writer.execute("DETACH old")
                self._writer.backup(writer)  # In one commit, which those who are reading outlive.
                self.version += 1
            finally:
                self._writer.close()
                self._writer = writer
                self._copy.unlink()

    def empty_log(self) -> None:
        """The write-ahead log holds earlier states of the pages."""
        with self.turn, self._faults():
            if self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]:
                raise PinleafError(f"Deleted text cannot be overwritten while a program reads {self._path}.")

    def check(self, thorough: bool) -> bool:
        """Raises Damaged. False if the file is so large that the payloads, which are most of it, were left unread.

        It counts the words in the full-text index. A `thorough` check reads all, and compares each word with the text.
        """
        whole = thorough or self._path.stat().st_size <= _QUICKLY_READ
        tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage AND name != 'payloads'"
        with self.transaction():
            for part in ["1"] if whole else self.column(tables):  # It takes a number of faults, or a table.
                if (verdict := self.value(f"PRAGMA quick_check({part})")) != "ok":
                    self._condemn(verdict[:200])
            if self.value("SELECT total(cnt) FROM vocabulary") != sum(self.totals()[1:]):
                self._condemn("its full-text index has lost or gained words")
            if thorough:
                self.run("INSERT INTO page_terms (page_terms) VALUES ('integrity-check')")
        return whole

    def totals(self) -> list[int]:
        """The rows of `page_terms` and each column's tokens, which FTS5 keeps as varints in its "averages record"."""
        numbers = [0]
        for byte in self.value("SELECT block FROM page_terms_data WHERE id = 1") or b"":
            numbers[-1] = numbers[-1] << 7 | byte & 0x7F
            if byte < 0x80:
                numbers.append(0)
        return numbers

    def close(self) -> None:
        self._closed = True
        with suppress(sqlite3.ProgrammingError):
            self._writer.interrupt()
        with self.turn:
            while self._readers:
                self._readers.pop().close()
            # The interrupt would also cancel the checkpoint that closing makes.
            with suppress(sqlite3.Error):
                self._writer.executescript("PRAGMA busy_timeout = 200; PRAGMA wal_checkpoint(TRUNCATE)")
            self._writer.close()

    def _condemn(self, why: str) -> NoReturn:
        self._verdict.touch()
        raise Damaged(f"The catalog is damaged: {why}")

    def _connect(self, path: Path) -> sqlite3.Connection:
        connection = sqlite3.connect(path, timeout=30, isolation_level=None, check_same_thread=False)
        connection.create_function("named_date", 2, named_date, deterministic=True)
        return connection

    def _open(self) -> None:
        with self._faults():
            self._writer = writer = self._connect(self._path)
            try:
                (found,) = writer.execute("PRAGMA user_version").fetchone()
                steps = migrations.steps_from(found or migrations.FORMAT, self._path)
                if not found:
                    schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
                    writer.executescript(
                        "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL;"
                        f"BEGIN; {schema}; PRAGMA user_version = {migrations.FORMAT}; COMMIT"
                    )
                writer.executescript(f"{_WRITING}; SELECT * FROM meta")
                for number, step in steps:
                    writer.executescript(f"BEGIN; {step.catalog}; PRAGMA user_version = {number}; COMMIT")
            except BaseException:
                writer.close()
                raise

    def _is_cut_short(self) -> bool:
        """SQLite takes an empty file for a new database, and fills a partial page with zeros."""
        if not self._path.exists():
            return False
        size = self._path.stat().st_size
        return size < _PAGE_BYTES or (size % _PAGE_BYTES > 0 and not Path(f"{self._path}-wal").exists())

    def _start_again(self) -> None:
        damaged = set_aside(self._path) if self._path.exists() else None
        for ending in ("-wal", "-shm") if damaged else ():
            with suppress(FileNotFoundError):
                Path(f"{self._path}{ending}").rename(f"{damaged}{ending}")
        self._open()
        recovered = self._salvage(damaged) if damaged else 0
        self.run("REPLACE INTO meta (key, value) VALUES ('damage', ?)", json.dumps({"recovered": recovered}))
        self._verdict.unlink(missing_ok=True)

    def _salvage(self, damaged: Path) -> int:
        """Row by row, so that a bad page costs only the rows on it."""
        saved, insert = 0, "INSERT INTO results (id, key, model, stage, touched) VALUES (?, ?, ?, ?, ?)"
        with closing(sqlite3.connect(f"{damaged.as_uri()}?mode=ro", uri=True)) as old, self.transaction():
            old.execute("PRAGMA writable_schema = ON")  # Else a file that is cut short cannot be read at all.
            with suppress(sqlite3.Error):  # The collections on a Chroma server go by this name.
                named = old.execute("SELECT key, value FROM meta WHERE key = 'library'").fetchall()
                self._writer.executemany("INSERT INTO meta (key, value) VALUES (?, ?)", named)
            try:
                (last,) = old.execute("SELECT coalesce(max(id), 0) FROM results").fetchone()
            except sqlite3.Error:
                return 0
            for number in range(1, min(last, 10_000_000) + 1):
                with suppress(sqlite3.Error):
                    select = """SELECT key, model, stage, touched, data
                        FROM results JOIN payloads USING (id) WHERE id = ?"""
                    for *result, data in old.execute(select, (number,)):
                        self._writer.execute(insert, (number, *result))
                        self._writer.execute("INSERT INTO payloads (id, data) VALUES (?, ?)", (number, data))
                        saved += 1
            self.run("UPDATE results SET touched = strftime('%s')")
        return saved

    @contextmanager
    def _faults(self) -> Iterator[None]:
        if self._closed:
            raise Closed("Pinleaf is closing")
        try:
            yield
        except sqlite3.Error as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if self._closed:
                raise Closed("Pinleaf is closing") from None
            if code in _DAMAGE or "malformed" in str(error) or "decode to UTF-8" in str(error):
                self._verdict.touch()
                raise Damaged(f"The catalog is damaged: {error}") from error
            if code in _DISK:
                raise PinleafError(
                    f"Cannot write to the index in {self._path.parent}: {error}. Check that the disk has room."
                ) from error
            raise
