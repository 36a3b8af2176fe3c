"""Seconds for `pinleaf index` to follow a rename among many notes. The notes and their index are kept in `work`."""

from itertools import cycle, islice
from pathlib import Path
from statistics import median

from benchmarks.keyword_indexing import PINLEAF, timed
from benchmarks.labelled import abstracts

_IN_A_FOLDER, _CHARACTERS = 300, 300


def run(data: Path, work: Path, count: int) -> dict[str, float]:
    root, home = work / f"renaming-{count}" / "notes", work / f"renaming-{count}" / "home"
    if not root.exists():
        for number, text in enumerate(islice(cycle(abstracts(data / "scifact").values()), count)):
            (path := root / "all" / f"{number // _IN_A_FOLDER}" / f"{number}.md").parent.mkdir(
                parents=True, exist_ok=True
            )
            path.write_text(f"# Note {number}\n\n{text[:_CHARACTERS]}", encoding="utf-8")

    def index() -> float:
        return timed(PINLEAF, "index", root, "--until", "keyword", home=home)

    def there_and_back(path: Path) -> float:
        other, seconds = path.with_name(f"renamed {path.name}"), []
        for old, new in [(path, other), (other, path)] * 2:
            old.rename(new)
            seconds.append(index())
        return median(seconds)

    index()
    return {
        "nothing changed, s": index(),
        "one note renamed, s": there_and_back(root / "all" / "0" / "0.md"),
        "the folder of them all renamed, s": there_and_back(root / "all"),
    }
