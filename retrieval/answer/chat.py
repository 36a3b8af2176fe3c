"""A back end has `traits()`, and `reply(messages, context)`, which yields text and then an `Ending`."""

from dataclasses import dataclass
from typing import Literal

from retrieval.errors import AnswerFailed

SHARP, SMALL = 1500, 1000
"""The longest side of a page's picture, in pixels."""
REPLY_TOKENS = 1024


@dataclass(frozen=True)
class Traits:
    """What a back end knows of its model."""

    context: int | None = None
    longest: int = SHARP
    relayed_to: str = ""
    """The host that a server on this machine passes its requests on to."""

    def within(self, context: int) -> int:
        return min(context, self.context or context)


@dataclass(frozen=True)
class Message:
    role: Literal["user", "assistant"]
    parts: tuple[str | bytes, ...]
    """Text and JPEGs."""


@dataclass(frozen=True)
class Ending:
    """The last thing a back end yields."""

    cut_short: bool


def no_vision(model: str) -> AnswerFailed:
    return AnswerFailed(f"{model} cannot read images. Set answer.model to a vision model.")
