"""The paper's figures, for any model."""

from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from sklearn.manifold import TSNE

from diptych.networks.base import Codes
from diptych.networks.tokens import Text
from diptych.pipeline import Fix, Model
from diptych.sheets import Label, blend_labels, make_sheet, text_label

_STEPS = 6
_MOST_COLOURS = 20


def fixed_codes(model: Model, texts: Sequence[Text]) -> Image.Image:
    """Fig 11: for each caption, three pictures each with z held, with c held, and with neither."""
    groups: dict[str, Fix | None] = {
        "same style": "style",
        "same content": "content",
        "both vary": None,
    }
    pictures = [
        picture
        for text in texts
        for index, fix in enumerate(groups.values())
        for picture in model.generate([text], n=3, seed=3 * index, fix=fix)
    ]
    columns = [Label(name) for name in groups for _ in range(3)]
    return make_sheet(pictures, [text_label(text) for text in texts], columns)


def style_transfer(
    model: Model, texts: Sequence[Text], styles: Sequence[Image.Image]
) -> Image.Image:
    """Figs 16 and 17: each caption in the style of each picture."""
    columns = [Label(picture=style) for style in styles]
    return make_sheet(model.generate(texts, style=styles), list(map(text_label, texts)), columns)


def interpolation(model: Model, source: Image.Image, target: Image.Image) -> Image.Image:
    """Figs 12 to 15: content moves down the rows, and style along them."""
    rows, columns = (blend_labels(code, source, target, _STEPS) for code in ("content", "style"))
    return make_sheet(model.interpolate(source, target, steps=_STEPS), rows, columns)


def moving_style(
    model: Model, texts: Sequence[Text], source: Image.Image, target: Image.Image
) -> Image.Image:
    """Fig 18: each caption is held while the style moves from one picture's to another's."""
    pictures = [p for t in texts for p in model.interpolate(source, target, prompt=t, steps=_STEPS)]
    columns = blend_labels("style", source, target, _STEPS)
    return make_sheet(pictures, list(map(text_label, texts)), columns)


def code_maps(codes: Codes, colourings: dict[str, Sequence[object]]) -> Image.Image:
    """t-SNE of both codes, side by side, once for each way to colour the pictures."""
    maps = {name: _tsne(code.numpy()) for name, code in codes._asdict().items()}
    figure = Figure(figsize=(10, 3.8 * len(colourings)), layout="constrained")
    grid = figure.subplots(len(colourings), 2, squeeze=False)
    for row, (factor, values) in zip(grid, colourings.items(), strict=True):
        kinds, members = np.unique([str(value) for value in values], return_inverse=True)
        palette = colormaps["tab10" if len(kinds) <= 10 else "tab20"]
        for axes, (name, points) in zip(row, maps.items(), strict=True):
            for index, kind in enumerate(kinds):
                colour = palette(index % _MOST_COLOURS)
                axes.scatter(*points[members == index].T, s=9, color=colour, label=f" {kind[:24]}")
            axes.set(title=f"{name}, by {factor}" if factor else name, xticks=[], yticks=[])
        if 1 < len(kinds) <= _MOST_COLOURS:
            for text in row[1].legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=7).texts:
                text.set_parse_math(False)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _tsne(codes: np.ndarray) -> np.ndarray:
    perplexity = min(30, (len(codes) - 1) / 3)
    return TSNE(perplexity=perplexity, init="random", random_state=0).fit_transform(codes)
