"""The one entry point. The window, the command line and scripts all use it."""

import os
import stat
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from retrieval.encode import hub
from retrieval.errors import Closed, ModelUnavailable, Refused
from retrieval.home import claim, default_home
from retrieval.library_asking import AskingMethods
from retrieval.library_keeping import KeepingMethods
from retrieval.read.formats import format_of
from retrieval.reading import Backlink, Heading, Link, Profile, Target
from retrieval.records import (
    Box,
    Cost,
    Document,
    FileStatus,
    Finding,
    Heatmap,
    ModelInfo,
    Overview,
    Pixels,
    Place,
    Purge,
    Results,
    Shelf,
    Status,
    Word,
)
from retrieval.service.route import Route
from retrieval.settings import Settings
from retrieval.text.display import plain

AnyPath = str | os.PathLike[str]
MAX_HITS = 100_000
MAX_PICTURE_BYTES = 100 * 2**20


class Library(AskingMethods, KeepingMethods):
    """A person's documents, indexed in `home`. Any thread may call, and so may other processes at the same time."""

    def __init__(self, home: AnyPath | None = None) -> None:
        self.home = claim(_absolute(home or default_home()))
        self._route = Route(self.home)
        self._engine = self._route.engine

    def close(self) -> None:
        """Quick, from any thread. Calls in flight raise `Closed`."""
        if "_answerer" in vars(self):
            self._answerer.close()
        self._route.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Indexing

    def add_folder(self, folder: AnyPath) -> None:
        self._engine.configuration.add_folder(_real(folder))

    def remove_folder(self, folder: AnyPath) -> Purge:
        """Purges its text and vectors at once. Within another watched folder, it is skipped from then on."""
        return self._engine.purging.folder(_real(folder))

    def forget(self) -> Purge:
        """Reads what has changed, then purges what is still kept for deleted files and replaced models."""
        return self._engine.forget()

    def index(self, *folders: AnyPath, until: str | None = None) -> Status:
        """Adds the folders and brings all up to date. Raises `ModelUnavailable` only for the stage in `until`."""
        for folder in folders:
            self.add_folder(folder)
        return deque(self.indexing(until), maxlen=1).pop()

    def indexing(self, until: str | None = None) -> Iterator[Status]:
        """As `index`, reporting as it goes."""
        for status in self._engine.run(until, watch=False, window=False):
            yield status
        if until and until in status.unavailable and status.stages[until].done < status.stages[until].total:
            raise ModelUnavailable(status.unavailable[until])

    def watch(self, until: str | None = None, *, window: bool = False) -> Iterator[Status]:
        """Follows the folders for as long as it is consumed, reporting each change. It ends at `close`."""
        with suppress(Closed):
            yield from self._engine.run(until, watch=True, window=window)

    def look_closer(self, targets: Sequence[Place | AnyPath]) -> None:
        """Puts pages or whole files at the front of every stage."""
        self._engine.look_closer(
            [_place(one) if isinstance(one, Place) else _absolute(one) for one in targets]
        )

    def accept(self, stage: str) -> None:
        """Lets a stage in `Status.offered` download its model and run, with the offer's preset if it has one."""
        self._engine.configuration.accept(stage)

    def retry(self, path: AnyPath) -> None:
        self._engine.retry(_absolute(path))

    def unlock(self, path: AnyPath, password: str) -> None:
        """Indexing then reads a locked PDF. Its text is stored unencrypted, and is never sent."""
        self._engine.unlocking.unlock(_absolute(path), password)

    def lock(self, path: AnyPath) -> None:
        """Erases an unlocked PDF's password, and purges its text."""
        self._engine.unlocking.lock(_absolute(path))

    # Searching

    def search(
        self,
        query: str,
        *,
        using: Sequence[str] | None = None,
        limit: int = 20,
        exhaustive: bool = False,
        sendable_only: bool = False,
        as_typed: bool = False,
    ) -> Results:
        """With `exhaustive`, every page that holds all the query's words, whatever `limit` says.

        Misspelt words are searched as they were meant, unless `exhaustive` or `as_typed` is set.
        """
        steps = self._engine.searcher.search(
            query, using, _limit(limit), exhaustive, sendable_only, as_typed=as_typed
        )
        return deque(steps, maxlen=1).pop()

    def search_steps(
        self,
        query: str,
        *,
        using: Sequence[str] | None = None,
        limit: int = 20,
        exhaustive: bool = False,
        as_typed: bool = False,
    ) -> Iterator[Results]:
        """Keyword hits at once, then each better ranking."""
        return self._engine.searcher.search(
            query, using, _limit(limit), exhaustive, in_steps=True, as_typed=as_typed
        )

    def search_picture(
        self, picture: AnyPath | bytes, *, limit: int = 20, sendable_only: bool = False
    ) -> Results:
        """The page that a screenshot or photo shows, given as a path or as the bytes of an image file."""
        if sendable_only and not isinstance(picture, bytes):
            self._engine.viewer.require_unmarked(_absolute(picture))
        data = picture if isinstance(picture, bytes) else _picture_file(_absolute(picture))
        if len(data) > MAX_PICTURE_BYTES:
            raise Refused(f"The picture is too large: the limit is {MAX_PICTURE_BYTES // 2**20} MB.")
        return self._engine.pictures.search(data, _limit(limit), sendable_only)

    def similar(self, place: Place, region: Box | None = None, limit: int = 20) -> Results:
        return self._engine.similar.to(_place(place), region, _limit(limit))

    def related_words(self, query: str) -> list[str]:
        return self._engine.related_words(query)

    # Browsing

    def overview(self) -> Overview:
        return self._engine.browser.overview()

    def complete(self, query: str) -> tuple[Shelf, ...]:
        """The ways to finish the filter that the query ends in."""
        return self._engine.browser.complete(query)

    def note_opened(self, place: Place) -> None:
        self._engine.browser.note_opened(_place(place))

    def forget_opened(self) -> None:
        self._engine.browser.forget_opened()

    # Pages

    def about(self, path: AnyPath) -> Document:
        """An indexed file's title, author, own date and number of pages. It may be offline."""
        return self._engine.viewer.about(_absolute(path))

    def image(
        self,
        place: Place,
        longest: int = 1500,
        region: Box | None = None,
        *,
        sendable_only: bool = False,
        dark: bool = False,
    ) -> Pixels:
        """With `dark`, a note is light on dark. Indexing never sees those pixels."""
        return self._engine.viewer.image(_place(place), longest, region, sendable_only, dark)

    def words(self, place: Place) -> tuple[Word, ...]:
        return self._engine.viewer.words(_place(place))

    def text(self, place: Place, *, sendable_only: bool = False) -> str:
        return self._engine.viewer.text(_place(place), sendable_only)

    def has_unread_pictures(self, place: Place) -> bool:
        """Whether the page may say more than its text does."""
        return self._engine.viewer.has_unread_pictures(_place(place))

    def line(self, place: Place) -> int | None:
        """The line of the source file at which a note's page starts."""
        return self._engine.viewer.line(_place(place))

    def heatmap(
        self, place: Place, query: str, using: Sequence[str] | None = None, *, rough: bool = False
    ) -> Heatmap:
        """A `rough` one is quicker and does for a thumbnail. It may lack the heat for each word."""
        return self._engine.heatmaps.of(_place(place), query, using, rough)

    def locate(self, place: Place, passage: str) -> tuple[Box, ...]:
        return self._engine.viewer.locate(_place(place), passage)

    def export_pdf(self, places: Sequence[Place]) -> bytes:
        return self._engine.viewer.export([_place(place) for place in places])

    def file_to_open(self, path: AnyPath) -> Path:
        """The file itself, or for one that lies inside another, a read-only copy in the index folder.

        One whose type is not `is_read` may be a program.
        """
        return self._engine.viewer.file_to_open(_absolute(path))

    @staticmethod
    def is_read(path: AnyPath) -> bool:
        """Whether files of its type are read. Any other is found by its name alone."""
        return format_of(_absolute(path)) is not None

    # Reading a document

    def labels(self, path: AnyPath) -> tuple[str, ...]:
        """For each page, its printed number where that differs, and else ""."""
        return self._engine.reading.labels(_absolute(path))

    def profile(self, path: AnyPath, query: str, using: Sequence[str] | None = None) -> Profile:
        return self._engine.reading.profile(_absolute(path), query, using)

    def occurrences(self, path: AnyPath, text: str) -> tuple[int, ...]:
        """For each page, how often it holds `text`, whatever the case and the accents."""
        return self._engine.reading.count(_absolute(path), text)

    def find(self, place: Place, text: str) -> tuple[tuple[Box, ...], ...]:
        return self._engine.reading.find(_place(place), text)

    def table(self, place: Place, region: Box) -> list[list[str]]:
        return self._engine.reading.table(_place(place), region)

    def outline(self, path: AnyPath) -> tuple[Heading, ...]:
        return self._engine.reading.links.outline(_absolute(path))

    def links(self, place: Place) -> tuple[Link, ...]:
        return self._engine.reading.links.on(_place(place))

    def follow(self, target: Target) -> Target:
        return self._engine.reading.links.follow(target)

    def backlinks(self, path: AnyPath) -> tuple[Backlink, ...]:
        return self._engine.reading.links.to(_absolute(path))

    # What may leave

    def never_send(self, folder: AnyPath, on: bool = True) -> None:
        """Marks a folder or a file. Without `on`, lifts its mark, or lets go of files that came from a marked one."""
        self._engine.configuration.never_send(self._mark(folder), on)

    def move_mark(self, old: AnyPath, new: AnyPath) -> None:
        """Says where a marked folder is now."""
        self._engine.configuration.move_mark(self._mark(old), _real(new))

    def confirm_marks(self) -> None:
        """After damage, nothing is sent until this says that the marks in `status` are complete."""
        self.configure("folders.unconfirmed", "")

    def may_send(self, place: Place) -> bool:
        return self._engine.viewer.may_send(_place(place))

    # State and settings

    def status(self) -> Status:
        return self._engine.reporter.status()

    def file_status(self, path: AnyPath) -> FileStatus:
        return self._engine.reporter.file_status(_absolute(path))

    def settings(self) -> Settings:
        return self._engine.configuration.settings()

    def configure(self, key: str, value: object) -> None:
        if key == "folders.never_send":
            value = [str(self._mark(path)) for path in self.settings().changed(key, value).folders_never_send]
        self._engine.configuration.configure(key, _setting(key, value))

    def cost(self, key: str, value: object) -> Cost:
        """What `configure` would make the library encode."""
        return self._engine.configuration.cost(key, _setting(key, value))

    def pace(self) -> dict[str, float]:
        """Seconds a page on this machine: measured where a stage has run, else estimated."""
        return self._engine.indexer.pace.estimates()

    def models(self) -> list[ModelInfo]:
        settings = self.settings()
        used = [hub.info(choice.role, choice.name) for choice in settings.models]
        used.append(hub.info("answer", "" if settings.answer_url else settings.answer_model))
        return [model for model in used if model.name]

    def disk_use(self) -> int:
        return self._engine.reporter.disk_use(self.home)

    def doctor(self) -> list[Finding]:
        return self._engine.doctor()

    def export_results(self, archive: AnyPath) -> int:
        return self._engine.export_results(_absolute(archive))

    def import_results(self, archive: AnyPath) -> int:
        return self._engine.import_results(_absolute(archive))

    def summon(self) -> bool:
        """Asks an open window to come forward. False if there is none."""
        return self._engine.summon()

    def _mark(self, path: AnyPath) -> Path:
        """A mark that exists goes by the name that it is listed under, even if that now leads elsewhere."""
        marks = self.settings().folders_never_send
        return next((one for one in (Path(path), _absolute(path)) if str(one) in marks), _real(path))


def _absolute(path: AnyPath) -> Path:
    """The owner may have another working folder."""
    return Path(os.path.abspath(os.path.expanduser(path)))


def _real(path: AnyPath) -> Path:
    return Path(os.path.realpath(_absolute(path)))


def _place(place: Place) -> Place:
    return Place(_absolute(place.path), place.page)


def _picture_file(path: Path) -> bytes:
    """Reads no further than it takes to know that the file is too large."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise Refused(f"{plain(path)} is not a file.")
        with path.open("rb") as file:
            return file.read(MAX_PICTURE_BYTES + 1)
    except OSError as error:
        raise Refused(f"Cannot read {plain(path)}: {error.strerror}.") from error


def _setting(key: str, value: object) -> object:
    """A model's folder is made absolute. Anything else under that key is a name."""
    if key.endswith(".model") and isinstance(value, str | Path) and value:
        return str(_absolute(value) if any(_absolute(value).glob("*config.json")) else value)
    return value


def _limit(limit: int) -> int:
    if not 1 <= limit <= MAX_HITS:
        raise Refused(f"The limit on hits is from 1 to {MAX_HITS:,}.")
    return limit
