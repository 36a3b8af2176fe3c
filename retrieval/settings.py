"""The user's settings."""

import ipaddress
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import platformdirs

from retrieval.errors import Refused

IGNORED = (".*", "node_modules/", "__pycache__/", "venv/", "$RECYCLE.BIN/", "~$*", "\\#*#")


def _setting(default: Any, meaning: str, choices: tuple[str, ...] = ()) -> Any:
    return field(default=default, metadata={"meaning": meaning, "choices": choices})


@dataclass(frozen=True)
class ModelChoice:
    """The setting that chooses a role's model."""

    role: str
    title: str
    """What the window calls it."""
    meaning: str
    name: str
    """A hub name or a folder; empty for none."""
    presets: Mapping[str, str] = field(default_factory=dict)

    @property
    def key(self) -> str:
        return f"{self.role}.model"


@dataclass(frozen=True)
class Settings:
    """A field's key is its name with a dot for the first underscore: `index_cores` is `index.cores`."""

    device: str = _setting("auto", "Where models run", ("auto", "cpu", "cuda", "mps"))
    models: tuple[ModelChoice, ...] = ()
    """Those that the stages declare: see `retrieval.stages.default_settings`."""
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
    index_offered: tuple[str, ...] = _setting((), "Stages that came with an upgrade, and wait to be accepted")
    notes_encoding: str = _setting("", "Encoding of notes that are not Unicode; empty to detect it")
    folders: tuple[str, ...] = _setting((), "The watched folders")
    folders_never_send: tuple[str, ...] = _setting((), "Folders whose pages never leave this machine")
    folders_unconfirmed: str = _setting(
        "",
        "What was damaged, while nothing is sent until the marks are confirmed",
        ("", "settings", "marks", "catalog"),
    )
    folders_forgotten: tuple[str, ...] = _setting((), "Purged folders to skip within the watched ones")

    def model(self, role: str) -> str:
        return next(choice.name for choice in self.models if choice.role == role)

    def by_key(self) -> dict[str, Any]:
        chosen = {choice.key: choice.name for choice in self.models}
        return chosen | {key: getattr(self, setting.name) for key, setting in _FIELDS.items()}

    def meanings(self) -> dict[str, str]:
        chosen = {choice.key: choice.meaning for choice in self.models}
        return chosen | {key: setting.metadata["meaning"] for key, setting in _FIELDS.items()}

    def require_key(self, key: str) -> None:
        if key not in (keys := self.by_key()):
            raise Refused(f"There is no setting {key!r}. The settings are {', '.join(keys)}.")

    def changed(self, key: str, value: object) -> "Settings":
        """Takes the value as its own type, or as text: JSON for numbers, booleans and lists."""
        self.require_key(key)
        if key not in _FIELDS:
            return self._with_model(key, value)
        setting = _FIELDS[key]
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
            raise Refused(f"{key} takes {' or '.join(filter(None, choices)) or _EXPECTED[kind]}.")
        if key.endswith(".url") and value and not str(value).startswith(("http://", "https://")):
            raise Refused(f"{key} takes an address that starts with http:// or https://.")
        if key.endswith(".encoding") and value and not _is_text_encoding(str(value)):
            raise Refused(f"{key} takes the name of an encoding, such as cp1252 or shift_jis.")
        changes: dict[str, Any] = {setting.name: value}
        return replace(self, **changes)

    def _with_model(self, key: str, name: object) -> "Settings":
        if not isinstance(name, str):
            raise Refused(f"{key} takes text.")
        models = [
            replace(choice, name=choice.presets.get(name, name)) if choice.key == key else choice
            for choice in self.models
        ]
        return replace(self, models=tuple(models))


_FIELDS = {setting.name.replace("_", ".", 1): setting for setting in fields(Settings) if setting.metadata}
_EXPECTED = {
    str: "text",
    int: "a whole number from 0",
    bool: "true or false",
    tuple: 'a list, such as ["a", "b"]',
}


def cache_folder() -> Path:
    """For what is derived from models and can be made again."""
    return platformdirs.user_cache_path("pinleaf", appauthor=False)


def is_local(host: str) -> bool:
    """Any other name may resolve elsewhere by the time a request is made."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def _is_text_encoding(name: str) -> bool:
    """Python's codecs also hold such things as base64 and idna."""
    try:
        b"note\xff".decode(name, "replace")
    except (LookupError, ValueError):
        return False
    return True
