"""Pictures laid out on one labelled sheet."""

import importlib.util
import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from diptych.data import Frame, Prepared
from diptych.inference.positions import Place
from diptych.inference.scaling import enlarged
from diptych.io.images import PictureLike

_PAPER, _INK = "white", (40, 40, 40)
_CHECK, _CHECK_GREYS = 8, (228, 196)  # no white, so that pale parts show
_SHOWN_OF_DATA = 12
_LEAST_SIDE = 128
"""Of a square that has the area of the smallest cell."""

_GAP, _MARGIN, _LINE, _TEXT_WIDTH = 4, 12, 18, 200


@dataclass(frozen=True)
class Label:
    """What heads a row or a column: words, a picture, or both."""

    text: str = ""
    picture: PictureLike | None = None


def text_label(text: object) -> Label:
    """The label of a caption, which may be a precomputed embedding."""
    return Label(text if isinstance(text, str) else "precomputed embedding")


def file_label(path: str) -> Label:
    """A picture under its name."""
    return Label(Path(path).stem, path)


def placed_label(row: Label, places: Sequence[Place]) -> Label:
    """The label of a `row` whose subjects are at `places`, which may have prompts of their own."""
    texts = dict.fromkeys(place.prompt or row.text for place in places)
    return replace(row, text="; ".join(texts)) if places else row


def sample_labels(styles: Sequence[str], n: int, seed: int) -> list[Label]:
    """The columns of what `generate` draws."""
    seeds = [f"seed {seed + sample}" for sample in range(n)]
    if not styles:
        return [Label(name) for name in seeds]
    return [
        Label(f"{name}, {Path(p).stem}", p) if n > 1 else file_label(p)
        for p in styles
        for name in seeds
    ]


def blend_labels(code: str, source: PictureLike, target: PictureLike, steps: int) -> list[Label]:
    """The labels along which a `code` moves from one picture's to another's."""
    between = [Label(f"{code} {step / (steps - 1):.0%}") for step in range(1, steps - 1)]
    return [Label(f"source {code}", source), *between, Label(f"target {code}", target)]


def make_sheet(
    pictures: Sequence[Image.Image],
    rows: Sequence[Label],
    columns: Sequence[Label],
    frame: Frame | None = None,
) -> Image.Image:
    """Lay out `pictures` row by row. Small ones are enlarged. Given their model's `frame`, that is
    by whole pixels for pixel art, and a label's picture is shown as the model reads it."""
    first = pictures[0]
    factor = max(_LEAST_SIDE / math.sqrt(first.width * first.height), 1)
    factor = math.ceil(factor) if frame and frame.pixel_art else factor
    width, height = cell = round(first.width * factor), round(first.height * factor)
    frame = frame or Frame(*cell, alpha=first.mode == "RGBA")
    across, down = width + _GAP, height + _GAP
    words_left = _TEXT_WIDTH * any(label.text for label in rows)
    words_top = (_LINE + _GAP) * any(label.text for label in columns)
    left = _MARGIN + words_left + (across + _MARGIN) * any(label.picture for label in rows)
    top = _MARGIN + words_top + (down + _MARGIN) * any(label.picture for label in columns)
    size = (left + len(columns) * across - _GAP + _MARGIN, top + len(rows) * down - _GAP + _MARGIN)
    sheet = Image.new("RGB", size, _PAPER)
    pen = ImageDraw.Draw(sheet)

    heads: dict[int, Image.Image] = {}

    def paste(picture: PictureLike | None, x: int, y: int) -> None:
        """Pictures that head several columns are read once."""
        if picture:
            if id(picture) not in heads:
                read = Image.fromarray(frame.read(picture, rough=True))
                heads[id(picture)] = _shown(read, cell, frame)
            sheet.paste(heads[id(picture)], (x, y))

    for index, label in enumerate(columns):
        x = left + index * across
        pen.text((x + width // 2, _MARGIN), _fit(label.text, width, 1), _INK, _font(), "ma")
        paste(label.picture, x, _MARGIN + words_top)
    for index, label in enumerate(rows):
        y = top + index * down
        words = _fit(label.text, _TEXT_WIDTH - _MARGIN, max(height // _LINE, 1))
        pen.text((_MARGIN, y + height // 2), words, _INK, _font(), "lm")
        paste(label.picture, _MARGIN + words_left, y)
    for index, picture in enumerate(pictures):
        row, column = divmod(index, len(columns))
        sheet.paste(_shown(picture, cell, frame), (left + column * across, top + row * down))
    return sheet


def data_sheet(data: Prepared) -> Image.Image:
    """A few pictures from all over a set, as training has them, beside a caption each."""
    picks = slice(None, None, -(-len(data.examples) // _SHOWN_OF_DATA))
    labels = [Label(next(iter(e.captions), e.name)) for e in data.examples[picks]]
    pictures = list(map(Image.fromarray, data.pictures[picks]))
    return make_sheet(pictures, labels, [Label()], data.frame)


def _shown(picture: Image.Image, cell: tuple[int, int], frame: Frame) -> Image.Image:
    """At the size of a `cell`, and on a checkerboard if it is transparent."""
    large = enlarged(picture, cell, frame.pixel_art)
    if large.mode != "RGBA":
        return large
    rows, columns = (np.arange(length) // _CHECK % 2 for length in reversed(cell))
    greys = np.array(_CHECK_GREYS, np.uint8)[rows[:, None] ^ columns]
    return Image.alpha_composite(Image.fromarray(greys).convert("RGBA"), large)


def _fit(text: str, pixels: int, lines: int) -> str:
    """`text` wrapped to a box, with an ellipsis where it does not fit."""
    text = text.encode(errors="replace").decode()
    for characters in range(pixels // 6, 1, -1):
        wrapped = textwrap.wrap(text, characters)
        if len(wrapped) > lines:
            wrapped[lines - 1 :] = [" ".join(wrapped[lines - 1 :])[: characters - 1] + "…"]
        if all(_font().getlength(line) <= pixels for line in wrapped):
            break
    return "\n".join(wrapped)


@cache
def _font() -> ImageFont.FreeTypeFont:
    """matplotlib's DejaVu Sans, found without importing it. Pillow's own font lacks accents."""
    spec = importlib.util.find_spec("matplotlib")
    assert spec and spec.origin
    return ImageFont.truetype(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", 14)
