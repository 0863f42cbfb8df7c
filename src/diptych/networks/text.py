"""Text encoders: what turns a caption or a prompt into a row of token features."""

from collections.abc import Sequence

import numpy as np
import torch

from diptych.config import Config
from diptych.data.dataset import Text
from diptych.data.formats.reed import WIDTH
from diptych.networks.char_cnn_rnn import CharCnnRnn
from diptych.networks.minilm import REPOS, MiniLM
from diptych.networks.tokens import NOT_PRETRAINED, TextEncoder, Tokens, whole_texts
from diptych.runtime.devices import upload
from diptych.runtime.errors import ModelError


def load_text_encoder(config: Config, device: torch.device) -> TextEncoder:
    """The encoder that `config` names."""
    name = config.encoder
    if name == "precomputed":
        return PrecomputedEmbeddings(device)
    if name == "char-cnn-rnn":
        return CharCnnRnn(config.networks.width)
    return MiniLM(REPOS[name], config.text.layers, device)


def text_files(config: Config) -> dict[str, list[str]]:
    """What that encoder needs from the Hub."""
    repo = REPOS.get(config.encoder)
    return {repo: ["model.safetensors", "tokenizer.json"]} if repo else {}


def distinct_texts(texts: Sequence[Text]) -> list[Text]:
    """`texts` in order, without repeats."""
    return list({key_of(text): text for text in texts}.values())


def key_of(text: Text) -> str | bytes:
    """Equal for equal texts."""
    return text if isinstance(text, str) else np.asarray(text).tobytes()


class PrecomputedEmbeddings(TextEncoder):
    """Reed et al.'s sentence embeddings, as they come with a data set: one token a text."""

    width = WIDTH
    identity = NOT_PRETRAINED

    def __init__(self, device: torch.device) -> None:
        self.device = device

    def __call__(self, texts: Sequence[Text]) -> Tokens:
        if any(isinstance(text, str) for text in texts):
            raise ModelError(
                "This model was trained on precomputed embeddings, and lacks the encoder that made "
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
