"""What the names of folders and files say about a picture.

A folder's name counts unless it is known to say nothing. A file's counts only as far as it is
words, since most are made by machines.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import unquote

from diptych.data.captions.vocabulary import EMPTY, MACHINES, NUMBERED, VERSIONS
from diptych.data.formats.text import tidy
from diptych.data.splits import KEYWORDS
from diptych.io.images import SUFFIXES

_YEAR, _TWO = r"(?:19|20)\d\d", r"\d\d?"
_DAY = rf"{_YEAR}[-_. ]?\d\d[-_. ]?\d\d|{_YEAR}[-_.年]{_TWO}|{_TWO}[-_.]{_TWO}[-_.]\d\d(?:\d\d)?"
_MONTHS = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_DATE = re.compile(
    rf"(?<![^\W_])(?:(?:{_TWO}[-_. ]+)?(?:{_MONTHS})[-_., ]*(?:{_TWO}[-_., ]+)?{_YEAR}"
    rf"|(?:{_DAY}|{_YEAR})(?:[-_.月 ](?:{_TWO}|{_MONTHS}))*[年月日]?)(?![^\W_])",
    re.IGNORECASE,
)
_MOMENT = re.compile(rf"{_YEAR}\D?\d\d\D?\d\d\D{{0,10}}{_TWO}[-_.:h]?\d\d[-_.:m]?\d\d")
"""A day and a time: the mark of a screenshot or a messenger, in any language."""

_CAMERA_FILE = re.compile(r"^[A-Z_][A-Z\d_]{3}\d{4,}(?![^\W_])")
_CAMERA_FOLDER = re.compile(r"[1-9]\d\d[A-Z\d_]{5}")
_UUID = re.compile(r"[\da-f]{8}(?:[-_][\da-f]{4}){3}[-_][\da-f]{12}", re.IGNORECASE)
_ENDING = re.compile(rf"[._](?:{'|'.join(s[1:] for s in SUFFIXES)})(?:[._].*)?$", re.IGNORECASE)
_NOTES = re.compile(r"\(\d+\)|\[[^]]*\]|@\dx|\d+ ?[x×] ?\d+(?:px)?|\d+px|\d+-bit")
_PUNCTUATION = "-=+@#~^$%&*<>{}|/\\,;:!?()[]'\"`"
_PROPER = re.compile(r"(?:Ma?c|i|e)?[A-Z][a-z]+")
_ABBREVIATIONS = {"mr", "mrs", "ms", "dr", "st", "tv", "pc", "dvd", "cd", "vs", "bmw", "npc"}
_SOUNDS = re.compile(r"t?sch|t?ch|ght|[stpw]h|ck|ng|tz|sz|cz|rz|st|(.)\1")
_UNSPOKEN = re.compile(r"^[^aeiouy]*$|[^aeiouy]{5}|^[^aeiouy]{4}|q[^uai]|[jvx][jkqxz]")


def folder_words(folder: str) -> str:
    """What a folder's name says, or ""."""
    if _CAMERA_FOLDER.fullmatch(folder) or _is_machines(folder) or folder.lower().endswith(".tar"):
        return ""
    text = _DATE.sub(" ", _UUID.sub(" ", re.sub(r"^\d+\.(?=\D)", "", folder)))
    words = [w for w in " ".join(tidy([text.replace("_", " ")])).split() if not _is_hash(w)]
    plain = [word.lower() for word in re.split(r"[\d\s().,-]+", " ".join(words)) if word]
    if "dataset" in plain or all(word in EMPTY or word in VERSIONS for word in plain):
        return ""
    if len(words) > 1 and re.fullmatch(r"0\d+", words[0]):
        words = words[1:]
    if len(words) > 1 and words[-1].lower() in ("images", "photos", "pictures", "pics"):
        words = words[:-1]
    return " ".join(map(_without_humps, words)).strip(" -,")


def may_be_class(folder: str) -> bool:
    """Whether a name that says nothing by itself would do so among classes, as `camera` does."""
    return len(folder) == 1 or folder.lower().removesuffix("s") in NUMBERED


def file_words(names: Sequence[str]) -> list[str]:
    """What the last part of each name says, or "".

    Some random names can be read aloud. They are told by their company: most names of their
    length are clearly random.
    """
    stems = [_ENDING.sub("", posixpath.splitext(posixpath.basename(name))[0]) for name in names]
    found = [_words(stem) for stem in stems]
    balance: Counter[int] = Counter()
    for stem, (text, random) in zip(stems, found, strict=True):
        balance[len(stem)] += -bool(text) or 3 * random
    return [
        "" if balance[len(stem)] > 5 and not re.search(r"[a-z]{3}[-_ ][a-z]{3}", stem) else text
        for stem, (text, _) in zip(stems, found, strict=True)
    ]


def _words(stem: str) -> tuple[str, bool]:
    """The words of one file's name, and whether it has a part that looks random."""
    stem = " ".join(tidy([re.sub(r"\\x[89a-f][\da-f]", "", unquote(stem))]))
    if _MOMENT.search(stem) or _is_machines(stem):
        return "", False
    text = stem
    for noise in (_UUID, _CAMERA_FILE, _DATE, _NOTES):
        text = noise.sub(" ", text)
    # A hyphen joins words in `t-shirt` and `medium-dark skin`, but parts them in `red-dragon`.
    spaced = re.search(r"[^\W\d_][ _]+[^\W\d_]", text)
    hyphen = r"(?<![^\W\d_])-|-(?![^\W\d_])" if spaced else r"(?<!\b[b-zB-Z])-|-(?![^\W\d_]{3})"
    tokens = [token for token in re.split(rf"[\s_.+~]|{hyphen}", text) if token]
    words = [_word(token) for token in tokens]
    random = None in words and not _is_hash(stem)  # a hash never passes for a word
    in_prose = " " in stem and any(word and word.islower() and len(word) > 3 for word in words)
    for i, token in enumerate(tokens):
        inside = 0 < i < len(tokens) - 1 and words[i - 1] and words[i + 1]
        if re.fullmatch(r"\d|[1-9]\d|&", token) and (inside or (i and tokens[i - 1][-1] == ",")):
            words[i] = token  # `pool 8 ball` and `keycap, 7`, but no counter
        elif in_prose and token.isalpha():
            words[i] = words[i] or token
    kept = _trimmed([word for word in words if word])
    plain = [word.lower().strip(_PUNCTUATION) for word in " ".join(kept).split()]
    numbered = any(map(str.isdigit, stem))
    telling = [
        word
        for word in plain
        if word not in EMPTY or (not numbered and word in NUMBERED)
        if not (numbered and word in KEYWORDS)
        if len(word) > (2 if numbered or random else 1) or not word.isascii()
    ]
    return " ".join(kept).lstrip("=+-@").strip(" ,") if telling else "", random


@lru_cache(maxsize=4096)
def _word(token: str) -> str | None:
    """A token less its counter: "" if it has no letters, and None if they are random."""
    core = token.strip(_PUNCTUATION)
    if not any(map(str.isalpha, core)) or re.fullmatch(r"[a-zA-Z]\d+|\d+[a-ce-zA-CE-Z]", core):
        return ""
    if re.fullmatch(r"\d+(?:st|nd|rd|th|[dD])", core):
        return token
    letters = core.strip("0123456789")
    if not letters.isascii():
        return token.replace(core, letters)
    if _is_hash(core) or any(map(str.isdigit, letters)):
        return None
    split = _without_humps(letters)
    for part in re.findall(r"[a-zA-Z]+", split):
        short = len(part) == 1 or (len(part) < 5 and part.isupper())  # `t-shirt`, `DVD`
        if not (short or part.islower() or part.isupper() or _PROPER.fullmatch(part)):
            return None
        if not short and part.lower() not in _ABBREVIATIONS and not _is_spoken(part):
            return None
    return token.replace(core, split)


def _is_spoken(word: str) -> bool:
    return not _UNSPOKEN.search(_SOUNDS.sub(lambda match: match[0][0], word.lower()))


def _without_humps(word: str) -> str:
    """`RedDragon` as "red dragon". `McDonald` and `xKqPzRt` stay as they are."""
    parts = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", word)
    humped = len(parts) > 1 and "".join(parts) == word and not _PROPER.fullmatch(word)
    return " ".join(parts).lower() if humped and len(word) >= 3 * len(parts) else word


def _trimmed(words: list[str]) -> list[str]:
    """Without what tools put around a name, as in `Copy of IMG_dragon_final`."""
    if [word.lower() for word in words[:2]] == ["copy", "of"]:
        words = words[2:]
    while words and words[-1].lower() in VERSIONS:
        words = words[:-1]
    return [word for word in words if word.lower() not in ("img", "dsc", "pic")]


def _is_hash(word: str) -> bool:
    hexadecimal = re.fullmatch(r"(?=.*\d)(?=.*[a-f])[\da-f]{6,}", word, re.IGNORECASE)
    return bool(hexadecimal) and not re.fullmatch(r"[a-zA-Z]+0\d+", word)


def _is_machines(name: str) -> bool:
    return bool(MACHINES.search(name.replace("_", " ")))
