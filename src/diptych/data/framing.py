"""Choosing the frame that suits a data set, from a sample of its pictures."""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from PIL import Image

from diptych.config import PictureConfig
from diptych.config.sizes import LARGEST, SMALLEST, STEP, USUAL, Shape
from diptych.data.dataset import Dataset, Example
from diptych.data.fitting import block_size
from diptych.data.frames import Frame
from diptych.data.loading.decoding import decode_all
from diptych.data.splits import name_hash
from diptych.runtime.errors import UsageError
from diptych.runtime.progress import track

_SAMPLE, _SAMPLE_OF_SPRITES = 64, 2_000
_SMALL, _LARGEST_SPRITE, _LARGEST_EXAMINED = 96, 128, 1024  # pixels on the longer side
_FEW_COLOURS, _MOST_COLOURS = 32, 256
_TRANSPARENT_SHARE = 0.2


class _Traits(NamedTuple):
    shape: Shape
    transparent: bool

    block: int
    """For pixel art, how many times it was enlarged. 0 for any other picture."""


class _Unfitted(Frame):
    """Leaves a picture as it is, unless it is too large to be pixel art."""

    def fit(self, image: Image.Image) -> np.ndarray:
        if max(image.size) > _LARGEST_EXAMINED:
            image = image.reduce(max(image.size) // LARGEST)
        return self._pixels(image)


def choose_frame(
    dataset: Dataset,
    shape: Shape | None = None,
    wanted: PictureConfig | None = None,
    side: float = USUAL,
) -> Frame:
    """The frame for `dataset`. It decides whatever `shape` and `wanted` leave open.

    Pictures that are not small come to about the area of a square of that `side`.
    """
    wanted = wanted or PictureConfig()
    sample = [] if dataset.published else _traits(dataset.examples, _SAMPLE)
    crop = dataset.published if wanted.fit == "auto" else wanted.fit == "crop"
    alpha = wanted.alpha == "keep"
    if wanted.alpha == "auto" and sample:
        alpha = sum(picture.transparent for picture in sample) >= _TRANSPARENT_SHARE * len(sample)

    own, certain = _shared_shape(sample), wanted.pixel_art == "yes" or wanted.zoom > 1
    canvas = None
    if certain or (wanted.pixel_art == "auto" and not crop):
        canvas = _canvas(dataset, sample, certain)
    if canvas and wanted.zoom and not shape:
        shape = Shape(canvas.width * wanted.zoom, canvas.height * wanted.zoom)
    if own and canvas and (own.width < canvas.width or own.height < canvas.height):
        own = None  # a few sprites are larger
    shape = shape or own or canvas or _usual_proportions(sample, side)
    zoom = min(shape.width // canvas.width, shape.height // canvas.height) if canvas else 0
    if zoom or certain:
        if wanted.zoom > max(zoom, 1) or max(shape) > LARGEST:
            raise UsageError(
                f"At pictures.zoom={wanted.zoom}, the pictures do not fit the size, which is at "
                f"most {LARGEST}. Use a lower zoom, or a larger size."
            )
        return Frame(*shape, False, alpha, True, wanted.zoom or zoom or 1)
    icons = shape == own and (alpha or max(shape) <= _SMALL // 2)
    exact = not crop and (icons if wanted.fit == "auto" else wanted.fit == "exact")
    return Frame(*shape, crop, alpha, exact=exact)


def _traits(examples: Sequence[Example], count: int) -> list[_Traits]:
    """Those of so many pictures, chosen by name, less any that cannot be decoded."""
    drawn = sorted(range(len(examples)), key=lambda i: name_hash(f"frame/{examples[i].name}"))
    sources = [examples[index].source for index in sorted(drawn[:count])]
    results = decode_all(sources, _Unfitted(USUAL, USUAL, alpha=True))
    return [
        _traits_of(pixels)
        for pixels in track(results, "Looking at pictures", len(sources))
        if not isinstance(pixels, str)
    ]


def _traits_of(pixels: np.ndarray) -> _Traits:
    """Pixel art has few colours and no soft outline. With a hard outline, it may have more."""
    image, alpha = Image.fromarray(pixels), pixels[..., 3]
    transparent = bool((alpha < 250).mean() >= 0.01)  # which rounded corners are not
    hard = np.count_nonzero(np.bincount(alpha.ravel())) <= 4  # a shadow may be half clear
    few = image.getcolors(_MOST_COLOURS if transparent else _FEW_COLOURS) is not None
    block = block_size(pixels) if hard and few else 0
    return _Traits(Shape(*image.size), transparent, block)


def _canvas(dataset: Dataset, sample: list[_Traits], certain: bool) -> Shape | None:
    """The shape that holds the pictures pixel for pixel, if they are pixel art."""
    shapes = _sprite_shapes(sample, certain)
    if not shapes or len(shapes) < 0.75 * len(sample):
        return None
    if len(set(shapes)) > 1 and len(dataset.examples) > _SAMPLE:  # so look for the largest
        shapes += _sprite_shapes(_traits(dataset.examples, _SAMPLE_OF_SPRITES), certain)
    # A sheet or a map among its tiles must not make specks of them.
    most = 2 * np.quantile([max(shape) for shape in shapes], 0.9, method="lower")
    shapes = [shape for shape in shapes if max(shape) <= most]
    if len(set(shapes)) == 1 and min(shapes[0]) >= STEP:
        return shapes[0]
    longest = np.max(shapes, 0).tolist()
    return Shape(*(max(math.ceil(n / STEP) * STEP, SMALLEST) for n in longest))


def _sprite_shapes(sample: list[_Traits], certain: bool) -> list[Shape]:
    """Of the pixel art in `sample`, each at its size before it was enlarged."""
    art = [picture for picture in sample if picture.block or certain]
    blocks = [picture.block or 1 for picture in art]
    usual_block, shapes = max(blocks, key=blocks.count, default=1), []
    for (width, height), transparent, block in art:
        block = block if block > 1 else usual_block  # a plain picture does not show it
        # A large drawing in flat colours has hard edges too, but is no pixel art.
        most = LARGEST if certain else _LARGEST_SPRITE if transparent or block > 1 else _SMALL
        if max(width, height) <= most * block:
            shapes.append(Shape(-(-width // block), -(-height // block)))
    return shapes


def _shared_shape(sample: list[_Traits]) -> Shape | None:
    """The small size that nearly all the pictures have, if there is one."""
    shapes = [picture.shape for picture in sample]
    usual = max(shapes, key=shapes.count, default=Shape(0, 0))
    small = STEP <= min(usual) <= max(usual) <= _SMALL
    return usual if small and shapes.count(usual) >= 0.9 * len(shapes) else None


def _usual_proportions(sample: list[_Traits], side: float) -> Shape:
    shapes = [picture.shape for picture in sample] or [Shape(USUAL, USUAL)]
    slants = np.sort([math.log(width / height) for width, height in shapes])
    slant = slants[len(slants) // 4 : len(slants) - len(slants) // 4].mean()

    def misfit(shape: Shape) -> float:
        off = abs(math.log(shape.width / shape.height) - slant)
        return 3 * off + abs(2 * math.log(shape.side / side))

    sides = range(SMALLEST, LARGEST + 1, STEP)
    return min(map(Shape._make, product(sides, sides)), key=misfit)
