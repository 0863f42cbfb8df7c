"""Codes near a picture's own. Each seed picks a way to go, and the strength says how far.

A style goes towards the nearest of some sampled ones. Halfway to just any style, two layouts lie
over each other, and plain noise frays the subject.
"""

from collections.abc import Sequence
from itertools import batched, product

import torch
import torch.nn.functional as F
from torch import Tensor

from diptych.inference.runner import CONTENT_NOISE, STYLE_NOISE, Runner, noise
from diptych.networks.base import Codes

_CANDIDATES, _AT_ONCE = 12, 256
_CONTENT_SHARE = 0.5
"""A content goes only this far to a random one, as it would else be another subject's."""


def styles_near(
    runner: Runner, codes: Codes, seeds: Sequence[int], strength: float, variety: float
) -> Tensor:
    """Near each of the N pictures' styles in turn, a style for each seed."""
    networks = runner.networks

    def moved(own: Tensor, content: Tensor, drawn: Tensor) -> Tensor:
        drawn = drawn.reshape(-1, networks.style_noise_size)
        sampled = networks.suitable_style(drawn, content.repeat_interleave(_CANDIDATES, 0), variety)
        candidates = sampled.reshape(len(own), _CANDIDATES, -1)
        nearest = F.cosine_similarity(candidates, own[:, None], dim=2).argmax(1)
        return _towards(own, candidates.take_along_dim(nearest[:, None, None], 1)[:, 0], strength)

    size, parts = _CANDIDATES * networks.style_noise_size, []
    for own, some in product(zip(*codes, strict=True), batched(seeds, _AT_ONCE, strict=False)):
        rows = (code.expand(len(some), -1) for code in own)
        parts.append(runner.run(moved, *rows, noise(some, STYLE_NOISE, size)))
    return torch.cat(parts)


def contents_near(
    runner: Runner, contents: Tensor, seeds: Sequence[int], strength: float, variety: float
) -> Tensor:
    """Near each of the (N, C) `contents` in turn, a content for each seed."""

    def moved(own: Tensor, drawn: Tensor) -> Tensor:
        return _towards(own, runner.networks.any_content(drawn), _CONTENT_SHARE * strength)

    drawn = variety * noise(seeds, CONTENT_NOISE, contents.shape[1])
    return runner.run(
        moved, contents.repeat_interleave(len(seeds), 0), drawn.repeat(len(contents), 1)
    )


def _towards(start: Tensor, end: Tensor, share: float) -> Tensor:
    """A plain mix is shorter than either end, and would draw a washed-out picture."""

    def length(codes: Tensor) -> Tensor:
        return codes.norm(dim=1, keepdim=True).clamp(min=1e-6)

    mix = start.lerp(end, share)
    return mix * (length(start).lerp(length(end), share) / length(mix))
