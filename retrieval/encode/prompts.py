"""What a text model expects in front of a query and of a document."""

from pathlib import Path

from retrieval.encode.files import read_config

# Those that a model's card asks for and its files do not state, by part of its name.
_PREFIXES = {
    "modernbert-embed": ("search_query: ", "search_document: "),
    "e5-small": ("query: ", "passage: "),
    "e5-base": ("query: ", "passage: "),
    "e5-large": ("query: ", "passage: "),
}


def prefixes(name: str, folder: Path) -> tuple[str, str]:
    prompts = read_config(folder / "config_sentence_transformers.json").get("prompts") or {}
    stated = prompts.get("query") or "", prompts.get("document") or prompts.get("passage") or ""
    if any(stated):
        return stated
    # The name in the config stays with a copy in a folder.
    names = f"{read_config(folder / 'config.json').get('_name_or_path')} {Path(name).name}".lower()
    return next((pair for part, pair in _PREFIXES.items() if part in names), stated)
