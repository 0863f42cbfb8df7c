"""Picture files, in any form that people have them, as plain upright RGB."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from diptych.errors import DataError
from diptych.limits import PICTURE_PIXELS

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

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

_TOO_LARGE = f"more than the limit of {PICTURE_PIXELS:,} pixels; scale it down"


class PictureError(DataError):
    """One picture cannot be used. The message gives the reason, and the caller adds the name."""


def read_square(picture: PictureLike, size: int, rough: bool = False) -> np.ndarray:
    """The whole centre square of a picture, as uint8 (size, size, 3).

    A file gives just what its PIL image does, unless a `rough` reading will do.
    """
    if not isinstance(picture, str | os.PathLike | Image.Image):
        raise DataError(f"A picture must be a path or a PIL image, not {type(picture).__name__}.")
    try:
        if isinstance(picture, Image.Image):
            with _explained():
                _check_size(picture)
                image = _plain(picture)
        else:
            image = decode(picture, 2 * size if rough else None)
    except PictureError as error:
        name = getattr(picture, "filename", "") if isinstance(picture, Image.Image) else picture
        raise DataError(f"Cannot use {name or 'the PIL image'} as a picture: {error}.") from error
    return np.array(resize(centre_square(image), size))


def decode(file: str | os.PathLike[str] | IO[bytes], at_least: int | None = None) -> Image.Image:
    """Decode a picture to upright RGB, on white where it is transparent.

    With `at_least`, a large JPEG is decoded at a fraction of its size, which is several times
    faster, and keeps that many pixels on its shorter side.
    """
    with _explained(), Image.open(file, formats=_formats()) as image:
        _check_size(image)
        if at_least and image.format in ("JPEG", "MPO"):
            image.draft(None, (at_least, at_least))
        return _plain(image)


def is_picture(path: str) -> bool:
    """Whether a file starts like a picture. It may still be damaged, or too large."""
    try:
        with _explained(), Image.open(path, formats=_formats()):
            return True
    except PictureError as error:
        return not isinstance(error.__cause__, UnidentifiedImageError)


def png_text(path: str | Path, key: str) -> str:
    """The text that a file carries ahead of its pixels under `key`, or ""."""
    try:
        with _explained(), Image.open(path, formats=_formats()) as image:
            text = image.info.get(key, "")
            return text.decode("latin-1") if isinstance(text, bytes) else str(text)
    except PictureError:
        return ""


def centre_square(image: Image.Image) -> Image.Image:
    """The largest square about the centre."""
    width, height = image.size
    side = min(width, height)
    left, top = (width - side) // 2, (height - side) // 2
    return image if width == height else image.crop((left, top, left + side, top + side))


def resize(image: Image.Image, side: int) -> Image.Image:
    """An antialiased bicubic resize to side × side, which leaves that very size untouched."""
    return image.resize((side, side), Image.Resampling.BICUBIC)


@cache
def _formats() -> tuple[str, ...]:
    """Set Pillow up, on first use, and return the formats that it may try."""
    import pillow_heif

    pillow_heif.register_heif_opener()
    Image.init()
    if Image.MAX_IMAGE_PIXELS is not None:  # Pillow's own limit refuses 200-megapixel phones
        Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, PICTURE_PIXELS)
    warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
    return tuple(name for name in _FORMATS if name in Image.OPEN)


@contextmanager
def _explained() -> Iterator[None]:
    """Turn whatever opening or decoding raises into a reason and a next step."""
    try:
        yield
    except PictureError, MemoryError:
        raise
    except Image.DecompressionBombError as error:
        raise PictureError(_TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise PictureError("not a picture; use a JPEG, PNG, WebP, TIFF or HEIC file") from error
    except Exception as error:  # decoders raise a dozen kinds of error on damaged files
        if isinstance(error, OSError) and error.filename:
            raise PictureError(f"{str(error.strerror).lower()}; check the path") from error
        raise PictureError(f"damaged ({str(error).strip()}); save or copy it again") from error


def _check_size(image: Image.Image) -> None:
    width, height = image.size
    if width * height > PICTURE_PIXELS:
        raise PictureError(f"{width} x {height} is {_TOO_LARGE}")
    if not width * height:
        raise PictureError("it has no pixels; use another")


def _plain(image: Image.Image) -> Image.Image:
    """`image` as upright RGB. The original is left as it is."""
    image.load()
    turn = _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    if image.mode.startswith(("I", "F")):
        image = _eight_bit(image)
    if image.has_transparency_data:
        layer = image.convert("RGBA")
        image = Image.new("RGB", layer.size, "white")
        image.paste(layer, mask=layer)
    elif image.mode != "RGB":
        image = image.convert("RGB")
    return image if turn is None else image.transpose(turn)


def _eight_bit(image: Image.Image) -> Image.Image:
    """Scale deep grey to 8 bits, where Pillow's own conversion would clip it to white."""
    values = np.nan_to_num(np.asarray(image, dtype=np.float32))
    if image.mode.startswith("I;16"):
        white = 65535
    else:  # 32-bit files do not say what white is: take the first usual range that fits
        peak = float(values.max())
        white = next((top for top in (1, 255, 65535) if peak <= top), int(peak))
    return Image.fromarray((values * (255 / white)).round().clip(0, 255).astype(np.uint8))
