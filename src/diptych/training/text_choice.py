"""Which text encoder suits a recipe and a data set's captions."""

from dataclasses import replace

from diptych.config import Config
from diptych.data import Prepared
from diptych.networks.char_cnn_rnn import unknown_characters
from diptych.networks.minilm import REPOS, load_tokenizer, unread_part
from diptych.networks.text import encoder_name, texts_of
from diptych.progress import say

_MOST_UNREAD = 0.02
_SAMPLE = 2_000


def choose_text_encoder(config: Config, data: Prepared) -> Config:
    """`config` with `text.encoder` decided, and checked against every example."""
    auto, name = config.text.encoder == "auto", encoder_name(config)
    ready = name == "char-cnn-rnn" and all(e.embeddings is not None for e in data.examples)
    if auto and (ready or not all(example.captions for example in data.examples)):
        name = "precomputed"
    text = replace(config.text, encoder=name)
    for example in data.examples:
        texts_of(example, text)
    if name in ("minilm", "char-cnn-rnn") and (unread := _unread_share(name, data)) > _MOST_UNREAD:
        reader = "MiniLM" if name == "minilm" else "The char-CNN-RNN"
        step = "Using" if auto else "Consider"
        say(f"{reader} cannot read {unread:.0%} of the text. {step} text.encoder=multilingual.")
        text = replace(text, encoder="multilingual") if auto else text
    return replace(config, text=text)


def _unread_share(encoder: str, data: Prepared) -> float:
    sample = data.examples[:: -(-len(data.examples) // _SAMPLE)]
    words = " ".join(example.captions[0] for example in sample)
    if encoder == "minilm":
        return len(unread_part(load_tokenizer(REPOS[encoder]), words)) / len(words)
    return len(unknown_characters(words)) / len(words)
