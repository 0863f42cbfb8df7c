"""Giving a subject a new colour, while it keeps its own light and texture.

The new colour of a pixel follows from its old one alone, so a lookup table does it at any size.
"""

from collections.abc import Callable, Sequence

import numpy as np
from PIL import Image
from PIL.ImageFilter import Color3DLUT
from torch import Tensor

from diptych.editing.matting import Box, Matte, part_of
from diptych.editing.photo import Photo
from diptych.io.oklab import from_oklab, to_oklab

_STEPS = 18  # on each axis of the table. They fall on whole levels
_SAMPLE = 2000
_LUMA = (0.299, 0.587, 0.114)
_MOST_KEPT, _MOST_DOUBTFUL, _MOST_GAIN = 0.3, 0.8, 1.8
_NOISE_FLOOR = 0.2  # below this lightness, differences are more and more a camera's noise


def painter(
    photo: Photo,
    matte: Matte,
    main: np.ndarray | None,
    parts: Sequence[tuple[np.ndarray, Tensor]],
    strength: float,
) -> Callable[[tuple[int, int], Image.Image, Box], Image.Image]:
    """What paints a strip of the photo, given the whole's size. Each of the `parts` is an Oklab
    colour with its mask, and the rest of the subject takes any `main` one."""

    def table(colour: np.ndarray, where: Tensor, keep_details: bool) -> Color3DLUT:
        places = np.flatnonzero(where >= 0.7 * where.max())
        colours = photo.colours.flatten(0, 1).numpy()[places[:: -(-len(places) // _SAMPLE)]]
        return _recolouring(colours, colour, strength, keep_details)

    rest, layers = matte.mask * photo.opacity, []
    for colour, part in parts:
        layers.append((table(colour, part, False), Image.fromarray((255 * part).byte().numpy())))
        rest = rest * (1 - part)
    whole = None if main is None else table(main, rest, True)

    def paint(size: tuple[int, int], strip: Image.Image, box: Box) -> Image.Image:
        painted = strip.copy() if whole is None else strip.filter(whole)
        for colours, mask in layers:
            painted.paste(strip.filter(colours), mask=part_of(mask, box, size))
        return painted

    return paint


def _recolouring(
    colours: np.ndarray, target: np.ndarray, strength: float, keep_details: bool
) -> Color3DLUT:
    """The table that takes a subject of these (N, 3) Oklab `colours` to the `target`.

    With `keep_details`, a small share in quite another colour, such as a print, stays as it is.
    """
    table = to_oklab(np.indices((_STEPS,) * 3).reshape(3, -1)[::-1].T * (255 // (_STEPS - 1)))
    change = np.full(len(table), float(strength))
    if keep_details:
        main = _main_colour(colours)
        apart = _apart(colours, main)
        # Where the other colour shades into the main one, keeping it would leave blotches.
        kept, doubtful = (apart >= 1).mean(), (np.abs(apart - 0.3) < 0.7).mean()
        if _MOST_DOUBTFUL * kept > doubtful and kept + doubtful < _MOST_KEPT:
            # A pixel between the two is a mix. Its share of the main colour changes, or a rim of
            # that would stay around the other.
            other = 0.85 * np.median(apart[apart >= 1])
            change *= np.interp(_apart(table, main), (-0.5, other), (1, 0))
            colours = colours[apart < 0.5]
    light, subject = (np.hypot(_lightness(each), _NOISE_FLOOR) for each in (table, colours))
    new = _shaded(_relit(light, subject, target[0]), target)
    return Color3DLUT(_STEPS, from_oklab(table + change[:, None] * (new - table)))


def _lightness(colours: np.ndarray) -> np.ndarray:
    """That of the grey with the same luma, which is where a photo's file keeps its fine detail."""
    greys = (255 * from_oklab(colours) @ _LUMA).round().astype(np.uint8)
    return to_oklab(greys[:, None].repeat(3, 1))[:, 0]


def _main_colour(colours: np.ndarray) -> np.ndarray:
    """The median of those that lie about the commonest."""
    tried = colours[:: -(-len(colours) // 64)]
    near = np.linalg.norm((tried[:, None] - colours) * (0.3, 1, 1), axis=2) < 0.05
    return np.median(colours[near[near.sum(1).argmax()]], 0)


def _apart(colours: np.ndarray, main: np.ndarray) -> np.ndarray:
    """Below 0 for a shade or a highlight of the `main` colour, and above 1 for another colour."""
    tints, chroma = colours[:, 1:], np.linalg.norm(main[1:])
    share = (tints @ main[1:] / (chroma**2 + 1e-6)).clip(0, 2)
    distance = np.linalg.norm(tints - share[:, None] * main[1:], axis=1)
    return (distance - 0.035 - 0.4 * chroma) / 0.03


def _relit(light: np.ndarray, subject: np.ndarray, wanted: float) -> np.ndarray:
    """`light`, moved so that the `subject` has the `wanted` lightness.

    Real shading scales with the lightness. The root of that scale is used, as the whole would
    make a dark subject's noise stand out, and flatten a pale one.
    """
    darkest, usual, lightest = np.quantile(subject, [0.03, 0.5, 0.95])
    # A subject with strong light and shade needs more room for them than black or white leaves.
    wanted = max(wanted, min(0.1 + 0.5 * (usual - darkest), 0.29))
    wanted = min(wanted, max(0.99 - 0.7 * (lightest - usual), 0.85))
    fitting = min((1 - wanted) / (lightest - usual + 1e-3), wanted / (usual - darkest + 1e-3))
    gain = np.clip(min(np.sqrt(wanted / (usual + 0.02)), 1.1 * fitting), 0.45, _MOST_GAIN)
    gap = gain * (light - usual)
    room = np.where(gap > 0, 1 - wanted, wanted) + 1e-3
    return wanted + gap / (1 + np.abs(gap / room) ** 3) ** (1 / 3)


def _shaded(light: np.ndarray, target: np.ndarray) -> np.ndarray:
    """The `target` at each lightness: its colour fades towards black, and towards white."""
    share = np.minimum(light / (target[0] + 1e-3), (1.001 - light).clip(0) / (1.001 - target[0]))
    return np.column_stack([light, share[:, None].clip(0, 1) ** 0.8 * target[1:]])
