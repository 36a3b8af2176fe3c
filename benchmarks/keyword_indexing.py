"""From a folder to keyword-searchable, beside Recoll. Both are timed as whole commands, taking turns."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from retrieval import Library

PINLEAF = Path(sys.executable).with_name("pinleaf")


def timed(*command: object, home: Path, check: bool = True) -> float:
    started = time.perf_counter()
    environment = os.environ | {"PINLEAF_HOME": str(home)}
    subprocess.run(list(map(str, command)), env=environment, capture_output=True, check=check)
    return time.perf_counter() - started


def _costs(*command: object, home: Path) -> tuple[float, float]:
    """Seconds by the wall, and of the CPU."""
    before = sum(os.times()[2:4])
    return timed(*command, home=home), sum(os.times()[2:4]) - before


def run(*folders: Path) -> dict[str, float]:
    turns = []
    for _ in range(5):
        with tempfile.TemporaryDirectory() as scratch:
            home = Path(scratch, "pinleaf")
            own = _costs(PINLEAF, "index", *folders, "--until", "keyword", home=home)
            tops = " ".join(f'"{folder.resolve()}"' for folder in folders)
            Path(scratch, "recoll.conf").write_text(f"topdirs = {tops}\nnoaspell = 1\n")
            turns.append((*own, *_costs("recollindex", "-c", scratch, home=home)))
            with Library(home) as library:
                pages = library.status().pages
    ours, our_cpu, theirs, their_cpu = map(median, zip(*turns, strict=True))
    return {
        "pages a second": pages / ours,
        "Recoll's pages a second": pages / theirs,
        "ratio": theirs / ours,
        "CPU seconds": our_cpu,
        "Recoll's CPU seconds": their_cpu,
    }
