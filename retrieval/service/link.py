"""One process owns an index. Others reach it over a private local socket, and take over when it exits."""

import json
import logging
import os
import secrets
import socket
import struct
import sys
import tempfile
import threading
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, Listener, answer_challenge, deliver_challenge
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from retrieval.errors import Closed, PinleafError, Unanswered
from retrieval.home import OWNER
from retrieval.process.proxy import Exchange, Request

log = logging.getLogger(__name__)
_LONGEST_SOCKET_PATH = 100
PATIENCE_SECONDS = 8
"""For a sign of life from the owner. Its answer may take any time."""
_QUIET_SECONDS, _POLL_SECONDS = 2, 0.25


class OwnerGone(Exception):
    """Nobody answers, so the lock may be free."""


class Ownership:
    def __init__(self, home: Path) -> None:
        self._home, self._card = home, home / OWNER
        self._lock = FileLock(home / "owner.lock", mode=0o600, thread_local=False)
        self._listener: Listener | None = None

    def take(self) -> bool:
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return False
        return True

    def serve(self, handle: Exchange) -> None:
        key, address = secrets.token_bytes(32), self._address()
        self._listener = listener = Listener(address, backlog=64)
        if sys.platform != "win32":
            os.chmod(address, 0o600)
        draft = self._card.with_suffix(".draft")
        with suppress(OSError):  # On a full disk this process can still search; others wait for it.
            draft.touch(0o600)
            draft.write_text(json.dumps({"address": address, "key": key.hex(), "pid": os.getpid()}))
            draft.replace(self._card)
        threading.Thread(target=self._accept, args=(listener, key, handle), name="owner", daemon=True).start()

    def release(self) -> None:
        if listener := self._listener:
            self._listener, address = None, str(listener.address)
            with suppress(OSError):
                self._card.unlink()
            with suppress(OSError):
                Client(address).close()  # Wakes the thread that waits in accept().
            with suppress(OSError):
                listener.close()
                if sys.platform != "win32" and Path(address).parent != self._home:
                    Path(address).parent.rmdir()
        self._lock.release()

    def ask(self, request: Request, closed: threading.Event) -> Generator[Any, None, None]:
        """The owner's replies. Raises OwnerGone, or Unanswered."""
        with self._connection(closed) as connection:
            connection.send(request)
            while True:
                while not _arrives(connection, _QUIET_SECONDS, closed):
                    with self._connection(closed):  # An owner that is only busy still greets a caller.
                        pass
                kind, value = connection.recv()
                if kind != "item":
                    break
                yield value
        if kind == "error":
            raise OwnerGone if isinstance(value, Closed) else value

    def unanswered(self) -> Unanswered:
        import psutil

        holder, state = "Another Pinleaf", "does not answer"
        with suppress(OSError, ValueError, KeyError, psutil.Error):
            process = psutil.Process(json.loads(self._card.read_text())["pid"])
            holder = f"Another Pinleaf, process {process.pid},"
            if process.status() == psutil.STATUS_STOPPED:
                state = "is suspended"
        return Unanswered(f"{holder} holds the index in {self._home} and {state}. Resume it or end it.")

    @contextmanager
    def _connection(self, closed: threading.Event) -> Iterator[Any]:
        try:
            card = json.loads(self._card.read_text())
            address, key = card["address"], bytes.fromhex(card["key"])
        except (OSError, ValueError):
            raise OwnerGone from None
        try:
            with closing(_dial(address)) as connection:
                if not _arrives(connection, PATIENCE_SECONDS, closed):
                    raise self.unanswered()
                answer_challenge(connection, key)
                deliver_challenge(connection, key)
                yield connection
        except BlockingIOError:
            raise self.unanswered() from None
        except (OSError, EOFError, AuthenticationError):
            raise OwnerGone from None

    def _address(self) -> str:
        if sys.platform == "win32":
            return rf"\\.\pipe\pinleaf-{secrets.token_hex(16)}"
        path = self._home / "owner.socket"
        if len(os.fsencode(path)) > _LONGEST_SOCKET_PATH:
            path = Path(tempfile.mkdtemp(prefix="pinleaf-")) / path.name
        path.unlink(missing_ok=True)
        return str(path)

    def _accept(self, listener: Listener, key: bytes, handle: Exchange) -> None:
        with suppress(OSError):
            while self._listener is listener:
                threading.Thread(target=_answer, args=(listener.accept(), key, handle), daemon=True).start()


def _dial(address: str) -> Any:
    """On a socket, to connect, send or receive raises BlockingIOError if the other side stands still."""
    if sys.platform == "win32":
        return Client(address)
    from multiprocessing.connection import Connection

    with socket.socket(socket.AF_UNIX) as line:
        line.setblocking(True)
        for option in (socket.SO_SNDTIMEO, socket.SO_RCVTIMEO):
            line.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", PATIENCE_SECONDS, 0))
        line.connect(address)
        return Connection(line.detach())


def _arrives(connection: Any, seconds: float, closed: threading.Event) -> bool:
    """Polls are counted, and not the clock, so that time in which this process was suspended is not."""
    for _ in range(int(seconds / _POLL_SECONDS)):
        if connection.poll(_POLL_SECONDS):
            return True
        if closed.is_set():
            raise Closed("Pinleaf is closing")
    return False


def _answer(connection: Any, key: bytes, handle: Exchange) -> None:
    with closing(connection), suppress(OSError, EOFError, AuthenticationError):
        # Nothing is unpickled before the caller has shown that it can read the owner's private key.
        deliver_challenge(connection, key)
        answer_challenge(connection, key)
        replies = handle(connection.recv())
        try:
            for reply in replies:
                connection.send(("item", reply))
        except ConnectionError:
            return
        except Exception as error:
            if not isinstance(error, PinleafError):
                log.exception("A client's request failed")
            connection.send(("error", error))
        else:
            connection.send(("end", None))
        finally:
            replies.close()
