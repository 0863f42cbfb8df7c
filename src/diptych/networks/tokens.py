"""What goes into a text encoder, and what comes out."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import torch
from tokenizers import Tokenizer
from torch import Tensor

from diptych.data.dataset import Text
from diptych.runtime.errors import ModelError

NOT_PRETRAINED = {"repo": "", "fingerprint": ""}
"""The identity of a text encoder that needs nothing from the Hub."""


class Tokenised(NamedTuple):
    """A prompt, with what a text encoder's tokenizer has made of it."""

    text: Text
    ids: Sequence[int] = ()
    """Empty for an encoder that gives every text the same room in a batch."""

    unread: str = ""
    """The part of the text that the encoder has no tokens for."""


class Tokens(NamedTuple):
    """Texts as the trained networks see them."""

    features: Tensor
    """(B, T, width)."""

    mask: Tensor
    """(B, T), false where a text has ended."""

    def mean(self) -> Tensor:
        """One (B, width) embedding for each text."""
        return (self.features * self.mask[..., None]).sum(1) / self.mask.sum(1, keepdim=True)


class TextEncoder(Protocol):
    """What every recipe needs of a text encoder."""

    width: int
    identity: dict[str, str]

    def __call__(self, texts: Sequence[Text]) -> Tokens: ...

    def batch_tokenizer(self) -> Tokenizer | None:
        """What gives `read_ids` its arguments, or None for an encoder that reads no text."""
        return None

    def read_ids(self, ids: Tensor, mask: Tensor) -> Tokens:
        """From (B, T) token ids, and a mask that is zero where they are padding."""
        raise AssertionError("an encoder with no tokenizer reads no ids")

    def tokenise(self, text: Text) -> Tokenised:
        """The first half of a call, for a caller that groups prompts by length before `read`."""
        return Tokenised(text)

    def read(self, prompts: Sequence[Tokenised]) -> Tokens:
        """The second half of a call."""
        return self([prompt.text for prompt in prompts])


def whole_texts(embeddings: Tensor) -> Tokens:
    """(B, width) embeddings, as one token a text."""
    return Tokens(embeddings[:, None], torch.ones_like(embeddings[:, :1], dtype=torch.bool))


def require_strings(texts: Sequence[Text]) -> list[str]:
    """`texts`, for an encoder that cannot take embeddings."""
    strings = [text for text in texts if isinstance(text, str)]
    if len(strings) < len(texts):
        raise ModelError("This model reads text, not embeddings. Give each prompt as a string.")
    return strings
