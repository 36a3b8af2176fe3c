"""The `pinleaf` command. Qt is imported only if a window is wanted."""

import sys
from contextlib import suppress
from pathlib import Path

import retrieval
from retrieval import cli
from retrieval.errors import PinleafError


def open_window(folders: list[Path]) -> int:
    if not folders and _summoned():
        return 0
    from desktop import spare

    spare.load_missing()
    from desktop import application

    return application.run(folders)


def _summoned() -> bool:
    """Brings an open window forward without the wait for Qt, since a shortcut may run this many times a day."""
    from retrieval.home import OWNER, default_home

    with suppress(PinleafError, OSError):  # The window meets the same fault, and shows it.
        if (default_home() / OWNER).exists():
            with retrieval.Library() as library:
                return library.summon()
    return False


def set_menu_entry(on: bool) -> None:
    from desktop import autostart, menu_entry

    menu_entry.set_enabled(on)
    if autostart.has_entry():  # It may still start an older bundle.
        autostart.set_enabled(on)


def main() -> None:
    sys.exit(cli.main(sys.argv[1:], open_window, set_menu_entry))


if __name__ == "__main__":
    main()
