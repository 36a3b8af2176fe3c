"""CPU seconds to make made-up mail, archives and unread files searchable by keyword, beside Recoll.

python -m benchmarks.containers [NAME...]

Each is indexed afresh, and then again after a change: a message more for the mailbox, and none for the others.
"""

import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from retrieval import Library
from tests.support.containers import evernote, mbox, message, outlook, pdf, zipped
from tests.support.library import PINLEAF, prose


def _text(number: int) -> str:
    return prose(number, 30)


def _page(number: int) -> bytes:
    opening = (
        'Subject: Page\nContent-Type: multipart/related; boundary="b"\n\n--b\nContent-Type: text/html\n\n'
    )
    return f"{opening}<html><body><p>{_text(number)}</p></body></html>\n--b--\n".encode()


SETS: dict[str, Callable[[], dict[str, bytes]]] = {
    "empty": dict,
    "mbox": lambda: {"a.mbox": mbox(*(message(f"Item {n}", _text(n)) for n in range(5000)))},
    "eml": lambda: {f"{n}.eml": message(f"Item {n}", _text(n)) for n in range(1000)},
    "msg": lambda: {f"{n}.msg": outlook(f"Item {n}", _text(n)) for n in range(200)},
    "mhtml": lambda: {f"{n}.mhtml": _page(n) for n in range(1000)},
    "enex": lambda: {"a.enex": evernote(*((f"Item {n}", _text(n), {}) for n in range(1000)))},
    "zip": lambda: {"a.zip": zipped({f"{n}.txt": _text(n) for n in range(1000)})},
    "attachments": lambda: {f"{n}.pdf": pdf(f"Cover {n}", {"a.txt": _text(n).encode()}) for n in range(100)},
    "names": lambda: {f"{n // 500}/clip {n}.dat": b"\0\1" for n in range(20_000)},
}


def cpu_seconds(*command: object, home: Path) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    environment = os.environ | {"PINLEAF_HOME": str(home)}
    subprocess.run(list(map(str, command)), env=environment, capture_output=True, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def recoll_finds(scratch: Path) -> str:
    """A word that nearly every text has. Recoll passes over a format that it cannot read without failing."""
    found = subprocess.run(["recollq", "-c", scratch, "-n", "1", "river"], capture_output=True, text=True)
    return next((line for line in found.stdout.splitlines() if " results" in line), "no results")


def measure(name: str, files: dict[str, bytes], scratch: Path) -> str:
    (folder := scratch / "files").mkdir()
    for file, data in files.items():
        (folder / file).parent.mkdir(exist_ok=True)
        (folder / file).write_bytes(data)
    (scratch / "recoll.conf").write_text(f"topdirs = {folder}\nnoaspell = 1\n")
    home, recoll = scratch / "home", ("recollindex", "-c", scratch)
    commands = (*PINLEAF, "index", folder, "--until", "keyword"), recoll
    first = [cpu_seconds(*command, home=home) for command in commands]
    if name == "mbox":
        with (folder / "a.mbox").open("ab") as box:
            box.write(mbox(message("News", _text(-1))))
    again = [cpu_seconds(*command, home=home) for command in commands]
    with Library(home) as library:
        pages = library.status().pages
    first_times, later_times = (f"{ours:.1f} s, Recoll {theirs:.1f} s" for ours, theirs in (first, again))
    return f"{name}: {pages} pages; {first_times}; again {later_times}; Recoll has {recoll_finds(scratch)}"


if __name__ == "__main__":
    for one in sys.argv[1:] or SETS:
        with tempfile.TemporaryDirectory() as temporary:
            print(measure(one, SETS[one](), Path(temporary)), flush=True)
