"""All that `inference/words/` knows, as tables for `lib/words.js`. Mappings are lists of pairs."""

import re
from itertools import batched
from typing import Any

from diptych.inference.model import Model
from diptych.inference.words import spelling
from diptych.inference.words.english import AMERICAN, FILLERS, GROUPS, NO_PLURALS
from diptych.inference.words.lookup import ENDING, STEM, Lookup
from diptych.inference.words.reading import Reader
from diptych.networks.minilm import MiniLM

_CASED = 0x20000  # no later character has cases
_AT_ONCE = 4096  # words


def word_tables(model: Model) -> dict[str, Any] | None:
    """None for a model without a word list."""
    if not model.words:
        return None
    reader = Reader(model.words, model.networks.text, model.config.encoder)
    return {
        "spelling": _spelling(),
        "fillers": sorted(FILLERS),
        "bare": model.words.bare,
        "multilingual": reader.multilingual,
        "own": _lookup(reader.own),
        "inherited": _lookup(reader.inherited),
        "groups": [(group, reader.own.first_of(group)) for group in GROUPS],
        "stem": STEM,
        "ending": ENDING,
        "nearest": [] if reader.multilingual else _nearest(model, reader.own),
    }


def _spelling() -> dict[str, Any]:
    lower = (c for c in map(chr, range(_CASED)) if c == c.lower())
    return {
        "word": _for_javascript(spelling.WORD_PATTERN),
        "gap": _for_javascript(spelling.GAP_PATTERN),
        "left_out": spelling.LEFT_OUT,
        "folds": [(c, c.casefold()) for c in lower if c != c.casefold()],
        "accents": spelling.ACCENTS.pattern,
        "american": list(AMERICAN.items()),
        "british": [(pattern.pattern, to) for pattern, to in spelling.BRITISH],
        "endings": [(pattern.pattern, to) for pattern, to in spelling.ENDINGS],
        "irregular": list(spelling.IRREGULAR.items()),
        "no_plurals": sorted(NO_PLURALS),
    }


def _for_javascript(pattern: str) -> str:
    r"""For its flags `iv`. It names scripts otherwise, and its `\b` knows only ASCII."""
    pattern = re.sub(r"\\p\{(\w{3,})\}", r"\\p{Script=\1}", pattern)
    return pattern.replace("(?i:", "(?:").replace(r"\b", r"(?![\p{L}\p{N}\p{M}\p{Pc}])")


def _lookup(lookup: Lookup) -> dict[str, Any]:
    return {"words": list(lookup.counts), "spellings": list(lookup.by_spelling.items())}


def _nearest(model: Model, lookup: Lookup) -> list[tuple[str, str]]:
    """Only a word that is one token has an embedding, so all such synonyms can be listed."""
    if not isinstance(text := model.networks.text, MiniLM):
        return []
    tokens = sorted(t for t in text.tokenizer.get_vocab() if t.isalpha() and t not in lookup.counts)
    return [
        (token, near)
        for some in batched(tokens, _AT_ONCE, strict=False)
        for token, near in zip(some, lookup.nearest(some), strict=True)
        if near
    ]
