"""Reading prompts by a model's word list: what is refused, replaced, left out and remarked on."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from diptych.data.dataset import Text
from diptych.inference.prompts import check_prompt
from diptych.inference.words.english import FILLERS
from diptych.inference.words.lookup import Lookup
from diptych.inference.words.spelling import LEFT_OUT, close_gaps, find_words
from diptych.inference.words.word_list import WordList
from diptych.networks.minilm import MiniLM
from diptych.networks.tokens import TextEncoder
from diptych.runtime.errors import UnknownWordsError

OFFERED, _MOST_NAMED, _LONGEST_SHOWN = 12, 12, 80


class _Match(NamedTuple):
    kind: Literal["filler", "learned", "inherited", "synonym", "unknown"]
    word: str
    """As the captions have it, unless it is unknown."""


_Found = tuple[str, int, int, _Match]
"""A word of a prompt, its start and end, and what it is read as."""


@dataclass
class Reading:
    """What a model makes of some prompts. Words are in lower case, and each is named once."""

    prompts: list[Text] = field(default_factory=list)
    """As the text encoder gets them. One that is refused stays as it is."""

    unknown: list[str] = field(default_factory=list)
    """Words that it did not learn, and that no learned one stands for."""

    synonyms: dict[str, str] = field(default_factory=dict)
    """The learned word that is read in place of each."""

    inherited: list[str] = field(default_factory=list)
    """Words that only a model that it started from learned."""

    refused: list[int] = field(default_factory=list)
    """The indices of the prompts that have no learned word."""

    remarks: list[str] = field(default_factory=list)
    """Sentences that tell the user of the words above."""


class Reader:
    """The `multilingual` encoder may know a word by its translation, so it gets every prompt
    as it is. An encoder that is no MiniLM gives no synonyms beyond those that are listed."""

    def __init__(self, words: WordList, encoder: TextEncoder, encoder_name: str) -> None:
        self._words, self.multilingual = words, encoder_name == "multilingual"
        embed = encoder.embed_words if isinstance(encoder, MiniLM) else None
        self.own = Lookup(words.counts, embed)
        self.inherited = Lookup(dict.fromkeys(words.inherited, 1))
        self._match = lru_cache(2**16)(self._look_up)

    def read(self, prompts: Sequence[Text]) -> Reading:
        reading = Reading()
        seen: dict[str, _Match] = {}
        for index, prompt in enumerate(prompts):
            if isinstance(prompt, str):
                check_prompt(prompt)
                matches = list(self._matches(prompt))
                seen |= {word: match for word, _, _, match in matches}
                if not self.multilingual:
                    if self._says_nothing([match for *_, match in matches]):
                        reading.refused.append(index)
                    else:
                        prompt = _rewritten(prompt, matches)
            reading.prompts.append(prompt)
        reading.unknown = [word for word, match in seen.items() if match.kind == "unknown"]
        reading.inherited = [word for word, match in seen.items() if match.kind == "inherited"]
        reading.synonyms = {w: match.word for w, match in seen.items() if match.kind == "synonym"}
        reading.remarks = list(self._remarks(reading))
        return reading

    def check(self, prompts: Sequence[Text], style_prompt: Text | None = None) -> Reading:
        """`read` of the prompts and then any style prompt, unless one has no learned word."""
        texts = [*prompts, *([] if style_prompt is None else [style_prompt])]
        reading = self.read(texts)
        if not reading.refused:
            return reading
        first, *others = reading.refused
        which = f" (prompt {first + 1:,} of {len(prompts):,})" * (len(prompts) > 1)
        which = " (the style prompt)" if first == len(prompts) else which
        more = f" The same goes for {len(others):,} more of the prompts." * bool(others)
        unknown = self.read([texts[first]]).unknown
        meant = _listed(map(_quoted, self.own.alike(*unknown))) if len(unknown) == 1 else ""
        guess = f" Did you mean {meant}?" * bool(meant)
        unquoted = len(prompts) > 1 and not unknown and all(" " not in str(p) for p in prompts)
        guess += " If these words are one prompt, put them in quotes." * unquoted
        raise UnknownWordsError(
            "This model learned no word that tells it what to draw for "
            f"{_quoted(str(texts[first]))}{which}.{more}{guess} "
            f"Try words that it learned, such as: {', '.join(self._words.commonest(OFFERED))}."
        )

    def _says_nothing(self, matches: list[_Match]) -> bool:
        if any(match.kind not in ("filler", "unknown") for match in matches):
            return False
        return not matches or any(match.word not in self._words.bare for match in matches)

    def _matches(self, prompt: str) -> Iterator[_Found]:
        """Each word with its span. Two make one if the captions join them, as in "longsleeve"."""
        words = list(self._words_of(prompt))[::-1]
        while words:
            word, start, end = words.pop()
            match = self._match(word)
            if words and prompt[end : words[-1][1]] == " ":
                following, _, further = words[-1]
                kinds = {match.kind, self._match(following).kind}
                apart = "filler" in kinds or kinds == {"learned"}
                if not apart and (joined := self.own.form(word + following)):
                    word, end, match = f"{word} {following}", further, _Match("learned", joined)
                    words.pop()
            yield word, start, end, match

    def _words_of(self, prompt: str) -> Iterator[tuple[str, int, int]]:
        """A word with hyphens counts as its parts, unless the captions have it whole."""
        for word, start, end in find_words(prompt):
            if "-" in word and not self.own.form(word):
                parts = find_words(prompt[start:end].replace("-", " "))
                yield from ((part, start + left, start + right) for part, left, right in parts)
            else:
                yield word, start, end

    def _look_up(self, word: str) -> _Match:
        if word in FILLERS:
            return _Match("filler", word)
        if form := self.own.form(word):
            return _Match("learned", form)
        if not self.multilingual and (synonym := self.own.synonym(word)):
            return _Match("synonym", synonym)
        if form := self.inherited.form(word):
            return _Match("inherited", form)
        return _Match("unknown", word)

    def _remarks(self, reading: Reading) -> Iterator[str]:
        if pairs := reading.synonyms.items():
            yield f"Reading {_listed(f'{_quoted(a)} as {_quoted(b)}' for a, b in pairs)}."
        if reading.inherited:
            words = _listed(map(_quoted, reading.inherited))
            yield f"This model has {words} only from the one that it started from, if at all."
        if reading.unknown:
            words = _listed(map(_quoted, reading.unknown))
            outcome = f", so {'they are' if reading.unknown[1:] else 'it is'} left out"
            if self.multilingual:
                outcome = ". A translation of a learned word may still work"
            yield f"This model did not learn {words}{outcome}."


def _rewritten(prompt: str, matches: list[_Found]) -> str:
    """In the model's own words. So an exported site needs the tokens of no others."""
    for _, start, end, (kind, word) in reversed(matches):
        prompt = prompt[:start] + (LEFT_OUT if kind == "unknown" else word) + prompt[end:]
    return close_gaps(prompt)


def _quoted(text: str) -> str:
    return f'"{text[:_LONGEST_SHOWN]}{"…" * (len(text) > _LONGEST_SHOWN)}"'


def _listed(items: Iterable[str]) -> str:
    named = list(items)
    if len(named) > _MOST_NAMED:
        named[_MOST_NAMED - 1 :] = [f"{len(named) - _MOST_NAMED + 1:,} more"]
    return " and ".join(filter(None, [", ".join(named[:-1]), *named[-1:]]))
