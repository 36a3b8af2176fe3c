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


def run(*folders: Path) -> dict[str, float]:
    ours, theirs = [], []
    for _ in range(5):
        with tempfile.TemporaryDirectory() as scratch:
            home = Path(scratch, "pinleaf")
            ours.append(timed(PINLEAF, "index", *folders, "--until", "keyword", home=home))
            tops = " ".join(f'"{folder.resolve()}"' for folder in folders)
            Path(scratch, "recoll.conf").write_text(f"topdirs = {tops}\nnoaspell = 1\n")
            theirs.append(timed("recollindex", "-c", scratch, home=home))
            with Library(home) as library:
                pages = library.status().pages
    return {
        "pages a second": pages / median(ours),
        "Recoll's pages a second": pages / median(theirs),
        "ratio": median(theirs) / median(ours),
    }
