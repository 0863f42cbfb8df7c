"""Writing results: a sheet, an atlas, an animation, or a folder of single pictures."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from diptych.data.frames import Frame
from diptych.inference.animations import save_animation
from diptych.inference.arguments import check_alike, check_whole
from diptych.inference.atlases import make_atlas
from diptych.inference.scaling import check_scale
from diptych.inference.sheets import Label, make_sheet
from diptych.inference.signatures import (
    is_own_index,
    is_own_picture,
    picture_signature,
    signed_index,
)
from diptych.io.files import atomic, write_json
from diptych.io.images import SUFFIXES
from diptych.runtime import limits
from diptych.runtime.errors import OccupiedError, UsageError

Written = tuple[Path, dict]
"""Where a picture went, and what it was drawn from."""

_INPUTS = ("style", "content", "like", "source", "target")
"""The keys of a picture's `info` that hold paths."""


def check_parents(out: Path) -> None:
    if file := next((parent for parent in out.parents if parent.is_file()), None):
        raise UsageError(f"Cannot write to {out}, because {file} is a file. Choose another name.")


def output_kind(out: Path) -> Literal["sheet", "animation", "folder"]:
    """What a path asks for, going by its ending."""
    check_parents(out)
    ending = out.suffix.lower()
    if ending in (".png", ".gif"):
        if out.is_dir():
            raise UsageError(f"{out} is a folder, but ends in {ending}. Choose another name.")
        return "sheet" if ending == ".png" else "animation"
    if out.is_file() or (ending in SUFFIXES and not out.is_dir()):
        raise UsageError(f"Cannot write to {out}. Give a .png, a .gif, or a folder.")
    return "folder"


class Output:
    """Where `count` pictures will go. It is checked before any work is spent on them.

    A `plain` sheet is the one picture itself, or an atlas with its `index` beside it.
    """

    def __init__(
        self,
        path: Path,
        count: int,
        inputs: Iterable[str] = (),
        force: bool = False,
        plain: bool = False,
    ) -> None:
        self.path, self.kind, self.count, self.plain = path, output_kind(path), count, plain
        atlas = plain and self.kind == "sheet" and count > 1
        self.index = path.with_suffix(".json") if atlas else None
        if self.kind != "folder" and count > limits.PICTURES_PER_SHEET:
            raise UsageError(
                f"That is {count:,} pictures, and the limit for one sheet or animation is "
                f"{limits.PICTURES_PER_SHEET:,}. Ask for fewer, or write them to a folder."
            )
        if self.index and self.index.is_dir():
            raise UsageError(
                f"The atlas needs {self.index}, which is a folder. Choose another name."
            )
        if not force:
            self._check_replaceable(inputs)

    def check_size(self, frame: Frame, scale: int) -> None:
        """Refuse pictures of that `frame` and `scale` that are too large, singly or in all."""
        check_scale(scale, frame)
        pixels = self.count * frame.width * frame.height * scale**2
        if self.kind != "folder" and pixels > limits.SHEET_PIXELS:
            raise UsageError(
                f"That is {pixels:,} pixels, and the limit for one sheet or animation is "
                f"{limits.SHEET_PIXELS:,}. Use a lower scale, or write the pictures to a folder."
            )

    def write(
        self,
        pictures: Iterable[Image.Image],
        frame: Frame,
        rows: Sequence[Label],
        columns: Sequence[Label],
        frame_seconds: float = 0.5,
    ) -> list[Written]:
        """Write a model's pictures. The labels are for a sheet, and the pace for an animation."""
        if self.kind == "folder":
            return list(_save_pictures(pictures, self.path))
        listed = list(pictures)
        if self.index:
            return self._write_atlas(listed, len(columns), self.index)
        if self.kind == "animation":
            save_animation(listed, self.path, frame_seconds, frame.pixel_art)
        else:
            sheet = listed[0].copy() if self.plain else make_sheet(listed, rows, columns, frame)
            save_sheet(sheet, self.path)
        return [(self.path, picture.info) for picture in listed]

    def _write_atlas(self, pictures: list[Image.Image], columns: int, to: Path) -> list[Written]:
        named = {_file_name(number, picture): picture for number, picture in enumerate(pictures)}
        atlas, index = make_atlas(named, columns, self.path.name)
        save_sheet(atlas, self.path)
        write_json(to, signed_index(index))
        return [(self.path, picture.info | {"frame": name}) for name, picture in named.items()]

    def _check_replaceable(self, inputs: Iterable[str]) -> None:
        """Refuse to write over any file that is not as Diptych left it."""
        if self.path.is_file():
            if any(Path(given).exists() and self.path.samefile(given) for given in inputs):
                raise OccupiedError(self.path, "is one of the input pictures")
            if not is_own_picture(self.path):
                raise OccupiedError(self.path, "is not marked as Diptych's")
        if self.index and self.index.exists() and not is_own_index(self.index, self.path):
            raise OccupiedError(self.index, "is not marked as Diptych's")


def save_results(
    pictures: list[Image.Image],
    frame: Frame,
    out: Path,
    plain: bool,
    columns: int | None,
    force: bool,
) -> None:
    """Write pictures that have no labels, in so many `columns`, or else in one row."""
    check_alike(pictures)
    columns = len(pictures) if columns is None else columns
    check_whole("columns", columns, 1)
    shape = -(-len(pictures) // columns), min(columns, len(pictures))
    rows, heads = ([Label()] * count for count in shape)
    Output(out, len(pictures), force=force, plain=plain).write(pictures, frame, rows, heads)


def save_sheet(sheet: Image.Image, path: Path) -> None:
    """Write a PNG that a later command may replace. If it replaces an atlas, the index goes too."""
    save_png(signed(sheet), path)
    if is_own_index(index := path.with_suffix(".json"), path):
        index.unlink()


def signed(picture: Image.Image) -> Image.Image:
    """The same picture, whose `info` now marks it as one that a later command may replace."""
    picture.info = picture.info | {"comment": picture_signature(picture)}
    return picture


def save_png(picture: Image.Image, path: Path, durable: bool = True) -> None:
    """Write a picture with its `info` as PNG text. Of a path, that has only the file's name."""
    notes = PngInfo()
    for key, value in picture.info.items():
        text = Path(value).name if key in _INPUTS else str(value)
        notes.add_text(str(key), text.encode(errors="replace").decode())
    with atomic(path, durable) as partial:
        picture.save(partial, "PNG", pnginfo=notes, compress_level=3)


def slug(text: str, longest: int) -> str:
    """The words of a text, for a file's name."""
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))[:longest].rstrip("-")


def _file_name(number: int, picture: Image.Image) -> str:
    return slug(f"{number:05d} {picture.info.get('prompt', '')}", 60) + ".png"


def _save_pictures(pictures: Iterable[Image.Image], folder: Path) -> Iterator[Written]:
    """Write numbered PNGs after those already in `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    taken = (re.match(r"(\d{5,9})[-.]", path.name) for path in folder.iterdir())
    numbers = itertools.count(max((int(match[1]) for match in taken if match), default=-1) + 1)
    for picture in pictures:
        for number in numbers:
            path = folder / _file_name(number, picture)
            if save_if_new(picture, path):
                yield path, picture.info
                break


def save_if_new(picture: Image.Image, path: Path) -> bool:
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
