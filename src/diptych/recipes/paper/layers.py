"""HDGAN's building blocks. Convolutions have no bias unless they give a score."""

from torch import Tensor, nn

TEXT_SIDE = 128
"""Numbers that a discriminator's head makes of an embedding or a code."""


def leaky() -> nn.Module:
    return nn.LeakyReLU(0.2, inplace=True)


def initialise(network: nn.Module) -> None:
    """Convolutions from N(0, 0.02²), and batch norm's scales from N(1, 0.02²)."""
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d):
            nn.init.normal_(layer.weight, 0.0, 0.02)
        elif isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            nn.init.normal_(layer.weight, 1.0, 0.02)


def reflected_conv(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 3, padding=1, padding_mode="reflect", bias=False)


class Residual(nn.Sequential):
    """input + (conv, BN, ReLU, conv, BN), with no activation after the sum."""

    def __init__(self, width: int) -> None:
        super().__init__(
            reflected_conv(width, width),
            nn.BatchNorm2d(width),
            nn.ReLU(inplace=True),
            reflected_conv(width, width),
            nn.BatchNorm2d(width),
        )

    def forward(self, x: Tensor) -> Tensor:
        return x + super().forward(x)


class Trunk(nn.Sequential):
    """Pictures to (B, width, 4, 4): strided convolutions down to 8 px, then a 5×5 one."""

    def __init__(self, width: int, size: int, inputs: int = 3) -> None:
        super().__init__()
        halvings = (size // 8).bit_length() - 1
        for left in reversed(range(halvings)):
            outputs = max(width >> left, 4)
            self.append(nn.Conv2d(inputs, outputs, 3, 2, 1, bias=False))
            self.extend([nn.BatchNorm2d(outputs), leaky()] if len(self) > 1 else [leaky()])
            inputs = outputs
        self.extend([nn.Conv2d(width, width, 5, bias=False), nn.BatchNorm2d(width), leaky()])
