"""CPU seconds to make 100 made-up files of each office format searchable by keyword, beside Recoll.

python -m benchmarks.office [NAME...]

Recoll needs antiword, unrtf and python3-lxml. `empty` is the cost of starting.
"""

import io
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.containers import measure
from tests.support.library import prose
from tests.support.office import members_of, write_odf

_OLD = members_of(Path(__file__).parents[1] / "tests/read/office97.zip")
_SLIDE = "<draw:page><draw:frame><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame></draw:page>"


def _text(number: int, around: str) -> str:
    return "".join(around.format(prose(20 * number + part, 5)) for part in range(20))


def _odf(kind: str, body: str) -> bytes:
    return write_odf(io.BytesIO(), kind, body).getvalue()


MAKERS: dict[str, Callable[[int], bytes]] = {
    "odt": lambda number: _odf("text", _text(number, "<text:p>{}</text:p>")),
    "odp": lambda number: _odf("presentation", _text(number, _SLIDE)),
    "rtf": lambda number: (r"{\rtf1\ansi " + _text(number, r"{}\par ") + "}").encode(),
    # An unused sector keeps them from being copies, which are read once.
    "doc": lambda number: _OLD["tides.doc"] + number.to_bytes(512),
    "ppt": lambda number: _OLD["tides.ppt"] + number.to_bytes(512),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or ["empty", *MAKERS]:
        files = {} if name == "empty" else {f"{n}.{name}": MAKERS[name](n) for n in range(100)}
        with tempfile.TemporaryDirectory() as scratch:
            print(measure(name, files, Path(scratch)), flush=True)
