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
_STEM, _ENDING = 4, 2  # letters


class Lookup:
    """`counts` has the commonest first. Nothing is indexed until a word is not one of them."""

    def __init__(self, counts: Mapping[str, int], embed: Embed | None = None) -> None:
        self._counts, self._embed = Counter(counts), embed
        for word in (word for word in counts if "-" in word):
            self._counts.update({part: counts[word] for part in word.split("-") if len(part) > 1})

    def form(self, word: str) -> str | None:
        """`word` as the captions write it, be that with another spelling, or as a plural."""
        if word in self._counts:
            return word
        return next(filter(None, map(self._by_spelling.get, forms(word))), None)

    def synonym(self, word: str) -> str | None:
        """A learned word that means nearly the same."""
        group = _group_of(word)
        listed = next(filter(None, map(self.form, group)), None)
        return listed or self._inflected(word) or self._nearest(word, bool(group))

    def alike(self, word: str) -> list[str]:
        """The learned word of which `word` looks like a typo, if any."""
        return difflib.get_close_matches(word, self._sound, 1, 0.8) if len(word) > _STEM else []

    def _inflected(self, word: str) -> str | None:
        """For languages such as Russian, a word with another ending."""
        if plain(word).isascii() or len(word) < _STEM:
            return None
        stem = word[: max(_STEM, len(word) - _ENDING)]
        alike = (w for w in self._meaningful if w.startswith(stem))
        return next((w for w in alike if len(w) <= len(stem) + _ENDING), None)

    def _nearest(self, word: str, grouped: bool) -> str | None:
        if not (self._embed and self._sound) or not word.isalpha() or len(word) < 3:
            return None
        cosine, row = (self._embeddings @ self._embed([word])[0]).max(0)
        nearest = self._sound[int(row)]
        return nearest if cosine >= NEAR and not (grouped and _group_of(nearest)) else None

    @cached_property
    def _by_spelling(self) -> dict[str, str]:
        return {plain(word): word for word in reversed(self._meaningful)}

    @cached_property
    def _meaningful(self) -> list[str]:
        return [word for word in self._counts if word not in FILLERS]

    @cached_property
    def _sound(self) -> list[str]:
        """The words that are common enough to put in a user's mouth."""
        least = _RAREST * max(self._counts.values(), default=0)
        return [word for word in self._meaningful if self._counts[word] >= least]

    @cached_property
    def _embeddings(self) -> Tensor:
        assert self._embed
        return self._embed(self._sound)


def _group_of(word: str) -> list[str]:
    own = forms(word)
    return next((group for group in GROUPS if any(form in group for form in own)), [])
