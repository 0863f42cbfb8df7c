"""What the study measures of a model."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from PIL import Image
from scipy import ndimage

from diptych.data import Prepared
from diptych.data.dataset import Text, texts_of
from diptych.data.splits import shuffled
from diptych.experiments import probes
from diptych.experiments.factors import FactorJudge
from diptych.inference.model import Model
from diptych.metrics.evaluation import evaluate
from diptych.metrics.scoring import FEWEST
from diptych.metrics.variation import within_captions
from diptych.networks.base import Codes
from diptych.networks.text import distinct_texts

_MOST_PICTURES, _CAPTIONS = 1_000, 32


def detail(pictures: Sequence[Image.Image] | np.ndarray) -> float:
    """The mean over (N, H, W, 3) pictures of their Laplacian's root mean square, in levels."""
    pixels = np.array(pictures, np.float32)
    laplacian = sum(ndimage.correlate1d(pixels, [1, -2, 1], axis) for axis in (1, 2))
    return float(np.sqrt(np.square(laplacian).mean((1, 2, 3))).mean())


class Measurer:
    """Every model is measured on the same held-out pictures, captions and seeds."""

    def __init__(self, data: Prepared, samples: int, device: str | None) -> None:
        self.data, self.samples, self.device = data, samples, device
        self.split: Literal["test", "all"] = "test" if len(data.rows("test")) >= FEWEST else "all"
        self.rows = shuffled(data.rows(self.split))[:_MOST_PICTURES]
        self.real = [Image.fromarray(pixels) for pixels in data.centre(self.rows)]
        self._real_detail = max(detail(self.real), 1e-6)

    def texts(self, model: Model) -> list[Text]:
        """The first caption of each real picture, in the form that `model` takes."""
        return [texts_of(self.data.examples[row], model.config.text)[0] for row in self.rows]

    def measure(self, model: Model, scored: bool, last: bool) -> dict[str, Any]:
        """`scores`, with their `errors` and `protocol`; at a run's end, any known `factors` too."""
        model = model.without_words()  # held-out captions may have any
        found: dict[str, Any] = {"scores": {}, "errors": {}}
        if scored:
            rebuilds = [] if model.lacks(*Codes._fields) else ["reconstruction"]
            found = evaluate(
                self.data.dataset,
                model,
                metrics=["paper", "is", "kid", *rebuilds],
                samples=self.samples,
                split=self.split,
                size=self.data.frame.width,
                device=self.device,
            ).to_json()
        found["scores"] |= self._behaviour(model)
        if last and self.data.examples[0].factors and not model.lacks("style"):
            found["factors"] = self._judge.swaps(model, seed=0)
        return found

    @cached_property
    def _judge(self) -> FactorJudge:
        return FactorJudge(self.data)

    def _behaviour(self, model: Model) -> dict[str, float | None]:
        texts = self.texts(model)
        some, seeds = distinct_texts(texts)[:_CAPTIONS], range(len(texts))
        by_style = within_captions(model, some, fix="content")
        by_content = within_captions(model, some, fix="style")
        targets = Codes(model.sample_styles(seeds), model.encode_text(texts, seeds))
        drawn = model.decode(*targets)
        found: dict[str, float | None] = {
            "varied_by_z": by_style,
            "varied_by_c": by_content,
            "z_share": by_style**2 / max(by_style**2 + by_content**2, 1e-6),
            "detail": detail(drawn) / self._real_detail,
        }
        if not model.lacks("style"):
            found["z_recovered"] = probes.recovery(model, targets, drawn)["style"]
        if not model.lacks(*Codes._fields):
            found["rebuilt_detail"] = detail(model.reconstruct(self.real)) / self._real_detail
        return found
