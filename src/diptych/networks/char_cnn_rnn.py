"""Reed et al.'s char-CNN-RNN text encoder, which a run trains on its own captions."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from tokenizers import Regex, Tokenizer, models, normalizers
from torch import Tensor, nn

from diptych.data.dataset import Text
from diptych.data.formats.reed import ALPHABET, WIDTH
from diptych.networks.tokens import (
    NOT_PRETRAINED,
    TextEncoder,
    Tokenised,
    Tokens,
    require_strings,
    whole_texts,
)
from diptych.runtime.devices import upload

LENGTH = 201
"""Characters that are read. The rest of a text is not."""

_FULL_WIDTH = 512
_SLOTS = {character: slot for slot, character in enumerate(ALPHABET, 1)}
"""`-` is in the alphabet twice, and takes its later slot. Slot 0 is padding, or unknown."""


def unknown_characters(text: str) -> str:
    """The characters of `text` that are not in the alphabet."""
    return "".join(c for c in _plain(text) if c not in _SLOTS)


def slots_of(texts: Sequence[str]) -> Tensor:
    """(B, 201), on the CPU."""
    slots = np.zeros((len(texts), LENGTH), np.int64)
    for row, text in zip(slots, texts, strict=True):
        kept = _plain(text)[:LENGTH]
        row[: len(kept)] = [_SLOTS.get(character, 0) for character in kept]
    return torch.from_numpy(slots)


def one_hot(slots: Tensor) -> Tensor:
    """(B, 70, 201), all zero for padding and unknown characters."""
    rows = torch.eye(1 + len(ALPHABET), device=slots.device)[:, 1:]
    return F.embedding(slots, rows).transpose(1, 2)


def _plain(text: str) -> str:
    return " ".join(text.lower().split())


class CharCnnRnn(nn.Module, TextEncoder):
    """Three convolutions over characters, then a ReLU RNN whose steps are averaged.

    It narrows with the other networks, but to no less than a quarter.
    """

    width = WIDTH
    identity = NOT_PRETRAINED

    def __init__(self, network_width: int) -> None:
        super().__init__()
        wide = min(max(network_width, _FULL_WIDTH // 4), _FULL_WIDTH)
        channels = [len(ALPHABET), wide * 3 // 4, wide, wide // 2]
        self.convolutions = nn.Sequential()
        for inputs, outputs, stride in zip(channels, channels[1:], (3, 3, 2), strict=False):
            self.convolutions.extend(
                [nn.Conv1d(inputs, outputs, 4), nn.ReLU(), nn.MaxPool1d(3, stride)]
            )
        self.rnn = nn.RNN(channels[-1], channels[-1], nonlinearity="relu", batch_first=True)
        self.head = nn.Linear(channels[-1], self.width)
        for parameter in self.parameters():
            nn.init.uniform_(parameter, -0.08, 0.08)

    def embed(self, texts: Sequence[Text]) -> Tensor:
        """φ, as (B, 1024), with gradients."""
        return self._embed(upload(slots_of(require_strings(texts)), self.head.weight.device))

    def _embed(self, slots: Tensor) -> Tensor:
        steps, _ = self.rnn(self.convolutions(one_hot(slots)).transpose(1, 2))
        return self.head(steps.mean(1)).float()

    @torch.no_grad()
    def forward(self, texts: Sequence[Text]) -> Tokens:
        return whole_texts(self.embed(texts))

    def batch_tokenizer(self) -> Tokenizer:
        """`slots_of`, in a form that other programs can load."""
        tokenizer = Tokenizer(models.BPE({"[0]": 0} | _SLOTS, [], unk_token="[0]"))
        spaces = normalizers.Replace(Regex(r"\s+"), " ")
        tokenizer.normalizer = normalizers.Sequence(
            [normalizers.Lowercase(), spaces, normalizers.Strip()]
        )
        tokenizer.enable_truncation(LENGTH)
        tokenizer.enable_padding(length=LENGTH)
        return tokenizer

    def read_ids(self, ids: Tensor, mask: Tensor) -> Tokens:
        return whole_texts(self._embed((ids * mask).view(-1, LENGTH)))

    def tokenise(self, text: Text) -> Tokenised:
        (string,) = require_strings([text])
        return Tokenised(text, unread=unknown_characters(string) + _plain(string)[LENGTH:])
