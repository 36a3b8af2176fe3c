"""As `keyword_indexing`, where the cost of each file counts for more than that of its pages."""

import tarfile
from itertools import islice
from pathlib import Path

from benchmarks import keyword_indexing, large_library
from benchmarks.labelled import abstracts

_PDFS, _NOTES = 1000, 3000


def run(data: Path, work: Path, kind: str) -> dict[str, float]:
    if not (folder := work / f"small-{kind}").exists():
        if kind == "pdf":
            large_library.write_documents(data, folder, _PDFS)
        elif kind == "vault":
            with tarfile.open(next((data / "notes").glob("*.tar.gz"))) as archive:
                archive.extractall(folder, filter="data")
        else:
            folder.mkdir(parents=True)
            for name, text in islice(abstracts(data / "scifact").items(), _NOTES):
                (folder / f"{name}.md").write_text(f"# {text}", encoding="utf-8")
    return keyword_indexing.run(folder)
