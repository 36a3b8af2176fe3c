"""Checks that words which a person sees in ordinary files find those files, and prints the rows that fail.

python -m benchmarks.ordinary SET [--home INDEX] [--only PREFIX...]

SET holds `files/` and `cases.tsv`, whose rows give a file, a query, a page (empty for any) and a kind. A row passes
when a keyword search has that page among its first three hits, flagged neither weak nor closest.
"""

import argparse
import csv
import shutil
import tempfile
from pathlib import Path

from retrieval import Library

_FIRST = 3


def failure(library: Library, file: Path, query: str, page: str) -> str:
    """Why the row fails, or ""."""
    hits = library.search(query, using=["keyword"]).hits[:_FIRST]
    # An attachment's path begins with its container's.
    own = [hit for hit in hits if str(hit.path).startswith(str(file))]
    right = [hit for hit in own if not page or hit.page == int(page)]
    if any(not (hit.weak or hit.closest) for hit in right):
        return ""
    if right:
        return "flagged weak" if right[0].weak else "flagged closest"
    if own:
        return f"found page {own[0].page}"
    return library.file_status(file).reason or "not found"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("set", type=Path)
    parser.add_argument("--home", type=Path, help="an index to keep, so that the next run is quick")
    parser.add_argument("--only", nargs="+", metavar="PREFIX", help="index only these files, such as pdf/")
    options = parser.parse_args()
    with (options.set / "cases.tsv").open(encoding="utf-8", newline="") as table:
        rows = list(csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE))
    files = (options.set / "files").resolve()
    with tempfile.TemporaryDirectory() as scratch:
        if options.only:
            rows = [row for row in rows if row["file"].startswith(tuple(options.only))]
            files = _copied(files, tuple(options.only), Path(scratch, "files").resolve())
        with Library(options.home or Path(scratch, "home")) as library:
            library.index(files, until="ocr")
            failures = [failure(library, files / row["file"], row["query"], row["page"]) for row in rows]
    for row, why in zip(rows, failures, strict=True):
        if why:
            print(row["kind"], row["file"], row["query"], why, sep="\t")
    print(f"{failures.count('')} of {len(rows)} rows pass")
    return int(any(failures))


def _copied(files: Path, prefixes: tuple[str, ...], target: Path) -> Path:
    target.mkdir()
    for path in files.rglob("*"):
        name = path.relative_to(files)
        if path.is_file() and name.as_posix().startswith(prefixes):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target / name)
    return target


if __name__ == "__main__":
    raise SystemExit(main())
