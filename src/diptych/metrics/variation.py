"""How much each code moves the pictures: the paper's Figs 8 and 11 as numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diptych.data.dataset import Text
from diptych.inference.model import Fix, Model


@dataclass(frozen=True)
class Variation:
    """Standard deviations of a pixel, in levels of 255, as one code or both change."""

    style: float
    content: float | None
    """The deviation as the caption changes. None if there is only one caption."""

    both: float

    @property
    def threshold(self) -> float:
        """A code that moves the pixels less counts as ignored: a tenth of what both do, but no
        less than 1 level, which nobody sees, and no more than 5, which a small subject can need."""
        return min(max(0.1 * self.both, 1.0), 5.0)

    @property
    def ignored(self) -> list[str]:
        """The codes that have no say in the pictures."""
        moves = {"style": self.style, "content": self.content}
        return [code for code, move in moves.items() if move is not None and move < self.threshold]

    def warnings(self) -> list[str]:
        """A plain sentence for each ignored code."""
        change = {"style": "it", "content": "the caption"}
        return [
            f"The model ignores the {code}: changing {change[code]} moves a pixel by "
            f"{getattr(self, code):.1f} of 255 levels, against {self.both:.1f} when both "
            "codes change."
            for code in self.ignored
        ]


def spread(pixels: np.ndarray, axis: int | tuple[int, ...]) -> float:
    """The root of the mean variance of pixels along `axis`."""
    return float(np.sqrt(pixels.astype(np.float32).var(axis, ddof=1).mean()))


def measure_variation(model: Model, texts: Sequence[Text], styles: int, seed: int = 0) -> Variation:
    """Draw every one of the distinct `texts` in every one of so many sampled styles."""
    codes = model.sample_styles(range(seed, seed + styles))
    grid = np.array([model.decode(codes, content) for content in model.encode_text(texts)])
    content = spread(grid, 0) if len(texts) > 1 else None
    return Variation(style=spread(grid, 1), content=content, both=spread(grid, (0, 1)))


def within_captions(model: Model, texts: Sequence[Text], fix: Fix, seed: int = 0) -> float:
    """How much a caption's pictures vary as one code is held, and the other is drawn again."""
    drawn = [model.generate([t], n=8, seed=seed + 8 * k, fix=fix) for k, t in enumerate(texts)]
    return spread(np.array(drawn), 1)
