"""Colour profiles. Networks see sRGB, which is also what a file without a profile means."""

import io
import struct
from functools import cache, lru_cache

import numpy as np
from PIL import Image, ImageCms

_MODES = {b"RGB ": "RGB", b"GRAY": "L", b"CMYK": "CMYK"}
"""Pillow's mode for each colour space in a profile's header."""

_HEIF_P3 = 12  # among the colour primaries of ITU-T H.273
_P3_PRIMARIES = {
    b"rXYZ": (0.51512, 0.24120, -0.00105),
    b"gXYZ": (0.29198, 0.69225, 0.04189),
    b"bXYZ": (0.15710, 0.06657, 0.78407),
}


def to_srgb(image: Image.Image) -> Image.Image:
    """The colours of an 8-bit picture as RGB, without its alpha or its metadata."""
    profile = image.info.get("icc_profile")
    if not profile and image.info.get("nclx_profile", {}).get("color_primaries") == _HEIF_P3:
        profile = display_p3()
    mode = {"1": "L", "L": "L", "LA": "L", "CMYK": "CMYK"}.get(image.mode, "RGB")
    if transform := profile and _transform(bytes(profile), mode):
        result = transform.apply(image if image.mode == mode else image.convert(mode))
    else:
        result = image.convert("RGB")
    result.info = {}
    return result


@cache
def display_p3() -> bytes:
    """The ICC profile of Display P3: sRGB with other primaries. A HEIC file may only name it."""
    profile = bytearray(_srgb().tobytes())
    for tag, primary in _P3_PRIMARIES.items():
        (start,) = struct.unpack_from(">I", profile, profile.index(tag, 128) + 4)
        struct.pack_into(">3i", profile, start + 8, *(round(65536 * part) for part in primary))
    return bytes(profile)


def _srgb() -> ImageCms.ImageCmsProfile:
    return ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))


@lru_cache(32)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is sRGB in all but rounding and, as in browsers, for one that is
    damaged or of another colour space than the pixels."""
    if _MODES.get(profile[16:20]) != mode:
        return None
    try:
        # Without its cache of the last pixel, threads can share a transform.
        transform = ImageCms.buildTransform(
            io.BytesIO(profile), _srgb(), mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except ImageCms.PyCMSError:
        return None
    levels = np.indices((6, 6, 6), np.uint8).reshape(3, 1, -1).transpose(1, 2, 0) * 51
    probe = Image.fromarray(levels).convert(mode)
    gap = np.asarray(transform.apply(probe), int) - np.asarray(probe.convert("RGB"))
    return transform if np.abs(gap).max() > 1 else None
