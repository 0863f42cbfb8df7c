"""Pictures that have their subjects in chosen places.

Each subject is drawn at full size, cut out as a photo's is, and pasted on the style's ground. Asked
to draw such a layout itself, a model adds subjects of its own, and makes blobs of small ones.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import torch
from PIL import Image
from torch import Tensor

from diptych.data.captions.colours import likely_subject
from diptych.editing import collage
from diptych.editing.photo import Photo
from diptych.inference.positions import Place
from diptych.inference.runner import CONTENT_NOISE, noise
from diptych.runtime.progress import track

if TYPE_CHECKING:
    from diptych.inference.model import Model

Code = tuple[float, ...]  # which, unlike a tensor, can be a cache's key

_CANDIDATES, _LOOKED_AT, _WHOLE_ENOUGH = 8, 3, 1.6
_PATCHES, _PROBES = 81, 7
_REMEMBERED = 64


class Sampling(NamedTuple):
    seed: int
    variety: float


class Placer:
    """It remembers its latest grounds and subjects, so that moving them costs little."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._ground = lru_cache(_REMEMBERED)(self._ground_of)
        self._subject = lru_cache(_REMEMBERED)(self._subject_of)

    def draw_all(
        self,
        rows: Sequence[tuple[Tensor, Tensor, int]],
        places: Sequence[Place],
        variety: float = 1.0,
    ) -> Iterator[Image.Image]:
        """A picture for each style, content and seed. The seed picks the subjects' outlines."""
        own = {p.prompt: self._model.encode_text(p.prompt)[0] for p in places if p.prompt}
        for style, content, seed in track(rows, "Placing"):
            yield self._draw(style, content, Sampling(seed, variety), places, own)

    def _draw(
        self,
        style: Tensor,
        content: Tensor,
        sampling: Sampling,
        places: Sequence[Place],
        own_contents: dict[str, Tensor],
    ) -> Image.Image:
        frame, codes = self._model.frame, (tuple(style.tolist()), tuple(content.tolist()))
        if frame.alpha:
            picture = Image.new("RGBA", frame.shape)
        else:
            picture = (self._ground(*codes) or self._any_ground(codes[1], sampling)).copy()
        for x, y, size, prompt in places:
            if frame.alpha and not prompt:  # such a style has no ground, only a subject
                subject = _trimmed(self._model.decode(style, content)[0])
            else:
                wanted = tuple(own_contents[prompt].tolist()) if prompt else codes[1]
                subject = self._subject(wanted, sampling)[0]
            collage.paste(subject, picture, x, y, size, frame.pixel_art)
        return picture

    def _subject_of(self, content: Code, sampling: Sampling) -> tuple[Image.Image, Code]:
        """The most nearly whole of a few subjects, and its style."""
        model, wanted = self._model, torch.tensor(content)
        seeds = range(sampling.seed * _CANDIDATES, (sampling.seed + 1) * _CANDIDATES)
        styles = model.sample_styles(seeds, sampling.variety, wanted)
        drawn = model.decode(styles, wanted)
        if model.frame.alpha:
            return _trimmed(drawn[0]), ()
        rough = [collage.wholeness(torch.from_numpy(likely_subject(each))) for each in drawn]
        found = []
        for index in sorted(range(_CANDIDATES), key=lambda i: -rough[i])[:_LOOKED_AT]:
            photo, mask = self._found(drawn[index])
            found.append((collage.wholeness(mask), index, photo, mask))
            if found[-1][0] > _WHOLE_ENOUGH:
                break
        _, index, photo, mask = max(found)
        return collage.main_subject(photo, mask, model.frame.pixel_art), tuple(
            styles[index].tolist()
        )

    def _ground_of(self, style: Code, content: Code) -> Image.Image | None:
        model = self._model
        probes = noise(range(_PROBES), CONTENT_NOISE, len(content))
        contents = torch.cat([torch.tensor([content]), model.networks.any_content(probes)])
        drawn = model.decode(torch.tensor(style), contents)
        photo, mask = self._found(drawn[0])
        if model.frame.pixel_art:  # whose palette a blur would leave
            return collage.commonest_colour(photo, mask)
        shown = collage.bare_ground(mask, drawn)
        return None if shown is None else collage.spread(photo, shown)

    def _any_ground(self, content: Code, sampling: Sampling) -> Image.Image:
        """For a style that is all subject."""
        ground = self._ground(self._subject(content, sampling)[1], content)
        return ground or Image.new("RGB", self._model.frame.shape, "dimgrey")

    def _found(self, drawing: Image.Image) -> tuple[Photo, Tensor]:
        photo = Photo(drawing, self._model.device, patches=_PATCHES)
        return photo, self._model.editor.finder.find(photo)[1]


def _trimmed(subject: Image.Image) -> Image.Image:
    return subject.crop(subject.getbbox())
