"""Runs the stages' models: takes a few waiting inputs, encodes those that have no result, and commits."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from retrieval.encode.models import Models
from retrieval.errors import ChildFailed, Crashed, ModelUnavailable, TimedOut, Unreadable
from retrieval.indexing.drawing import Drawing, OutOfReach
from retrieval.indexing.pace import Pace
from retrieval.read.scans import scripts
from retrieval.records import Clipping, Pixels, Stretch
from retrieval.stages.stage import Encoding
from retrieval.store.backlog import Input
from retrieval.store.catalog import Catalog
from retrieval.store.ids import document_of, number_of
from retrieval.store.settings_file import SettingsFile
from retrieval.store.stage import Takes

_BATCH_SECONDS, _LARGEST_BATCH = 2, 16


class _Given(NamedTuple):
    page: int
    content: Stretch | Pixels | list[Clipping]


class Runner:
    """Only the worker thread runs stages. Others may read `computed` and `out_of_reach`, which it replaces whole."""

    def __init__(
        self, home: Path, catalog: Catalog, settings: SettingsFile, models: Models, pace: Pace
    ) -> None:
        self._catalog, self._settings, self._models, self._pace = catalog, settings, models, pace
        self._home = home
        self._drawing = Drawing(home, catalog, settings.current)
        self.computed: Counter[str] = Counter()
        self.out_of_reach: frozenset[int] = frozenset()
        """Documents to leave alone until the next scan."""

    def batch_size(self, stage: Encoding[Any]) -> int:
        seconds = self._pace.measured(stage.name)
        return max(stage.batch, min(int(_BATCH_SECONDS / seconds), _LARGEST_BATCH) if seconds else 1)

    def run(self, stage: Encoding[Any], inputs: Sequence[Input]) -> None:
        started, efforts = time.monotonic(), list[float]()
        fingerprint = self._models.located(stage.role).fingerprint
        if fingerprint != self._catalog.results.model(stage.name):
            self._catalog.use_model(stage.name, fingerprint)
            return
        if any(waiting.skim for waiting in inputs):  # They must not wait for whole pages of a later round.
            last = min(waiting.priority for waiting in inputs if waiting.skim)
            inputs = [waiting for waiting in inputs if waiting.priority >= last]
        whole = {waiting.page for waiting in inputs if not waiting.skim}  # These need no skim.
        inputs = [waiting for waiting in inputs if not (waiting.skim and waiting.page in whole)]

        def encode(pages: Sequence[int]) -> None:
            chosen = [waiting for waiting in inputs if waiting.page in pages]
            encoded = self._encode(stage, fingerprint, chosen)
            efforts.extend(waiting.effort for waiting in chosen if waiting.page in encoded)

        try:
            failures = self._attempt([*dict.fromkeys(waiting.page for waiting in inputs)], encode)
        except ModelUnavailable as error:
            self._models.fail(stage.role, str(error))
            return
        for page, reason in failures.items():
            self._fail(stage, page, reason)
        if efforts:
            self._pace.record(stage.name, sum(efforts), time.monotonic() - started)

    def recover(self, pages: Sequence[int]) -> None:
        """Finds what was computed for the pages of an edited file, by their looks. No model runs."""
        failures = self._attempt(pages, lambda some: self._set_looks(self._drawing.looks(some)))
        for page, reason in failures.items():
            self._catalog.documents.give_up_drawing(page, reason)

    def look_again(self) -> None:
        """After a scan. A file that was away may be back, and language data may have been installed."""
        self.out_of_reach = frozenset()
        self._catalog.documents.scans.require(scripts.languages())

    def restart(self) -> None:
        """From any thread. A batch in flight raises Closed."""
        before, self._drawing = self._drawing, Drawing(self._home, self._catalog, self._settings.current)
        before.close()

    def close(self) -> None:
        self._drawing.close()

    def _encode(self, stage: Encoding[Any], fingerprint: str, inputs: Sequence[Input]) -> set[int]:
        """Returns the pages that the model was given."""
        given = self._texts(inputs) if stage.takes is Takes.TEXT else self._pictures(stage, inputs)
        if not given:
            return set()
        results = stage.encode(self._models, [one.content for one in given.values()])
        pages = {one.page for one in given.values()}
        with self._catalog.transaction():
            self._catalog.documents.save_results(
                stage.name, fingerprint, dict(zip(given, results, strict=True))
            )
            if stage.takes is Takes.SCAN:
                self._name_again(pages)
        # A note's page has several stretches, and counts with its last.
        done = pages - self._catalog.backlog.waiting_pages(stage.name, pages)
        self.computed = self.computed + Counter({stage.name: len(done)})
        return pages

    def _texts(self, inputs: Sequence[Input]) -> dict[bytes, _Given]:
        pages = self._catalog.documents.pages(waiting.page for waiting in inputs)
        return {
            one.key: _Given(one.page, Stretch(pages[one.page].text[one.start : one.end], one.lead_in))
            for one in inputs
            if one.key and one.page in pages
        }

    def _pictures(self, stage: Encoding[Any], inputs: Sequence[Input]) -> dict[bytes, _Given]:
        """Of the pages that still have no result once their look is known."""
        looks, drawing = {waiting.page: waiting.key for waiting in inputs}, self._drawing
        drawn: Mapping[int, tuple[bytes, Pixels | list[Clipping]]]
        drawn = drawing.scans(looks) if stage.takes is Takes.SCAN else drawing.pictures(looks, stage.longest)
        self._set_looks({waiting.page: drawn[waiting.page][0] for waiting in inputs if not waiting.key})
        unseen = self._catalog.backlog.waiting_pages(stage.name, drawn)
        return {drawn[page][0]: _Given(page, drawn[page][1]) for page in sorted(drawn) if page in unseen}

    def _set_looks(self, looks: Mapping[int, bytes]) -> None:
        if looks:
            with self._catalog.transaction():
                self._catalog.documents.set_looks(looks)
                self._name_again(looks)

    def _name_again(self, pages: Iterable[int]) -> None:
        """A document is also found by its opening words, which OCR may just have supplied."""
        self._catalog.files.name_again({document_of(page) for page in pages if number_of(page) <= 3})

    def _attempt(self, pages: Sequence[int], work: Callable[[Sequence[int]], None]) -> dict[int, str]:
        """Returns why each bad page failed. After a failure each gets a try of its own, so that only it is blamed."""
        if self._failure(pages, work) is None:
            return {}
        failures = {page: failure for page in pages if (failure := self._failure([page], work))}
        for page, failure in failures.items():
            if isinstance(failure, Crashed | TimedOut):
                self._catalog.setbacks.in_stage(document_of(page))
        return {page: str(failure) for page, failure in failures.items()}

    def _failure(self, pages: Sequence[int], work: Callable[[Sequence[int]], None]) -> Exception | None:
        try:
            work(pages)
        except OutOfReach as away:
            self.out_of_reach |= {away.document}
        except (ChildFailed, Unreadable) as error:
            return error
        return None

    def _fail(self, stage: Encoding[Any], page: int, reason: str) -> None:
        with self._catalog.transaction():
            self._catalog.backlog.fail(page, stage.name, reason)
            if stage.takes is Takes.SCAN:
                self._catalog.documents.give_up_scan(page)
