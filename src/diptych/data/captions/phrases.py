"""From the words in a picture's names, and its colours, to a caption."""

import re
from collections.abc import Iterable

from diptych.data.captions.vocabulary import COLOURS, NO_ADJECTIVE
from diptych.data.formats.text import with_article


def joined(parts: Iterable[str]) -> str:
    """The parts in their order, less each whose words another has too, as "owl" by "snowy owl"."""
    kept: list[tuple[str, set[str]]] = []
    for part in filter(None, parts):
        words = {word.removesuffix("s") for word in re.split(r"[\s,-]+", part.casefold())}
        if not any(words <= earlier for _, earlier in kept):
            kept = [(text, earlier) for text, earlier in kept if not earlier < words]
            kept.append((part, words))
    return ", ".join(text for text, _ in kept)


def needs_colour(words: str) -> bool:
    """Whether a picture's names leave its colour open. An outer folder's name must be a colour
    and little else, as `Black Friday` says nothing of one."""
    own, *outer = words.split(", ")
    named = (part for part in outer if len(COLOURS.sub("", part).strip()) < 6)
    return not any(COLOURS.search(part) for part in (own, *named))


def phrase(words: str, colour: str) -> str:
    """Such as "a red dress", "blue shoes", "man with a hat, in green" or "something red"."""
    if not (words and colour):
        return words or (f"something {colour}" if colour else "a picture")
    head = words.partition(",")[0].lower().split()
    simple = all(re.fullmatch(r"[a-z][a-z'-]*", word) for word in head)
    if not simple or not 0 < len(head) < 4 or NO_ADJECTIVE & {*re.findall(r"\w+", words.lower())}:
        return f"{words}, in {colour}"
    return with_article(f"{colour} {words}")
