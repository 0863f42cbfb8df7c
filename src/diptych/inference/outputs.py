"""Writing results: a sheet, an animation, or a folder of single pictures."""

import itertools
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from diptych.inference.sheets import Label, make_sheet
from diptych.io.files import atomic
from diptych.io.images import SUFFIXES, PictureError, decode, png_text
from diptych.runtime import limits
from diptych.runtime.errors import OccupiedError, UsageError

Written = tuple[Path, dict]
"""Where a picture went, and what it was drawn from."""

BLEND_FRAME_SECONDS = 0.12

_INPUTS = ("style", "content", "source", "target")
"""The keys of a picture's `info` that hold paths."""


def output_kind(out: Path) -> Literal["sheet", "animation", "folder"]:
    """What a path asks for, going by its ending."""
    if file := next((parent for parent in out.parents if parent.is_file()), None):
        raise UsageError(f"Cannot write to {out}, because {file} is a file. Choose another name.")
    ending = out.suffix.lower()
    if ending in (".png", ".gif"):
        if out.is_dir():
            raise UsageError(f"{out} is a folder, but ends in {ending}. Choose another name.")
        return "sheet" if ending == ".png" else "animation"
    if out.is_file() or (ending in SUFFIXES and not out.is_dir()):
        raise UsageError(f"Cannot write to {out}. Give a .png, a .gif, or a folder.")
    return "folder"


def _check_replaceable(out: Path, inputs: Iterable[str]) -> None:
    """Refuse to write over any file but a sheet or an animation that is as Diptych left it."""
    if any(Path(given).exists() and out.samefile(given) for given in inputs):
        raise OccupiedError(out, "is one of the input pictures")
    signature = png_text(out, "comment")
    try:
        if signature.startswith("diptych") and signature == _signature(decode(out, whole=True)):
            return
    except PictureError:
        pass
    raise OccupiedError(out, "is not marked as Diptych's")


def _signature(picture: Image.Image) -> str:
    """It covers the pixels, as editors keep a file's comment."""
    return f"diptych {zlib.crc32(picture.convert('RGB').tobytes()):08x}"


class Output:
    """Where `count` pictures will go. It is checked before any work is spent on them."""

    def __init__(
        self, path: Path, count: int, inputs: Iterable[str] = (), force: bool = False
    ) -> None:
        self.path, self.kind = path, output_kind(path)
        if self.kind != "folder" and count > limits.PICTURES_PER_SHEET:
            raise UsageError(
                f"That is {count:,} pictures, and the limit for one sheet or animation is "
                f"{limits.PICTURES_PER_SHEET:,}. Ask for fewer, or write them to a folder."
            )
        if path.is_file() and not force:
            _check_replaceable(path, inputs)

    def write(
        self,
        pictures: Iterable[Image.Image],
        rows: Sequence[Label],
        columns: Sequence[Label],
        frame_seconds: float = 0.5,
    ) -> list[Written]:
        """Write the pictures. The labels are for a sheet, and the pace is for an animation."""
        if self.kind == "folder":
            return list(_save_pictures(pictures, self.path))
        listed = list(pictures)
        if self.kind == "sheet":
            save_sheet(make_sheet(listed, rows, columns), self.path)
        else:
            save_animation(listed, self.path, frame_seconds)
        return [(self.path, picture.info) for picture in listed]


def save_sheet(sheet: Image.Image, path: Path) -> None:
    """Write a PNG that a later command may replace."""
    sheet.info["comment"] = _signature(sheet)
    save_png(sheet, path)


def save_png(picture: Image.Image, path: Path, durable: bool = True) -> None:
    """Write a picture with its `info` as PNG text. Of a path, that has only the file's name."""
    notes = PngInfo()
    for key, value in picture.info.items():
        text = Path(value).name if key in _INPUTS else str(value)
        notes.add_text(str(key), text.encode(errors="replace").decode())
    with atomic(path, durable) as partial:
        picture.save(partial, "PNG", pnginfo=notes, compress_level=3)


def save_animation(frames: Sequence[Image.Image], path: Path, seconds: float) -> None:
    # Pillow's default palette takes six times as long to find, and is not dithered.
    first, *rest = (
        f.quantize(palette=f.quantize(method=Image.Quantize.FASTOCTREE)) for f in frames
    )
    with atomic(path) as partial:
        first.save(
            partial,
            "GIF",
            save_all=True,
            append_images=rest,
            duration=seconds * 1e3,
            loop=0,
            comment=_signature(first),
        )


def _save_pictures(pictures: Iterable[Image.Image], folder: Path) -> Iterator[Written]:
    """Write numbered PNGs after those already in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    taken = (re.match(r"(\d{5,9})[-.]", path.name) for path in folder.iterdir())
    numbers = itertools.count(max((int(match[1]) for match in taken if match), default=-1) + 1)
    for picture in pictures:
        words = re.findall(r"[a-z0-9]+", str(picture.info.get("prompt", "")).lower())
        for number in numbers:
            path = folder / ("-".join([f"{number:05d}", *words])[:60].rstrip("-") + ".png")
            if _save_if_new(picture, path):
                yield path, picture.info
                break


def _save_if_new(picture: Image.Image, path: Path) -> bool:
    claim = path.with_name(f".{path.name}.claim")  # against a command that runs alongside
    try:
        claim.touch(exist_ok=False)
    except FileExistsError:
        return False
    try:
        if new := not path.exists():
            save_png(picture, path, durable=False)
    finally:
        claim.unlink()
    return new
