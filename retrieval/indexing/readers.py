"""The readers' processes. A command imports this before all else, so it stays light."""

import os
from contextlib import AbstractContextManager

from retrieval.process import child

_MOST = 4


def count() -> int:
    return min(os.cpu_count() or 1, _MOST)


def started_ahead() -> AbstractContextManager[None]:
    return child.started_ahead("retrieval.indexing.extract:Extractor", count())
