"""The paper's sheets of pictures, for any model."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PIL import Image

from diptych.data.dataset import Text
from diptych.inference.model import Fix, Model
from diptych.inference.sheets import Label, blend_labels, make_sheet

_STEPS = 6

Show = Callable[[Image.Image], Image.Image]
"""What a sheet shows in place of a picture that the model is given."""


class Row(NamedTuple):
    """A caption, and what heads its row."""

    text: Text
    label: Label


def _itself(picture: Image.Image) -> Image.Image:
    return picture


def fixed_codes(model: Model, rows: Sequence[Row]) -> Image.Image:
    """Fig 11: for each caption, three pictures each with z held, with c held, and with neither."""
    groups: dict[str, Fix | None] = {
        "same style": "style",
        "same content": "content",
        "both vary": None,
    }
    pictures = [
        picture
        for row in rows
        for index, fix in enumerate(groups.values())
        for picture in model.generate([row.text], n=3, seed=3 * index, fix=fix)
    ]
    columns = [Label(name) for name in groups for _ in range(3)]
    return make_sheet(pictures, [row.label for row in rows], columns, model.frame)


def style_transfer(
    model: Model, rows: Sequence[Row], styles: Sequence[Image.Image], show: Show = _itself
) -> Image.Image:
    """Figs 16 and 17: each caption in the style of each picture."""
    texts, labels = zip(*rows, strict=True)
    columns = [Label(picture=show(style)) for style in styles]
    return make_sheet(model.generate(texts, style=styles), labels, columns, model.frame)


def interpolation(
    model: Model, source: Image.Image, target: Image.Image, show: Show = _itself
) -> Image.Image:
    """Figs 12 to 15: content moves down the rows, and style along them."""
    ends = show(source), show(target)
    rows, columns = (blend_labels(code, *ends, _STEPS) for code in ("content", "style"))
    return make_sheet(model.interpolate(source, target, steps=_STEPS), rows, columns, model.frame)


def moving_style(
    model: Model,
    rows: Sequence[Row],
    source: Image.Image,
    target: Image.Image,
    show: Show = _itself,
) -> Image.Image:
    """Fig 18: each caption is held while the style moves from one picture's to another's."""
    texts, labels = zip(*rows, strict=True)
    pictures = [p for t in texts for p in model.interpolate(source, target, prompt=t, steps=_STEPS)]
    columns = blend_labels("style", show(source), show(target), _STEPS)
    return make_sheet(pictures, labels, columns, model.frame)
