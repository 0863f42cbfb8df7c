"""Which code carries each true factor of `garden` and `mnist-cb`, and what a swap transfers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import Image

from diptych.data import Prepared
from diptych.experiments.judge import UNKNOWN, train_judge
from diptych.experiments.probes import readable_accuracy
from diptych.metrics.picture_sets import shuffled
from diptych.networks.base import Codes
from diptych.networks.text import texts_of
from diptych.pipeline import Model

_MOST_TO_LEARN_FROM, _SWAPS = 4_000, 600
_SAID = {"petal", "centre", "shape", "digit"}
"""The factors that captions give. The others are for the style to carry."""


def classes_of(factors: Mapping[str, Any]) -> dict[str, Any]:
    """Each factor as a class. Place and size are None where too near a boundary to call."""
    classes = dict(factors)
    if "place" in factors:
        x, y = np.mean(factors["place"], 0) - 0.5
        quarter = f"{'top' if y < 0 else 'bottom'} {'left' if x < 0 else 'right'}"
        classes["place"] = quarter if min(abs(x), abs(y)) > 0.04 else None
    if "size" in factors:
        radius = np.mean(factors["size"])
        classes["size"] = "small" if radius < 0.2 else "large" if radius > 0.25 else None
    return classes


def factor_table(
    model: Model, data: Prepared, rows: np.ndarray, codes: Codes, seed: int
) -> dict[str, dict[str, Any]]:
    """For each factor: how well it is read from the `codes` of `rows`, and how often a picture
    drawn from one held-out picture's style and another's caption takes it from either."""
    described = [classes_of(example.factors) for example in data.examples]
    names = list(described[0])
    truth = np.stack([_numbered([classes[name] for classes in described]) for name in names], 1)
    learned, held_out = (shuffled(data.rows(s))[:_MOST_TO_LEARN_FROM] for s in ("train", "test"))
    judge = train_judge(data.centre(learned), truth[learned])

    style_rows, text_rows = np.random.default_rng(seed).choice(held_out, (2, _SWAPS))
    styles = model.encode([Image.fromarray(pixels) for pixels in data.centre(style_rows)]).style
    texts = [texts_of(data.examples[row], model.config.text)[0] for row in text_rows]
    contents = model.encode_text(texts, range(seed, seed + _SWAPS))
    swapped = judge.read(np.array(model.decode(styles, contents)))
    real = judge.read(data.centre(held_out))

    table = {}
    for column, name in enumerate(names):
        actual, found = truth[:, column], swapped[:, column]
        known = actual[rows] != UNKNOWN
        read = {
            code: readable_accuracy(values.numpy()[known], actual[rows][known])
            for code, values in codes._asdict().items()
        }
        chance = float(np.bincount(actual[rows][known]).max() / known.sum())
        # Only pairs that disagree on the factor can show which side it came from.
        of_style, of_text = actual[style_rows], actual[text_rows]
        telling = (of_style != of_text) & (of_style != UNKNOWN) & (of_text != UNKNOWN)
        table[name] = {
            "belongs_to": "content" if name in _SAID else "style",
            "carried_by": _carrier(read, chance),
            "read_from_style": read["style"],
            "read_from_content": read["content"],
            "chance": chance,
            "follows_style": _share(found == of_style, telling),
            "follows_text": _share(found == of_text, telling),
            "swaps": int(telling.sum()),
            "judge_accuracy": _share(
                real[:, column] == actual[held_out], actual[held_out] != UNKNOWN
            ),
        }
    return table


def _numbered(values: list[Any]) -> np.ndarray:
    numbers = {value: number for number, value in enumerate(sorted(set(values) - {None}))}
    return np.array([numbers.get(value, UNKNOWN) for value in values])


def _share(hits: np.ndarray, among: np.ndarray) -> float | None:
    return float(hits[among].mean()) if among.any() else None


def _carrier(read: dict[str, float], chance: float) -> str:
    """A code carries a factor if reading it gets at least halfway from chance to always."""
    carriers = [code for code, accuracy in read.items() if accuracy >= (1 + chance) / 2]
    return "both" if len(carriers) == 2 else next(iter(carriers), "neither")
