"""Starts a child process, and carries messages to and from it."""

import logging
import os
import pickle
import queue
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import IO, Any

from retrieval.process import program

log = logging.getLogger(__name__)

# Linux signals a child when the *thread* that started it ends, so one lasting thread starts them all.
_starter = ThreadPoolExecutor(1, thread_name_prefix="child-starter")
_DYING_SECONDS = 5
_QUIET = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "GOMP_SPINCOUNT": "10000",  # On a busy machine, torch's threads would spin while they wait for each other.
    "KMP_BLOCKTIME": "200us",  # The same, for the OpenMP of conda-forge's torch.
    "MKL_ENABLE_INSTRUCTIONS": "AVX512_E4",  # A bundle has no later kernels of MKL, nor has PyPI's torch.
}


class Process:
    """One that is blocked on a dead drive may outlast a kill, so only a thread of its own waits on its pipe."""

    def __init__(self, name: str, background: bool) -> None:
        """`name` is "module:builder", and it imports that module at once."""
        self._popen = popen = _starter.submit(_spawn, name).result()
        assert popen.stdin
        self.pid, self._outgoing = popen.pid, popen.stdin
        self._arrived: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._killed = False
        threading.Thread(target=self._listen, args=(popen.stdout,), daemon=True).start()
        threading.Thread(target=_log_errors, args=(name, popen.stderr), daemon=True).start()
        with suppress(OSError):  # If it has died already, its first call finds that.
            self.send((name.partition(":")[0], background))

    @property
    def running(self) -> bool:
        return not self._killed and self._popen.poll() is None

    def send(self, message: object) -> None:
        send(self._outgoing, message)

    def receive(self) -> Any:
        """Raises EOFError, among others, once the process has ended or been killed."""
        if isinstance(message := self._arrived.get(), Exception):
            raise message
        return message

    def kill(self) -> None:
        """From any thread."""
        self._killed = True
        self._popen.kill()
        with suppress(subprocess.TimeoutExpired):
            self._popen.wait(_DYING_SECONDS)
        self._arrived.put(EOFError())

    def close(self) -> None:
        self.kill()
        with suppress(OSError):
            self._outgoing.close()

    def _listen(self, pipe: IO[bytes]) -> None:
        with closing(pipe):
            try:
                while True:
                    self._arrived.put(pickle.load(pipe))
            except Exception as error:
                self._arrived.put(error)


def send(pipe: IO[bytes], message: object) -> None:
    pipe.write(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))
    pipe.flush()


def _spawn(target: str) -> subprocess.Popen[bytes]:
    # The neutral working folder keeps a user's folder from receiving files.
    # The target is named so that a list of processes says which is which.
    return subprocess.Popen(
        [*program.python(), "-c", "from retrieval.process.child import serve; serve()", target],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=tempfile.gettempdir(),
        env=os.environ | _QUIET,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _log_errors(target: str, pipe: IO[bytes]) -> None:
    with closing(pipe):
        for line in pipe:
            log.info("%s: %s", target, line.decode(errors="replace").rstrip())
