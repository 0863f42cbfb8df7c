"""Where sampled styles come from: blends of like styles that training met, with noise.

A fitted Gaussian, a mixture and a small flow all draw ragged subjects. They blend layouts that do
not belong together.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

KEPT = 2048
_PARTNER_SHARE, _NOISE, _NEIGHBOURS = 0.35, 0.2, 16


class StylePrior(nn.Module):
    """It ignores the content, so a seed means the same layout for every prompt."""

    styles: Tensor

    def __init__(self, style_size: int) -> None:
        super().__init__()
        self.register_buffer("styles", torch.zeros(KEPT, style_size))

    def forward(self, noise: Tensor, variety: float = 1.0) -> Tensor:
        """(B, S) styles from (B, 1 + S) standard normal noise, whose first number draws the lot.

        `variety` scales how far a style lies from the most usual of its neighbours.
        """
        lots = 0.5 + 0.5 * torch.erf(noise[:, 0] / math.sqrt(2))
        drawn = self.styles[(lots * KEPT).long().clamp(max=KEPT - 1)]
        styles = drawn + _NOISE * noise[:, 1:]
        if variety == 1:
            return styles
        return torch.lerp(self._most_usual_near(drawn), styles, variety)

    def fit(self, styles: Tensor) -> None:
        """Keep each of (N ≥ 2, S) styles blended with its nearest, so none is a picture's own."""
        partners = styles[torch.cdist(styles, styles).topk(2, largest=False).indices[:, 1]]
        # Blending shortens a code, which would draw a washed-out picture.
        blends = F.normalize(styles.lerp(partners, _PARTNER_SHARE)) * styles.norm(dim=1)[:, None]
        self.styles.copy_(blends[torch.arange(KEPT, device=styles.device) % len(styles)])

    def _most_usual_near(self, styles: Tensor) -> Tensor:
        """Of each style's neighbours, the one that is most like its own neighbours."""
        units = F.normalize(self.styles)
        near = (styles @ units.T).topk(_NEIGHBOURS).indices
        usual = (units[near] @ units.T).topk(_NEIGHBOURS).values.sum(2)
        return self.styles[near.gather(1, usual.argmax(1, keepdim=True))[:, 0]]
