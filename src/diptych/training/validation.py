"""Watching a run through pictures that it does not learn from: a preview, and a cheap score."""

from functools import cached_property

import numpy as np
import torch
from PIL import Image

from diptych.data import Prepared
from diptych.data.dataset import texts_of
from diptych.data.loading.batches import Batches
from diptych.data.splits import name_hash, shuffled
from diptych.inference.model import Model
from diptych.inference.sheets import Label, make_sheet, text_label
from diptych.metrics.extractors import LastMap
from diptych.metrics.features import Features
from diptych.metrics.kid import kernel_distance
from diptych.metrics.variation import Variation, measure_variation
from diptych.networks.text import distinct_texts

_SHARE, _MOST, _FEWEST_TO_CUT = 0.04, 256, 50
_SAMPLES = 128


def split_validation(data: Prepared) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the training split to learn from, and those to validate on.

    A set too small to spare any validates on the pictures that it learns from.
    """
    rows = data.rows("train")
    if len(rows) < _FEWEST_TO_CUT:
        return rows, rows
    drawn = rows[np.argsort([name_hash(f"validation/{data.examples[row].name}") for row in rows])]
    count = min(int(_SHARE * len(rows)), _MOST)
    return np.sort(drawn[count:]), drawn[:count]


class Validation:
    """Fixed pictures, captions and seeds, so that each look at a model compares with the last."""

    def __init__(self, batches: Batches, hide_photos: bool = False) -> None:
        data, config = batches.data, batches.config
        self.pixels = data.centre(split_validation(data)[1])
        self.device, self.hide_photos = batches.device, hide_photos
        everyone = shuffled(data.rows("train"))
        self.texts = [
            (choices := texts_of(data.examples[row], config.text))[index % len(choices)]
            for index, row in enumerate(np.resize(everyone, _SAMPLES))
        ]

    def preview(self, model: Model) -> Image.Image:
        """Captions down the side; along the top, real styles and then sampled ones."""
        real = [] if model.lacks("style") else [Image.fromarray(p) for p in self.pixels[:5]]
        codes, seeds = model.known_codes(real), range(3 if real else 8)
        given, count = [codes["style"]] if real else [], len(real) + len(seeds)
        texts = distinct_texts(self.texts)[:5]
        rows, contents = list(map(text_label, texts)), list(model.encode_text(texts))
        if "content" in codes:
            rows.insert(0, Label("content from the pictures"))
            contents.insert(0, codes["content"][torch.arange(count) % len(real)])
        pictures = []
        for content in contents:
            sampled = model.sample_styles(seeds, content=content.expand(count, -1)[len(real) :])
            pictures += model.decode(torch.cat([*given, sampled]), content)
        columns = [Label("style", None if self.hide_photos else picture) for picture in real]
        columns += [Label("sampled")] * len(seeds)
        return make_sheet(pictures, rows, columns, model.frame)

    def score(self, model: Model) -> float:
        """KID between samples and the validation pictures, on ResNet-18's last map.

        Lower is better; the value compares only within one run.
        """
        contents = model.encode_text(self.texts)
        drawn = model.decode(model.sample_styles(range(_SAMPLES), content=contents), contents)
        return kernel_distance(self._real_features, self._features(np.array(drawn))).value

    def variation(self, model: Model) -> Variation:
        """How much each code moves the pictures."""
        return measure_variation(model, distinct_texts(self.texts)[:8], styles=8)

    @cached_property
    def _extractor(self) -> LastMap:
        return LastMap(self.device)

    @cached_property
    def _real_features(self) -> Features:
        # A lone picture is counted twice, as the distance needs a pair.
        return self._features(np.repeat(self.pixels, 1 + (len(self.pixels) < 2), 0))

    def _features(self, pixels: np.ndarray) -> Features:
        batches = np.split(pixels, range(LastMap.batch, len(pixels), LastMap.batch))
        return Features.of(np.concatenate(list(map(self._extractor, batches))))
