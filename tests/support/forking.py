"""Spares the tests' child processes their imports, which take up to ten seconds each.

For each kind of child, one template process imports its libraries once, and forks at every request. The fork runs
the same `serve` over the same pipes, and shares no state with earlier ones. All of pytest's workers use one set.
"""

import ctypes
import gc
import importlib
import os
import pickle
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress

import psutil

from retrieval.process import child, pipes

KINDS = {
    ("retrieval.indexing.extract:", "retrieval.read.reader:"): (
        "retrieval.indexing.extract retrieval.read.pdfs.pdf retrieval.read.notes.markdown"
    ),
    ("retrieval.store.mirror:",): "retrieval.store.mirror retrieval.store.chroma chromadb.api.rust",
    (
        "retrieval.encode.builders:build_text",
        "retrieval.encode.builders:build_search",
        "retrieval.stages.glance:",
    ): ("retrieval.stages retrieval.encode.text retrieval.encode.glance.pictures onnxruntime"),
    ("retrieval.stages.ocr:", "retrieval.search.picture:"): (
        "retrieval.stages retrieval.read.scans.ocr retrieval.search.picture onnxruntime"
    ),
    (
        "retrieval.stages.visual:",
        "retrieval.encode.builders:build_query",
        "retrieval.answer.asking:_embedded",
    ): ("retrieval.stages retrieval.encode.page.encoder retrieval.answer.embedded"),
    ("retrieval.answer.asking:_server",): "retrieval.answer.asking retrieval.answer.server",
    ("retrieval.search.related:",): "retrieval.search.related gensim.models",
}
"""How the names of recipes start, and what their template imports. Any other child starts in the ordinary way."""
_FOLDER = "PINLEAF_TEST_TEMPLATES"
_READ_AT_IMPORT = ("PYTHONPATH", "HF_", "CHROMA_", "XDG_", "HOME", "TMP", "LANG", "LC_")
ordinary = pipes._spawn


def _settings_at_import():
    return {name: value for name, value in os.environ.items() if name.startswith(_READ_AT_IMPORT)}


_usual = _settings_at_import()


@contextmanager
def templates():
    """Serves this process and those that it starts. A template imports nothing until it is first asked."""
    with ExitStack() as stack:
        os.environ[_FOLDER] = folder = stack.enter_context(tempfile.TemporaryDirectory())
        for number, modules in enumerate(KINDS.values()):
            with socket.create_server(f"{folder}/{number}", family=socket.AF_UNIX) as listener:
                template = subprocess.Popen(
                    [sys.executable, "-P", __file__, *modules.split()],
                    stdin=listener,
                    cwd=tempfile.gettempdir(),
                    env=os.environ | pipes._QUIET,
                )
            stack.callback(template.wait)
            stack.callback(template.kill)
        yield


def spawn(target):
    """Stands in for `pipes._spawn`."""
    if _FOLDER in os.environ and _settings_at_import() == _usual:
        for number, starts in enumerate(KINDS):
            if target.startswith(starts):
                return _Fork(f"{os.environ[_FOLDER]}/{number}")
    return ordinary(target)


class _Fork:
    """As much of a `Popen` as `pipes.Process` uses."""

    def __init__(self, address):
        (its_in, our_in), (our_out, its_out), (our_errors, its_errors) = os.pipe(), os.pipe(), os.pipe()
        self.stdin = os.fdopen(our_in, "wb")
        self.stdout, self.stderr = os.fdopen(our_out, "rb"), os.fdopen(our_errors, "rb")
        with socket.socket(socket.AF_UNIX) as template:
            template.connect(address)
            socket.send_fds(template, [b"."], [its_in, its_out, its_errors])
            for end in (its_in, its_out, its_errors):
                os.close(end)
            template.sendall(pickle.dumps(os.environ | pipes._QUIET))
            self.pid = int(template.recv(20))
        self._process = psutil.Process(self.pid)

    def poll(self):
        return None if self._process.is_running() else -signal.SIGKILL

    def kill(self):
        with suppress(psutil.NoSuchProcess):
            self._process.kill()

    def wait(self, timeout):
        psutil.wait_procs([self._process], timeout)


def _reap(*_):
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def _be_template(modules):
    ctypes.CDLL(None).prctl(child._PR_SET_PDEATHSIG, signal.SIGKILL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    listener = socket.socket(fileno=os.dup(0))
    asker, _ = listener.accept()
    inherited = {*os.environ}
    gc.disable()
    for module in modules:
        importlib.import_module(module)
    gc.freeze()  # Or each fork would copy every page of memory that its collector looks at.
    signal.signal(signal.SIGCHLD, _reap)
    while os.fork():
        asker.close()
        asker, _ = listener.accept()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    gc.enable()
    with listener, asker, asker.makefile("rb") as request:
        for standard, end in enumerate(socket.recv_fds(asker, 1, 3)[1]):
            os.dup2(end, standard)
            os.close(end)
        os.environ.update(environment := pickle.load(request))
        for name in inherited - environment.keys():
            os.environ.pop(name, None)
        asker.sendall(str(os.getpid()).encode())
    # At a low priority it would starve beside other tests, while its own test spent the time in polling.
    child._lower_priority = lambda background: None
    child.serve()


if __name__ == "__main__":
    _be_template(sys.argv[1:])
