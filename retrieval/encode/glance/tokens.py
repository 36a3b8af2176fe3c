"""Turns a query into the row of tokens that SigLIP was trained on, and looks up their vectors."""

import string
from collections.abc import Callable
from typing import Any

from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer

from retrieval.encode.files import read_config
from retrieval.encode.tokens import WORD
from retrieval.errors import ModelUnavailable
from retrieval.records import Model

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_LONGEST_TOKEN = 64
"""In characters. Text past what a full row could hold is never read."""


class Splitter:
    def __init__(self, model: Model, length: int) -> None:
        self._length = length
        settings = read_config(model.folder / "tokenizer_config.json")
        # The first SigLIP was trained without punctuation.
        self._bare = settings.get("tokenizer_class", "").startswith("SiglipTokenizer")
        try:
            self._split, id_of = _tokenizer(model)
            self._end, self._pad = (int(id_of(settings[name])) for name in ("eos_token", "pad_token"))
        except Exception as error:  # The tokenizers library raises nothing narrower.
            raise ModelUnavailable(f"{model.name} has no usable tokenizer: {error}") from error

    def row(self, text: str) -> list[int]:
        """Always of the full length: the model reads its result from the last place, padding or not."""
        text = text.lower()
        if self._bare:
            text = text.translate(_NO_PUNCTUATION)
        flat = " ".join(WORD.findall(text))[: self._length * _LONGEST_TOKEN]
        ids = [*self._split(flat)[: self._length - 1], self._end]
        return ids + [self._pad] * (self._length - len(ids))


def _tokenizer(model: Model) -> tuple[Callable[[str], list[int]], Callable[[str], Any]]:
    """A way to split text, in which "<eos>" is plain text, and a way to find a token's id."""
    for name in ("tokenizer.model", "spiece.model"):
        if (path := model.folder / name).is_file():
            pieces = SentencePieceProcessor(model_proto=path.read_bytes())
            return pieces.encode, pieces.piece_to_id
    # All that transformers saves of SigLIP 2's tokenizer. It is the same, but costs a second and 400 MB.
    tokenizer = Tokenizer.from_file(str(model.folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True
    return lambda text: tokenizer.encode(text, add_special_tokens=False).ids, tokenizer.token_to_id
