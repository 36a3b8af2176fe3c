"""The user's settings, and where Pinleaf keeps its files."""

import json
import os
import time
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import platformdirs

from retrieval.errors import Refused, TooNew

FORMAT = 1
PRESETS = {
    "semantic.model": {
        "english": "nomic-ai/modernbert-embed-base",
        "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    },
    "visual.model": {
        "default": "ModernVBERT/colmodernvbert-merged",
        "small": "vidore/colSmol-256M",
        "colpali": "vidore/colpali-v1.3-merged",
        "colqwen2": "vidore/colqwen2-v1.0",
        "multilingual": "vultr/VultronRetrieverFlash-Qwen3.5-0.8B",
    },
}
IGNORED = (".*", "node_modules/", "__pycache__/", "venv/", "$RECYCLE.BIN/", "~$*", "\\#*#")


def _setting(default: Any, meaning: str, choices: tuple[str, ...] = ()) -> Any:
    return field(default=default, metadata={"meaning": meaning, "choices": choices})


@dataclass(frozen=True)
class Settings:
    """A field's key is its name with a dot for the first underscore: `visual_model` is `visual.model`."""

    device: str = _setting("auto", "Where models run", ("auto", "cpu", "cuda", "mps"))
    semantic_model: str = _setting(
        PRESETS["semantic.model"]["english"], "Text model: a preset, a hub name or a folder"
    )
    visual_model: str = _setting(
        PRESETS["visual.model"]["default"], "Page model: a preset, a hub name or a folder"
    )
    rerank_model: str = _setting(
        "cross-encoder/ms-marco-MiniLM-L6-v2", "Cross-encoder that refines the best hits; empty for none"
    )
    answer_model: str = _setting(
        "Qwen/Qwen3-VL-2B-Instruct", "Answering model: a hub name, a folder or the server's name for it"
    )
    answer_url: str = _setting("", "Base of the answering server; empty to answer on this machine")
    answer_api: str = _setting("auto", "The server's protocol", ("auto", "openai", "ollama"))
    answer_context: int = _setting(16384, "Tokens that the answering model may be given")
    chroma_url: str = _setting("", "Chroma server that keeps the vectors; empty for the embedded one")
    index_cores: int = _setting(0, "Cores that indexing may use; 0 for all")
    index_paused: bool = _setting(False, "Hold background indexing")
    index_on_battery: bool = _setting(False, "Run the model stages in the background on battery too")
    index_ignore: tuple[str, ...] = _setting(IGNORED, "Files and folders to skip, as gitignore rules")
    notes_encoding: str = _setting("", "Encoding of notes that are not Unicode; empty to follow the locale")
    folders: tuple[str, ...] = _setting((), "The watched folders")
    folders_never_send: tuple[str, ...] = _setting((), "Folders whose pages never leave this machine")

    def by_key(self) -> dict[str, Any]:
        return {name.replace("_", ".", 1): value for name, value in asdict(self).items()}

    def changed(self, key: str, value: object) -> "Settings":
        """Takes the value as its own type, or as text: JSON for numbers, booleans and lists."""
        if key not in KEYS:
            raise Refused(f"There is no setting {key!r}. The settings are {', '.join(KEYS)}.")
        setting = KEYS[key]
        kind = type(setting.default)
        if isinstance(value, str) and kind is not str:
            try:
                value = json.loads(value)
            except ValueError:
                value = None
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            value = tuple(value)
        choices = setting.metadata["choices"]
        if (
            type(value) is not kind
            or (choices and value not in choices)
            or (kind is int and int(str(value)) < 0)
        ):
            raise Refused(f"{key} takes {' or '.join(choices) or _EXPECTED[kind]}.")
        if isinstance(value, str):
            value = PRESETS.get(key, {}).get(value, value)
            if key.endswith(".url") and value and not value.startswith(("http://", "https://")):
                raise Refused(f"{key} takes an address that starts with http:// or https://.")
        changes: dict[str, Any] = {setting.name: value}
        return replace(self, **changes)


KEYS = {setting.name.replace("_", ".", 1): setting for setting in fields(Settings)}
_EXPECTED = {
    str: "text",
    int: "a whole number from 0",
    bool: "true or false",
    tuple: 'a list, such as ["a", "b"]',
}


def default_home() -> Path:
    return Path(os.environ.get("PINLEAF_HOME") or platformdirs.user_data_path("pinleaf", appauthor=False))


def private_folder(folder: Path) -> Path:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
    except OSError as error:
        raise Refused(f"Cannot keep the index in {folder}: {error.strerror}.") from error
    return folder


def cache_folder() -> Path:
    """For what is derived from models and can be made again."""
    return platformdirs.user_cache_path("pinleaf", appauthor=False)


def set_aside(path: Path) -> Path:
    return path.rename(path.with_name(f"{path.name}.damaged-{time.time_ns()}"))


class SettingsFile:
    """Keeps a spare copy, so that damage cannot forget the folders or lift "never send"."""

    def __init__(self, home: Path) -> None:
        self._path, self._spare = home / "settings.json", home / "settings.spare.json"
        self.notices: list[str] = []
        self.current = Settings()
        for path in (self._path, self._spare):
            try:
                self.current = _parse(path)
                break
            except FileNotFoundError:
                continue
            except (ValueError, KeyError, TypeError, Refused) as error:
                self.notices.append(
                    f"The settings were damaged ({error}) and were set aside as {set_aside(path)}. "
                    "The last good settings are in use."
                )
        if self.notices:
            self.save(self.current)

    def save(self, settings: Settings) -> None:
        defaults = Settings().by_key()
        # A model is written even at its default: a later default must not re-encode this library.
        kept = {
            key: value for key, value in settings.by_key().items() if value != defaults[key] or key in PRESETS
        }
        for path in (self._path, self._spare):
            draft = path.with_suffix(".draft")
            with draft.open("w", encoding="utf-8") as file:
                json.dump({"format": FORMAT, **kept}, file, indent=2)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        self.current = settings


def _parse(path: Path) -> Settings:
    stored = json.loads(path.read_bytes())
    if stored["format"] > FORMAT:
        raise TooNew(f"{path} was written by a newer Pinleaf (format {stored['format']}). Upgrade Pinleaf.")
    settings = Settings()
    for key in stored.keys() - {"format"}:
        settings = settings.changed(key, stored[key])
    return settings
