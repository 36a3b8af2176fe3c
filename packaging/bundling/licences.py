"""Gathers the licence of each package that a bundle holds, and fails if one has none."""

import json
import re
import shutil
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path

_TEXTS = Path(__file__).with_name("texts")
_NOTICE = re.compile(r"(?i)licen[cs]e|copying|notice|authors|/sboms/")
_CODE = (".py", ".pyc", ".pyi")
_STANDARD = {
    "breame": ["Apache-2.0"],
    "cobble": ["BSD-2-Clause"],
    "firecrawl-anydoc": ["MIT"],
    "kernels": ["Apache-2.0"],
    "libfreetype6": ["GPL-2.0"],
    "libgcc": ["GPL-3.0"],
    "libsqlite": ["blessing"],
    "libstdcxx": ["GPL-3.0"],
    "pillow-heif": ["GPL-2.0", "LGPL-3.0", "GPL-3.0"],
    "pyside6-essentials": ["LGPL-3.0", "GPL-3.0", "ICU"],
    "rpptx": ["Apache-2.0", "OFL-1.1"],
    "sentencepiece": ["Apache-2.0"],
    "shiboken6": ["LGPL-3.0", "GPL-3.0"],
    "tokenizers": ["Apache-2.0"],
}
"""Texts for packages that name their licence, but do not carry it whole."""
_AS_BUILT = {"pillow-heif": "BSD-3-Clause, with libheif and libde265 (LGPL-3.0) and x265 (GPL-2.0-or-later)"}
"""For wheels whose metadata leaves out the libraries inside them."""


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    licence: str
    source: str
    notices: dict[str, Path]


def of_conda(prefix: Path, files: Collection[str]) -> Iterator[Package]:
    """The packages in the environment `prefix` that supplied any of `files`."""
    for path in sorted(prefix.glob("conda-meta/*.json")):
        record = json.loads(path.read_text(encoding="utf-8"))
        if any(file in files for file in record["files"]):
            info = Path(record["link"]["source"], "info")
            about = json.loads((info / "about.json").read_text(encoding="utf-8"))
            notices = {file.relative_to(info).as_posix(): file for file in info.glob("licenses/**/*")}
            notices |= {
                Path(file).name: prefix / file
                for file in record["files"]
                if file.startswith("share/licenses/")
            }
            source = f"https://anaconda.org/conda-forge/{record['name']}"
            yield Package(record["name"], record["version"], about.get("license", ""), source, notices)


def of_pypi(site_packages: Path) -> Iterator[Package]:
    for found in distributions(path=[str(site_packages)]):
        if (found.read_text("INSTALLER") or "").strip() != "uv":
            continue
        facts, name = found.metadata, re.sub(r"[-_.]+", "-", found.name).lower()
        kinds = [
            line.split(":: ")[-1] for line in facts.get_all("Classifier", []) if line.startswith("License")
        ]
        licence = (
            facts["License-Expression"] or ", ".join(kinds) or (facts["License"] or "").partition("\n")[0]
        )
        notices = {
            re.sub(r"^[^/]+-info/", "", file.as_posix()): Path(file.locate())
            for file in found.files or ()
            if _NOTICE.search(file.as_posix()) and file.suffix not in _CODE
        }
        source = f"https://pypi.org/project/{name}/{found.version}"
        yield Package(name, found.version, _AS_BUILT.get(name, licence), source, notices)


def write(packages: list[Package], folder: Path) -> None:
    lines, bare = set(), []
    for package in packages:
        notices = {
            name.removeprefix("licenses/"): file for name, file in package.notices.items() if file.is_file()
        }
        notices |= {f"{name}.txt": _TEXTS / f"{name}.txt" for name in _STANDARD.get(package.name, ())}
        if all(name.startswith("sboms/") for name in notices):
            bare.append(f"{package.name} ({package.licence})")
        for name, file in notices.items():
            copy = folder / f"{package.name}-{package.version}" / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
        lines.add(
            f"{package.name}\t{package.version}\t{package.licence or 'see its folder'}\t{package.source}\n"
        )
    if bare:
        raise SystemExit(f"These carry no licence text: {', '.join(bare)}. Name one in {__file__}.")
    (folder / "INDEX.tsv").write_text("package\tversion\tlicence\tsource\n" + "".join(sorted(lines)), "utf-8")
