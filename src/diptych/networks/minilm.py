"""MiniLM and its tokenizer."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
import torch.nn.functional as F
from tokenizers import Tokenizer
from torch import Tensor

from diptych.data.dataset import Text
from diptych.io.files import file_digest
from diptych.io.hub import fetch
from diptych.networks.pretrained import damaged, identity, load_weights
from diptych.networks.tokens import Tokenised, Tokens, require_strings
from diptych.runtime.devices import upload

REPOS = {
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}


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
    return _tokenised(tokenizer, text).unread


def _tokenised(tokenizer: Tokenizer, text: str) -> Tokenised:
    unknown = {tokenizer.token_to_id(name) for name in ("[UNK]", "<unk>")}
    encoding = tokenizer.encode(text)
    spans = zip(encoding.ids, encoding.offsets, strict=True)
    unread = "".join(text[start:end] for token, (start, end) in spans if token in unknown)
    return Tokenised(text, encoding.ids, unread)


class MiniLM:
    """The first layers of a MiniLM, cheap enough to run on every batch.

    It runs straight from the published weights and spends nothing on padding. Importing
    transformers would take longer than all the rest of a `generate` command; a test holds this
    to its result.
    """

    width = 384
    _HEADS = 12
    _MOST_AT_ONCE = 20_000  # tokens, padding included
    _MOST_REMEMBERED = 2_000_000  # tokens
    _WINDOW = 512  # tokens that have a position of their own; a longer text starts again at 0

    def __init__(self, repo: str, layers: int, device: torch.device) -> None:
        parts = ("embeddings.", *(f"encoder.layer.{layer}." for layer in range(layers)))
        weights = load_weights(repo, lambda name: name.startswith(parts))
        # Other token ids would turn the same weights to nonsense, so the tokenizer counts too.
        tokenizer_digest = file_digest(fetch(repo, "tokenizer.json"))[:32]
        self.identity = identity(repo, weights) | {"tokenizer": tokenizer_digest}
        self.weights = {name: weight.to(device) for name, weight in weights.items()}
        self.layers, self.device = parts[1:], device
        self.tokenizer = load_tokenizer(repo)
        self._remembered: dict[str, np.ndarray] = {}
        self._room = self._MOST_REMEMBERED

    def __call__(self, texts: Sequence[Text]) -> Tokens:
        return self._read_rows(self._ids_of(require_strings(texts)))

    def _ids_of(self, texts: list[str]) -> list[np.ndarray]:
        """Captions recur in every epoch, and tokenising them anew would keep a GPU waiting."""
        new = [text for text in dict.fromkeys(texts) if text not in self._remembered]
        encodings = zip(new, self.tokenizer.encode_batch_fast(new), strict=True)
        found = {text: np.array(encoding.ids, np.int32) for text, encoding in encodings}
        if self._room > 0:
            self._remembered |= found
            self._room -= sum(map(len, found.values()))
        return [found[text] if text in found else self._remembered[text] for text in texts]

    def tokenise(self, text: Text) -> Tokenised:
        return _tokenised(self.tokenizer, text) if isinstance(text, str) else Tokenised(text)

    def read(self, prompts: Sequence[Tokenised]) -> Tokens:
        require_strings([prompt.text for prompt in prompts])
        return self._read_rows([np.array(prompt.ids, np.int32) for prompt in prompts])

    def _read_rows(self, rows: list[np.ndarray]) -> Tokens:
        lengths = np.array([len(row) for row in rows])
        filled = np.arange(lengths.max()) < lengths[:, None]
        padded = np.zeros(filled.shape, np.int64)
        padded[filled] = np.concatenate(rows)
        ids, mask = torch.from_numpy(padded), torch.from_numpy(filled)
        at_once = max(1, self._MOST_AT_ONCE // mask.shape[1])
        parts = map(self.read_ids, ids.split(at_once), mask.split(at_once), strict=True)
        return Tokens(*map(torch.cat, zip(*parts, strict=True)))

    def embed_words(self, words: Sequence[str]) -> Tensor:
        """(N, width) unit vectors on the CPU, to compare words by. That of a word of several tokens
        is zero, as its pieces tell how it is spelled and not what it means."""
        rows = [e.ids for e in self.tokenizer.encode_batch_fast(words, add_special_tokens=False)]
        unknown = self.tokenizer.token_to_id("[UNK]")
        whole = torch.tensor([len(ids) == 1 and ids != [unknown] for ids in rows])
        table = self.weights["embeddings.word_embeddings.weight"]
        vectors = table[[ids[0] if ids else 0 for ids in rows]] - self._mean_word
        return F.normalize(vectors.cpu()) * whole[:, None]

    @cached_property
    def _mean_word(self) -> Tensor:
        return self.weights["embeddings.word_embeddings.weight"].mean(0)

    def batch_tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_str(self.tokenizer.to_str())
        tokenizer.enable_padding()
        return tokenizer

    def read_ids(self, ids: Tensor, mask: Tensor) -> Tokens:
        """Both are on the CPU, where counting the tokens does not wait for the device."""
        mask = mask.bool()
        ids, mask, filled = (upload(part, self.device) for part in (ids, mask, mask.nonzero()))
        rows, columns = filled.unbind(1)
        places = rows * mask.shape[1] + columns

        def pad(packed: Tensor) -> Tensor:
            padded = packed.new_zeros(mask.numel(), packed.shape[1])
            return padded.index_copy_(0, places, packed).unflatten(0, mask.shape)

        x = (
            self.weights["embeddings.word_embeddings.weight"][ids.flatten()[places]]
            + self.weights["embeddings.position_embeddings.weight"][columns % self._WINDOW]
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

    def _linear(self, name: str, x: Tensor) -> Tensor:
        return F.linear(x, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"])

    def _norm(self, prefix: str, x: Tensor) -> Tensor:
        scale, shift = (self.weights[f"{prefix}LayerNorm.{part}"] for part in ("weight", "bias"))
        return F.layer_norm(x, (self.width,), scale, shift, eps=1e-12)
