"""From each released format to the next. No other code knows what an older file looks like.

A migration spells out its values, as today's defaults and constants may change. A setting that
is merely new needs none: its recipe lists it in `RecipeSpec.added_settings`.
"""

import re
from collections.abc import Callable
from typing import Any

type Document = dict[str, Any]

_TOKENIZERS_1 = {
    "sentence-transformers/all-MiniLM-L6-v2": "be50c3628f2bf5bb5e3a7f17b1f74611",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "2c3387be76557bd40970cec13153b3bb",  # noqa: E501
}
_FLOWERS_CREDIT = (
    "Oxford-102 flowers (Nilsback and Zisserman, 2008), with captions by Reed, Akata, Lee and "
    "Schiele (2016). The data states no licence: treat it, and models trained on it, as for "
    "research."
)


def _from_1(document: Document, kind: str) -> None:
    if kind in ("model", "run"):
        settings = document["settings"]
        settings["data"] = settings.get("data", {}) | {"captions": "given", "species": "no"}
        settings["pictures"] = {"fit": "crop", "alpha": "white", "pixel_art": "no", "zoom": 1}
    if kind in ("model", "checkpoint"):
        text = document["frozen"]["text"]
        if text["repo"]:
            text["tokenizer"] = _TOKENIZERS_1[text["repo"]]
    if kind == "model":
        record = document["training"]
        from_flowers = re.search(r" --from flowers( |$)", record["command"])
        record["inherited_credits"] = [_FLOWERS_CREDIT] if from_flowers else []
    if kind == "run":
        document["data"] = {"examples": [], "reading": 1} | document["data"]
        if start := document.setdefault("from", None):
            start["credits"] = [_FLOWERS_CREDIT] if start["name"] == "flowers" else []


MIGRATIONS: dict[int, Callable[[Document, str], None]] = {1: _from_1}
"""By the version that each starts from. It changes the document of a `kind` of thing in place."""
