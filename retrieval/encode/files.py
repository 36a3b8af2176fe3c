"""Which files make up a model, and where the Hugging Face cache keeps them."""

import json
import re
from pathlib import Path
from typing import Any

from huggingface_hub import constants

from retrieval.errors import ModelUnavailable

ADAPTER = "adapter_config.json"
ADAPTER_WEIGHTS = "adapter_model.safetensors"

# What decides a model's output. Every copy of a model has the same of these, whatever else it holds.
_DEFINING = re.compile(
    r"(adapter_)?model((\.safetensors)?-\d+-of-\d+)?\.safetensors|tokenizer\.json|chat_template\.(json|jinja)"
    r"|(\d+_Pooling/)?config\.json|config_sentence_transformers\.json"
    r"|(adapter|processor|preprocessor|tokenizer|sentence_bert)_config\.json"
)
_SUPPORTING = re.compile(
    r"model\.safetensors\.index\.json|(modules|special_tokens_map|added_tokens|vocab)\.json"
    r"|(generation|video_preprocessor)_config\.json|(vocab|merges)\.txt"
    r"|(tokenizer|spiece|sentencepiece\.bpe)\.model|additional_chat_templates/[\w-]+\.jinja"
)
_HUB_NAME = re.compile(r"(?!.*(--|\.\.))\w[\w.-]*(/\w[\w.-]*)?", re.ASCII)


def is_defining(file: str) -> bool:
    return bool(_DEFINING.fullmatch(file))


def is_needed(file: str) -> bool:
    """Leaves out pickles, code and exports for other runtimes."""
    return is_defining(file) or bool(_SUPPORTING.fullmatch(file))


def needed_in(folder: Path) -> list[str]:
    found = (path for pattern in ("*", "*/*") for path in folder.glob(pattern) if path.is_file())
    return sorted(filter(is_needed, (path.relative_to(folder).as_posix() for path in found)))


def is_hub_name(name: str) -> bool:
    return bool(_HUB_NAME.fullmatch(name))


def cache() -> Path:
    return Path(constants.HF_HUB_CACHE)


def cache_entry(name: str) -> Path:
    return cache() / f"models--{name.replace('/', '--')}"


def snapshot(name: str, revision: str) -> Path:
    return cache_entry(name) / "snapshots" / revision


def cached_revision(name: str) -> str | None:
    try:
        return (cache_entry(name) / "refs" / "main").read_text("ascii").strip() or None
    except FileNotFoundError:
        return None


def set_revision(name: str, revision: str) -> None:
    """Makes a snapshot the one in use, so it is called only when all its files are in place."""
    draft = cache_entry(name) / "main.draft"
    draft.write_text(revision, "ascii")
    (draft.parent / "refs").mkdir(exist_ok=True)
    draft.replace(draft.parent / "refs" / "main")


def read_config(path: Path) -> Any:
    """A file that is absent reads as an empty object."""
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise ModelUnavailable(f"The model file {path} cannot be read: {error}") from error
