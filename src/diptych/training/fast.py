"""The `fast` recipe's objective. `docs/method.md` explains each term."""

from collections.abc import Iterable, Iterator

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn.utils import parametrize

from diptych.config import Config
from diptych.networks.fast import FastNetworks
from diptych.networks.fast.critics import Critics, LeakReader
from diptych.networks.fast.encoders import Seen
from diptych.training.batches import Batch, Batches
from diptych.training.losses import alignment, hinge, info_nce, root_mean_square
from diptych.training.recipe import Recipe, Update

_WARM_UP_STEPS = 30
_DECAY_SHARE = 0.3
_RECENT_STYLES, _RECENT_CONTENTS = 2048, 256
_REFIT_EVERY = 16
_ALIGN_BATCH, _ALIGN_BATCHES = 64, 24
_ALIGN_RATE, _PRIOR_RATE = 2e-3, 2e-3


class FastRecipe(Recipe):
    """Half of each generated batch rebuilds real pictures; half gives their styles new captions."""

    networks: FastNetworks
    recent_styles: Tensor
    recent_contents: Tensor

    def __init__(self, config: Config, networks: FastNetworks, device: torch.device) -> None:
        super().__init__()
        self.config, self.networks = config, networks
        self.critics = Critics(config.networks, config.size, networks.style_size)
        self.leak_reader = LeakReader(config.networks, networks.style_size)
        self.register_buffer("recent_styles", torch.randn(_RECENT_STYLES, networks.style_size))
        self.register_buffer(
            "recent_contents", torch.randn(_RECENT_CONTENTS, networks.content_size)
        )
        self.to(device).to(memory_format=torch.channels_last)

        rates = config.train
        encoders = (networks.style_encoder, networks.content_encoder, networks.text_head)
        self.optimisers = {
            "critics": _adam(
                0.0, _group([self.critics, self.leak_reader], rates.discriminator_rate)
            ),
            "networks": _adam(
                0.5,
                _group([networks.generator], rates.generator_rate),
                _group(encoders, rates.encoder_rate),
                _group([networks.prior], _PRIOR_RATE) | {"betas": (0.9, 0.99)},
            ),
        }

    def rate(self, step: int, progress: float) -> float:
        return min((step + 1) / _WARM_UP_STEPS, 1.0) * min((1 - progress) / _DECAY_SHARE, 1.0)

    def start(self, batches: Batches) -> None:
        """Standardise the frozen features, then align captions with pictures, so that the content
        already means something when the style starts to claim its share."""
        networks, steps = self.networks, self.config.train.align_steps
        count = max(1, min(_ALIGN_BATCHES, steps // 4))
        samples = [batches.sample(_ALIGN_BATCH, index) for index in range(count)]
        maps = [networks.frozen_maps(sample.pictures) for sample in samples]
        tokens = [networks.text(sample.texts) for sample in samples]
        networks.fit_scales(maps[:4], tokens[:4])

        seen = [networks.see(sample.pictures, m) for sample, m in zip(samples, maps, strict=True)]
        heads = _adam(0.9, _group([networks.content_encoder, networks.text_head], _ALIGN_RATE))
        for step in range(steps):
            heads.param_groups[0]["lr"] = _ALIGN_RATE * min(1, 2 - 2 * step / steps)
            said = networks.read(tokens[step % count])
            alignment(networks.content_encoder(seen[step % count]), said).backward()
            heads.step()
            heads.zero_grad()

    def updates(self, batch: Batch, step: int) -> Iterator[Update]:
        networks, half = self.networks, len(batch.pictures) // 2
        real = networks.see(batch.pictures)
        said = networks.read(networks.text(batch.texts))
        shown = networks.content_encoder(real)
        clean = networks.style_scale(networks.style_encoder(real), measure=True)
        style = clean + self.config.networks.style_noise * torch.randn_like(clean)
        drawn_style, drawn_content, caption = self._mix(style, shown.detach(), said.detach())
        fake = networks.see(networks.decode(drawn_style, drawn_content))

        real_codes = torch.cat([style, networks.sample_content(shown, torch.randn_like(shown))], 1)
        fake_codes = torch.cat([drawn_style, drawn_content], 1).detach()
        with parametrize.cached():
            real_scores, real_joint = self.critics(real, said.detach(), real_codes)
            fake_scores, fake_joint = self.critics(fake, caption, fake_codes)
        guess = self.leak_reader(clean)
        critics = {
            "critic": hinge(real_scores, fake_scores),
            "joint_critic": hinge(real_joint, fake_joint),
            "leak_reader": F.mse_loss(guess, said.detach()),
        }

        style_back = networks.style_scale(_held_fixed(networks.style_encoder, fake))
        content_back = _held_fixed(networks.content_encoder, fake)
        pixel_gap, *map_gaps = (_first_gaps(f, r, half) for f, r in zip(fake, real, strict=True))
        terms = {
            "adversarial": -fake_scores.mean(),
            "dual": hinge(fake_joint, real_joint),
            "cycle_pixels": root_mean_square(pixel_gap),
            "cycle_features": torch.stack([root_mean_square(gap) for gap in map_gaps]).mean(),
            "recovery": F.mse_loss(style_back, clean.detach()),
            "alignment": alignment(shown, said),
            "text_match": info_nce(content_back, torch.cat([caption, self.recent_contents])),
            "leak": F.mse_loss(guess, said.detach().mean(0).expand_as(guess)),
        }
        self._remember(clean.detach(), said.detach(), step)
        prior = networks.prior.loss(clean.detach())
        total = prior + sum(getattr(self.config.loss, name) * term for name, term in terms.items())
        losses = {"critics": torch.stack(list(critics.values())).sum(), "networks": total}
        yield Update(losses, terms | critics | {"prior": prior})

    def settle(self, averaged: FastNetworks, batch: Batch) -> None:
        real = averaged.see(batch.pictures)
        style = averaged.style_scale(averaged.style_encoder(real), measure=True)
        style = style + self.config.networks.style_noise * torch.randn_like(style)
        said = averaged.read(averaged.text(batch.texts))
        style, content, _ = self._mix(style, averaged.content_encoder(real), said)
        averaged.generator.train()(style, content)
        averaged.generator.eval()

    def _mix(self, style: Tensor, shown: Tensor, said: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The codes to draw from, and the content of the caption that each picture must fit."""
        half = len(style) // 2
        caption = torch.cat([said[:half], said.roll(1, 0)[half:]])
        content = torch.cat([shown[:half], caption[half:]])
        style = torch.cat([style[:half], style[half:].detach()])
        return style, self.networks.sample_content(content, torch.randn_like(content)), caption

    def _remember(self, styles: Tensor, contents: Tensor, step: int) -> None:
        self.recent_styles = torch.cat([styles, self.recent_styles])[:_RECENT_STYLES]
        self.recent_contents = torch.cat([contents, self.recent_contents])[:_RECENT_CONTENTS]
        if step % _REFIT_EVERY == 0:
            self.networks.prior.fit_mixture(self.recent_styles[: (step + 1) * len(styles)])


def _first_gaps(fake: Tensor, real: Tensor, count: int) -> Tensor:
    """fake − real for the first `count`. Sliced channels last, so that the gradient lies so too."""
    return (fake.permute(0, 2, 3, 1)[:count] - real.permute(0, 2, 3, 1)[:count]).float()


def _held_fixed(encoder: nn.Module, seen: Seen) -> Tensor:
    """An encoder's output, with gradients for the pictures but none for its weights."""
    weights = {name: weight.detach() for name, weight in encoder.named_parameters()}
    return functional_call(encoder, weights, (seen,))


def _group(modules: Iterable[nn.Module], rate: float) -> dict:
    return {"params": [p for module in modules for p in module.parameters()], "lr": rate}


def _adam(momentum: float, *groups: dict) -> torch.optim.Adam:
    return torch.optim.Adam(groups, betas=(momentum, 0.99), fused=True)
