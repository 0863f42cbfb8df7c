"""Where sampled styles come from: a mixture of Gaussians fitted to ẑ, refined by a flow.

A single Gaussian blends layouts, and so draws two subjects or none. Here one of the typical
layouts (cluster means) is picked first, and a flow draws how this style departs from it.

A point on the flow's way is  x(a) = cos(a)·g + sin(a)·d,  from a Gaussian draw g at a = 0 to a
real departure d at a = π/2. Were departures Gaussian, the mean velocity would be zero all along,
so the network starts as the plain mixture and learns only what that misses.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from diptych.config.fast import FastNetworkConfig
from diptych.networks.fast.layers import GRID, conv, join_style, mlp, split_style

_CLUSTERS, _ROUNDS = 256, 3
_STEPS, _BLOCKS = 6, 4


class StylePrior(nn.Module):
    """It ignores the content, so a seed means the same layout for every prompt."""

    centres: Tensor
    bounds: Tensor
    """The running total of the clusters' shares."""

    root: Tensor
    """(S, S), with root @ root.T the covariance of the departures."""

    def __init__(self, config: FastNetworkConfig, style_size: int) -> None:
        super().__init__()
        width = config.width * 3 // 8
        self.channels = config.style_channels
        self.register_buffer("centres", torch.zeros(_CLUSTERS, style_size))
        self.register_buffer("bounds", torch.ones(_CLUSTERS))
        self.register_buffer("root", torch.eye(style_size))
        self.stem = conv(2 * self.channels, width)
        self.places = nn.Parameter(torch.zeros(width, GRID, GRID))
        self.context = mlp(2 * config.style_globals + 2, 2 * width, 2 * width)
        self.steering = nn.ModuleList(nn.Linear(3 * width, 2 * width) for _ in range(_BLOCKS))
        self.convs = nn.ModuleList(conv(width, width) for _ in range(_BLOCKS))
        self.layout = conv(width, self.channels)
        self.overall = nn.Linear(3 * width, config.style_globals)
        for parameter in (*self.layout.parameters(), *self.overall.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, noise: Tensor) -> Tensor:
        """(B, S) styles from (B, 1 + S) standard normal noise, by Adams-Bashforth steps."""
        lots = 0.5 + 0.5 * torch.erf(noise[:, :1] / math.sqrt(2))
        centre = self.centres[(lots > self.bounds[:-1]).sum(1)]
        point, stride, last = F.linear(noise[:, 1:], self.root), math.pi / 2 / _STEPS, None
        for step in range(_STEPS):
            velocity = self._velocity(point, centre, torch.full_like(lots, step * stride))
            point = point + stride * (velocity if last is None else 1.5 * velocity - 0.5 * last)
            last = velocity
        return centre + point

    def loss(self, styles: Tensor) -> Tensor:
        """Flow matching: the mean of (velocity(x(a), a) − dx/da)² over random g and a."""
        centre = self.centres[torch.cdist(styles, self.centres).argmin(1)]
        target = styles - centre
        source = F.linear(torch.randn_like(target), self.root).float()
        angle = torch.rand(len(target), 1, device=target.device) * (math.pi / 2)
        velocity = self._velocity(angle.cos() * source + angle.sin() * target, centre, angle)
        return F.mse_loss(velocity, angle.cos() * target - angle.sin() * source)

    def fit_mixture(self, styles: Tensor) -> None:
        """Fit the flow's source to (N, S) styles in random order, by k-means."""
        styles = styles.cpu().double()
        centres = styles[torch.arange(_CLUSTERS) % max(len(styles) // 8, 1)]
        for _ in range(_ROUNDS):
            members = F.one_hot(torch.cdist(styles, centres).argmin(1), _CLUSTERS).double()
            counts = members.sum(0)[:, None]
            centres = torch.where(counts > 0, members.T @ styles / counts, centres)
        departures = styles - members @ centres
        covariance = departures.T @ departures / len(styles) + 1e-3 * torch.eye(styles.shape[1])
        self.centres.copy_(centres.float())
        self.bounds.copy_(counts.flatten().cumsum(0).float() / len(styles))
        self.root.copy_(torch.linalg.cholesky_ex(covariance).L.float())

    def _velocity(self, point: Tensor, centre: Tensor, angle: Tensor) -> Tensor:
        """dx/da at (B, S) points about their centres, and (B, 1) angles."""
        layouts, overalls = zip(
            *(split_style(s, self.channels) for s in (point, centre)), strict=True
        )
        context = self.context(torch.cat([*overalls, 4 * angle.cos(), 4 * angle.sin()], 1))
        x = self.stem(torch.cat(layouts, 1))
        x = x + self.places.to(x.dtype)
        for steer, convolve in zip(self.steering, self.convs, strict=True):
            whole = torch.cat([context, x.mean((2, 3))], 1)
            scale, shift = steer(whole)[:, :, None, None].chunk(2, 1)
            x = x + convolve(F.silu(x * (1 + scale) + shift))
        overall = self.overall(torch.cat([context, x.mean((2, 3))], 1))
        return join_style(self.layout(F.silu(x)), overall).float()
