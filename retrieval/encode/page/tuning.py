"""Picks a CPU's precision: the fastest on a trial page, of those that agree with fp32 there."""

import hashlib
import logging
import time
from contextlib import ExitStack, suppress

import torch

from retrieval import settings
from retrieval.encode.page import kernels, selfcheck
from retrieval.encode.page.checkpoint import Checkpoint, Inputs
from retrieval.encode.page.runner import PageNetwork
from retrieval.records import Floats

log = logging.getLogger(__name__)

MIN_COSINE = 0.985
_TRIAL = 2
"""Rises when a precision changes, so that the trial runs again."""


def tune(runner: PageNetwork, checkpoint: Checkpoint, fingerprint: str) -> str:
    """Converts the runner's network and names its precision. The trial runs once a model and machine."""
    offered = kernels.offered(runner.network)
    identity = repr((_TRIAL, fingerprint, torch.__version__, sorted(torch.cpu.get_capabilities().items())))
    memo = settings.cache_folder() / "page-precision" / hashlib.sha256(identity.encode()).hexdigest()
    known = ""
    with suppress(OSError):
        known = memo.read_text("ascii", "replace")
    if not offered:
        return "fp32"
    if known not in (*offered, "fp32"):
        known = _try(runner, checkpoint, offered, fingerprint)
        runner.tiles.clear()
        with suppress(OSError):
            memo.parent.mkdir(parents=True, exist_ok=True)
            memo.write_text(known, "ascii")
    if known != "fp32":
        with suppress(RuntimeError):
            kernels.install(runner.network, known, checkpoint.tiled, fingerprint)
            return known
    return "fp32"


def _try(runner: PageNetwork, checkpoint: Checkpoint, offered: list[str], fingerprint: str) -> str:
    page = checkpoint.sheet(selfcheck.draw(selfcheck.TOPICS[0])).inputs
    exact, exact_seconds = _timed(runner, page)
    agreeing = {"fp32": exact_seconds}
    for precision in offered:
        # A build of torch may lack a kernel that the CPU could run.
        with suppress(RuntimeError), ExitStack() as undo:
            undo.callback(kernels.install(runner.network, precision, checkpoint.tiled, fingerprint))
            vectors, seconds = _timed(runner, page)
            cosine = float((vectors * exact).sum(axis=1).mean())
            log.info(
                "%s: cosine %.4f to fp32, %.2f s against %.2f", precision, cosine, seconds, exact_seconds
            )
            if cosine >= MIN_COSINE:
                agreeing[precision] = seconds
    return min(agreeing, key=agreeing.__getitem__)


def _timed(runner: PageNetwork, page: Inputs) -> tuple[Floats, float]:
    """In CPU time, so that other programs cannot sway the choice."""
    runner.tiles.clear()
    start = time.process_time()
    (vectors,) = runner.encode([page])
    return vectors, time.process_time() - start
