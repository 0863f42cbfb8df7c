"""MiniLM's table of token embeddings, which outweighs all the rest of a model."""

import string
import unicodedata

import numpy as np
from onnx import ModelProto, TensorProto, numpy_helper

from diptych.inference.model import Model
from diptych.inference.words.english import FILLERS
from diptych.networks.minilm import MiniLM


def take_table(text_encoder: ModelProto, model: Model) -> tuple[str, np.ndarray] | None:
    """Remove the (tokens, width) table from the graph, and give it with the name that it had."""
    if not isinstance(model.networks.text, MiniLM):
        return None
    weights = text_encoder.graph.initializer
    table: TensorProto = max(weights, key=lambda weight: np.prod(weight.dims))
    taken = table.name, numpy_helper.to_array(table)
    del weights[[weight.name for weight in weights].index(table.name)]
    return taken


def learned_tokens(model: Model) -> list[int]:
    """The tokens of prompts as `read_words` gives them: the one for unreadable text, and then the
    commonest first. A model without a word list has none."""
    text, words = model.networks.text, model.words
    if not (words and isinstance(text, MiniLM)):
        return []
    usual = list(words.counts)
    parts = [part for word in usual if "-" in word for part in word.split("-")]
    pieces = [",", ".", *usual, *sorted(FILLERS), *parts, *words.inherited]
    pieces += [*string.punctuation, "’", "'s 't 'd 'm 'll 're 've"]
    encodings = text.tokenizer.encode_batch(pieces)
    tokens = [token for encoding in encodings for token in encoding.ids]
    # Words of a script without spaces run together, and so make tokens that none has alone.
    # Punctuation takes in the "##" that starts those.
    signs = {sign for e in encodings for sign in "".join(e.tokens) if not sign.isascii()}
    further = sorted(
        token
        for piece, token in text.tokenizer.get_vocab().items()
        if all(s in signs or unicodedata.category(s).startswith("P") for s in piece)
    )
    unread = [text.tokenizer.token_to_id(name) for name in ("[UNK]", "<unk>")]
    return list(dict.fromkeys(t for t in [*unread, *tokens, *further] if t is not None))
