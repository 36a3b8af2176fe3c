"""Finds the files that pass a query's filters, and puts them in order."""

import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, time
from pathlib import Path
from typing import NamedTuple

from retrieval.store.database import IN, Database, listed
from retrieval.store.paths import folded
from retrieval.text.periods import days, period
from retrieval.text.query import SORTS, Filter
from retrieval.text.terms import fold

PRESENT = "FROM files JOIN documents ON documents.id = document WHERE gone_at IS NULL AND pages"
_ENDS_WITH = "substr(folded, -length(?)) = ?"
_CONTAINERS = "FROM files WHERE name IS NOT NULL AND document IS NOT NULL AND gone_at IS NULL"
"""Those that have no pages of their own, such as a mailbox."""
DATED = """FROM (SELECT iif(folded GLOB '*[12][09][0-9][0-9]*', named_date(date, folded), date) AS day)"""
"""Ends a subquery in which `day` is a file's date, from its document or its name."""
_FIRST_DAY = "substr(day || '-01-01', 1, 10)"
_LAST_DAY = "day || CASE length(day) WHEN 4 THEN '-12-31' WHEN 7 THEN '-28' ELSE '' END"
ORDERS = {
    "date": f"(SELECT iif(day = '', modified / 1e9, (julianday({_FIRST_DAY}) - 2440587) * 86400) {DATED}) DESC,"
    " modified DESC",
    "added": "added DESC, modified DESC",
    "opened": "opened DESC",
}
"""A document without a date of its own goes by its file's. The order of names is made outside SQL."""
_NUMBER = re.compile(r"\d+")


class Passed(NamedTuple):
    id: int
    document: int
    path: bytes
    pages: int


class Filters:
    def __init__(self, db: Database) -> None:
        self._db = db

    def passing(
        self, filters: Sequence[Filter], kinds: Mapping[str, str], order: str = "", private: bool = True
    ) -> tuple[list[Passed], list[str]]:
        """The files, and what is wrong with any filter. `kinds` has each suffix's kind."""
        where, args, faults = self.conditions(filters, kinds, private)
        return self._select(where, args, order), faults

    def conditions(
        self, filters: Sequence[Filter], kinds: Mapping[str, str], private: bool = True
    ) -> tuple[str, list[object], list[str]]:
        """The end of a WHERE clause, its arguments, and what is wrong with any filter.

        Filters of one name are alternatives, but for tags, `after` and `before`, which must all hold.
        Unless the search is `private`, nothing may be learnt of what the user has opened.
        """
        groups: dict[object, list[str]] = {}
        values: dict[object, list[object]] = {}
        faults = []
        for one in filters:
            try:
                if one.name == "opened" and not private:
                    raise ValueError("opened: is private, so a search whose hits may be sent cannot use it.")
                condition, args = self._condition(one, kinds)
            except ValueError as error:
                faults.append(str(error))
                condition, args = (
                    "?",
                    [False],
                )  # With a constant, SQLite refuses a query that names its index.
            group = one if one.negated or one.name in ("tag", "after", "before") else one.name
            groups.setdefault(group, []).append(f"NOT ({condition})" if one.negated else f"({condition})")
            values.setdefault(group, []).extend(args)
        where = "".join(f" AND ({' OR '.join(conditions)})" for conditions in groups.values())
        return where, [value for group in values.values() for value in group], faults

    def ordered(self, documents: Iterable[int], order: str) -> list[int]:
        files = self._select(f" AND document {IN}", [listed(documents)], order)
        return list(dict.fromkeys(file.document for file in files))

    def _select(self, where: str, args: Sequence[object], order: str) -> list[Passed]:
        columns = "files.id, document, path, pages"
        if order == "name":
            rows = self._db.rows(f"SELECT {columns}, title, folded {PRESENT}{where}", *args)
            rows.sort(key=lambda row: _natural(fold(row[4]) or row[5].rpartition("/")[2]))
            return [Passed._make(row[:4]) for row in rows]
        ordering = f" ORDER BY {ORDERS[order]}" if order else ""
        return list(map(Passed._make, self._db.rows(f"SELECT {columns} {PRESENT}{where}{ordering}", *args)))

    def is_tag(self, name: str) -> bool:
        return bool(
            self._db.value("SELECT 1 FROM documents WHERE live AND instr(tags, ?)", _stored_tag(name))
        )

    def _condition(self, one: Filter, kinds: Mapping[str, str]) -> tuple[str, list[object]]:
        value = folded(one.value)
        if one.name == "in":
            if os.path.isabs(folder := os.path.expanduser(one.value)) and "\0" not in folder:
                spellings = [
                    folded(os.path.join(path, ""))
                    for path in (os.path.normpath(folder), os.path.realpath(folder))
                ]
                return "instr(folded, ?) = 1 OR instr(folded, ?) = 1", [*spellings]
            return "instr(folded, ?)", [f"/{value.strip('/')}/"]
        if one.name == "file":
            ending = value if Path(one.value).is_absolute() else f"/{value}"
            if self._db.value(f"SELECT 1 {_CONTAINERS} AND {_ENDS_WITH}", ending, ending):
                return "instr(folded || '/', ?)", [f"{ending}/"]
            if "/" in value or self._db.value(f"SELECT 1 {PRESENT} AND {_ENDS_WITH}", ending, ending):
                return _ENDS_WITH, [ending, ending]
            name = "substr(folded, length(rtrim(folded, replace(folded, '/', ''))) + 1)"
            whole_name = "*" in value or Path(value).suffix in kinds
            pattern = re.sub(r"([\[?])", r"[\1]", value)
            return f"{name} GLOB ?", [pattern if whole_name else f"*{pattern}*"]
        if one.name == "type":
            wanted = set(re.split("[,|]", value))
            endings = [end for end, kind in kinds.items() if wanted & {kind, kind + "s", end, end[1:]}]
            if not endings:
                known = ", ".join(dict.fromkeys(kinds.values()))
                raise ValueError(f"type: takes an extension or one of {known}.")
            decks = " OR deck" if "slides" in wanted else ""
            return " OR ".join("folded LIKE ?" for _ in endings) + decks, [f"%{end}" for end in endings]
        if one.name == "tag":
            return "instr(tags, ?)", [_stored_tag(value)]
        if one.name == "sort":
            raise ValueError(f"sort: takes one of {', '.join(SORTS)}.")
        try:
            return _when(one.name, value)
        except (ValueError, OverflowError, OSError):
            ranges = "" if one.name in ("after", "before") else ", or a range such as 2024..2026"
            raise ValueError(
                f"{one.name}: takes a date such as 2026, 2026-03 or 2026-03-31{ranges}."
            ) from None


def _when(name: str, value: str) -> tuple[str, list[object]]:
    if name in ("after", "before"):
        midnight = datetime.combine(days(value)[0], time.min).timestamp()
        return f"modified / 1e9 {'>=' if name == 'after' else '<'} ?", [midnight]
    first, last = period(value)
    if name == "dated":
        within = f"SELECT day != '' AND {_FIRST_DAY} >= ? AND {_LAST_DAY} <= ? {DATED}"
        return within, [str(first or date.min), str(last or date.max)]
    start = datetime.combine(first, time.min).timestamp() if first else -math.inf
    end = datetime.combine(last, time.max).timestamp() if last else math.inf
    return f"{name} IS NOT NULL AND {name} BETWEEN ? AND ?", [start, end]


def _natural(name: str) -> str:
    """So that chapter 2 comes before chapter 10."""
    return _NUMBER.sub(lambda number: number[0].zfill(12), name)


def _stored_tag(name: str) -> str:
    return f"\n{fold(name).strip('#/')}/"
