"""Frozen text encoders: what turns a caption or a prompt into a row of token features."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch

from diptych.config import TextConfig
from diptych.data.dataset import Example
from diptych.data.readers.embeddings import WIDTH
from diptych.errors import DataError, ModelError
from diptych.networks.minilm import REPOS, MiniLM
from diptych.networks.tokens import Text, Tokens


class TextEncoder(Protocol):
    """What every recipe needs of a text encoder."""

    width: int
    identity: dict[str, str]

    def __call__(self, texts: Sequence[Text]) -> Tokens: ...

    def unread(self, text: Text) -> str:
        """The part of `text` that means nothing to this encoder."""


def load_text_encoder(config: TextConfig, device: torch.device) -> TextEncoder:
    """The encoder that `config` names."""
    if config.encoder == "precomputed":
        return ReadyEmbeddings(device)
    return MiniLM(_repo(config), config.layers, device)


def text_files(config: TextConfig) -> dict[str, list[str]]:
    """What that encoder needs from the Hub."""
    files = ["model.safetensors", "tokenizer.json"]
    return {} if config.encoder == "precomputed" else {_repo(config): files}


def _repo(config: TextConfig) -> str:
    return REPOS["minilm" if config.encoder == "auto" else config.encoder]


def texts_of(example: Example, config: TextConfig) -> Sequence[Text]:
    """An example's captions, in the form that the encoder of `config` takes."""
    if config.encoder != "precomputed":
        if example.captions:
            return example.captions
        raise DataError(
            f"{example.name} has ready embeddings but no captions. Add the captions, or train "
            "with --set text.encoder=precomputed."
        )
    if example.embeddings is None:
        raise DataError(
            f"text.encoder is precomputed, but {example.name} brings no ready embeddings. "
            "Use text.encoder=minilm, or data in StackGAN's or Reed's layout."
        )
    return list(example.embeddings)


def distinct_texts(texts: Sequence[Text]) -> list[Text]:
    """`texts` in order, without repeats."""
    return list({t if isinstance(t, str) else t.tobytes(): t for t in texts}.values())


class ReadyEmbeddings:
    """Reed et al.'s sentence embeddings, as they come with a data set: one token a text."""

    width = WIDTH

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.identity = {"repo": "", "fingerprint": ""}

    def __call__(self, texts: Sequence[Text]) -> Tokens:
        if any(np.shape(text) != (self.width,) for text in texts):
            raise ModelError(
                "This model was trained on ready embeddings, and lacks the encoder that made "
                f"them, so it cannot read text. Give it an array of {self.width} numbers in "
                "place of the prompt, or take the content from a picture."
            )
        features = torch.as_tensor(np.array(texts, np.float32), device=self.device)[:, None]
        return Tokens(features, torch.ones(len(texts), 1, dtype=torch.bool, device=self.device))

    def unread(self, text: Text) -> str:
        return ""
