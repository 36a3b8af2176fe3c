"""The models in use: one process of each for indexing, and another for queries so that they never wait."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

from retrieval.encode import hub
from retrieval.errors import ChildFailed, Closed, ModelUnavailable, PinleafError
from retrieval.process.child import Child, Recipe, Served
from retrieval.records import Download, Model
from retrieval.settings import ModelChoice, Settings

log = logging.getLogger(__name__)
_IDLE_SECONDS = {"queries": 300, "indexing": 45, "conversion": 1, "download": 1}
_RETRY_SECONDS = 600
_PREPARING_SECONDS = 3600


class Encoder(Protocol):
    def prepare(self) -> object:
        """Does any one-time conversion. What it returns describes how the model runs."""


ForIndexing = TypeVar("ForIndexing", bound=Encoder, covariant=True)
ForQueries = TypeVar("ForQueries", bound=Encoder, covariant=True)


@dataclass(frozen=True, eq=False)
class Role(Generic[ForIndexing, ForQueries]):
    """A job for a model. Each builder takes the model, the device and the cores, and runs in a child process."""

    name: str
    source: ModelChoice | Model
    """The setting that chooses the model, with its default; or a model that is installed with Pinleaf."""
    for_indexing: Callable[[Model, str, int], ForIndexing]
    for_queries: Callable[[Model, str, int], ForQueries]
    self_check: Callable[[ForIndexing], str] | None = None
    """Says why the model cannot be trusted, or "". A preset must pass it before it is used."""
    queries_on_gpu: bool = False
    """Otherwise queries run on the CPU, where a converted model answers before torch would have started."""


AnyRole = Role[Any, Any]


class Memory(Protocol):
    """Keeps small facts between runs."""

    def recall(self, key: str, default: Any = None) -> Any: ...
    def remember(self, key: str, value: object) -> None: ...


class Models:
    """Any thread may call."""

    def __init__(self, settings: Callable[[], Settings], memory: Memory, changed: Callable[[], None]) -> None:
        self._settings, self._memory, self._changed = settings, memory, changed
        self._lock, self._loading = threading.RLock(), threading.Lock()
        self._located: dict[str, Model] = {}
        self._children: dict[tuple[AnyRole, str], Child[Any]] = {}
        self._preparing: dict[AnyRole, threading.Thread] = {}
        self._failures: dict[AnyRole, tuple[str, float]] = {}
        self._downloads: dict[AnyRole, Download] = {}
        self._ready: set[AnyRole] = set()
        self._closed = False

    def name(self, role: AnyRole) -> str:
        return role.source.name if isinstance(role.source, Model) else self._settings().model(role.name)

    def located(self, role: AnyRole) -> Model:
        if isinstance(role.source, Model):
            return role.source
        name = self.name(role)
        if not (model := self._located.get(name)):
            if not name:
                raise ModelUnavailable(f"The setting {role.source.key} is empty.")
            if not (model := hub.locate(name)):
                raise ModelUnavailable(
                    f"{name} has not been downloaded. Indexing tries to fetch it, as does `pinleaf models download`."
                )
            self._located[name] = model
        return model

    def for_queries(self, role: Role[Encoder, ForQueries], timeout: float = 600) -> ForQueries:
        return self._child(role, "queries", role.for_queries).remote(timeout)

    def for_indexing(self, role: Role[ForIndexing, Encoder], timeout: float = 3600) -> ForIndexing:
        return self._child(role, "indexing", role.for_indexing).remote(timeout)

    def is_running(self, role: AnyRole) -> bool:
        """Its process for queries."""
        child = self._children.get((role, "queries"))
        return child is not None and child.running

    def ready(self, role: AnyRole) -> bool:
        """Never waits: a model that is not ready is downloaded, converted and checked in the background."""
        with self._lock:
            if isinstance(role.source, Model) or role in self._ready:
                return True
            if not (role in self._preparing or self.failure(role) or self._closed):
                self._preparing[role] = threading.Thread(target=self._prepare, args=(role,), daemon=True)
                self._preparing[role].start()
            return False

    def awaited(self, role: AnyRole) -> bool:
        """It is named in the settings, and not on this machine or still being made ready."""
        with suppress(ModelUnavailable):
            self.located(role)
            return role in self._preparing
        return bool(self.name(role))

    def download(self) -> Download | None:
        """One of those under way."""
        return next(iter(self._downloads.copy().values()), None)

    def notices(self, role: AnyRole) -> list[str]:
        """Why it left the GPU when it last ran, in this process or an earlier one."""
        if self._settings().device == "cpu":
            return []
        told = (self._memory.recall(self._notice_key(role, job)) for job in ("indexing", "queries"))
        return list(dict.fromkeys(filter(None, told)))

    def failure(self, role: AnyRole) -> str:
        reason, since = self._failures.get(role, ("", 0.0))
        return reason if time.monotonic() - since < _RETRY_SECONDS else ""

    def fail(self, role: AnyRole, reason: str) -> None:
        log.warning("%s model: %s", role.name, reason)
        self._ready.discard(role)
        self._failures[role] = (reason, time.monotonic())

    def try_again(self) -> None:
        self._failures.clear()

    def self_check(self, role: AnyRole) -> str:
        """Why the model cannot be trusted, or ""."""
        if not role.self_check:
            return ""
        model = self.located(role)
        verdict = role.self_check(self.for_indexing(role))
        self._memory.remember(f"checked.{model.fingerprint}", not verdict)
        return verdict

    def passed(self, role: AnyRole) -> bool | None:
        """The outcome of its last self-check, if it has had one."""
        return self._memory.recall(f"checked.{self.located(role).fingerprint}")

    def reset(self, roles: Sequence[AnyRole]) -> None:
        """After a setting changed. Calls in flight raise Closed."""
        with self._lock:
            self._located.clear()
            for role in roles:
                self._ready.discard(role)
                for kept in (self._failures, self._preparing, self._downloads):
                    kept.pop(role, None)
                self._close_children(role)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self.reset([*self._preparing, *(role for role, _ in self._children)])

    def _child(self, role: AnyRole, job: str, build: Callable[[Model, str, int], Served]) -> Child[Served]:
        def recipe() -> Recipe[Served]:
            settings = self._settings()
            cores = settings.index_cores if job == "indexing" else 0
            device = settings.device if job == "indexing" or role.queries_on_gpu else "cpu"
            return Recipe(build, self.located(role), device, cores)

        return self._kept(role, job, recipe)

    def _kept(self, role: AnyRole, job: str, recipe: Callable[[], Recipe[Served]]) -> Child[Served]:
        with self._lock:
            if self._closed:
                raise Closed("Pinleaf is closing")
            if (role, job) not in self._children:
                told = partial(self._keep_notice, self._notice_key(role, job))
                self._children[role, job] = Child(recipe(), job != "queries", _IDLE_SECONDS[job], told)
            return self._children[role, job]

    def _close_children(self, role: AnyRole) -> None:
        for key in [key for key in self._children if key[0] is role]:
            self._children.pop(key).close()

    def _notice_key(self, role: AnyRole, job: str) -> str:
        return f"notice.{job}.{self.name(role)}"

    def _keep_notice(self, key: str, notice: str) -> None:
        if notice != self._memory.recall(key, ""):
            self._memory.remember(key, notice)
            self._changed()

    def _prepare(self, role: AnyRole) -> None:
        loaded, reason = False, ""
        try:
            self._load(role)
            loaded = True
        except Closed:
            pass
        except ChildFailed as error:
            reason = f"{self.name(role)} could not be loaded: {error}"
        except PinleafError as error:
            reason = str(error)
        except Exception as error:  # Indexing waits for this thread, so whatever ends it must be reported.
            log.exception("Preparing the %s model failed", role.name)
            reason = f"{self.name(role)} could not be prepared: {str(error) or type(error).__name__}"
        with self._lock:
            if self._preparing.get(role) is threading.current_thread():
                del self._preparing[role]
                self._downloads.pop(role, None)
                if loaded:
                    self._ready.add(role)
                elif reason:
                    self.fail(role, reason)
        self._changed()

    def _load(self, role: AnyRole) -> None:
        name = self.name(role)
        if name and not hub.locate(name):
            for progress in (
                self._kept(role, "download", lambda: Recipe(hub.Downloader)).remote().download(name)
            ):
                self._downloads[role] = progress
                self._changed()
            self._downloads.pop(role, None)
        with self._lock:
            before = self._located.pop(name, None)
            model = self.located(role)
            if before and before != model:  # It was removed and downloaded again.
                self._close_children(role)
        with self._loading:  # Converting two at once would double the peak of memory.
            _prepare_in(self._child(role, "indexing", role.for_indexing))
            is_preset = isinstance(role.source, ModelChoice) and name in role.source.presets.values()
            unchecked = is_preset and not self.passed(role)
            if unchecked and (verdict := self.self_check(role)):
                raise ModelUnavailable(verdict)
            if role.for_queries is not role.for_indexing:
                # In a process that ends at once, since converting imports torch.
                _prepare_in(converter := self._child(role, "conversion", role.for_queries))
                converter.stop()


def _prepare_in(child: Child[Encoder]) -> None:
    """A crash may have come from outside, so it gets another try."""
    try:
        child.remote(_PREPARING_SECONDS).prepare()
    except ChildFailed:
        child.remote(_PREPARING_SECONDS).prepare()
