"""Makes the runtime smaller, and in need of nothing of a Linux system but glibc."""

import re
import shutil
from fnmatch import fnmatch
from pathlib import Path

from packages import run
from recipe import STRIPPED, Target

_GLIBC = re.compile(r"lib(c|dl|m|mvec|pthread|resolv|rt|util)\.so\.\d")
_FONTS = ("DejaVuSans.ttf", "Inconsolata-Regular.ttf", "Ubuntu-R.ttf", "Ubuntu-B.ttf")


def strip(runtime: Path) -> None:
    for file in list(runtime.rglob("*")):
        if any(fnmatch(str(file.relative_to(runtime)), one) for one in STRIPPED) and not file.is_symlink():
            _rewrite(file, "x86_64-conda-linux-gnu-strip", "--strip-unneeded", "-o")


def load_own_libraries_first(python: Path) -> None:
    """Some wheels would load the system's libstdc++, and torch would then be left with one that is too old."""
    names = ("libstdc++.so.6", "libgcc_s.so.1", "libz.so.1")
    _rewrite(python, "patchelf", *(part for name in names for part in ("--add-needed", name)), "--output")


def _rewrite(file: Path, *command: str) -> None:
    """Never in place: the file is a hard link into a cache of packages."""
    draft = file.with_name("draft")
    run(*command, draft, file)
    shutil.copymode(file, draft)
    draft.replace(file)


def take_spares(target: Target, runtime: Path, packed: Path) -> set[str]:
    """Copies what Qt needs from the environment `packed`, and gives the paths that it took."""
    qt = runtime / target.site_packages / "PySide6" / "Qt"
    # GTK's theme is for systems that have GTK.
    binaries = [path for path in qt.rglob("*.so*") if path.name != "libqgtk3.so"]
    taken = set()
    (runtime / "spare" / "fonts").mkdir(parents=True)
    for name, found in _needs(binaries, packed / "lib"):
        if (runtime / "lib" / name).exists():
            continue
        if found.is_relative_to(packed):
            shutil.copy(found, runtime / "spare" / name)
            taken.add(f"lib/{name}")
        elif not found.is_relative_to(runtime):
            raise SystemExit(f"Qt needs {name}, which no spare package has.")
    for name in _FONTS:
        shutil.copy(packed / "fonts" / name, runtime / "spare" / "fonts")
        taken.add(f"fonts/{name}")
    shutil.copy(Path(__file__).with_name("files") / "fonts.conf", runtime / "spare")
    return taken


def _needs(binaries: list[Path], folder: Path) -> set[tuple[str, Path]]:
    listing = run("ldd", *binaries, LD_LIBRARY_PATH=str(folder))
    found = re.findall(r"(?m)^\t(\S+) => (.*?)(?: \(0x\w+\))?$", listing)
    return {(name, Path(path).resolve()) for name, path in found if not _GLIBC.fullmatch(name)}
