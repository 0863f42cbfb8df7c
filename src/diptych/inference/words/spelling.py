"""Where a text's words are, and which ways of writing are one word."""

import re
import unicodedata

from tokenizers import Regex
from tokenizers.normalizers import Replace
from tokenizers.pre_tokenizers import Split

from diptych.inference.words.english import AMERICAN, NO_PLURALS, PLURALS

# Python's `re` has no classes for scripts or marks.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_KATAKANA = r"\p{Katakana}ー"
_LETTERS = rf"[[\p{{L}}\p{{N}}\p{{M}}]&&[^{_UNSPACED}{_KATAKANA}\uFE0F]]+"
_ALONE = rf"[[{_UNSPACED}]&&[\p{{L}}\p{{N}}]]\p{{M}}*|[{_KATAKANA}]+|\p{{So}}"
_WORD = rf"{_ALONE}|{_LETTERS}(?:-{_LETTERS})*"
_CONTRACTION = r"['’](?i:s|t|d|m|ll|re|ve)\b"
WORD_PATTERN = rf"{_CONTRACTION}|{_WORD}"
_WORDS = Split(Regex(WORD_PATTERN), "removed", invert=True)

LEFT_OUT = "\0"
"""Stands for a word that is to go, until `close_gaps`."""

_NO_TEXT = r"[^\p{L}\p{N}\p{M}\p{So}\p{P}!-~]|\uFE0F"
_SEAM = rf"(?<=[{_UNSPACED}{_KATAKANA}\p{{So}}])(?=[\p{{Latin}}0-9])"
GAP_PATTERN = rf"(?:-?\x00(?:-|{_CONTRACTION})?|{_NO_TEXT})+|{_SEAM}"
_GAPS = Replace(Regex(GAP_PATTERN), " ")

ACCENTS = re.compile(r"[\u0300-\u036f-]")
BRITISH = [
    (re.compile(pattern), american)
    for pattern, american in {
        r"(?<=...)our": "or",
        r"(?<=..[tb])re(?=s?$)": "er",
        r"(?<=..t)red$": "ered",
        r"(?<=....)is(?=e[sd]?$|ing$)": "iz",
        r"(?<=...e)ll(?=ed$|ing$|er$)": "l",
    }.items()
]
ENDINGS = [
    (re.compile(pattern), ending)
    for pattern, ending in [
        (r"(?<=..[^s])s$", ""),
        (r"(?<=..[sxzho])es$", ""),
        (r"(?<=..)ies$", "y"),
        (r"(?<=..[^s])$", "s"),
        (r"(?<=..[sxzho])$", "es"),
        (r"(?<=..)y$", "ies"),
    ]
]
IRREGULAR = PLURALS | {plural: single for single, plural in PLURALS.items()}


def find_words(text: str) -> list[tuple[str, int, int]]:
    """Each word in lower case, with its start and end. Hyphens join, and `'s` is no word. An emoji
    is one, and so is each character of a script that has no spaces."""
    return [
        (unicodedata.normalize("NFC", word.lower()), start, end)
        for word, (start, end) in _WORDS.pre_tokenize_str(text)
        if word[0] not in "'’"
    ]


def close_gaps(text: str) -> str:
    """Only its words and punctuation, with single spaces. A word that is `LEFT_OUT` takes its
    hyphens and its `'s` along. A tokenizer would join a Latin word to any other sign, or to an
    emoji or a kana before it, and find other tokens in the two."""
    return _GAPS.normalize_str(text).strip()


def plain(word: str) -> str:
    """The same for all spellings of a word. It has no accents or hyphens, and is American."""
    word = ACCENTS.sub("", unicodedata.normalize("NFKD", word.casefold()))
    if (single := word.removesuffix("s")) in AMERICAN:
        return AMERICAN[single] + word[len(single) :]
    for pattern, american in BRITISH:
        word = pattern.sub(american, word)
    return AMERICAN.get(word, word)


def forms(word: str) -> list[str]:
    """The `plain` word, and then whatever its singular or plural could be."""
    word = plain(word)
    others = {pattern.sub(ending, word): None for pattern, ending in ENDINGS}
    others = {IRREGULAR[word]: None} if word in IRREGULAR else others
    return [word, *(other for other in others if not NO_PLURALS & {word, other})]
