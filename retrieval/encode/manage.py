"""Removes models, and carries them in a zip archive to a machine that is never online."""

import json
import shutil
import tempfile
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from huggingface_hub import DeleteCacheStrategy

from retrieval.drafts import replacing
from retrieval.encode import files, hub, runtime
from retrieval.errors import ModelUnavailable, Refused, TooNew

FORMAT = 1
_MANIFEST = "pinleaf-models.json"


def remove(name: str) -> None:
    """Also removes a partial download, and what was converted. An adapter's base may be shared, and stays."""
    _require_hub_name(name)
    if not (entry := files.cache_entry(name)).is_dir():
        raise Refused(f"{name} is not on this machine.")
    with suppress(ModelUnavailable):
        if model := hub.locate(name):
            for folder in runtime.conversions().glob(f"{model.fingerprint}-*/"):
                shutil.rmtree(folder, ignore_errors=True)
    try:
        # The reference goes first, so that a model removed in part is never taken for a whole one.
        (entry / "refs" / "main").unlink(missing_ok=True)
        # The hub's client may keep the weights outside the entry, where other models can share them.
        none: frozenset[Path] = frozenset()
        DeleteCacheStrategy(
            0, blobs=none, refs=none, snapshots=none, repos=frozenset([entry]), cache_dir=files.cache()
        ).execute()
    except OSError as error:
        raise Refused(f"{name} cannot be removed: {error}") from error
    if entry.exists():
        raise Refused(f"{name} cannot be removed: permission to delete {entry} was denied.")


def export_models(names: Sequence[str], archive: Path) -> None:
    """An adapter takes its base along."""
    folders: dict[str, Path] = {}
    for name in names:
        _require_hub_name(name)
        if not (model := hub.locate(name)):
            raise ModelUnavailable(f"{name} is not on this machine. Download it first.")
        if model.base and (base := files.base_of(model.folder)):
            _require_hub_name(base)
            folders[base] = model.base
        folders[name] = model.folder
    listing = {
        name: {"revision": folder.name, "files": files.needed_in(folder)} for name, folder in folders.items()
    }
    with replacing(archive) as draft, zipfile.ZipFile(draft, "w", strict_timestamps=False) as packed:
        packed.writestr(_MANIFEST, json.dumps({"format": FORMAT, "models": listing}))
        for name, folder in folders.items():
            for file in listing[name]["files"]:
                packed.write(folder / file, f"{name}/{file}")


def import_models(archive: Path) -> list[str]:
    """Gives the names in the archive. Models already here stay as they are. A bad archive adds nothing."""
    try:
        with zipfile.ZipFile(archive) as packed:
            models = _listing(packed)
            if absent := {name: entry for name, entry in models.items() if not files.folder_of(name)}:
                _unpack(packed, absent)
    except (
        zipfile.BadZipFile,
        EOFError,
        KeyError,
        TypeError,
        ValueError,
        AttributeError,
        RuntimeError,
    ) as error:
        raise Refused(f"{archive} is cut short, damaged or not an archive of models ({error}).") from error
    except OSError as error:
        raise Refused(f"{archive} cannot be imported: {error.strerror}.") from error
    return list(models)


def _listing(packed: zipfile.ZipFile) -> dict[str, tuple[str, list[str]]]:
    """Each model's revision and files, none of which can name a place outside the cache."""
    # Stored members cannot unpack to more than the archive's own size.
    if any(member.compress_type != zipfile.ZIP_STORED or member.flag_bits & 1 for member in packed.filelist):
        raise ValueError("it is compressed or encrypted")
    manifest = json.loads(packed.read(_MANIFEST))
    if manifest["format"] > FORMAT:
        raise TooNew(f"{packed.filename} was written by a newer Pinleaf. Upgrade Pinleaf.")
    models = {name: (entry["revision"], entry["files"]) for name, entry in manifest["models"].items()}
    for name, (revision, listed) in models.items():
        named = files.is_hub_name(name) and files.is_revision(revision)
        if not (named and listed and all(map(files.is_needed, listed))):
            raise ValueError(f"its entry {name!r} is not a model")
    return models


def _unpack(packed: zipfile.ZipFile, models: dict[str, tuple[str, list[str]]]) -> None:
    files.cache().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=files.cache(), prefix=".import-") as drafts:
        moves = [
            (packed.extract(f"{name}/{file}", drafts), files.snapshot(name, revision) / file)
            for name, (revision, listed) in models.items()
            for file in listed
        ]
        for draft, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            Path(draft).replace(target)
    for name, (revision, _) in models.items():
        files.set_revision(name, revision)


def _require_hub_name(name: str) -> None:
    if not files.is_hub_name(name):
        raise Refused(f"{name} is a folder of your own, not a downloaded model. Copy or delete it yourself.")
