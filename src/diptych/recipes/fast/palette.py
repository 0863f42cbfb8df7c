"""The colours of a model of pixel art. Each pixel of a result takes the nearest."""

import numpy as np
import torch
from torch import Tensor, nn

_COLOURS, _MOST_PICTURES, _MOST_CANDIDATES = 256, 2_000, 20_000
_RAREST_ALPHA = 0.003  # of all pixels
_ALPHA_WEIGHT = 1_000.0  # so that alpha is decided first, whatever the colour


class Palette(nn.Module):
    """Up to 256 colours of the data, with their alpha if it has any."""

    colours: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("colours", torch.zeros(_COLOURS, channels))

    def forward(self, pictures: Tensor) -> Tensor:
        pixels = pictures.permute(0, 2, 3, 1)
        colours = self.colours[:, :3]
        distances = colours.square().sum(1) - 2 * pixels[..., :3] @ colours.T
        if pixels.shape[3] > 3:
            distances = distances + _ALPHA_WEIGHT * (pixels[..., 3:] - self.colours[:, 3]).abs()
        return self.colours[distances.argmin(3)].permute(0, 3, 1, 2)


def palette_of(pictures: np.ndarray) -> Tensor:
    """The `colours` for uint8 (N, H, W, channels): all that there are, or else those that are
    commonest and furthest apart."""
    pixels = pictures[:: -(-len(pictures) // _MOST_PICTURES)].reshape(-1, pictures.shape[3])
    packed = np.pad(pixels, ((0, 0), (0, 4 - pixels.shape[1]))).view(np.uint32)
    values, counts = np.unique(packed, return_counts=True)
    # A few soft pictures among the sprites must not give the results soft edges.
    alphas = values.view(np.uint8)[3::4]
    usual = np.flatnonzero(np.bincount(alphas, counts)[alphas] >= _RAREST_ALPHA * len(pixels))
    common = usual[np.argsort(-counts[usual], kind="stable")[:_MOST_CANDIDATES]]
    colours = values[common].view(np.uint8).reshape(-1, 4)[:, : pixels.shape[1]] / 127.5 - 1
    chosen, distances = [0], np.full(len(colours), np.inf)
    while len(chosen) < _COLOURS:
        distances = np.minimum(distances, np.square(colours - colours[chosen[-1]]).sum(1))
        chosen.append(int((distances * counts[common]).argmax()))
    return torch.tensor(colours[chosen], dtype=torch.float32)
