"""Finds models on this machine. Only `download` connects, or imports anything heavy."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from retrieval import settings
from retrieval.encode import files
from retrieval.encode.prompts import prefixes
from retrieval.errors import ModelUnavailable
from retrieval.records import Download, Model, ModelInfo

_MEGABYTES = {
    "nomic-ai/modernbert-embed-base": 600,
    "sentence-transformers/all-MiniLM-L6-v2": 92,
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": 485,
    "cross-encoder/ms-marco-MiniLM-L6-v2": 92,
    "ModernVBERT/colmodernvbert": 1000,
    "ModernVBERT/colmodernvbert-merged": 1000,
    "vidore/colSmol-256M": 500,
    "vidore/colpali-v1.3": 5900,
    "vidore/colpali-v1.3-merged": 5900,
    "vidore/colqwen2-v1.0": 8900,
    "vultr/VultronRetrieverFlash-Qwen3.5-0.8B": 1700,
    "HuggingFaceTB/SmolVLM-256M-Instruct": 518,
    "Qwen/Qwen3-VL-2B-Instruct": 4300,
}


def locate(name: str) -> Model | None:
    """The model with this hub name or in this folder, or None if any of it has yet to be downloaded."""
    if not (folders := _folders(name)):
        return None
    try:
        listing = [
            f"{depth} {file} {_digest(folder / file)}"
            for depth, folder in enumerate(folders)
            for file in filter(files.is_defining, files.needed_in(folder))
        ]
    except OSError as error:
        raise ModelUnavailable(f"{name} cannot be read: {error}") from error
    listing += filter(None, prefixes(name, folders[0]))
    fingerprint = hashlib.sha256("\n".join(listing).encode()).hexdigest()[:32]
    return Model(name, folders[0], fingerprint, folders[1] if len(folders) > 1 else None)


def info(role: Literal["semantic", "visual", "rerank", "answer"], name: str) -> ModelInfo:
    with suppress(ModelUnavailable):
        if folders := _folders(name):
            size = sum(
                (folder / file).stat().st_size for folder in folders for file in files.needed_in(folder)
            )
            return ModelInfo(role, name, True, size)
    return ModelInfo(role, name, False, _MEGABYTES.get(name, 0) * 1_000_000)


def download(name: str) -> Iterator[Download]:
    """Yields the total size, then progress. A model that is present yields nothing and stays as it is."""
    if not _folders(name):
        from retrieval.encode.fetch import fetch

        yield from fetch(name)


class Downloader:
    """For a `Child`, which can be ended in the middle of a read."""

    def download(self, name: str) -> Iterator[Download]:
        return download(name)


def folder_of(name: str) -> Path | None:
    """Where a model's own files are, whether or not its base is here."""
    # A name such as "owner/model" never means a folder: that would depend on the working directory.
    if not files.is_hub_name(name):
        folder = Path(os.path.expanduser(name)).absolute()
        if lack := _lack(folder):
            raise ModelUnavailable(f"{name} is not a model: {lack}.")
        return folder
    if not (revision := files.cached_revision(name)):
        return None
    folder = files.snapshot(name, revision)
    # Another program may have fetched part of the model. The hub's client keeps a list of the whole.
    listed = files.read_config(files.cache_entry(name) / "trees" / f"{revision}.json").get("files", ())
    whole = all((folder / file).is_file() for file in listed if files.is_defining(file))
    return folder if whole and not _lack(folder) else None


def base_of(folder: Path) -> str | None:
    """The name of the model that an adapter applies to."""
    if not (folder / files.ADAPTER_WEIGHTS).is_file():
        return None
    base = files.read_config(folder / files.ADAPTER).get("base_model_name_or_path")
    if not base:
        raise ModelUnavailable(f"The adapter in {folder} does not name its base model.")
    return str(base)


def _folders(name: str) -> tuple[Path, ...]:
    if not (folder := folder_of(name)):
        return ()
    if not (base_name := base_of(folder)):
        return (folder,)
    try:
        base = folder_of(base_name)
    except ModelUnavailable as error:
        raise ModelUnavailable(f"{name} is an adapter, and its base {error}") from error
    return (folder, base) if base else ()


def _lack(folder: Path) -> str:
    if not folder.is_dir():
        return "it is neither a hub name nor a folder"
    present = set(files.needed_in(folder))
    if present & {files.ADAPTER, files.ADAPTER_WEIGHTS} and "model.safetensors" not in present:
        required = {files.ADAPTER, files.ADAPTER_WEIGHTS}
    else:
        shards = files.read_config(folder / "model.safetensors.index.json").get("weight_map", {}).values()
        required = {"config.json", *(shards or ["model.safetensors"])}
    missing = sorted(required - present)
    return f"it has no {' and no '.join(missing)}" if missing else ""


def _digest(path: Path) -> str:
    # The hub's cache names a large file by its SHA-256. That may link on to a name made of another hash.
    blob = path.readlink() if path.is_symlink() else path
    if blob.parent.name == "blobs" and re.fullmatch("[0-9a-f]{64}", blob.name):
        return blob.name
    path = path.resolve()
    stat = path.stat()
    if stat.st_size < 100_000:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    identity = repr((str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    memo = settings.cache_folder() / "digests" / hashlib.sha256(identity.encode()).hexdigest()
    with suppress(OSError):
        if len(known := memo.read_text("ascii", "replace")) == 64:
            return known
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    with suppress(OSError):
        memo.parent.mkdir(parents=True, exist_ok=True)
        memo.write_text(digest, "ascii")
    return digest
