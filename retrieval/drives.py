"""Tells a network drive that has stopped answering. Any call on such a drive waits until it is back."""

import os
import re
import shutil
import threading
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

_REMOTE = re.compile(r"nfs|cifs|smb|afp|dav|9p|ceph|fuse(?!blk|ctl)", re.IGNORECASE)
_PATIENCE = 3.0
"""Seconds that a drive has to answer, and for which its answer holds."""
_MOST_LINKS = 8
_probes: dict[Path, tuple[threading.Thread, float]] = {}
_lock = threading.Lock()


def remote() -> frozenset[str]:
    """Where network drives are mounted."""
    return _mounted(time.monotonic() // _PATIENCE)


def hangs(path: str | Path) -> bool:
    """Whether the path leads to such a drive. Links are followed from the top, so that nothing on it is touched."""
    if not (mounts := remote()):
        return False
    path = Path(path)
    for _ in range(_MOST_LINKS):
        for step in reversed((path, *path.parents)):
            if str(step) in mounts and _is_silent(step):
                return True
            if os.path.islink(step):
                path = Path(os.path.normpath(step.parent / step.readlink() / path.relative_to(step)))
                break
        else:
            break
    return False


@lru_cache(maxsize=1)
def _mounted(moment: float) -> frozenset[str]:
    import psutil

    return frozenset(one.mountpoint for one in psutil.disk_partitions(all=True) if _REMOTE.search(one.fstype))


def _is_silent(mount: Path) -> bool:
    """One thread at a time asks the drive. While it is stuck, the answer comes at once."""
    with _lock:
        probe, started = _probes.get(mount, (None, 0.0))
        if not probe or (not probe.is_alive() and time.monotonic() - started > _PATIENCE):
            probe, started = threading.Thread(target=_ask, args=[mount], daemon=True), time.monotonic()
            probe.start()
            _probes[mount] = probe, started
    probe.join(max(started + _PATIENCE - time.monotonic(), 0))
    return probe.is_alive()


def _ask(mount: Path) -> None:
    with suppress(OSError):
        shutil.disk_usage(mount)  # Unlike a listing, this is never answered from a cache.
