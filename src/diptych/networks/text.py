"""Frozen text encoders: what turns a caption or a prompt into a row of token features."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import torch
import torch.nn.functional as F
from tokenizers import Tokenizer
from torch import Tensor

from diptych.config import TextConfig
from diptych.data.dataset import Example
from diptych.errors import DataError, ModelError
from diptych.hub import fetch
from diptych.networks.pretrained import damaged, identity, load_weights

Text = str | np.ndarray
"""A sentence, or its ready embedding for a model that was trained on those."""

REPOS = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}


class Tokens(NamedTuple):
    """Texts as the trained networks see them."""

    features: Tensor
    """(B, T, width)."""

    mask: Tensor
    """(B, T), false where a text has ended."""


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


def load_tokenizer(repo: str) -> Tokenizer:
    """The tokenizer of `repo`, set never to cut or pad."""
    path = fetch(repo, "tokenizer.json")
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # tokenizers raises nothing narrower
        raise damaged(repo, error) from None
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def unread_part(tokenizer: Tokenizer, text: str) -> str:
    """The characters of `text` that `tokenizer` has no tokens for."""
    unknown = {tokenizer.token_to_id(name) for name in ("[UNK]", "<unk>")}
    encoding = tokenizer.encode(text)
    spans = zip(encoding.ids, encoding.offsets, strict=True)
    return "".join(text[start:end] for token, (start, end) in spans if token in unknown)


class ReadyEmbeddings:
    """Reed et al.'s sentence embeddings, as they come with a data set: one token a text."""

    width = 1024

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


class MiniLM:
    """The first layers of a MiniLM, cheap enough to run on every batch with no cache.

    It runs straight from the published weights and spends nothing on padding. Importing
    transformers would take longer than all the rest of a `generate` command; a test holds this
    to its result.
    """

    width = 384
    _HEADS = 12
    _WINDOW = 512  # tokens that have a position of their own; a longer text starts again at 0

    def __init__(self, repo: str, layers: int, device: torch.device) -> None:
        parts = ("embeddings.", *(f"encoder.layer.{layer}." for layer in range(layers)))
        weights = load_weights(repo, lambda name: name.startswith(parts))
        self.identity = identity(repo, weights)
        self.weights = {name: weight.to(device) for name, weight in weights.items()}
        self.layers, self.device = parts[1:], device
        self.tokenizer = load_tokenizer(repo)

    def __call__(self, texts: Sequence[Text]) -> Tokens:
        if not all(isinstance(text, str) for text in texts):
            raise ModelError("This model reads text, not embeddings. Give each prompt as a string.")
        rows = [self.tokenizer.encode(text).ids for text in texts]
        lengths = torch.tensor([len(row) for row in rows])
        mask = torch.arange(int(lengths.max())) < lengths[:, None]
        places = mask.flatten().nonzero().squeeze(1).to(self.device)
        ids = torch.tensor([token for row in rows for token in row], device=self.device)
        mask = mask.to(self.device)

        def pad(packed: Tensor) -> Tensor:
            padded = packed.new_zeros(mask.numel(), packed.shape[1])
            return padded.index_copy_(0, places, packed).unflatten(0, mask.shape)

        x = (
            self.weights["embeddings.word_embeddings.weight"][ids]
            + self.weights["embeddings.position_embeddings.weight"][
                places % mask.shape[1] % self._WINDOW
            ]
            + self.weights["embeddings.token_type_embeddings.weight"][0]
        )
        x = self._norm("embeddings.", x)
        for layer in self.layers:
            query, key, value = (
                pad(self._linear(f"{layer}attention.self.{part}", x))
                .unflatten(2, (self._HEADS, -1))
                .transpose(1, 2)
                for part in ("query", "key", "value")
            )
            mixed = F.scaled_dot_product_attention(query, key, value, mask[:, None, None])
            mixed = mixed.transpose(1, 2).reshape(-1, self.width)[places]
            x = x + self._linear(f"{layer}attention.output.dense", mixed)
            x = self._norm(f"{layer}attention.output.", x)
            hidden = F.gelu(self._linear(f"{layer}intermediate.dense", x))
            x = self._norm(f"{layer}output.", x + self._linear(f"{layer}output.dense", hidden))
        return Tokens(pad(x), mask)

    def unread(self, text: Text) -> str:
        return unread_part(self.tokenizer, text) if isinstance(text, str) else ""

    def _linear(self, name: str, x: Tensor) -> Tensor:
        return F.linear(x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def _norm(self, prefix: str, x: Tensor) -> Tensor:
        scale, shift = (self.weights[f"{prefix}LayerNorm.{part}"] for part in ("weight", "bias"))
        return F.layer_norm(x, (self.width,), scale, shift, eps=1e-12)
