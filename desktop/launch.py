"""The `pinleaf` command. Qt is imported only if a window is wanted."""

import sys
from pathlib import Path

from retrieval import cli


def open_window(folders: list[Path]) -> int:
    from desktop import application

    return application.run(folders)


def main() -> None:
    sys.exit(cli.main(sys.argv[1:], open_window))


if __name__ == "__main__":
    main()
