"""Turns text into tokens that remember where they came from."""

import re
from dataclasses import dataclass

import numpy as np
from tokenizers import Tokenizer

from retrieval.arrays import runs
from retrieval.encode.files import read_config
from retrieval.errors import ModelUnavailable
from retrieval.records import Model, Span

# Lone surrogates, which come from undecodable bytes, count as blank: the tokenizer rejects them.
WORD = re.compile(r"[^\s\ud800-\udfff]+")
_LONGEST_WINDOW = 1024


@dataclass(frozen=True)
class Row:
    """One input to a network."""

    ids: list[int]
    types: list[int]


@dataclass(frozen=True)
class Tokens:
    ids: list[int]
    spans: list[Span]


class Vocabulary:
    def __init__(self, model: Model) -> None:
        try:
            self._tokenizer = Tokenizer.from_file(str(model.folder / "tokenizer.json"))
        except Exception as error:  # The library raises nothing narrower.
            raise ModelUnavailable(f"{model.name} has no usable tokenizer.json: {error}") from error
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True
        limits = (
            read_config(model.folder / "sentence_bert_config.json").get("max_seq_length"),
            read_config(model.folder / "tokenizer_config.json").get("model_max_length"),
            read_config(model.folder / "config.json").get("max_position_embeddings"),
        )
        self.window = int(min([_LONGEST_WINDOW, *filter(None, limits)]))
        """The most tokens in a row."""
        example = self._tokenizer.encode("a")
        start = example.special_tokens_mask.index(0)
        end = start + example.special_tokens_mask.count(0)
        self.opening: list[int] = example.ids[:start]
        self.closing: list[int] = example.ids[end:]
        # A Unigram vocabulary finds "</s>" in text even so. Such a token is read as its bare name.
        self._as_text = {
            index: self._tokenizer.encode(token.content.strip("</>"), add_special_tokens=False).ids[0]
            for index, token in self._tokenizer.get_added_tokens_decoder().items()
            if token.special and token.content in ("<s>", "</s>", "<pad>", "<mask>")
        }

    def split(self, text: str, follows: bool = False) -> Tokens:
        """Reads each run of white space as one space, since a PDF's line breaks cost tokens and mean little.

        `follows` says that other text will stand in front, which changes the first word's token.
        """
        words = [match.span() for match in WORD.finditer(text)]
        if not words:
            return Tokens([], [])
        flat = _flat(text)
        # The offset in `text` of each character of `flat`. A space stands for the start of the next word.
        firsts, lasts = np.array(words).T
        origin = np.maximum(runs(firsts - 1, sizes := lasts - firsts + 1), np.repeat(firsts, sizes))
        if follows:
            flat = " " + flat
        else:
            origin = origin[1:]
        encoding = self._tokenizer.encode(flat, add_special_tokens=False)
        starts, ends = np.array(encoding.offsets, int).reshape(-1, 2).T
        starts = starts.clip(max=len(flat) - 1)
        spans = zip(origin[starts].tolist(), (origin[np.maximum(starts, ends - 1)] + 1).tolist(), strict=True)
        return Tokens([self._as_text.get(token, token) for token in encoding.ids], list(spans))

    def row(self, ids: list[int]) -> Row:
        framed = self.opening + ids + self.closing
        return Row(framed, [0] * len(framed))


def _flat(text: str) -> str:
    return " ".join(WORD.findall(text))
