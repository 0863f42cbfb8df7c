"""The strongest peer: Projected GAN (Sauer et al., 2021), shrunk for a CPU. It takes no text.

A FastGAN generator learns against small discriminators, which see a frozen ResNet-18's maps
through fixed random projections. One pass serves the updates of both sides, as in `fast`.
"""

import torch
import torch.nn.functional as F
from peer import CPU, Peer, autocast
from torch import nn

from diptych.data.splits import shuffled
from diptych.io.image_tensors import from_levels
from diptych.networks.backbone import CHANNELS, Backbone
from diptych.recipes.fast.generator import upsampling_conv
from diptych.recipes.fast.layers import Standardise
from diptych.recipes.fast.losses import hinge

# The best settings that `docs/measurements.md` tells of.
NOISE = 16
WIDTH = 16  # channels at 64 px, which double with each halving down to 8 px
PROJECTED = 32  # channels of the finest map
RATE, BATCH = 5e-4, 4


class Up(nn.Module):
    def __init__(self, inputs, outputs):
        super().__init__()
        self.conv = nn.Conv2d(inputs, 2 * outputs, 3, bias=False)
        self.norm = nn.BatchNorm2d(2 * outputs, track_running_stats=False)

    def forward(self, x):
        return F.glu(self.norm(upsampling_conv(x, self.conv.weight)), 1)


class Generator(nn.Module):
    """FastGAN's light one, in which the 4 px map gates the channels at 64 px."""

    def __init__(self):
        super().__init__()
        widths = [WIDTH * factor for factor in (8, 8, 4, 2, 1)]
        self.stem = nn.Linear(NOISE, 4 * 4 * 2 * widths[0], bias=False)
        self.norm = nn.BatchNorm2d(2 * widths[0], track_running_stats=False)
        self.blocks = nn.Sequential(*map(Up, widths, widths[1:], strict=False))
        self.gate = nn.Sequential(
            nn.Conv2d(widths[0], WIDTH, 4), nn.SiLU(), nn.Conv2d(WIDTH, WIDTH, 1), nn.Sigmoid()
        )
        self.to_pixels = nn.Conv2d(WIDTH, 3, 3, padding=1)

    def forward(self, noise):
        x = F.glu(self.norm(self.stem(noise).unflatten(1, (4, 4, -1)).permute(0, 3, 1, 2)), 1)
        return self.to_pixels(self.blocks(x) * self.gate(x)).float().tanh()


class Projection(nn.Module):
    """Mixes the frozen maps at random: across channels, then from coarse scales into fine ones."""

    def __init__(self, sample):
        super().__init__()
        self.backbone, self.widths = Backbone(CPU), [PROJECTED << k for k in range(len(CHANNELS))]
        self.across = nn.ModuleList(
            nn.Conv2d(*pair, 1) for pair in zip(CHANNELS, self.widths, strict=True)
        )
        self.down = nn.ModuleList(nn.Conv2d(2 * width, width, 1) for width in self.widths[:-1])
        self.requires_grad_(False)
        for mix, maps in zip(self.across, self.backbone(sample), strict=True):
            scale = Standardise(maps.shape[1])  # as for `fast`, and folded into the projection
            scale.fit(maps.movedim(1, -1).flatten(0, 2))
            mix.weight.mul_(scale.scale[:, None, None])
            mix.bias.copy_(-mix.weight.flatten(1) @ scale.mean)

    def forward(self, pictures):
        maps = [mix(x) for mix, x in zip(self.across, self.backbone(pictures), strict=True)]
        for k in reversed(range(len(self.down))):
            coarse = F.interpolate(self.down[k](maps[k + 1]), scale_factor=2.0, mode="bilinear")
            maps[k] = maps[k] + coarse
        return maps


def discriminator(width, side):
    """Scores four overlapping patches of a projected map."""
    layers = nn.Sequential()
    for stride in {16: (2, 2), 8: (2, 1), 4: (1, 1)}[side]:
        layers.append(nn.Conv2d(width, width := 2 * PROJECTED, 3, stride, 1))
        layers.append(nn.LeakyReLU(0.2))
    return layers.append(nn.Conv2d(width, 1, 3))


def augmented(pictures):
    """DiffAugment (Zhao et al., 2020): colour, translation and cutout."""
    count, _, side, _ = pictures.shape
    light, saturation, contrast = torch.rand(3, count, 1, 1, 1)
    x = pictures + light - 0.5
    x = torch.lerp(x.mean(1, keepdim=True), x, 2 * saturation)
    x = torch.lerp(x.mean((1, 2, 3), keepdim=True), x, contrast + 0.5)
    padded, corners = F.pad(x, [side // 8] * 4), torch.randint(side // 4 + 1, (count, 2)).tolist()
    x = torch.stack(
        [p[:, y : y + side, z : z + side] for p, (y, z) in zip(padded, corners, strict=True)]
    )
    rows, columns = (torch.arange(side) - torch.randint(side, (2, count, 1))).abs() < side // 10
    x = x * ~(rows[:, None, :, None] & columns[:, None, None])
    return x.contiguous(memory_format=torch.channels_last)


class ProjectedGan(Peer):
    def __init__(self, data, minutes):
        torch.manual_seed(0)
        sample = from_levels(torch.from_numpy(data.centre(shuffled(data.rows("train"))[:128])))
        network, self.projection = Generator(), Projection(sample)
        self.discriminators = nn.ModuleList(
            map(discriminator, self.projection.widths, (16, 8, 4), strict=True)
        )
        for part in (network, self.projection, self.discriminators):
            part.to(memory_format=torch.channels_last)
        self.optimisers = [
            torch.optim.Adam(part.parameters(), RATE, (0.0, 0.99), fused=True)
            for part in (self.discriminators, network)
        ]
        super().__init__(data, minutes, BATCH, network, self.optimisers)

    def read(self, texts):
        return texts

    def learn(self, pictures, text):
        with autocast():
            drawn = self.network(torch.randn(len(pictures), NOISE))
            real, fake = self._scores(pictures), self._scores(drawn)
        hinge(real, fake).backward(inputs=list(self.discriminators.parameters()), retain_graph=True)
        (-fake.mean()).backward(inputs=list(self.network.parameters()))
        for optimiser in self.optimisers:
            optimiser.step()
            optimiser.zero_grad()

    def sample(self, text, random):
        """Batch norm goes by a whole batch of its own, however few pictures are wanted."""
        return self.ema(torch.randn(64, NOISE, generator=random))[: len(text)]

    def _scores(self, pictures):
        maps = self.projection(augmented(pictures))
        pairs = zip(self.discriminators, maps, strict=True)
        return torch.cat([judge(x).flatten(1) for judge, x in pairs], 1).float()
