"""Writing a GIF."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from diptych.inference.signatures import picture_signature
from diptych.io.files import atomic

BLEND_FRAME_SECONDS = 0.12

_CLEAR = 255
"""The index of a GIF's one transparent colour."""


def save_animation(
    pictures: Sequence[Image.Image], path: Path, seconds: float, pixel_art: bool
) -> None:
    """A pixel that is more than half transparent is clear, and any other is opaque."""
    first, *rest = (_indexed(picture, pixel_art) for picture in pictures)
    with atomic(path) as partial:
        first.save(
            partial,
            "GIF",
            save_all=True,
            append_images=rest,
            duration=seconds * 1e3,
            loop=0,
            disposal=2 if first.has_transparency_data else 0,  # or a frame shows through the next
            comment=picture_signature(first),
        )


def _indexed(picture: Image.Image, pixel_art: bool) -> Image.Image:
    transparent, rgb = picture.mode == "RGBA", picture.convert("RGB")
    colours = _CLEAR if transparent else 256
    if pixel_art:  # this palette keeps few colours exactly, and is not dithered
        indexed = rgb.quantize(colours, Image.Quantize.MAXCOVERAGE)
    else:  # this one is found six times as fast
        indexed = rgb.quantize(palette=rgb.quantize(colours, Image.Quantize.FASTOCTREE))
    if transparent:
        indexed.putpalette(bytes(indexed.getpalette() or ()).ljust(768, b"\0"))
        indexed.paste(_CLEAR, mask=picture.getchannel("A").point([255] * 128 + [0] * 128))
        indexed.info["transparency"] = _CLEAR
    return indexed
