"""Pictures laid out on one labelled sheet."""

import importlib.util
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from diptych.data import Frame, Prepared
from diptych.io.images import PictureLike

_PAPER, _INK = "white", (40, 40, 40)
_SHOWN_OF_DATA = 12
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
    pictures: Sequence[Image.Image], rows: Sequence[Label], columns: Sequence[Label]
) -> Image.Image:
    """Lay out `pictures` row by row. Small ones are shown at twice their size or more."""
    cell = max(pictures[0].width, 128)
    pitch = cell + _GAP
    words_left = _TEXT_WIDTH * any(label.text for label in rows)
    words_top = (_LINE + _GAP) * any(label.text for label in columns)
    left = _MARGIN + words_left + (pitch + _MARGIN) * any(label.picture for label in rows)
    top = _MARGIN + words_top + (pitch + _MARGIN) * any(label.picture for label in columns)
    size = (left + len(columns) * pitch - _GAP + _MARGIN, top + len(rows) * pitch - _GAP + _MARGIN)
    sheet = Image.new("RGB", size, _PAPER)
    pen = ImageDraw.Draw(sheet)

    squares: dict[int, Image.Image] = {}

    def paste(picture: PictureLike | None, x: int, y: int) -> None:
        """Pictures that head several columns are read once."""
        if picture:
            if id(picture) not in squares:
                squares[id(picture)] = Image.fromarray(Frame(cell, cell).read(picture, rough=True))
            sheet.paste(squares[id(picture)], (x, y))

    for index, label in enumerate(columns):
        x = left + index * pitch
        pen.text((x + cell // 2, _MARGIN), _fit(label.text, cell, 1), _INK, _font(), "ma")
        paste(label.picture, x, _MARGIN + words_top)
    for index, label in enumerate(rows):
        y = top + index * pitch
        words = _fit(label.text, _TEXT_WIDTH - _MARGIN, cell // _LINE)
        pen.text((_MARGIN, y + cell // 2), words, _INK, _font(), "lm")
        paste(label.picture, _MARGIN + words_left, y)
    for index, picture in enumerate(pictures):
        row, column = divmod(index, len(columns))
        enlarged = picture.resize((cell, cell), Image.Resampling.LANCZOS)
        sheet.paste(enlarged, (left + column * pitch, top + row * pitch))
    return sheet


def data_sheet(data: Prepared) -> Image.Image:
    """A few pictures from all over a set, as training has them, beside a caption each."""
    picks = slice(None, None, -(-len(data.examples) // _SHOWN_OF_DATA))
    labels = [Label(next(iter(e.captions), e.name)) for e in data.examples[picks]]
    return make_sheet([Image.fromarray(p) for p in data.pictures[picks]], labels, [Label()])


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
