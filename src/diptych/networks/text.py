"""Text encoders: what turns a caption or a prompt into a row of token features."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from diptych.config import Config
from diptych.config.base import EncoderName
from diptych.data.dataset import Text
from diptych.data.formats.reed import WIDTH
from diptych.networks.char_cnn_rnn import CharCnnRnn
from diptych.networks.minilm import REPOS, MiniLM
from diptych.networks.tokens import NOT_PRETRAINED, Tokenised, Tokens, whole_texts
from diptych.runtime.devices import upload
from diptych.runtime.errors import ModelError


class TextEncoder(Protocol):
    """What every recipe needs of a text encoder."""

    width: int
    identity: dict[str, str]

    def __call__(self, texts: Sequence[Text]) -> Tokens: ...

    def batch_tokenizer(self) -> Tokenizer | None:
        """What gives `read_ids` its arguments, or None for an encoder that reads no text."""

    def read_ids(self, ids: Tensor, mask: Tensor) -> Tokens:
        """From (B, T) token ids, and a mask that is zero where they are padding."""

    def tokenise(self, text: Text) -> Tokenised:
        """The first half of a call, for a caller that groups prompts by length before `read`."""

    def read(self, prompts: Sequence[Tokenised]) -> Tokens:
        """The second half of a call."""


def load_text_encoder(config: Config, device: torch.device) -> TextEncoder:
    """The encoder that `config` names."""
    name = encoder_name(config)
    if name == "precomputed":
        return ReadyEmbeddings(device)
    if name == "char-cnn-rnn":
        return CharCnnRnn(config.networks.width)
    return MiniLM(REPOS[name], config.text.layers, device)


def text_files(config: Config) -> dict[str, list[str]]:
    """What that encoder needs from the Hub."""
    repo = REPOS.get(encoder_name(config))
    return {repo: ["model.safetensors", "tokenizer.json"]} if repo else {}


def encoder_name(config: Config) -> EncoderName:
    """`text.encoder`, with `auto` standing for the recipe's own."""
    return config.default_encoder if config.text.encoder == "auto" else config.text.encoder


def distinct_texts(texts: Sequence[Text]) -> list[Text]:
    """`texts` in order, without repeats."""
    return [texts[place] for place in distinct_places(texts)]


def distinct_places(texts: Sequence[Text]) -> list[int]:
    """Where each different text first stands."""
    places: dict[str | bytes, int] = {}
    for place, text in enumerate(texts):
        places.setdefault(key_of(text), place)
    return list(places.values())


def key_of(text: Text) -> str | bytes:
    """Equal for equal texts."""
    return text if isinstance(text, str) else np.asarray(text).tobytes()


class ReadyEmbeddings:
    """Reed et al.'s sentence embeddings, as they come with a data set: one token a text."""

    width = WIDTH
    identity = NOT_PRETRAINED

    def __init__(self, device: torch.device) -> None:
        self.device = device

    def __call__(self, texts: Sequence[Text]) -> Tokens:
        if any(isinstance(text, str) for text in texts):
            raise ModelError(
                "This model was trained on ready embeddings, and lacks the encoder that made "
                f"them, so it cannot read text. Give it an array of {self.width} numbers in "
                "place of the prompt (or use `generate --embeddings FILE.npy`), or train one "
                "with --set text.encoder=char-cnn-rnn."
            )
        for text in texts:
            if np.shape(text) != (self.width,) or not np.isfinite(np.asarray(text)).all():
                raise ModelError(
                    f"An embedding has shape {list(np.shape(text))}, but this model takes "
                    f"{self.width} finite numbers. Use the encoder that made those of its data."
                )
        return whole_texts(upload(torch.from_numpy(np.array(texts, np.float32)), self.device))

    def batch_tokenizer(self) -> None:
        return None

    def read_ids(self, ids: Tensor, mask: Tensor) -> Tokens:
        raise NotImplementedError

    def tokenise(self, text: Text) -> Tokenised:
        return Tokenised(text)

    def read(self, prompts: Sequence[Tokenised]) -> Tokens:
        return self([prompt.text for prompt in prompts])
