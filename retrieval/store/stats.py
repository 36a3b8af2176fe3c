"""What the file system says of a file. Readers' processes import this, so it stays light."""

import os
from typing import NamedTuple

# Windows: offline, recall on open, recall on data access. macOS: SF_DATALESS.
_RECALLED, _DATALESS = 0x1000 | 0x40000 | 0x400000, 0x40000000


class Stat(NamedTuple):
    size: int
    modified: float
    changed: float
    inode: str

    @classmethod
    def of(cls, found: os.stat_result) -> "Stat":
        return cls(
            found.st_size, _storable(found.st_mtime_ns), _storable(found.st_ctime_ns), str(found.st_ino)
        )

    def same(self, other: "Stat") -> bool:
        """Inodes are left out: some drives number their files anew at each mount."""
        return self[:3] == other[:3]


def _storable(nanoseconds: int) -> float:
    """SQLite's integers reach from 1678 to 2262. It keeps a float beyond them as it is."""
    return nanoseconds if abs(nanoseconds) < 2**63 else float(nanoseconds)


def is_placeholder(found: os.stat_result) -> bool:
    flagged = getattr(found, "st_file_attributes", 0) & _RECALLED or getattr(found, "st_flags", 0) & _DATALESS
    return bool(flagged) or (found.st_size > 4096 and getattr(found, "st_blocks", 1) == 0)
