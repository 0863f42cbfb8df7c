"""The discriminator of enlarged pictures.

At 64 px ResNet-18 sees colours and textures. It makes out parts and things only at twice that size
or more, where a pass is so costly that a few pictures of each batch must do.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from diptych.networks.backbone import Backbone
from diptych.recipes.fast.alpha import on_checkerboard
from diptych.recipes.fast.config import FastConfig
from diptych.recipes.fast.discriminators import PatchDiscriminator, given_content, trunk
from diptych.recipes.fast.layers import Standardise

_MIN_ZOOM = 0.75
_STAGES = {128: [2, 2], 256: [2, 1], 512: [1, 1]}
"""The channels of ResNet-18's last three maps, each with the strides that give it the last size."""


class EnlargedDiscriminator(nn.Module):
    """Scores patches of the deep maps of a random view of each picture."""

    def __init__(self, config: FastConfig, device: torch.device) -> None:
        super().__init__()
        width, content_size = config.networks.width // 2, config.networks.content_size
        self.side, self.every = config.train.enlarged_side, config.train.enlarged_every
        self.backbone = Backbone(device, stages=4)
        self.standardise = nn.ModuleList(Standardise(channels, 1, 1) for channels in _STAGES)
        self.patches = nn.ModuleList(
            PatchDiscriminator(trunk([channels, width, width], strides), width, content_size)
            for channels, strides in _STAGES.items()
        )

    def rows(self, batch: int) -> slice:
        """Those that are enlarged: two or more, of which the first half are reconstructions."""
        return slice(None, None, min(self.every, batch // 2))

    def maps(self, real: Tensor, drawn: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        """Of premultiplied pictures, standardised by the real ones. The i-th of each side get the
        same view, so that a reconstruction lines up with its picture."""
        with torch.autocast(real.device.type, enabled=False):
            grid = _random_views(len(real), self.side, real.device)
            views = [F.grid_sample(x, grid, "bilinear", "border", False) for x in (real, drawn)]
        sides = [
            self.backbone(on_checkerboard(view).contiguous(memory_format=torch.channels_last))[1:]
            for view in views
        ]
        for scale, x in zip(self.standardise, sides[0], strict=True):
            assert isinstance(scale, Standardise)
            scale.fit(x.permute(0, 2, 3, 1).flatten(0, 2))
        of_real, of_drawn = (
            [scale(x) for scale, x in zip(self.standardise, side, strict=True)] for side in sides
        )
        return of_real, of_drawn

    def forward(self, maps: list[Tensor], content: Tensor) -> Tensor:
        """(B, P) scores of the pictures as pictures of these contents."""
        judged = [patches(x)[:2] for patches, x in zip(self.patches, maps, strict=True)]
        plain, shown = (torch.cat(part, 1).float() for part in zip(*judged, strict=True))
        return given_content(plain, shown, content)


def _random_views(count: int, side: int, device: torch.device) -> Tensor:
    """Grids that each zoom a little into a picture."""
    zoom = torch.empty(count, 1, 1, device=device).uniform_(_MIN_ZOOM, 1)
    shift = (1 - zoom) * torch.empty(count, 2, 1, device=device).uniform_(-1, 1)
    x, y = (zoom * torch.linspace(-1, 1, side, device=device) + shift).unbind(1)
    return torch.stack(torch.broadcast_tensors(x[:, None], y[:, :, None]), 3)
