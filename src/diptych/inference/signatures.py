"""The checksums by which Diptych knows its own results, as long as nobody has edited them."""

import json
import zlib
from pathlib import Path
from typing import Any

from PIL import Image

from diptych.io.images import PictureError, decode, png_text


def picture_signature(picture: Image.Image) -> str:
    """It covers all that can be seen, as editors keep a file's comment."""
    if picture.has_transparency_data:
        picture = picture.convert("RGBA")
        alpha = picture.getchannel("A")
        if any(alpha.histogram()[:255]):
            picture.paste(0, mask=alpha.point([255] + [0] * 255))
            return _signature(picture.tobytes())
    return _signature(picture.convert("RGB").tobytes())


def is_own_picture(path: Path) -> bool:
    if not (signature := png_text(path, "comment")).startswith("diptych"):
        return False
    try:
        return signature == picture_signature(decode(path, whole=True, alpha=True))
    except PictureError:
        return False


def signed_index(index: dict[str, Any]) -> dict[str, Any]:
    """An atlas's JSON, with a signature of all else in it."""
    meta = {key: value for key, value in index["meta"].items() if key != "comment"}
    signature = _signature(json.dumps(index | {"meta": meta}, sort_keys=True).encode())
    return index | {"meta": meta | {"comment": signature}}


def is_own_index(path: Path, atlas: Path) -> bool:
    try:
        index = json.loads(path.read_bytes())
        return index == signed_index(index) and index["meta"]["image"] == atlas.name
    except OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError:
        return False


def _signature(content: bytes) -> str:
    return f"diptych {zlib.crc32(content):08x}"
