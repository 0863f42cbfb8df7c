"""Picture files, in any form that people have them, as plain upright sRGB."""

import math
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import cache
from itertools import product
from pathlib import Path
from typing import IO

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from diptych.io.colour import to_srgb
from diptych.runtime.errors import DataError
from diptych.runtime.limits import PICTURE_PIXELS, PICTURE_SIDE

PictureLike = str | os.PathLike[str] | Image.Image

# Pillow knows more, among them EPS, which it would hand to an interpreter.
_FORMATS = {
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif"),
    "PNG": (".png",),
    "WEBP": (".webp",),
    "TIFF": (".tif", ".tiff"),
    "AVIF": (".avif",),
    "HEIF": (".heic", ".heif"),
    "BMP": (".bmp",),
    "GIF": (".gif",),
    "PPM": (".ppm", ".pgm"),
}

SUFFIXES = tuple(suffix for suffixes in _FORMATS.values() for suffix in suffixes)
"""The endings that mark a file as a picture. Its content alone decides how it is decoded."""

_COPIES = {"TIFF": 2, "HEIF": 2, "AVIF": 2, "WEBP": 3, "progressive JPEG": 3}
"""How many copies of the whole picture these decoders hold. Their limits are that much lower."""

_LARGE = 32_000_000
"""Pictures with more pixels are decoded one at a time, and reduced at once."""

_ONE_LARGE = threading.Lock()
_ORIENTATION = ExifTags.Base.Orientation


class PictureError(DataError):
    """One picture cannot be used. The message gives the reason, and the caller adds the name."""


def read(
    picture: PictureLike, at_least: int | None = None, *, alpha: bool = False, whole: bool = False
) -> Image.Image:
    """`decode`, of a path or a PIL image that a user gave. An error names the picture."""
    if not isinstance(picture, str | os.PathLike | Image.Image):
        raise DataError(f"A picture must be a path or a PIL image, not {type(picture).__name__}.")
    try:
        if not isinstance(picture, Image.Image):
            return decode(picture, at_least, whole=whole, alpha=alpha)
        with _explained():
            _check_size(picture)
            return _plain(picture, whole, alpha)
    except PictureError as error:
        name = getattr(picture, "filename", "") if isinstance(picture, Image.Image) else picture
        raise DataError(f"Cannot use {name or 'the PIL image'} as a picture: {error}.") from error


def decode(
    file: str | os.PathLike[str] | IO[bytes],
    at_least: int | None = None,
    *,
    whole: bool = False,
    alpha: bool = False,
) -> Image.Image:
    """Decode a picture to upright sRGB, with no metadata left.

    One with transparency is put on white, or with `alpha` is RGBA, and black where it is clear.

    With `at_least`, a large JPEG is decoded at a fraction of its size, which is several times
    faster, and keeps that many pixels on its shorter side. A picture that is still very large is
    reduced, unless it is needed `whole`.
    """
    with _explained(), Image.open(file, formats=_formats()) as image:
        _check_size(image)
        if at_least and image.format in ("JPEG", "MPO"):
            image.draft(None, (at_least, at_least))
        with _ONE_LARGE if _is_large(image) else nullcontext(), closing(image):
            return _plain(image, whole, alpha)


def is_picture(path: str) -> bool:
    """Whether a file starts like a picture. It may still be damaged, or too large."""
    try:
        with _explained(), Image.open(path, formats=_formats()):
            return True
    except PictureError as error:
        return not isinstance(error.__cause__, UnidentifiedImageError)


def is_plain(path: str) -> bool:
    """Whether a picture file is of an ordinary size, and has no colour profile and no EXIF."""
    with _explained(), Image.open(path, formats=_formats()) as image:
        metadata = image.info.keys() & {"icc_profile", "exif", "nclx_profile"}
        return not _is_large(image) and not metadata


def png_text(path: str | Path, key: str) -> str:
    """The text that a file carries ahead of its pixels under `key`, or ""."""
    return png_texts(path).get(key, "")


def png_texts(path: str | Path) -> dict[str, str]:
    """All those texts, by key."""
    try:
        with _explained(), Image.open(path, formats=_formats()) as image:
            return {
                str(key): text.decode("latin-1") if isinstance(text, bytes) else str(text)
                for key, text in image.info.items()
            }
    except PictureError:
        return {}


def resize(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """An antialiased bicubic resize, which leaves a picture of that very size untouched."""
    return image.resize(size, Image.Resampling.BICUBIC)


def on_white(pixels: np.ndarray) -> np.ndarray:
    """uint8 (..., 3 or 4) as RGB."""
    if pixels.shape[-1] == 3:
        return pixels
    shade = (255 - pixels[..., :3]) * (pixels[..., 3:] / np.float32(255))
    return 255 - shade.round().astype(np.uint8)


@cache
def _formats() -> tuple[str, ...]:
    """Set Pillow up, on first use, and return the formats that it may try."""
    import pillow_heif

    pillow_heif.register_heif_opener()
    Image.init()
    # Blocks of this size go back to the system. Smaller ones stay with each thread that used them.
    Image.core.set_block_size(64 * 2**20)
    if Image.MAX_IMAGE_PIXELS is not None:  # Pillow's own limit refuses 200-megapixel phones
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, PICTURE_PIXELS)
    warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
    warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")  # on damaged EXIF
    return tuple(name for name in _FORMATS if name in Image.OPEN)


@contextmanager
def _explained() -> Iterator[None]:
    """Turn whatever opening or decoding raises into a reason and a next step."""
    try:
        yield
    except PictureError, MemoryError:
        raise
    except Image.DecompressionBombError as error:
        raise PictureError(_too_large(PICTURE_PIXELS)) from error
    except UnidentifiedImageError as error:
        raise PictureError("not a picture; use a JPEG, PNG, WebP, TIFF or HEIC file") from error
    except Exception as error:  # decoders raise a dozen kinds of error on damaged files
        if isinstance(error, OSError) and error.filename:
            raise PictureError(f"{str(error.strerror).lower()}; check the path") from error
        raise PictureError(f"damaged ({str(error).strip()}); save or copy it again") from error


def _check_size(image: Image.Image) -> None:
    width, height = image.size
    kind = "progressive JPEG" if image.info.get("progressive") else image.format or ""
    most = PICTURE_PIXELS // _COPIES.get(kind, 1)
    if width * height > most:
        of_kind = f" for {kind}" * (kind in _COPIES)
        raise PictureError(f"{width} x {height} is {_too_large(most, of_kind)}")
    if max(width, height) > PICTURE_SIDE:
        raise PictureError(f"{width} x {height} is {_too_large(PICTURE_SIDE, ' on a side')}")
    if not width * height:
        raise PictureError("it has no pixels; use another")


def _too_large(most: int, of_what: str = "") -> str:
    return f"more than the limit of {most:,} pixels{of_what}; scale it down"


def _plain(image: Image.Image, whole: bool, alpha: bool) -> Image.Image:
    """`image` as upright sRGB. The original is left as it is."""
    image.load()
    white = _white_level(image)
    if whole or not _is_large(image):
        flat = _flat(image, white, alpha)
    else:  # tile by tile, so that there is no second copy at full size
        factor = math.ceil(math.sqrt(2 * image.width * image.height / _LARGE))
        mode = "RGBA" if alpha and image.has_transparency_data else "RGB"
        flat = Image.new(mode, (-(-image.width // factor), -(-image.height // factor)))
        for x, y, tile in _tiles(image, 256 * factor):
            flat.paste(_flat(tile, white, alpha).reduce(factor), (x // factor, y // factor))
    with suppress(Exception):  # damaged EXIF raises many kinds of error, but the pixels are sound
        if (orientation := image.getexif().get(_ORIENTATION)) in range(2, 9):
            flat.getexif()[_ORIENTATION] = orientation
    ImageOps.exif_transpose(flat, in_place=True)
    return flat


def _is_large(image: Image.Image) -> bool:
    return image.width * image.height > _LARGE


def _tiles(image: Image.Image, side: int) -> Iterator[tuple[int, int, Image.Image]]:
    """The left, the top and the pixels of each tile."""
    width, height = image.size
    for y, x in product(range(0, height, side), range(0, width, side)):
        yield x, y, image.crop((x, y, min(x + side, width), min(y + side, height)))


def _flat(image: Image.Image, white: int | None, alpha: bool) -> Image.Image:
    """As 8-bit sRGB, with or without its `alpha`."""
    if white:  # Pillow's own conversion would clip deep grey
        levels = (_levels(image) * (255 / white)).round().clip(0, 255).astype(np.uint8)
        profile, image = image.info.get("icc_profile"), Image.fromarray(levels)
        image.info["icc_profile"] = profile
    if not image.has_transparency_data:
        return to_srgb(image)
    layer = image.convert("LA" if image.mode in ("L", "LA") else "RGBA")
    flat, cover = Image.new("RGB", layer.size, "black" if alpha else "white"), layer.getchannel("A")
    flat.paste(to_srgb(layer), mask=cover.point([0] + [255] * 255) if alpha else cover)
    if alpha:
        flat.putalpha(cover)
    return flat


def _white_level(image: Image.Image) -> int | None:
    """The level of white in deep grey, or None for a picture of 8 bits."""
    if not image.mode.startswith(("I", "F")):
        return None
    if image.mode.startswith("I;16"):
        return 65535
    # 32-bit files do not say what white is: take the first usual range that fits.
    peak = max(float(_levels(tile).max()) for *_, tile in _tiles(image, 2048))
    return next((top for top in (1, 255, 65535) if peak <= top), int(peak))


def _levels(image: Image.Image) -> np.ndarray:
    return np.nan_to_num(np.asarray(image, dtype=np.float32))
