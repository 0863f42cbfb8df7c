"""Which learned word stands for a word of a prompt: itself, another form of it, or a synonym."""

import difflib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from torch import Tensor

from diptych.inference.words.english import FILLERS, GROUPS
from diptych.inference.words.spelling import forms, plain

Embed = Callable[[Sequence[str]], Tensor]
"""Gives (N, width) unit vectors for words, and zeros for those that it has none for."""

NEAR = 0.5
"""The least cosine between the embeddings of synonyms."""

_RAREST = 1e-4  # of the commonest word's count
STEM, ENDING = 4, 2  # letters


class Lookup:
    """`counts` has the commonest first. Nothing is indexed until a word is not one of them."""

    def __init__(self, counts: Mapping[str, int], embed: Embed | None = None) -> None:
        self.counts, self._embed = Counter(counts), embed
        for word in (word for word in counts if "-" in word):
            self.counts.update({part: counts[word] for part in word.split("-") if len(part) > 1})

    def form(self, word: str) -> str | None:
        """`word` as the captions write it, be that with another spelling, or as a plural."""
        if word in self.counts:
            return word
        return next(filter(None, map(self.by_spelling.get, forms(word))), None)

    def synonym(self, word: str) -> str | None:
        """A learned word that means nearly the same."""
        return self.first_of(_group_of(word)) or self._inflected(word) or self.nearest([word])[0]

    def first_of(self, group: Sequence[str]) -> str | None:
        """The `form` of the first of these words that has one."""
        return next(filter(None, map(self.form, group)), None)

    def nearest(self, words: Sequence[str]) -> list[str | None]:
        """For each word, the learned one that is near by embedding, and not of another group."""
        if not (self._embed and self._sound):
            return [None] * len(words)
        cosines, rows = (self._embed(words) @ self._embeddings.T).max(1)
        found = zip(words, cosines.tolist(), (self._sound[r] for r in rows.tolist()), strict=True)
        return [
            near if cos >= NEAR and _may_pair(word, near) else None for word, cos, near in found
        ]

    def alike(self, word: str) -> list[str]:
        """The learned word of which `word` looks like a typo, if any."""
        return difflib.get_close_matches(word, self._sound, 1, 0.8) if len(word) > STEM else []

    def _inflected(self, word: str) -> str | None:
        """For languages such as Russian, a word with another ending."""
        if plain(word).isascii() or len(word) < STEM:
            return None
        stem = word[: max(STEM, len(word) - ENDING)]
        alike = (w for w in self.meaningful if w.startswith(stem))
        return next((w for w in alike if len(w) <= len(stem) + ENDING), None)

    @cached_property
    def by_spelling(self) -> dict[str, str]:
        return {plain(word): word for word in reversed(self.meaningful)}

    @cached_property
    def meaningful(self) -> list[str]:
        return [word for word in self.counts if word not in FILLERS]

    @cached_property
    def _sound(self) -> list[str]:
        """The words that are common enough to put in a user's mouth."""
        least = _RAREST * max(self.counts.values(), default=0)
        return [word for word in self.meaningful if self.counts[word] >= least]

    @cached_property
    def _embeddings(self) -> Tensor:
        assert self._embed
        return self._embed(self._sound)


def _may_pair(word: str, near: str) -> bool:
    return word.isalpha() and len(word) > 2 and not (_group_of(word) and _group_of(near))


def _group_of(word: str) -> list[str]:
    own = set(forms(word))
    return next((group for group in GROUPS if not own.isdisjoint(group)), [])
