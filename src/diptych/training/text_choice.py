"""Which text encoder suits a data set's captions."""

from dataclasses import replace

from diptych.config import Config
from diptych.data import Prepared
from diptych.networks.minilm import REPOS, load_tokenizer, unread_part
from diptych.networks.text import texts_of
from diptych.progress import say

_MOST_UNREAD = 0.02
_SAMPLE = 2_000


def choose_text_encoder(config: Config, data: Prepared) -> Config:
    """`config` with `text.encoder` decided, and checked against every example."""
    text = config.text
    if text.encoder == "auto" and not all(example.captions for example in data.examples):
        text = replace(text, encoder="precomputed")
    for example in data.examples:
        texts_of(example, text)
    if text.encoder in ("auto", "minilm"):
        sample = data.examples[:: -(-len(data.examples) // _SAMPLE)]
        words = " ".join(example.captions[0] for example in sample)
        unread = len(unread_part(load_tokenizer(REPOS["minilm"]), words)) / len(words)
        foreign = unread > _MOST_UNREAD
        if foreign:
            step = "Using" if text.encoder == "auto" else "Consider"
            say(f"MiniLM cannot read {unread:.0%} of the text. {step} text.encoder=multilingual.")
        if text.encoder == "auto":
            text = replace(text, encoder="multilingual" if foreign else "minilm")
    return replace(config, text=text)
