"""Pictures that a note or a web page shows from other files.

A reader only names them. Which file a name means is the library's to say, so nothing outside it is ever opened.
An address that starts with **/ is a name to look for in every folder.
"""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from retrieval.read.flowing.blocks import Block, Runs
from retrieval.read.formats import FORMATS, MAX_MARKUP
from retrieval.records import Embedded
from retrieval.text.addresses import is_elsewhere, without_file_scheme

_LONGEST_ADDRESS = 1000


def mark(runs: Runs, start: int, address: str) -> bool:
    """Has the picture shown with the text added since `start`. False if the address is of no local picture."""
    address = re.sub(r"(?<=\.\w{3})[?#].*|(?<=\.\w{4})[?#].*", "", address.strip()[:_LONGEST_ADDRESS])
    form = FORMATS.get(PurePosixPath(address).suffix.lower())
    if not form or form.kind != "image" or is_elsewhere(address):
        return False
    runs.mark(start, "img " + without_file_scheme(address))
    return True


def addresses(blocks: Iterable[Block]) -> Iterator[str]:
    return (address for block in blocks for _, address in block.carried("img"))


def load(picture: Embedded) -> bytes:
    """Nothing if the file is no longer the one that was indexed: it may have been replaced with a withheld one."""
    try:
        with picture.path.open("rb") as file:
            data = file.read(MAX_MARKUP) if picture.size <= MAX_MARKUP else b""
            found = os.fstat(file.fileno())
    except OSError:
        return b""
    return data if (found.st_size, found.st_mtime_ns) == (picture.size, picture.modified) else b""
