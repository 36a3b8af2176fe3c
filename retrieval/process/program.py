"""How this copy of Pinleaf is started: by itself, by a menu, or by another program."""

import sys
from pathlib import Path


def python() -> list[str]:
    """Takes no modules from the working folder. A bundle's takes none from the user's own Python either."""
    return [sys.executable, "-I" if sys.flags.isolated else "-P"]


def command() -> list[str]:
    """What `pinleaf` stands for, with no need of the PATH."""
    launcher = Path(sys.prefix).parent / "pinleaf"
    if Path(sys.prefix).name == "runtime" and launcher.is_file():
        return [str(launcher)]
    return [*python(), "-m", "desktop.launch"]
