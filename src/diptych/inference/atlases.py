"""Pictures side by side with no gaps, and their index in TexturePacker's JSON hash format."""

import math
from typing import Any

from PIL import Image

from diptych.version import __version__

_TEXTURE_SIDE = 4096
"""What nearly every graphics card takes."""

_NOTES = {"prompt": str, "seed": int}


def make_atlas(
    pictures: dict[str, Image.Image], columns: int, file_name: str
) -> tuple[Image.Image, dict[str, Any]]:
    """The atlas of `pictures`, which are by name, and its index. It has so many `columns`, unless
    that would make too long a texture. Then it is as near to square as can be."""
    first, count = next(iter(pictures.values())), len(pictures)
    width, height = first.size
    if max(columns * width, math.ceil(count / columns) * height) > _TEXTURE_SIDE:
        columns = math.ceil(math.sqrt(count * height / width))
    columns = min(columns, count)
    atlas = Image.new(first.mode, (columns * width, math.ceil(count / columns) * height))
    frames, size = {}, {"w": width, "h": height}
    for number, (name, picture) in enumerate(pictures.items()):
        x, y = number % columns * width, number // columns * height
        atlas.paste(picture, (x, y))
        frames[name] = {
            "frame": {"x": x, "y": y} | size,
            "rotated": False,
            "trimmed": False,
            "spriteSourceSize": {"x": 0, "y": 0} | size,
            "sourceSize": size,
        } | {k: kind(picture.info[k]) for k, kind in _NOTES.items() if k in picture.info}
    meta = {
        "app": "diptych",
        "version": __version__,
        "image": file_name,
        "format": "RGBA8888" if atlas.mode == "RGBA" else "RGB888",
        "size": {"w": atlas.width, "h": atlas.height},
        "scale": "1",  # engines would shrink the frames by any other
    }
    return atlas, {"frames": frames, "meta": meta}
