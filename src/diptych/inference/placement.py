"""Pictures that have their subjects in chosen places.

Each subject is drawn at full size, cut out as a photo's is, and pasted on the style's ground. Asked
to draw such a layout itself, a model adds subjects of its own, and makes blobs of small ones.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import torch
from PIL import Image
from torch import Tensor

from diptych.editing import collage
from diptych.editing.photo import Photo
from diptych.inference.positions import Place
from diptych.inference.runner import CONTENT_NOISE, Runner, noise
from diptych.networks.base import Codes
from diptych.runtime.progress import track

if TYPE_CHECKING:
    from diptych.inference.model import Model

Code = tuple[float, ...]  # which, unlike a tensor, can be a cache's key

_CANDIDATES, _LOOKED_AT, _WHOLE_ENOUGH = 8, 2, 1.0
_SIDE, _PATCHES, _PROBES = 96, 81, 8
_REMEMBERED = 64


class Placer:
    """A ground follows from its style alone, and a subject from its content and seed. The latest
    are remembered, so a new prompt costs only its subjects, and a new place next to nothing."""

    def __init__(self, model: Model, runner: Runner) -> None:
        self._model, self._runner = model, runner
        self._ground = lru_cache(_REMEMBERED)(self._ground_of)
        self._subject = lru_cache(_REMEMBERED)(self._subject_of)
        probes = noise(range(_PROBES), CONTENT_NOISE, model.networks.content_size)
        self._probes = model.networks.any_content(probes)

    def draw(
        self,
        codes: Codes,
        pairs: Sequence[tuple[int, int]],
        seeds: Sequence[int],
        places: Sequence[Place],
        variety: float,
    ) -> Iterator[Image.Image]:
        """A picture for each pair of a style's row and a content's. Each content has one of the
        `seeds`, in turn, which picks its subjects' outlines."""
        frame, prompts = self._model.frame, {place.prompt for place in places}
        own = {p: _code(self._model.encode_text(p)[0]) for p in prompts if p}
        # A transparent style has no ground, and gives the subject of the places without a prompt.
        drawn = self._runner.draw(*codes, pairs) if frame.alpha and "" in prompts else None
        for style, content in track(pairs, "Placing"):
            seed = seeds[content % len(seeds)]
            subjects = {prompt: self._subject(code, seed, variety) for prompt, code in own.items()}
            if drawn:
                subjects[""] = collage.trimmed(next(drawn))
            elif "" in prompts:
                subjects[""] = self._subject(_code(codes.content[content]), seed, variety)
            picture = self._ground(_code(codes.style[style])).copy()
            for x, y, size, prompt in places:
                collage.paste(subjects[prompt], picture, x, y, size, frame.pixel_art)
            yield picture

    def sketch(self, styles: Tensor, places: Sequence[Place]) -> list[Image.Image]:
        """A picture for each style, where it does not matter what the subjects are."""
        pairs = [(row, 0) for row in range(len(styles))]
        return list(self.draw(Codes(styles, self._probes), pairs, [0], places, 1.0))

    def _subject_of(self, content: Code, seed: int, variety: float) -> Image.Image:
        """The most nearly whole of a few. DINOv2 looks only at those whose colours promise most."""
        model, wanted = self._model, torch.tensor(content)
        seeds = range(seed * _CANDIDATES, (seed + 1) * _CANDIDATES)
        styles = model.sample_styles(seeds[:1] if model.frame.alpha else seeds, variety, wanted)
        drawn = model.decode(styles, wanted)
        if model.frame.alpha:
            return collage.trimmed(drawn[0])
        found = []
        for drawing in collage.by_promise(drawn)[:_LOOKED_AT]:
            photo, mask = self._found(drawing)
            found.append((collage.wholeness(mask), photo, mask))
            if found[-1][0] > _WHOLE_ENOUGH:
                break
        _, photo, mask = max(found, key=lambda each: each[0])
        return collage.main_subject(photo, mask, model.frame.pixel_art)

    def _ground_of(self, code: Code) -> Image.Image:
        """A style that is all subject is moved towards the average one, until some ground shows."""
        model, style = self._model, torch.tensor(code)
        if model.frame.alpha:
            return Image.new("RGBA", model.frame.shape)
        if model.frame.pixel_art:  # whose palette a blur would leave
            return collage.commonest_colour(*self._found(model.decode(style, self._probes[0])[0]))
        for share in (1, 0.5, 0):
            drawn = model.decode(share * style, self._probes)
            shown = collage.bare_ground(self._found(drawn[0])[1], drawn)
            if shown is not None:
                return collage.spread(drawn[0], shown)
        return Image.new("RGB", model.frame.shape, "dimgrey")

    def _found(self, drawing: Image.Image) -> tuple[Photo, Tensor]:
        side = max(drawing.size) if self._model.frame.pixel_art else _SIDE
        photo = Photo(drawing, self._model.device, side, _PATCHES)
        return photo, self._model.editor.finder.find(photo)[1]


def _code(row: Tensor) -> Code:
    return tuple(row.tolist())
