"""The state of the library."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from retrieval.records.models import Download


@dataclass(frozen=True)
class Problem:
    path: Path
    reason: str
    locked: bool = False
    """It is a PDF that `Library.unlock` opens."""


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    seconds_left: float | None = None
    """Of this stage's own work, from this machine's measured pace; None until there is one."""
    begun: int = 0
    """Pages that are not done, but can be found already: by a skim, or by some of their sections."""


@dataclass(frozen=True)
class Folder:
    path: Path
    files: int
    pages: int
    stages: dict[str, Progress]
    offline: bool = False
    never_send: bool = False


class Standing(StrEnum):
    FOUND = "found"
    OFFLINE = "offline"
    """Its drive is away."""
    LOST = "lost"
    """It was deleted, or went where it cannot be followed. The user has to decide."""


@dataclass(frozen=True)
class Mark:
    """A "never send" mark."""

    path: Path
    standing: Standing
    files: int
    """Indexed files in it."""
    elsewhere: int
    """Other files that it withholds: copies, those that were moved out, and any that may have been."""


@dataclass(frozen=True)
class Damage:
    """The catalog was damaged, and was started anew."""

    recovered: int
    """Results of models that were saved from it."""


@dataclass(frozen=True)
class Purge:
    """What a purge has left standing, or has changed besides."""

    folder: Path | None = None
    """None where what was kept for deleted files has been purged."""
    skipped: bool = False
    """A watched folder still leads to it, so the setting `folders.forgotten` names it."""
    still_watched: tuple[Path, ...] = ()
    """Folders in it that were added by themselves."""
    out_of_reach: tuple[Path, ...] = ()
    """Kept, since a deleted folder cannot be told from an unplugged one."""
    quoted: tuple[Path, ...] = ()
    """Deleted files that pins or conversations still draw on."""
    copies: int = 0
    """Its documents that other watched files hold too."""
    marks_lifted: tuple[Path, ...] = ()
    marks_kept: tuple[Path, ...] = ()
    server_pending: bool = False
    """The Chroma server did not answer."""


@dataclass(frozen=True)
class Offer:
    """What it would cost to run a stage that came with an upgrade, or to give one another model."""

    download: int
    """In bytes; 0 if its model is on this machine."""
    pages: int
    seconds: float
    preset: str = ""
    """The model that suits the library's languages. The stage runs with its present one meanwhile."""


@dataclass(frozen=True)
class Status:
    files: int
    pages: int
    stages: dict[str, Progress]
    """In pages. The total of the stage for scans is the pages that need it."""
    folders: tuple[Folder, ...] = ()
    problems: tuple[Problem, ...] = ()
    unread: int = 0
    """Files found and waiting to be read."""
    online_only: int = 0
    skipped: dict[str, int] = field(default_factory=dict)
    """Files of the types that are not read, by suffix, the commonest first."""
    working: str | None = None
    paused: str = ""
    """Why indexing is held, if it is."""
    download: Download | None = None
    unavailable: dict[str, str] = field(default_factory=dict)
    """The stages that cannot run, each with the reason."""
    notices: tuple[str, ...] = ()
    computed: dict[str, int] = field(default_factory=dict)
    """Pages that went through a model since this run of indexing began."""
    summons: int = 0
    """Rises each time another launch asks the open window to come forward."""
    kept: int = 0
    """Changes when a board, a saved search or a conversation may have."""
    offered: dict[str, Offer] = field(default_factory=dict)
    """The stages that wait to be accepted."""
    marks: tuple[Mark, ...] = ()
    damage: Damage | None = None
    """Until every folder has been read again."""

    @property
    def coverage(self) -> dict[str, int]:
        return {stage: progress.done for stage, progress in self.stages.items()}


@dataclass(frozen=True)
class FileStatus:
    path: Path
    searchable: bool
    reason: str
    stages: dict[str, Progress] = field(default_factory=dict)


@dataclass(frozen=True)
class ModelInfo:
    role: str
    name: str
    present: bool
    size: int
    """In bytes: on disk if present, else the known download size, or 0."""


@dataclass(frozen=True)
class Cost:
    """What changing a setting would have to encode."""

    pages: int
    seconds: float


@dataclass(frozen=True)
class Finding:
    """One of the doctor's checks."""

    subject: str
    healthy: bool
    detail: str
    role: str = ""
    """That of the model which was checked."""
