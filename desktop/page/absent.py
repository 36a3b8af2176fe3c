"""What stands in for a page that cannot be shown."""

from collections.abc import Callable
from functools import partial

from desktop import programs
from desktop.bridge import Bridge
from desktop.messages import Blank
from desktop.page.relatives import inside
from desktop.unlocking import Unlock
from retrieval.errors import Locked
from retrieval.records import Hit
from retrieval.text.display import plain
from retrieval.text.reports import HOLDS_OTHERS


def explain(
    blank: Blank,
    bridge: Bridge,
    hit: Hit | None,
    reason: str,
    again: Callable[[], object],
    search: Callable[[str], object],
) -> None:
    if hit and hit.offline:
        reason = f"Connect its drive to see it. The passage that matched:\n\n{hit.passage or hit.snippet}"
        blank.tell("warning", "This page is offline", reason, "Try again", again)
    elif hit and hit.pageless == Locked.CAUSE:
        unlock = partial(Unlock, blank, bridge, hit.path)
        blank.tell("page", plain(hit.path.name), hit.snippet, "Unlock…", unlock)
    elif hit and hit.pageless == HOLDS_OTHERS:
        members = partial(search, inside(hit.path))
        blank.tell("folder", plain(hit.path.name), hit.snippet, "List the files inside", members)
    elif hit and hit.pageless:
        reveal = partial(programs.reveal, bridge, hit.path)
        blank.tell("page", plain(hit.path.name), hit.snippet, "Show in folder", reveal)
    else:
        blank.tell("warning", "This page cannot be shown", reason, "Try again", again)
