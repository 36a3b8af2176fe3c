"""Carries computed results to another library, by content. The archive is a ZIP of JSON and packed vectors."""

import json
import lzma
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from struct import error as StructError
from typing import Any

from retrieval import stages
from retrieval.drafts import replacing
from retrieval.encode.models import Models
from retrieval.errors import ModelUnavailable, Refused
from retrieval.stages.stage import Encoding
from retrieval.store import migrations
from retrieval.store.catalog import Catalog
from retrieval.text.display import plain

_LARGEST_RESULT, _LARGEST_LIST = 64 * 2**20, 1024 * 2**20
_RESULTS_A_COMMIT = 100
_ENCRYPTED = 0x1
_METHODS = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA}


def export_results(catalog: Catalog, models: Models, archive: Path) -> int:
    counts = Counter[str]()
    looks = [(digest.hex(), number, look.hex()) for digest, number, look in catalog.documents.looks()]
    with replacing(archive, 0o600) as draft, zipfile.ZipFile(draft, "w") as packed:
        packed.writestr("looks.json", json.dumps(looks), zipfile.ZIP_DEFLATED)
        for stage, key, data in catalog.results.in_use():
            packed.writestr(f"{stage}/{key.hex()}", data)
            counts[stage] += 1
        used = {
            stage.name: {
                "name": models.name(stage.role),
                "fingerprint": catalog.results.model(stage.name),
            }
            for stage in stages.encoding()
            if counts[stage.name]
        }
        packed.writestr("manifest.json", json.dumps({"format": migrations.FORMAT, "models": used}))
    return counts.total()


def import_results(catalog: Catalog, models: Models, archive: Path) -> int:
    """The whole archive is checked before any of it is stored."""
    try:
        with zipfile.ZipFile(archive) as packed:
            _require_unpackable(packed, archive)
            manifest = json.loads(_member(packed, "manifest.json", _LARGEST_RESULT))
            used = migrations.current_manifest(manifest, plain(archive))["models"]
            known = {stage.name: stage for stage in stages.encoding()}
            fingerprints = {name: _accepted(models, known[name], model) for name, model in used.items()}
            looks = [
                (bytes.fromhex(digest), int(number), bytes.fromhex(look))
                for digest, number, look in json.loads(_member(packed, "looks.json", _LARGEST_LIST))
            ]
            for stage, _, data in _results(packed):
                if stage not in fingerprints:
                    raise ValueError(f"it names no model for {stage}")
                known[stage].check(data)
            added, waiting = 0, _results(packed)
            while some := [*islice(waiting, _RESULTS_A_COMMIT)]:
                with catalog.transaction():
                    added += sum(
                        catalog.results.add(stage, fingerprints[stage], key, data)
                        for stage, key, data in some
                    )
    except OSError as error:
        raise Refused(f"Cannot read {plain(archive)}: {error.strerror or error}.") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        lzma.LZMAError,
        OverflowError,
        StructError,
        EOFError,
        KeyError,
        ValueError,
        TypeError,
        AttributeError,
        RuntimeError,  # It uses a feature of ZIP that Python lacks.
    ) as error:
        raise Refused(
            f"{plain(archive)} is cut short, damaged or no Pinleaf export ({error}). Nothing was imported."
        ) from error
    for stage, fingerprint in fingerprints.items():
        catalog.use_model(stage, fingerprint)
    catalog.documents.import_looks(looks)
    return added


def _require_unpackable(packed: zipfile.ZipFile, archive: Path) -> None:
    for member in packed.infolist():
        if member.flag_bits & _ENCRYPTED:
            fault = "is encrypted"
        elif member.compress_type not in _METHODS:
            fault = "is compressed in a way that Pinleaf cannot unpack"
        else:
            continue
        raise Refused(f"{plain(archive)} {fault}. Import the archive as `pinleaf export` wrote it.")


def _accepted(models: Models, stage: Encoding[Any], theirs: dict[str, str]) -> str:
    """A model that is not on this machine yet can only be told by its name."""
    name = models.name(stage.role)
    try:
        same = models.located(stage.role).fingerprint == theirs["fingerprint"]
    except ModelUnavailable:
        same = name == theirs["name"]
    if not same:
        source = f"another version of {name}" if name == theirs["name"] else plain(theirs["name"])
        raise Refused(
            f"The archive's {stage.name} results come from {source}, and this library uses {name or 'none'}. "
            "Nothing was imported."
        )
    return theirs["fingerprint"]


def _member(packed: zipfile.ZipFile, name: str, limit: int) -> bytes:
    if packed.getinfo(name).file_size > limit:
        raise ValueError(f"{name} is too large")
    return packed.read(name)


def _results(packed: zipfile.ZipFile) -> Iterator[tuple[str, bytes, bytes]]:
    for name in packed.namelist():
        stage, _, key = name.partition("/")
        if key:
            yield stage, bytes.fromhex(key), _member(packed, name, _LARGEST_RESULT)
