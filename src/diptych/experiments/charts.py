"""Plots: the maps of the two codes, and scores over training."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from sklearn.manifold import TSNE
from torch import Tensor

_MOST_COLOURS = 20

Curve = Sequence[tuple[int, float, float]]
"""Pictures seen, IS and FID at each point."""


def score_curves(curves: dict[str, Curve], inception_score: str) -> Image.Image:
    """Fig 9: IS on the left axis and FID on the right, in one colour for each model."""
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    left = figure.subplots()
    right = left.twinx()
    for index, (name, curve) in enumerate(curves.items()):
        images, scores, distances = zip(*curve, strict=True)
        left.plot(images, scores, f"C{index}o-", label=name)
        right.plot(images, distances, f"C{index}s--")
    left.set(xlabel="pictures seen", ylabel=f"{inception_score} (solid)")
    right.set(ylabel="fid (dashed)")
    figure.legend(loc="outside upper center", ncols=len(curves), frameon=False)
    return _drawn(figure)


def code_maps(codes: Mapping[str, Tensor], colourings: dict[str, Sequence[object]]) -> Image.Image:
    """t-SNE of the codes, side by side, once for each way to colour the pictures."""
    maps = {name: _tsne(code.numpy()) for name, code in codes.items()}
    figure = Figure(figsize=(10, 3.8 * len(colourings)), layout="constrained")
    grid = figure.subplots(len(colourings), len(maps), squeeze=False)
    for row, (factor, values) in zip(grid, colourings.items(), strict=True):
        kinds, members = np.unique([str(value) for value in values], return_inverse=True)
        palette = colormaps["tab10" if len(kinds) <= 10 else "tab20"]
        for axes, (name, points) in zip(row, maps.items(), strict=True):
            for index, kind in enumerate(kinds):
                colour = palette(index % _MOST_COLOURS)
                axes.scatter(*points[members == index].T, s=9, color=colour, label=f" {kind[:24]}")
            axes.set(title=f"{name}, by {factor}" if factor else name, xticks=[], yticks=[])
        if 1 < len(kinds) <= _MOST_COLOURS:
            for text in row[-1].legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=7).texts:
                text.set_parse_math(False)
    return _drawn(figure)


def _drawn(figure: Figure) -> Image.Image:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _tsne(codes: np.ndarray) -> np.ndarray:
    perplexity = min(30, (len(codes) - 1) / 3)
    return TSNE(perplexity=perplexity, init="random", random_state=0).fit_transform(codes)
