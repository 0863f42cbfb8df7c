"""Transparency. All pictures here are (B, C, H, W) in [-1, 1], and a fourth channel is alpha."""

import torch
from torch import Tensor

_REACH = 1.15
_HAZE = 0.1
_CONTRAST = 0.3


def premultiplied(pictures: Tensor) -> Tensor:
    """With the colour as it shows on grey. On white, pale parts would vanish."""
    if pictures.shape[1] == 3:
        return pictures
    colour, alpha = pictures.permute(0, 2, 3, 1).split(3, 3)
    return torch.cat([colour * (0.5 + 0.5 * alpha), alpha], 3).permute(0, 3, 1, 2)


def on_checkerboard(pictures: Tensor) -> Tensor:
    """The three colours of square `premultiplied` pictures, with a fine pattern where they are
    clear. On a plain ground, a hole would pass for paint of that colour."""
    if pictures.shape[1] == 3:
        return pictures
    colour, alpha = pictures.permute(0, 2, 3, 1).split(3, 3)
    stripes = 1 - 2 * (torch.arange(pictures.shape[2], device=pictures.device) // 2 % 2)
    pattern = _CONTRAST * stripes[:, None, None] * stripes[:, None]
    return (colour + (0.5 - 0.5 * alpha) * pattern).permute(0, 3, 1, 2)


def with_full_alpha(pictures: Tensor) -> Tensor:
    """With an alpha that reaches −1 and 1, which tanh never does. Gradients pass the limit."""
    colour, alpha = pictures.permute(0, 2, 3, 1).split(3, 3)
    alpha = (_REACH * alpha).clamp(-1, 1).detach() + (alpha - alpha.detach())
    return torch.cat([colour, alpha], 3).permute(0, 3, 1, 2)


def without_haze(pictures: Tensor) -> Tensor:
    """With what is nearly clear or nearly solid wholly so, and black where it is clear."""
    colour, alpha = pictures.split(3, 1)
    alpha = (alpha / (1 - 2 * _HAZE)).clamp(-1, 1)
    return torch.cat([torch.where(alpha > 1 / 255 - 1, colour, -1.0), alpha], 1)
