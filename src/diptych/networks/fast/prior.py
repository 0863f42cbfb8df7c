"""Where sampled styles come from: blends of like styles that training met, with noise.

A fitted Gaussian, a mixture and a small flow all draw ragged subjects. They blend layouts that do
not belong together.
"""

import math

import torch
from torch import Tensor, nn

KEPT = 2048
_PARTNER_SHARE, _NOISE, _NEIGHBOURS = 0.35, 0.2, 8


class StylePrior(nn.Module):
    """It ignores the content, so a seed means the same layout for every prompt."""

    styles: Tensor

    def __init__(self, style_size: int) -> None:
        super().__init__()
        self.register_buffer("styles", torch.zeros(KEPT, style_size))

    def forward(self, noise: Tensor, variety: float = 1.0) -> Tensor:
        """(B, S) styles from (B, 1 + S) standard normal noise, whose first number draws the lot.

        `variety` scales how far a style lies from the mean of its neighbours, a plainer layout.
        """
        lots = 0.5 + 0.5 * torch.erf(noise[:, 0] / math.sqrt(2))
        drawn = self.styles[(lots * KEPT).long().clamp(max=KEPT - 1)]
        styles = drawn + _NOISE * noise[:, 1:]
        if variety == 1:
            return styles
        plain = self.styles[_nearest(drawn, self.styles, _NEIGHBOURS)].mean(1)
        return torch.lerp(_as_long_as(plain, drawn), styles, variety)

    def fit(self, styles: Tensor) -> None:
        """Keep each of (N ≥ 2, S) styles blended with its nearest, so none is a picture's own."""
        partners = styles[_nearest(styles, styles, 2)[:, 1]]
        blends = _as_long_as(torch.lerp(styles, partners, _PARTNER_SHARE), styles)
        self.styles.copy_(blends[torch.arange(KEPT) % len(styles)])


def _nearest(queries: Tensor, styles: Tensor, count: int) -> Tensor:
    """(Q, count) rows of `styles`, the nearest first."""
    return torch.cdist(queries, styles).topk(count, largest=False).indices


def _as_long_as(blends: Tensor, originals: Tensor) -> Tensor:
    """Blending shortens a code, which would draw a washed-out picture."""
    return nn.functional.normalize(blends, dim=1) * originals.norm(dim=1, keepdim=True)
