"""Ways to bring an RGB or RGBA picture to another shape."""

import math
from itertools import pairwise

import numpy as np
from PIL import Image

from diptych.config.sizes import Shape
from diptych.io.images import resize

_UNNOTICED = 1.08
"""Up to this ratio of two shapes, a picture is stretched evenly."""

_LINES, _ALIKE, _THINNEST = 32, 24, 3
"""Margins are looked for among so many lines, which may differ by so many levels."""

_MOST_SQUEEZE, _MOST_STRETCH = 4, 6
"""Of a margin."""

_GROUND_SHARE, _KEY_COLOUR = 0.2, (255, 0, 255)

_LEAST_EDGES = 14
"""Fewer may lie on a grid by chance."""


def centre_crop(image: Image.Image, shape: Shape) -> Image.Image:
    """The largest part about the centre that has the proportions of `shape`."""
    width = max(min(image.width, image.height * shape.width // shape.height), 1)
    height = max(min(image.height, image.width * shape.height // shape.width), 1)
    left, top = (image.width - width) // 2, (image.height - height) // 2
    return image.crop((left, top, left + width, top + height))


def fit_whole(image: Image.Image, shape: Shape) -> Image.Image:
    """All of the picture, with no bars, and with its subject as little stretched as can be.

    A cut-out gets a clear border. In any other picture the plain margins are squeezed and
    stretched first, and only what they cannot take up is spread over the whole.
    """
    excess = image.width * shape.height / (image.height * shape.width)
    if _is_cut_out(image):
        size = shape.width * min(excess, 1), shape.height / max(excess, 1)
        return _centred(resize(image, Shape(*(max(round(n), 1) for n in size))), shape, (0,) * 4)
    if 1 / _UNNOTICED < excess < _UNNOTICED:
        return resize(image, shape)
    if excess < 1:
        turn = Image.Transpose.TRANSPOSE
        return fit_whole(image.transpose(turn), Shape(*reversed(shape))).transpose(turn)

    small = np.asarray(image.resize((_LINES, _LINES), Image.Resampling.BOX), np.int16)
    columns, rows = _thirds(small.swapaxes(0, 1)), _thirds(small)
    narrower = _with_length(columns, 1 / excess)
    if _has_plain_ends(image, small):  # its outermost rows can be repeated at will
        rows = np.array([1, image.height - 2, 1]) / image.height
        ends = max(excess * narrower.sum() - rows[1], 2 * rows[0]) / 2
        taller = np.array([ends, rows[1], ends])
    else:
        taller = _with_length(rows, excess * narrower.sum())
    fitted = Image.new(image.mode, shape)
    for top, bottom, y, y_end in _spans(rows, image.height, taller, shape.height):
        for left, right, x, x_end in _spans(columns, image.width, narrower, shape.width):
            box = (left, top, right, bottom)
            fitted.paste(
                image.resize((x_end - x, y_end - y), Image.Resampling.BICUBIC, box), (x, y)
            )
    return fitted


def fit_sprite(image: Image.Image, shape: Shape, zoom: int) -> Image.Image:
    """Pixel art, pixel for pixel and `zoom` times as large, in the middle of `shape`.

    Art that was saved enlarged is reduced first. What is still too large loses rows and columns,
    so that no new colour comes about.
    """
    if image.size == shape:
        return image
    block = block_size(np.asarray(image))
    scale = min(zoom / block, shape.width / image.width, shape.height / image.height)
    width, height = (max(round(length * scale), 1) for length in image.size)
    image = image.resize((width, height), Image.Resampling.NEAREST)
    ground = (0,) * 4 if image.mode == "RGBA" else _plain_ground(np.asarray(image))
    if ground is None:  # a tile, which a border would spoil
        return image.resize(shape, Image.Resampling.NEAREST)
    return _centred(image, shape, ground)


def block_size(pixels: np.ndarray) -> int:
    """How many times a picture has been enlarged by whole pixels, if it has the detail to tell."""
    rows = np.flatnonzero((pixels[1:] != pixels[:-1]).any((1, 2)))
    columns = np.flatnonzero((pixels[:, 1:] != pixels[:, :-1]).any((0, 2)))
    edges = np.concatenate([rows, columns]) + 1
    return math.gcd(*pixels.shape[:2], *edges.tolist()) if len(edges) >= _LEAST_EDGES else 1


def _is_cut_out(image: Image.Image) -> bool:
    return image.mode == "RGBA" and image.getchannel("A").histogram()[0] > 0


def _has_plain_ends(image: Image.Image, small: np.ndarray) -> bool:
    """Whether the first and last rows are of one colour, which is the ground and not a frame."""
    ends = np.array(
        [np.asarray(image.crop((0, y, image.width, y + 1)))[0] for y in (0, image.height - 1)], int
    )
    plain = image.height > 2 and np.ptp(ends, (0, 1)).max() <= _ALIKE / 2
    return bool(plain and (np.abs(small - ends[0, 0]).max(2) <= _ALIKE).mean() >= _GROUND_SHARE)


def _plain_ground(pixels: np.ndarray) -> tuple[int, ...] | None:
    """The colour of the corners, if they share one that fills a fifth of the picture. Magenta,
    which stands for clear in older games, need only show."""
    if (pixels == _KEY_COLOUR).all(2).any():
        return _KEY_COLOUR
    same = (pixels == pixels[0, 0]).all(2)
    plain = same[[0, -1]][:, [0, -1]].sum() >= 3 and same.mean() >= _GROUND_SHARE
    return tuple(pixels[0, 0].tolist()) if plain else None


def _centred(image: Image.Image, shape: Shape, ground: tuple[int, ...]) -> Image.Image:
    canvas = Image.new(image.mode, shape, ground)
    canvas.paste(image, ((shape.width - image.width) // 2, (shape.height - image.height) // 2))
    return canvas


def _thirds(lines: np.ndarray) -> np.ndarray:
    """The shares of the first margin, the middle and the last margin. A margin is a run of lines
    that look like the outermost, less the last, in which the subject may begin."""

    def margin(lines: np.ndarray) -> float:
        unlike = np.abs(lines - lines[0]).max((1, 2)) > _ALIKE
        run = int(unlike.argmax())
        return (run - 1) / _LINES if run >= _THINNEST else 0

    first, last = margin(lines), margin(lines[::-1])
    return np.array([first, 1 - first - last, last] if first + last < 1 else [0, 1, 0], float)


def _with_length(thirds: np.ndarray, length: float) -> np.ndarray:
    """`thirds`, with the margins changed so that the sum comes as near to `length` as it may."""
    factor = (length - thirds[1]) / max(thirds[0] + thirds[2], 1e-9)
    factor = min(max(factor, 1 / _MOST_SQUEEZE), _MOST_STRETCH)
    return thirds * [factor, 1, factor]


def _spans(
    before: np.ndarray, length: int, after: np.ndarray, new_length: int
) -> list[tuple[float, float, int, int]]:
    """Where each third starts and ends in the picture, and in the result. None is left out."""
    counts = np.ceil(after / after.sum() * new_length).astype(int)
    counts[counts.argmax()] += new_length - counts.sum()
    old = pairwise([0, *np.minimum(before.cumsum() * length, length).tolist()])
    new = pairwise([0, *counts.cumsum().tolist()])
    return [(*source, *target) for source, target, n in zip(old, new, counts, strict=True) if n]
