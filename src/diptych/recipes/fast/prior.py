"""Where sampled styles come from: blends of like styles that training met, with noise.

A fitted Gaussian, a mixture and a small flow all draw ragged subjects. They blend layouts that do
not belong together.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from diptych.recipes.fast.config import FastNetworkConfig

_PARTNER_SHARE, _NOISE, _NEIGHBOURS = 0.35, 0.2, 16


class StylePrior(nn.Module):
    """A style holds its subject's outline. So each is kept with the content that it came with, and
    can be drawn for a content like that."""

    styles: Tensor
    contents: Tensor | None

    def __init__(self, config: FastNetworkConfig, style_size: int) -> None:
        super().__init__()
        self.size, self.sharpness = config.prior_size, config.style_match
        self.register_buffer("styles", torch.zeros(self.size, style_size))
        contents = torch.zeros(self.size, config.content_size) if self.sharpness else None
        self.register_buffer("contents", contents)

    def forward(self, noise: Tensor, variety: float = 1.0, content: Tensor | None = None) -> Tensor:
        """(B, S) styles from (B, 1 + S) standard normal noise, whose first number draws the lot.

        `variety` scales how far a style lies from the most usual of its neighbours. A (B, C)
        `content` weighs the lots by softmax(sharpness · cosine).
        """
        lots = 0.5 + 0.5 * torch.erf(noise[:, 0] / math.sqrt(2))
        fit = None
        if content is None or self.contents is None:
            picks = (lots * self.size).long()
        else:
            fit = self.sharpness * F.normalize(content) @ self.contents.T
            picks = (fit.softmax(1).cumsum(1) < lots[:, None]).sum(1)
        picks = picks.clamp(max=self.size - 1)
        styles = self.styles[picks] + _NOISE * noise[:, 1:]
        if variety == 1:
            return styles
        return torch.lerp(self._most_usual_near(picks, fit), styles, variety)

    def fit(self, styles: Tensor, contents: Tensor | None = None) -> None:
        """Keep each of (N ≥ 2, S) styles blended with its nearest, so none is a picture's own.

        The first N `contents` are theirs.
        """
        partners = styles[torch.cdist(styles, styles).topk(2, largest=False).indices[:, 1]]
        # Blending shortens a code, which would draw a washed-out picture.
        blends = F.normalize(styles.lerp(partners, _PARTNER_SHARE)) * styles.norm(dim=1)[:, None]
        rows = torch.arange(self.size, device=styles.device) % len(styles)
        self.styles.copy_(blends[rows])
        if self.contents is not None and contents is not None:
            self.contents.copy_(F.normalize(contents)[rows])

    def _most_usual_near(self, picks: Tensor, fit: Tensor | None) -> Tensor:
        """Of each picked style's neighbours, the one that is most like its own neighbours, and has
        about as good a `fit`."""
        units = F.normalize(self.styles)
        near = (self.styles[picks] @ units.T).topk(_NEIGHBOURS).indices
        usual = (units[near] @ units.T).topk(_NEIGHBOURS).values.sum(2)
        if fit is not None:
            worse = fit.gather(1, near) < fit.gather(1, picks[:, None]) - 1
            usual = usual - 2 * _NEIGHBOURS * worse
        return self.styles[near.gather(1, usual.argmax(1, keepdim=True))[:, 0]]
