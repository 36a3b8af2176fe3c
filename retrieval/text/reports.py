"""What the command line and the window both say of marks, purges and damage."""

import shlex
from collections.abc import Mapping

from retrieval.records import Damage, Mark, Purge, Standing
from retrieval.text.display import plain

NOT_READ = "Pinleaf does not read this kind of file, so only its name is searched"
HOLDS_OTHERS = "it has no pages of its own, and the files inside it are searched one by one"
UNLOCKING = (
    "Its text will be stored unencrypted in the index, where anyone who can read your files can read it. "
    'It is treated as "never send". The password is kept in the system keyring.'
)
NOTHING_MATCHES = "Nothing matches well."
FILES_UNREAD = "Some files have not been read yet."
NO_FILE_PASSES = "No file matches the filters."
UNCONFIRMED = (
    'Nothing is sent off this machine until the "never send" marks are confirmed, '
    "under Folders or with `pinleaf never-send --confirm`."
)
_MOST_TYPES = 8
_DAMAGED = {
    "settings": "Both copies of the settings were damaged or missing. The list of folders and the choice of models "
    'and servers were lost. The "never send" marks are those that the catalog remembered.',
    "marks": 'The list of "never send" marks in the settings was damaged, and some may be missing.',
    "catalog": 'The damaged catalog knew which files had been moved out of "never send" folders. Mark those again.',
}


def skipped(counts: Mapping[str, int]) -> str:
    """Takes `Status.skipped`."""
    if not counts:
        return ""
    named = [f"{count:,} {plain(suffix) or 'without a suffix'}" for suffix, count in counts.items()][
        :_MOST_TYPES
    ]
    if rest := sum([*counts.values()][_MOST_TYPES:]):
        named.append(f"{rest:,} of other types")
    return f"{_files(sum(counts.values()))} not read, and found by name only: {', '.join(named)}."


def unconfirmed(damaged: str) -> str:
    """Takes the setting `folders.unconfirmed`."""
    return damaged and f"{_DAMAGED[damaged]} {UNCONFIRMED}"


def withholding(mark: Mark) -> str:
    held = f"{_files(mark.files)} withheld"
    if mark.elsewhere:
        held += f", and {mark.elsewhere:,} elsewhere"
    if mark.standing is Standing.LOST:
        return f"Cannot be found. {held}; so is every new or changed file, until you decide."
    return f"Its drive is away. {held}." if mark.standing is Standing.OFFLINE else f"{held}."


def lost(mark: Mark) -> str:
    return (
        f'{plain(mark.path)} is marked "never send" and cannot be found, so whatever may have come from it is '
        "withheld. Say where it is now or lift its mark: under Folders, or with `pinleaf never-send --moved OLD NEW` "
        "or `--off OLD`."
    )


def damage(found: Damage) -> str:
    return (
        "The catalog was damaged and was set aside. Pages are missing until indexing has read all your folders "
        f"again.{_recovered(found)}"
    )


def mended(found: Damage) -> str:
    return f"The catalog was damaged and was set aside. Your folders have been read again.{_recovered(found)}"


def purge(done: Purge) -> str:
    kept = [
        *(
            f"{plain(path)} was kept: it is deleted, renamed, unplugged or closed to Pinleaf. "
            f"To purge it: pinleaf forget {plain(shlex.quote(str(path)))}"
            for path in done.out_of_reach
        ),
        *(
            f"{plain(path)} is deleted, but pins or conversations draw on it. "
            f"To erase its text there: pinleaf forget {plain(shlex.quote(str(path)))}"
            for path in done.quoted
        ),
        *(f"{plain(path)} was kept, since it is watched by itself." for path in done.still_watched),
    ]
    if done.copies:
        kept.append(f"Copies of {_files(done.copies)} lie in other watched folders, and were kept.")
    if done.server_pending:
        kept.append(
            "The Chroma server does not answer. Its vectors are deleted when indexing next reaches it."
        )
    besides = [f'The "never send" mark on {plain(path)} went with it.' for path in done.marks_lifted]
    besides += [
        f'The "never send" mark on {plain(path)} is still needed, and stays.' for path in done.marks_kept
    ]
    if done.skipped:
        besides.append("It is skipped from now on, until you add it again.")
    return "\n".join([*kept, "The rest was purged." if kept else "Purged.", *besides])


def _recovered(found: Damage) -> str:
    return f" {found.recovered:,} model results were recovered." if found.recovered else ""


def _files(count: int) -> str:
    return "1 file" if count == 1 else f"{count:,} files"
