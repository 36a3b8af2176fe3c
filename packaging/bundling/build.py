"""Builds the bundle, in steps that are kept until their inputs change. packaging/bundle starts this."""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tomllib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import conda_pack
import licences
import linux
import packages
import recipe
from recipe import CHECKOUT, TARGETS, Target

HERE = Path(__file__).parent
WORK = Path(os.environ["PINLEAF_BUILD"])


def build(name: str, out: Path) -> Path:
    target = TARGETS[name]
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = [target, recipe.UNUSED_CONDA, packages.resolve_pypi(target)]
    installed = step("installed", wanted, partial(install, target, wanted[-1]))
    wanted += [recipe.LEFT_OUT, recipe.KEPT, recipe.PACKAGES_LEFT_OUT, recipe.PACKAGES_KEPT]
    packed = step("packed", wanted, partial(pack, target, installed))
    folder = emptied(WORK / "bundle") / f"pinleaf-{project['version']}"
    assemble(target, installed, packed, folder)
    return compress(folder, out / f"{folder.name}-{name}.{target.suffix}")


def step(name: str, inputs: Sequence[object], make: Callable[[Path], None]) -> Path:
    folder = WORK / name
    ordered = [sorted(one) if isinstance(one, set) else one for one in inputs]
    done = folder / hashlib.sha256(repr(ordered).encode()).hexdigest()
    if not done.exists():
        say(f"Making {folder}")
        make(emptied(folder))
        done.touch()
    return folder


def install(target: Target, pins: list[str], folder: Path) -> None:
    packages.install_conda(packages.resolve_conda(target, target.conda), folder / "runtime")
    packages.install_pypi(target, pins, folder / "runtime")
    if target.spare:
        packages.install_conda(packages.resolve_conda(target, target.spare), folder / "spare")


def pack(target: Target, installed: Path, folder: Path) -> None:
    """conda-pack takes files as they were published, so none names the folder that it was installed in."""
    filters = [
        *(("exclude", pattern) for pattern in recipe.LEFT_OUT),
        *(("include", pattern) for pattern in recipe.KEPT),
        *(("exclude", f"{target.site_packages}/{pattern}") for pattern in recipe.PACKAGES_LEFT_OUT),
        *(("include", f"{target.site_packages}/{pattern}") for pattern in recipe.PACKAGES_KEPT),
    ]
    copy = partial(conda_pack.pack, format="no-archive", ignore_missing_files=True)
    runtime = folder / "runtime"
    copy(prefix=str(installed / "runtime"), output=str(runtime), filters=filters)
    # The bundle runs where it lies, unchanged, so conda-pack's scripts for fixing it up are of no use.
    for pattern in ("bin/*activate*", "Scripts/*activate*", "*/conda?unpack*", "tmp*"):
        for leftover in runtime.glob(pattern):
            leftover.unlink()
    if target.spare:
        copy(prefix=str(installed / "spare"), output=str(folder / "spare"))
    compile_ahead(target, runtime, runtime)


def assemble(target: Target, installed: Path, packed: Path, folder: Path) -> None:
    say(f"Making {folder}")
    runtime = folder / "runtime"
    shutil.copytree(packed / "runtime", runtime, symlinks=True, copy_function=os.link)
    held = [*licences.of_pypi(installed / "runtime" / target.site_packages)]
    held += licences.of_conda(
        installed / "runtime", {path.relative_to(runtime).as_posix() for path in runtime.rglob("*")}
    )
    if target.spare:
        linux.strip(runtime)
        linux.load_own_libraries_first((runtime / target.python).resolve())
        held += licences.of_conda(installed / "spare", linux.take_spares(target, runtime, packed / "spare"))
    licences.write(held, folder / "licences")

    site_packages = runtime / target.site_packages
    packages.run(
        "uv", "build", "--quiet", "--wheel", "--python", sys.executable, "--out-dir", folder.parent, CHECKOUT
    )
    shutil.unpack_archive(next(folder.parent.glob("*.whl")), site_packages, "zip")
    compile_ahead(target, runtime, *(site_packages / name for name in ("desktop", "resources", "retrieval")))
    for file in (HERE / "files" / target.launcher, HERE / "files" / "README.txt", CHECKOUT / "LICENSE"):
        shutil.copy(file, folder)
    shutil.copytree(CHECKOUT / "docs", folder / "docs")


def compile_ahead(target: Target, runtime: Path, *folders: Path) -> None:
    """The folder may be read-only, and a copy of it has other file times, so the bytecode is never checked."""
    options = ["-qq", "-j0", "--invalidation-mode", "unchecked-hash", "-s", runtime]
    # Some packages hold templates, or code for another Python, which do not compile.
    subprocess.run([runtime / target.python, "-IB", "-Wignore", "-m", "compileall", *options, *folders])


def compress(folder: Path, archive: Path) -> Path:
    say(f"Making {archive}")
    draft = folder.with_name(archive.name)
    if archive.suffix == ".zip":
        shutil.make_archive(str(draft.with_suffix("")), "zip", folder.parent, folder.name)
    else:
        # The long window is the most that zstd unpacks unasked. xz would save a tenth, in four times as long.
        with (
            draft.open("wb") as file,
            subprocess.Popen(["zstd", "-9", "--long=27", "-T0"], stdin=subprocess.PIPE, stdout=file) as zstd,
            tarfile.open(fileobj=zstd.stdin, mode="w|") as tar,
        ):
            tar.add(folder, folder.name, filter=for_anyone)
        if zstd.returncode:
            raise SystemExit("zstd failed.")
    archive.parent.mkdir(parents=True, exist_ok=True)
    return shutil.move(draft, archive)


def for_anyone(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
    entry.mode = 0o755 if entry.mode & 0o100 else 0o644
    return entry


def emptied(folder: Path) -> Path:
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir()
    return folder


def say(message: str) -> None:
    print(message, file=sys.stderr)


def known(name: str) -> str:
    if name not in TARGETS:
        raise SystemExit(f"There is no target {name}. There are {', '.join(TARGETS)}.")
    return name


def main() -> None:
    if sys.argv[1] == "--resolve":
        target = TARGETS[known(sys.argv[2])]
        for specs in filter(None, (target.conda, target.spare)):
            for record in packages.resolve_conda(target, specs):
                print(f"conda-forge {record['name']}={record['version']}={record['build']}")
        print("\n".join(f"PyPI {pin}" for pin in packages.resolve_pypi(target)))
        return
    system = {"darwin": "macos", "win32": "windows"}.get(sys.platform, sys.platform)
    name = known(f"{system}-{platform.machine().replace('AMD64', 'x86_64')}")
    archive = build(name, Path(sys.argv[1]).absolute())
    print(f"{archive}: {archive.stat().st_size / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
