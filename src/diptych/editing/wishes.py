"""What a prompt asks of an edit: colours, each for some part of the subject.

Colours come from a table, since a model knows only those that its pictures had.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from diptych.io.oklab import to_oklab
from diptych.runtime.errors import UnknownWordsError, UsageError


def _colours(table: str) -> dict[str, str]:
    entries = (entry.split(":") for entry in table.split())
    return {name: code for names, code in entries for name in names.split(",")}


_BASIC = _colours(
    """red,reddish:c4171f orange,orangish:ee7a14 yellow,yellowish:f0cd22 green,greenish:2c9440
    blue,bluish,blueish:2559c7 purple,purplish:7a35b0 pink,pinkish:f085b8 brown,brownish:70431f
    black,blackish:1b1b1d white,whitish:e2e2e1 grey,gray,greyish,grayish:858688"""
)
_SPECIFIC = _colours(
    """crimson,ruby,carmine:ad0f31 scarlet,vermilion:dc2413 maroon,burgundy,wine:6b1528
    cerise,fuchsia,magenta:d1208f coral,salmon:f47c6a peach,apricot:f7b48a rust,terracotta:a8481f
    tangerine:f4831a amber:eda512 gold,golden:d9a821 mustard:c69e22 lemon:f2e343 lime:8fcb2e
    olive:6b6f2a khaki:aa9c6d mint:9bdcbb emerald,jade:0f9560 teal:147d80 turquoise,aqua:2fc4c0
    cyan:22b8dc sky,azure:6db2ec cobalt,sapphire,royal:1c46b4 navy:1b2757 indigo:36268a
    violet:7f45cc lilac,lavender:b99ee0 mauve:ab7ba5 plum:6c2b62 beige:d3bf9f tan:c09a6b
    cream,ivory:f0e7cf chocolate:4d2c18 silver:b9bcc0 charcoal:3b3e42"""
)
_COLOURS = _BASIC | _SPECIFIC
_SHADES = {
    **dict.fromkeys(["light", "pale", "pastel", "soft", "baby"], (0.45, 0.6)),
    **dict.fromkeys(["dark", "deep", "forest", "bottle", "midnight"], (-0.3, 0.78)),
    **dict.fromkeys(["bright", "vivid", "hot", "neon"], (0.06, 1.25)),
    **dict.fromkeys(["dull", "muted", "faded", "off"], (0.0, 0.5)),
}
"""How far each moves a colour towards white, or black, and its factor on the chroma."""

_WORD = re.compile(r"#[0-9a-f]{6}\b|#[0-9a-f]{3}\b|\w+|[,;.]", re.IGNORECASE)
_GROUNDS = {"background", "backdrop", "ground", "floor", "wall", "leaf", "leaves", "grass"}
_REFUSING = {"not", "no", "without", "from", "replace", "than", "except"}
_BLUES, _FLOWERS = {"sky", "royal"}, {"violet", "lilac", "lavender", "fuchsia"}
"""The first are colours only before "blue", and the others are plants after a colour."""

_PARTS = {
    f"{word}{ending}"
    for word in (
        "centre",
        "center",
        "middle",
        "eye",
        "stamen",
        "pistil",
        "stigma",
        "anther",
        "tip",
        "edge",
        "collar",
        "sleeve",
        "button",
        "pocket",
    )
    for ending in ("", "s")
}
"""A colour for one of these is never the whole subject's."""

PATTERNS = {"stripe", "stripes", "striped", "dots", "spots", "spotted", "checks", "checked"}
_MOST_COLOURS = 4


class Colour(NamedTuple):
    oklab: np.ndarray
    name: str
    part: str
    """The word for what it colours, if the prompt has one."""


@dataclass(frozen=True)
class Wish:
    prompt: str
    main: Colour | None
    """For all that is no part. Without one, only the parts change."""

    parts: list[Colour]
    others: list[str]
    """The words that name no colour and no part, in lower case."""

    ground: bool
    """Whether it also gives the ground a colour."""


def read_wish(prompt: str) -> Wish:
    """A prompt that gives the subject no colour is refused."""
    words = list(_WORD.finditer(prompt))
    texts = [word[0].lower() for word in words]
    colours, used, ground = [], set[int](), False
    phrases = list(_phrases(texts))
    for index, (first, last) in enumerate(phrases):
        before, after = texts[max(first - 2, 0) : first], texts[last + 1 : last + 3]
        used.update(range(first, last + 1))
        if _GROUNDS.intersection([*after[:1], *before[-1:]]) or before == ["background", "is"]:
            ground = True
        elif not _is_old_colour(texts, *phrases[index : index + 2]):
            name = prompt[words[first].start() : words[last].end()]
            colours.append(Colour(_mixed(texts[first : last + 1]), name, _part(before, after)))
    if not colours:
        kept = "the background" if ground else "its shape"
        raise UnknownWordsError(
            f"Editing gives the subject other colours and keeps {kept}, but the prompt names no "
            'colour for the subject. Name one in English, such as "dark green", or as #1b2757.'
        )
    if len(colours) > _MOST_COLOURS:
        raise UsageError(f"The prompt names {len(colours)} colours. Name {_MOST_COLOURS} at most.")
    main = next((colour for colour in colours if colour.part not in _PARTS), None)
    parts = [colour for colour in colours if colour is not main]
    others = dict.fromkeys(text for index, text in enumerate(texts) if index not in used)
    named = {colour.part for colour in parts} - PATTERNS
    return Wish(prompt, main, parts, [w for w in others if w.isalpha() and w not in named], ground)


def _part(before: list[str], after: list[str]) -> str:
    """As in "a red centre", "make the centre red" or "the centre is red"."""
    if after and after[0].isalpha() and after[0] not in ("and", "with", "please"):
        return after[0]
    return next((word for word in reversed(before) if word in _PARTS), "")


def _phrases(texts: list[str]) -> Iterator[tuple[int, int]]:
    """The first and the last index of each run of words such as "pale blue green"."""

    def belongs(index: int) -> bool:
        if texts[index] in _BLUES:
            return texts[index + 1 : index + 2] == ["blue"]
        return texts[index] in _COLOURS or texts[index] in _SHADES or texts[index][0] == "#"

    for inside, run in groupby(range(len(texts)), belongs):
        indices = list(run)
        if len(indices) > 1 and texts[indices[-1]] in _FLOWERS and texts[indices[-2]] in _BASIC:
            indices.pop()
        if inside and not all(texts[index] in _SHADES for index in indices):
            yield indices[0], indices[-1]


def _is_old_colour(
    texts: list[str], phrase: tuple[int, int], following: tuple[int, int] | None = None
) -> bool:
    """As the red in "from red", "instead of red", "red to blue" and "make the red shirt blue"."""
    before = texts[max(phrase[0] - 2, 0) : phrase[0]]
    if before in (["instead", "of"], ["colour", "but"], ["color", "but"]) or _REFUSING.intersection(
        before[-1:]
    ):
        return True
    if not following:
        return False
    between, rest = texts[phrase[1] + 1 : following[0]], texts[following[1] + 1 :]
    if {"to", "into"}.intersection(between[-2:]):
        return True
    pointed_at = {"the", "my", "this", "that", "these"}.intersection(before[-1:])
    ends = not rest or not rest[0].isalpha() or rest[0] == "please"
    return bool(pointed_at) and ends and not {"and", "with", ","}.intersection(between)


def _mixed(phrase: list[str]) -> np.ndarray:
    """In "navy blue" the navy decides, and "blue green" lies between the two."""
    named = [word for word in phrase if word not in _SHADES]
    named = [word for word in named if word not in _BASIC][:1] or named
    weights = [0.4 if word.endswith("ish") else 1 for word in named]
    colour = np.average([_of_code(_COLOURS.get(word, word[1:])) for word in named], 0, weights)
    for lighter, chroma in (_SHADES[word] for word in phrase if word in _SHADES):
        colour[0] += lighter * (1 - colour[0] if lighter > 0 else colour[0])
        colour[1:] *= chroma
    colour[0] = colour[0].clip(0.14, 0.95)  # so that there is room for light and shade
    return colour


def _of_code(code: str) -> np.ndarray:
    digits = code if len(code) == 6 else "".join(2 * digit for digit in code)
    return to_oklab(np.frombuffer(bytes.fromhex(digits), np.uint8))
