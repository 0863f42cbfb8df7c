"""G(z, c): a picture from a style and a content."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from diptych.data.frames import Frame
from diptych.recipes.fast.alpha import with_full_alpha
from diptych.recipes.fast.config import FastNetworkConfig
from diptych.recipes.fast.layers import GRID, activation, conv, mlp, resize, split_style

_ON_GRID = 3  # blocks


class Block(nn.Module):
    """Convolution and batch norm, then a scale and a shift chosen by w."""

    def __init__(self, inputs: int, outputs: int, w_size: int, upsample: bool) -> None:
        super().__init__()
        self.upsample = upsample
        self.conv = conv(inputs, outputs, bias=False)
        # Statistics are those of the last batch alone: a model measures its own before it is saved.
        self.norm = nn.BatchNorm2d(outputs, affine=False, momentum=1.0)
        self.modulation = nn.Linear(w_size, 2 * outputs)

    def forward(self, x: Tensor, w: Tensor) -> Tensor:
        x = upsampling_conv(x, self.conv.weight) if self.upsample else self.conv(x)
        scale, shift = self.modulation(w)[:, :, None, None].chunk(2, 1)
        if self.training:
            return F.leaky_relu_(torch.addcmul(shift, self.norm(x), 1 + scale), 0.2)
        # With fixed statistics the norm joins the scale and the shift, and no map is copied.
        mean, variance = (self.norm.get_buffer(f"running_{name}") for name in ("mean", "var"))
        scale = (1 + scale) * (variance[:, None, None] + self.norm.eps).rsqrt()
        return F.leaky_relu_(x.mul_(scale).add_(shift - mean[:, None, None] * scale), 0.2)


def upsampling_conv(x: Tensor, weight: Tensor) -> Tensor:
    """Nearest upsampling and a 3×3 convolution, as one 4×4 transposed one: 4/9 of the work."""
    # The taps are summed with channels last, so that the sums run along memory and need no copy.
    taps = F.pad(weight.permute(1, 2, 3, 0).contiguous().flip(1, 2), (0, 0, 1, 1, 1, 1))
    taps = taps[:, 1:] + taps[:, :-1]
    taps = taps[:, :, 1:] + taps[:, :, :-1]
    return F.conv_transpose2d(x, taps.permute(0, 3, 1, 2), stride=2, padding=1)


class Generator(nn.Module):
    """Style and content each lay out an 8×8 map; both steer every block through w.

    After three blocks the map is stretched to the picture's proportions. So the weights suit any
    shape, and only the number of doublings follows the size.
    """

    notch: Tensor

    def __init__(self, config: FastNetworkConfig, frame: Frame) -> None:
        super().__init__()
        width, w_size = config.width, 2 * config.width
        self.style_channels, self.frame = config.style_channels, frame
        self.mapping = nn.Sequential(
            mlp(config.content_size + config.style_globals, w_size, w_size), activation()
        )
        self.style_stem = conv(config.style_channels, width)
        # Without a map of its own, the content could not draw a shape such as a digit.
        self.content_map = nn.Linear(w_size, GRID * GRID * 16)
        self.content_stem = conv(16, width)

        doublings = max(round(math.log2(frame.shape.side / GRID)), 1)  # the last one is to_pixels
        self.doublings = doublings
        self.stretched = -(-frame.height >> doublings), -(-frame.width >> doublings)
        plan = [(width, False)] * _ON_GRID
        plan += [(width * 3 // 4, doublings > 1), (width * 3 // 4, False)]
        plan += [(width * eighths // 8, True) for eighths in (3, 2, 1)][: max(doublings - 2, 0)]
        self.blocks = nn.ModuleList()
        for outputs, upsample in plan:
            self.blocks.append(Block(width, outputs, w_size, upsample))
            width = outputs
        self.to_pixels = conv(width, frame.channels * 4)
        with torch.no_grad():  # four equal sub-pixel filters start free of a checkerboard
            for parameter in self.to_pixels.parameters():
                parameter.copy_(parameter[::4].repeat_interleave(4, 0))
        self.register_buffer("notch", _notch(frame.channels), persistent=False)

    def _last_map(self, style: Tensor, content: Tensor) -> Tensor:
        layout, overall = split_style(style, self.style_channels)
        w = self.mapping(torch.cat([content, overall], 1))
        drawn = self.content_map(w).unflatten(1, (GRID, GRID, -1)).permute(0, 3, 1, 2)
        x = self.style_stem(layout) + 0.5 * self.content_stem(drawn)
        for index, block in enumerate(self.blocks):
            x = block(resize(x, *self.stretched) if index == _ON_GRID else x, w)
        return x

    def forward(self, style: Tensor, content: Tensor) -> Tensor:
        x = self.to_pixels(self._last_map(style, content))
        if not self.frame.pixel_art:  # where single pixels are meant
            x = F.conv2d(F.pad(x, (1, 1, 1, 1), mode="replicate"), self.notch)
        pictures = F.pixel_shuffle(x.float().tanh(), 2)
        if pictures.shape[2:] != (self.frame.height, self.frame.width):
            pictures = pictures[:, :, : self.frame.height, : self.frame.width]
        return with_full_alpha(pictures) if self.frame.alpha else pictures

    @torch.no_grad()
    def imitate(self, style: Tensor, content: Tensor, pictures: Tensor) -> None:
        """Fit the last layer, by least squares, to draw `pictures` of any size from these codes.

        That layer's weights from a model of another size were made for another block's map.
        """
        x = self._last_map(style, content)
        wanted = resize(pictures[:, : self.frame.channels], 2 * x.shape[2], 2 * x.shape[3])
        wanted = F.pixel_unshuffle(wanted.clamp(-0.97, 0.97).atanh(), 2)
        inputs, outputs = (t.movedim(1, -1).flatten(0, 2).cpu().double() for t in (x, wanted))
        inputs = F.pad(inputs, (0, 1), value=1)
        ridge = 1e-3 * len(inputs) * torch.eye(inputs.shape[1])
        solved = torch.linalg.solve(inputs.T @ inputs + ridge, inputs.T @ outputs).T
        assert self.to_pixels.bias is not None
        self.to_pixels.weight.zero_()[: len(solved), :, 1, 1].copy_(solved[:, :-1])
        self.to_pixels.bias.zero_()[: len(solved)].copy_(solved[:, -1])


def _notch(channels: int) -> Tensor:
    """The filter (−1, 4, 10, 4, −1) / 16 both ways, for pictures whose 2×2 pixels are folded into
    channels. It removes a period of two pixels, which the gradients of strided discriminators keep
    painting in, and leaves coarser detail nearly whole."""
    taps = torch.tensor([[-1, 4, 10, 4, -1, 0], [0, -1, 4, 10, 4, -1]]).view(2, 3, 2) / 16
    filters = torch.einsum("cd,iyk,jxl->cijdklyx", torch.eye(channels), taps, taps)
    return filters.reshape(4 * channels, 4 * channels, 3, 3)
