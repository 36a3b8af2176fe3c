"""Runs one object in a child process: call, time-out, restart, and an end with its parent."""

import ctypes
import gc
import importlib
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, Generic, ParamSpec, TypeVar

from retrieval.errors import ChildFailed, Closed, Crashed, PinleafError, TimedOut
from retrieval.process.allowance import Allowance
from retrieval.process.pipes import Process, send
from retrieval.process.proxy import Request, proxy, replies
from retrieval.process.signals import Alarm

_notice = ""
_ahead: dict[tuple[str, bool], list[Process]] = {}
_PR_SET_PDEATHSIG = 1
Served = TypeVar("Served", covariant=True)
_Arguments = ParamSpec("_Arguments")


class Recipe(Generic[Served]):
    """How a child builds its object: `build(*args)`, which is pickled by name.

    `build` is a class, or a function that imports a class which the parent must not load.
    """

    def __init__(
        self, build: Callable[_Arguments, Served], *args: _Arguments.args, **keywords: _Arguments.kwargs
    ) -> None:
        self.name = f"{build.__module__}:{build.__qualname__}"
        self.pickled = pickle.dumps(partial(build, *args, **keywords))


class Child(Generic[Served]):
    """The object is built at the first call, and again after a crash or `idle` seconds.

    Any thread may call; calls take turns. A `PinleafError` passes through, and all else becomes `ChildFailed`.
    """

    def __init__(
        self,
        recipe: Recipe[Served],
        background: bool = False,
        idle: float = 300,
        told: Callable[[str], object] | None = None,
    ) -> None:
        """`told` gets `notice` after the first call, and after each that changed it."""
        self._recipe, self._background, self._idle, self._told = recipe, background, idle, told
        self.notice: str | None = None
        """What the child last passed to `tell`, or "". None until a call has ended."""
        self._turn = threading.Lock()
        self._process: Process | None = None
        self._alarm = Alarm()
        self._timed_out = False
        self._closed = False

    @property
    def running(self) -> bool:
        process = self._process
        return process is not None and process.running

    def remote(self, timeout: float = 600) -> Served:
        """The object. A call gets an `Allowance` of `timeout` seconds.

        A generator gets that for each item, and leaving it early ends the process.
        """
        return proxy(partial(self._exchange, timeout))

    def _exchange(self, timeout: float, request: Request) -> Generator[Any, None, None]:
        with self._turn:
            self._alarm.clear()
            self._timed_out = False
            kind = "item"
            try:
                process = self._started()
                self._allow(process, timeout)
                process.send(request)
                while True:
                    kind, value = process.receive()
                    self._alarm.clear()
                    if kind == "end":
                        self._heed(value)
                        return
                    if kind == "error":
                        raise value
                    yield value
                    self._allow(process, timeout)
            except (OSError, EOFError, pickle.UnpicklingError) as error:
                if self._closed:
                    raise Closed("Pinleaf is closing") from None
                if self._timed_out:
                    raise TimedOut(f"timed out after {timeout:g} s") from error
                raise Crashed("crashed") from error
            finally:
                self._alarm.clear()
                if kind == "item" or self._closed:
                    self._reap()
                else:
                    self._alarm.set(self._idle, self._rest)

    def stop(self) -> None:
        """Ends the process now, failing a call in flight. The next call starts another."""
        if process := self._process:
            process.kill()
        self._rest()

    def close(self) -> None:
        self._closed = True
        self.stop()

    def _heed(self, notice: str) -> None:
        if notice != self.notice:
            self.notice = notice
            if self._told:
                self._told(notice)

    def _started(self) -> Process:
        if not self.running and not self._closed:
            self._reap()
            kind = self._recipe.name, self._background
            try:
                self._process = process = _ahead[kind].pop()
            except (KeyError, IndexError):
                self._process = process = Process(*kind)
            process.send(self._recipe.pickled)
        if self._closed or not self._process:
            raise Closed("Pinleaf is closing")
        return self._process

    def _reap(self) -> None:
        process, self._process = self._process, None
        self._alarm.stop()
        if process:
            process.close()

    def _rest(self) -> None:
        if self._turn.acquire(blocking=False):
            self._reap()
            self._turn.release()

    def _allow(self, process: Process, seconds: float) -> None:
        allowance = Allowance(process.pid, seconds)
        self._alarm.set(allowance.tick, self._time_out, allowance.spent)

    def _time_out(self) -> None:
        self._timed_out = True
        self.stop()


@contextmanager
def started_ahead(name: str, count: int) -> Iterator[None]:
    """Processes for background children whose `Recipe` has this name. They do their imports while the parent does."""
    spare = _ahead[name, True] = [Process(name, background=True) for _ in range(count)]
    try:
        yield
    finally:
        for process in spare:
            process.close()
        spare.clear()


def tell(notice: str) -> None:
    """In a child: what the user should know of how it runs. It goes to the parent at the end of a call."""
    global _notice
    _notice = notice


def serve() -> None:
    """The child's side."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":  # Ends even a child that hangs in native code with the GIL held.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # Libraries print.
    gc.set_threshold(20_000)  # Reading and importing make many objects, and few cycles.
    module, background = pickle.load(incoming)
    _lower_priority(background)
    with suppress(Exception):  # The first call meets the same fault, and reports it.
        importlib.import_module(module)
    recipe = pickle.load(incoming)
    requests: queue.SimpleQueue[Request] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(incoming))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    served = None
    while True:
        request = requests.get()
        try:
            if served is None:
                served = pickle.loads(recipe)()
            for item in replies(served, request):
                send(outgoing, ("item", item))
            send(outgoing, ("end", _notice))
        except PinleafError as error:
            send(outgoing, ("error", error))
        except Exception as error:
            # Its own class could make the parent import torch or chromadb.
            traceback.print_exc()
            send(outgoing, ("error", ChildFailed(f"{type(error).__name__}: {error}")))


def _lower_priority(background: bool) -> None:
    """Even a child that someone waits for gives way to the window."""
    if sys.platform == "win32":
        import psutil

        psutil.Process().nice(
            psutil.IDLE_PRIORITY_CLASS if background else psutil.BELOW_NORMAL_PRIORITY_CLASS
        )
    else:
        os.nice(19 if background else 5)
