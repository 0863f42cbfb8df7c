"""The paper's three discriminators, each with a trunk of its own. Scores are raw, and (B,)."""

import torch
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from diptych.networks.base import Codes
from diptych.recipes.paper.layers import TEXT_SIDE, Trunk, initialise, leaky


class PictureHead(nn.Conv2d):
    """Scores a trunk's features."""

    def __init__(self, width: int) -> None:
        super().__init__(width, 1, 4)

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features).flatten().float()


class PairHead(nn.Module):
    """Scores a trunk's features together with a projected vector, tiled over them."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            nn.Conv2d(width + TEXT_SIDE, width, 1, bias=False),
            nn.BatchNorm2d(width),
            leaky(),
            PictureHead(width),
        )

    def forward(self, features: Tensor, vector: Tensor) -> Tensor:
        tiled = vector[:, :, None, None].expand(-1, -1, 4, 4)
        return self.layers(torch.cat([features, tiled], 1))


def _projection(inputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, TEXT_SIDE), leaky())


class TextDiscriminator(nn.Module):
    """D_x and D_x,φ, which share their trunk."""

    def __init__(self, width: int, size: int, embedding_size: int) -> None:
        super().__init__()
        self.trunk = Trunk(width, size)
        self.picture_head, self.pair_head = PictureHead(width), PairHead(width)
        self.projection = _projection(embedding_size)
        initialise(self)

    def forward(self, pictures: Tensor, embeddings: Tensor) -> tuple[Tensor, Tensor]:
        """The scores of the pictures alone, and with their captions' φ."""
        features = self.trunk(pictures)
        return self.picture_head(features), self.pair_head(features, self.projection(embeddings))


class JointDiscriminator(nn.Module):
    """One network for both (x, z) and (x, c). Only the projections of the two codes differ."""

    def __init__(
        self, width: int, size: int, style_size: int, content_size: int, spectral: bool
    ) -> None:
        super().__init__()
        self.trunk, self.head = Trunk(width, size), PairHead(width)
        self.style, self.content = _projection(style_size), _projection(content_size)
        (_bound_slope if spectral else initialise)(self)

    def forward(self, pictures: Tensor, codes: Codes) -> tuple[Tensor, Tensor]:
        """The scores with the styles, and with the contents."""
        features = self.trunk(pictures)
        return (
            self.head(features, self.style(codes.style)),
            self.head(features, self.content(codes.content)),
        )


class CycleDiscriminator(nn.Module):
    """Tells a picture beside itself from a picture beside its reconstruction."""

    def __init__(self, width: int, size: int, spectral: bool) -> None:
        super().__init__()
        self.trunk, self.head = Trunk(width, size, inputs=6), PictureHead(width)
        (_bound_slope if spectral else initialise)(self)

    def forward(self, pictures: Tensor, others: Tensor) -> Tensor:
        """The pair goes in as (x, x′ − x). As (x, x′), G fools it with a checkerboard."""
        return self.head(self.trunk(torch.cat([pictures, others - pictures], 1)))


def _bound_slope(network: nn.Module) -> None:
    """Put spectral norm in place of batch norm. That hides from a discriminator how far a batch of
    codes or reconstructions is off, and lets it win so clearly that G and E learn nothing."""
    for name, layer in network.named_children():
        if isinstance(layer, nn.BatchNorm2d):
            setattr(network, name, nn.Identity())
        elif isinstance(layer, nn.Conv2d):
            if isinstance(layer, PictureHead):
                initialise(layer)
            else:
                nn.init.kaiming_normal_(layer.weight, 0.2)
            spectral_norm(layer)
        else:
            _bound_slope(layer)
