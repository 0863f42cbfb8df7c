"""Which code carries each true factor of `garden` and `mnist-cb`, and what a swap transfers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image
from torch import Tensor

from diptych.data import Example, Prepared
from diptych.data.dataset import texts_of
from diptych.data.splits import shuffled
from diptych.experiments.judge import UNKNOWN, train_judge
from diptych.experiments.probes import readable_accuracy
from diptych.inference.model import Model

_MOST_TO_LEARN_FROM, _SWAPS = 4_000, 600
_IN_CAPTIONS = {"petal", "centre", "shape", "digit"}
"""The factors that captions give. The others are for the style to carry."""

Table = dict[str, dict[str, Any]]
"""By factor, and then by column."""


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


def colourings_of(examples: Sequence[Example]) -> dict[str, Sequence[object]]:
    """The ways to colour pictures on a map: by each factor, or by class, or all alike."""
    if examples[0].factors:
        classes = [classes_of(example.factors) for example in examples]
        return {name: [c[name] for c in classes] for name in classes[0]}
    if any(example.label for example in examples):
        return {"class": [example.label for example in examples]}
    return {"": [""] * len(examples)}


class FactorJudge:
    """A data set's true factors, and a judge that has learned them from its real pictures."""

    def __init__(self, data: Prepared) -> None:
        self.data = data
        described = [classes_of(example.factors) for example in data.examples]
        self.truth = {name: _numbered([c[name] for c in described]) for name in described[0]}
        learned, self.held_out = (
            shuffled(data.rows(split))[:_MOST_TO_LEARN_FROM] for split in ("train", "test")
        )
        answers = np.stack(list(self.truth.values()), 1)[learned]
        self.judge = train_judge(data.centre(learned), answers)

    def carriers(self, rows: np.ndarray, codes: Mapping[str, Tensor]) -> Table:
        """How well each factor is read from the `codes` of `rows`."""
        table = {}
        for name, actual in self.truth.items():
            known = actual[rows] != UNKNOWN
            read = {
                code: readable_accuracy(values.numpy()[known], actual[rows][known])
                for code, values in codes.items()
            }
            chance = float(np.bincount(actual[rows][known]).max() / known.sum())
            table[name] = {
                "belongs_to": "content" if name in _IN_CAPTIONS else "style",
                "carried_by": _carrier(read, chance),
                "read_from_style": read.get("style"),
                "read_from_content": read.get("content"),
                "chance": chance,
            }
        return table

    def swaps(self, model: Model, seed: int) -> Table:
        """How often a picture drawn from one held-out picture's style and another's caption takes
        each factor from either. A model that cannot infer a style gets sampled ones."""
        data, held_out, seeds = self.data, self.held_out, range(seed, seed + _SWAPS)
        style_rows, text_rows = np.random.default_rng(seed).choice(held_out, (2, _SWAPS))
        pictures = [Image.fromarray(pixels) for pixels in data.centre(style_rows)]
        blind = model.lacks("style")
        styles = model.sample_styles(seeds) if blind else model.encode_style(pictures)
        texts = [texts_of(data.examples[row], model.config.text)[0] for row in text_rows]
        swapped = self.judge.read(np.array(model.decode(styles, model.encode_text(texts, seeds))))
        real = self.judge.read(data.centre(held_out))

        table = {}
        for column, (name, actual) in enumerate(self.truth.items()):
            found, of_style, of_text = swapped[:, column], actual[style_rows], actual[text_rows]
            # Only pairs that disagree on the factor can show which side it came from.
            telling = (of_style != of_text) & (of_style != UNKNOWN) & (of_text != UNKNOWN)
            table[name] = {
                "follows_style": None if blind else _share(found == of_style, telling),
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
