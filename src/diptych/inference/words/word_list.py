"""The words of a model's captions: counting them, and their file. See `docs/formats.md`."""

import dataclasses
import json
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from diptych.config.versions import well_formed
from diptych.data.captions.vocabulary import COLOURS
from diptych.inference.words.english import FILLERS, SHADES
from diptych.inference.words.spelling import find_words, forms
from diptych.io.files import write_json

_CAPTIONS_PER_SLIP, _MOST_SLIPS = 10_000, 2
_SLIPS_SHARE = 0.02  # of all that is written. Rare words that make up more are the set's subjects


@dataclass(frozen=True)
class WordList:
    """All its words are in lower case."""

    counts: dict[str, int]
    """How often the captions have each word, the commonest first."""

    bare: list[str]
    """The words of captions that have nothing but fillers, such as "a" in a set of letters."""

    inherited: list[str]
    """Further words, of the models that it started from."""

    def commonest(self, count: int) -> list[str]:
        """Words to offer, each in one form: subjects, and then a few colours."""
        offered = list(filter(_worth_offering, self.counts))
        subjects = _distinct((word for word in offered if not _is_colour(word)), count)
        room = max(count // 4, count - len(subjects))
        colours = _distinct(filter(_is_colour, offered), room)
        return subjects[: count - len(colours)] + colours or (self.bare or [*self.counts])[:count]

    def write(self, path: Path) -> None:
        write_json(path, dataclasses.asdict(self))

    @classmethod
    def read(cls, path: Path) -> WordList:
        with well_formed(path):
            stored = json.loads(path.read_bytes())
            counts = {word: int(count) for word, count in stored["counts"].items()}
            return cls(counts, *(list(map(str.lower, stored[n])) for n in ("bare", "inherited")))


def count_words(captions: Iterable[str], inherited: Iterable[str] = ()) -> WordList | None:
    """What a model learns from `captions`, or None if they have no words."""
    texts = Counter(captions)
    pieces: Counter[str] = Counter()
    for text, count in texts.items():
        for piece in text.split():
            pieces[piece] += count
    words_of = {piece: [word for word, _, _ in find_words(piece)] for piece in pieces}
    counts: Counter[str] = Counter()
    for piece, words in words_of.items():
        for word in words:
            counts[word] += pieces[piece]
    slips = min(texts.total() // _CAPTIONS_PER_SLIP, _MOST_SLIPS)
    if sum(count for count in counts.values() if count <= slips) > _SLIPS_SHARE * counts.total():
        slips = 0
    learned = {word: count for word, count in counts.most_common() if count > slips}
    empty = {piece for piece, words in words_of.items() if FILLERS.issuperset(words)}
    bare = {piece for text in texts if empty.issuperset(text.split()) for piece in text.split()}
    alone = sorted({word for piece in bare for word in words_of[piece]})
    return WordList(learned, alone, [w for w in inherited if w not in learned]) if counts else None


def _distinct(words: Iterable[str], count: int) -> list[str]:
    """The first `count` that are not another form of an earlier one."""
    found: list[str] = []
    taken: set[str] = set()
    for word in words:
        if len(found) == count:
            break
        if (own := forms(word))[0] not in taken:
            found.append(word)
            taken.update(own)
    return found


def _is_colour(word: str) -> bool:
    return bool(COLOURS.fullmatch(word)) or SHADES.issuperset(word.split("-"))


def _worth_offering(word: str) -> bool:
    """A single letter is not, unless it is a word's sign, as in Chinese."""
    single = len(word) == 1 and word.isalpha() and "CJK" not in unicodedata.name(word, "")
    return word not in FILLERS and not single
