"""Resolves a target's packages, on any system, and installs them on its own."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from recipe import PACKAGING, UNUSED_CONDA, Target

Record = dict[str, Any]


def run(*command: str | Path, given: str | None = None, **variables: str) -> str:
    # uv splits the paths of constraint files at spaces, so they are named from their own folder.
    done = subprocess.run(
        command, cwd=PACKAGING, env=os.environ | variables, input=given, stdout=subprocess.PIPE, text=True
    )
    if done.returncode:
        raise SystemExit(f"{done.stdout}{Path(command[0]).name} failed.")
    return done.stdout


def resolve_conda(target: Target, specs: Sequence[str]) -> list[Record]:
    """Leaves out the Python libraries that these ask for, since PyPI has them at the pinned versions."""
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--platform", target.conda_platform, "--override-channels", "--channel", "conda-forge"]
        plan = _create(
            Path(scratch, "unmade"), "--dry-run", "--json", *options, *specs, **target.oldest_system
        )
    solved = {record["name"]: record for record in json.loads(plan)["actions"]["LINK"]}
    needs = {name: {need.split()[0] for need in record["depends"]} for name, record in solved.items()}
    libraries = {name for name in solved if "python" in needs[name]}
    usable = solved.keys() - libraries - UNUSED_CONDA
    chosen = {spec.partition("=")[0] for spec in specs}
    while more := {need for name in chosen for need in needs[name]} & usable - chosen:
        chosen |= more
    return [record for name, record in solved.items() if name in chosen]


def resolve_pypi(target: Target) -> list[str]:
    pins = run(
        *("uv", "pip", "compile", "--quiet", "--no-header", "--no-annotate", "../pyproject.toml"),
        *("--constraints", "constraints.txt", "--excludes", "unused.txt"),
        *("--python", sys.executable, "--python-platform", target.wheel_platform),
        **target.oldest_system,
    ).split()
    return [pin for pin in pins if not any(fnmatch(pin, f"{name}==*") for name in target.not_from_pypi)]


def install_conda(records: Sequence[Record], prefix: Path) -> None:
    listed = prefix.with_suffix(".txt")
    listed.write_text("@EXPLICIT\n" + "".join(f"{record['url']}#{record['md5']}\n" for record in records))
    _create(prefix, "--quiet", "--no-pyc", "--file", listed)


def install_pypi(target: Target, pins: Sequence[str], prefix: Path) -> None:
    run(
        *("uv", "pip", "install", "--quiet", "--no-deps", "--requirements", "-"),
        *("--python", prefix / target.python, "--python-platform", target.wheel_platform),
        given="\n".join(pins),
        **target.oldest_system,
    )


def _create(prefix: Path, *arguments: str | Path, **variables: str) -> str:
    return run(os.environ["MAMBA_EXE"], "create", "--yes", "--prefix", prefix, *arguments, **variables)
